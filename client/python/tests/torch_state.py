"""Tensors. `make programs` runs this, as it needs PyTorch."""

import belay
import pytest
import torch
from test_job import save_and_load


def test_a_model_and_its_optimizer_come_back_whole():
    model = torch.nn.Sequential(torch.nn.Linear(300, 300), torch.nn.BatchNorm1d(300), torch.nn.Linear(300, 300))
    model[2].weight = model[0].weight
    optimizer = torch.optim.AdamW(model.parameters())
    model(torch.randn(4, 300)).sum().backward()
    optimizer.step()
    odd = [torch.randn(5, 7).to(torch.bfloat16).T, torch.tensor(True), torch.empty(0, 2), torch.tensor([1j]).conj()]
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "odd": odd, "rng": torch.get_rng_state()}

    loaded = save_and_load({**state, "type": torch.float16, "shape": odd[0].shape})

    for part in ("model", "odd", "rng"):
        torch.testing.assert_close(loaded[part], state[part], rtol=0, atol=0)
    torch.testing.assert_close(loaded["optimizer"]["state"], state["optimizer"]["state"], rtol=0, atol=0)
    assert loaded["optimizer"]["param_groups"] == state["optimizer"]["param_groups"]
    assert loaded["model"]._metadata == state["model"]._metadata
    assert loaded["model"]["0.weight"] is loaded["model"]["2.weight"]
    assert (loaded["type"], loaded["shape"]) == (torch.float16, torch.Size([7, 5]))


def test_a_protected_tensor_is_followed_to_new_memory():
    weights = torch.nn.Parameter(torch.zeros(10))
    with belay.attach() as job:
        job.protect("weights", weights)
        weights.data = torch.ones(10)
        job.checkpoint(1)
        with pytest.raises(TypeError, match="state/sparse"):
            job.save({"sparse": torch.eye(2).to_sparse()})
    with belay.attach() as job:
        job.protect("weights", restored := torch.zeros(10))
        job.restore()
    assert restored.sum() == 10

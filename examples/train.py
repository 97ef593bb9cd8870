"""Data-parallel training that can be killed at any moment, and resumed on any number of processes.

torchrun --nproc-per-node 2 train.py STEPS
"""

import sys

import belay
import torch
import torch.distributed as dist

BATCH = 64

dist.init_process_group("gloo")
torch.manual_seed(0)
layers = torch.nn.Sequential(torch.nn.Linear(32, 256), torch.nn.Tanh(), torch.nn.Linear(256, 1))
optimizer = torch.optim.Adam(layers.parameters(), lr=1e-3)

job = belay.attach(stop_on_sigterm=True)
if state := job.load():
    layers.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
model = torch.nn.parallel.DistributedDataParallel(layers)

for step in range(job.step, int(sys.argv[1])):
    if job.due(step) or step % 100 == 0:
        job.save(belay.shared({"model": layers.state_dict(), "optimizer": optimizer.state_dict()}))
    inputs = torch.randn(BATCH, 32, generator=torch.Generator().manual_seed(step))[job.rank :: job.ranks]
    loss = torch.nn.functional.mse_loss(model(inputs), inputs.sin().sum(1, keepdim=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    total = loss.detach() / job.ranks
    dist.all_reduce(total)
    if job.rank == 0:
        print(f"step {step} loss {total.item()!r}", flush=True)

dist.destroy_process_group()

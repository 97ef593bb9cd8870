"""The bytes behind arrays, tensors and buffers."""

import ctypes
import sys
from typing import Any, NamedTuple


class Memory(NamedTuple):
    """One run of bytes. `owner` keeps it alive and in place."""

    address: int
    size: int
    owner: object


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray)


def memory_of(value: Any, what: str, *, writable: bool = True) -> Memory:
    """Refuses whatever would have to be copied first: a restore would then fill the copy."""
    if is_tensor(value):
        if value.device.type != "cpu" or str(value.layout) != "torch.strided" or not value.is_contiguous():
            raise ValueError(f"{what} must be a dense, contiguous tensor on the CPU")
        return Memory(value.data_ptr(), value.numel() * value.element_size(), value.detach())
    if is_array(value):
        if value.dtype.hasobject:
            raise TypeError(f"{what} holds Python objects, which cannot be saved as bytes")
        if not (value.flags.c_contiguous or value.flags.f_contiguous) or (writable and not value.flags.writeable):
            raise ValueError(f"{what} must be a contiguous, writable array")
        return Memory(value.ctypes.data, value.nbytes, value)
    if isinstance(value, bytes) and not writable:
        return Memory(ctypes.cast(ctypes.c_char_p(value), ctypes.c_void_p).value or 0, len(value), value)
    try:
        view = memoryview(value)
    except TypeError:
        raise TypeError(f"{what} must be an array, a tensor or a buffer, and is a {type(value).__name__}") from None
    if view.readonly or not view.c_contiguous or view.format in ("O", "<O"):
        raise ValueError(f"{what} must be a contiguous, writable buffer of plain data")
    export = (ctypes.c_char * view.nbytes).from_buffer(view)
    return Memory(ctypes.addressof(export), view.nbytes, export)

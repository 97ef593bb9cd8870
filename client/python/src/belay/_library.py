"""libbelay, as belay.h declares it. Each call lets other threads run, and raises its error."""

import ctypes
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from ._errors import BelayError, Lost, Mismatch, Restart, Stopped

FRESH, STOP, RESTART, DUE = 1, 2, 3, 6
INVALID, MISMATCH, LOST, NOT_FOUND = -1, -4, -5, -10
COMMITTED, DURABLE = 1, 2


class Saved(ctypes.Structure):
    _fields_ = (("epoch", c_int64), ("step", c_int64), ("ranks", c_int))


_ARGUMENTS: dict[str, tuple[Any, ...]] = {
    "attach_with": (c_char_p, c_int, c_int, c_uint, c_void_p),
    "rank": (c_void_p,),
    "ranks": (c_void_p,),
    "protect": (c_void_p, c_char_p, c_void_p, c_size_t),
    "unprotect": (c_void_p, c_char_p),
    "restore": (c_void_p, c_void_p),
    "safepoint": (c_void_p, c_int64),
    "due": (c_void_p, c_int64),
    "checkpoint": (c_void_p, c_int64),
    "create": (c_void_p, c_char_p, c_void_p),
    "write": (c_void_p, c_char_p, c_size_t),
    "close": (c_void_p,),
    "discard": (c_void_p,),
    "saved": (c_void_p, c_void_p),
    "size": (c_void_p, c_int, c_char_p, c_void_p),
    "read": (c_void_p, c_int, c_char_p, c_uint64, c_void_p, c_size_t),
    "request": (c_void_p, c_int),
    "wait": (c_void_p, c_int),
    "detach": (c_void_p,),
}

lib = ctypes.CDLL(str(Path(__file__).with_name("libbelay.so.0")))
lib.belay_error.restype = c_char_p


def _check(result: Any, *_: Any) -> Any:
    if result < 0:
        kind = {MISMATCH: Mismatch, LOST: Lost}.get(result, BelayError)
        raise kind(lib.belay_error().decode(errors="replace"), result)
    return result


for _name, _types in _ARGUMENTS.items():
    _function = getattr(lib, "belay_" + _name)
    _function.argtypes = _types
    _function.errcheck = _check


def obey(result: int) -> int:
    """Raises what a safe point has said."""
    if result == STOP:
        raise Stopped
    if result == RESTART:
        raise Restart
    return result


def text(name: str) -> bytes:
    if "\0" in name:
        raise ValueError(f"a name cannot contain NUL: {name!r}")
    return name.encode()

"""Nested state as a JSON outline and the memory that it names. Reading an outline calls nothing that it names.

A node is a JSON null, boolean, number or string, or a list whose first item says what it is. Arrays, tensors and bytes
are in the outline's table, and nodes refer to them by position.
"""

import json
import sys
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any

from ._errors import BelayError, Mismatch
from ._library import MISMATCH
from ._memory import Memory, is_array, is_tensor, memory_of

FORMAT = 1
_NAME_BYTES = 200
_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


@dataclass(frozen=True)
class _Shared:
    value: Any


def shared(value: Any) -> Any:
    """Marks part of a state as equal on all ranks. Rank 0 alone saves it, and any number of ranks can load it."""
    return _Shared(value)


@dataclass
class Packing:
    """A state on its way out."""

    rank: int
    regions: dict[str, Memory] = field(default_factory=dict)
    _table: list[list[Any]] = field(default_factory=list)
    _seen: dict[object, int] = field(default_factory=dict)
    _shared: list[Any] = field(default_factory=list)
    _in_shared: bool = False

    def outline(self, state: Any) -> bytes:
        root = self._node(state, "state")
        return json.dumps({"format": FORMAT, "root": root, "shared": self._shared, "table": self._table}).encode()

    def _node(self, value: Any, path: str) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is _Shared:
            return self._node(value.value, path) if self._in_shared else self._share(value.value, path)
        if kind in (dict, OrderedDict):
            items = [[self._node(key, path), self._node(item, f"{path}/{key}")] for key, item in value.items()]
            # A module's state dict has its layers' versions there.
            return [kind.__name__, items, self._node(getattr(value, "_metadata", None), path)]
        if kind in _SEQUENCES.values():
            return [kind.__name__, [self._node(item, f"{path}/{at}") for at, item in enumerate(value)]]
        if kind is complex:
            return ["complex", value.real, value.imag]
        if kind.__module__ == "torch" and kind.__name__ in ("dtype", "Size"):
            return ["dtype", str(value)] if kind.__name__ == "dtype" else ["Size", list(value)]
        return ["ref", self._enter(value, path)]

    def _share(self, value: Any, path: str) -> Any:
        self._in_shared = True
        self._shared.append(self._node(value, path) if self.rank == 0 else None)
        self._in_shared = False
        return ["shared", len(self._shared) - 1]

    def _enter(self, value: Any, path: str) -> int:
        description, dense = _describe(value, path)
        memory = memory_of(dense, path, writable=False)
        # Tied weights are saved once, and come back tied.
        identity = (memory.address, repr(description), self._in_shared)
        if memory.size and identity in self._seen:
            return self._seen[identity]
        name = path.replace("\0", "").encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore")
        name = f"{name}#{len(self._table)}"
        self.regions[name] = memory
        self._seen[identity] = len(self._table)
        self._table.append([name, *description])
        return len(self._table) - 1


def _describe(value: Any, path: str) -> tuple[list[Any], Any]:
    """What it takes to make the value again, and the value as one run of bytes."""
    numpy = sys.modules.get("numpy")
    if is_tensor(value):
        plain = type(value).__name__ in ("Tensor", "Parameter") and str(value.layout) == "torch.strided"
        if not plain or value.is_quantized or value.is_meta:
            raise TypeError(f"{path} is no plain, dense tensor: save its parts, or its local shard")
        dense = value.detach().cpu().resolve_conj().resolve_neg().contiguous()
        return ["tensor", str(value.dtype), list(value.shape)], dense
    if numpy and (type(value) in (numpy.ndarray, numpy.memmap) or isinstance(value, numpy.generic)):
        order = "F" if is_array(value) and numpy.isfortran(value) else "C"
        dense = numpy.asarray(value, order=order)
        dtype = numpy.lib.format.dtype_to_descr(dense.dtype)
        kind = "array" if is_array(value) else "scalar"
        return [kind, Packing(0)._node(dtype, path), list(value.shape), order], dense
    if type(value) in (bytes, bytearray):
        return [type(value).__name__, len(value)], value
    raise TypeError(f"{path} is a {type(value).__name__}, which Belay does not save: it never pickles")


class Unpacking:
    """One rank's saved state on its way in. `regions` has the memory that is to be filled before `build` is called."""

    def __init__(self, outline: bytes) -> None:
        document = json.loads(outline)
        if document["format"] > FORMAT:
            raise BelayError(
                f"the state has format {document['format']}, and this Belay reads up to {FORMAT}", MISMATCH
            )
        self.outline = outline
        self.root = document["root"]
        self.shared: list[Any] = document["shared"]
        self.regions: dict[str, Memory] = {}
        self._table: list[list[Any]] = document["table"]
        self._values: dict[int, Any] = {}

    def allocate(self, node: Any) -> None:
        """Makes the arrays that a node refers to."""
        if isinstance(node, list) and node[0] == "ref" and node[1] not in self._values:
            name, *description = self._table[node[1]]
            self._values[node[1]] = self._empty(*description)
            self.regions[name] = memory_of(self._values[node[1]], name)
        for child in _children(node):
            self.allocate(child)

    def require_shared(self, node: Any, why: str, path: str = "state") -> None:
        """Plain values may stand beside shared parts only if they are marked too: each rank's could differ."""
        if isinstance(node, list) and node[0] in ("dict", "OrderedDict"):
            for key, item in node[1]:
                self.require_shared(item, why, f"{path}/{key}")
        elif isinstance(node, list) and node[0] in _SEQUENCES:
            for at, item in enumerate(node[1]):
                self.require_shared(item, why, f"{path}/{at}")
        elif not (isinstance(node, list) and node[0] == "shared"):
            raise Mismatch(f"{why}, and {path} is not shared: say whose to take with load(rank=...)", MISMATCH)

    def build(self, node: Any, parts: list[Any]) -> Any:
        """`parts` are the values of the shared nodes."""
        match node:
            case ["ref", int(at)]:
                kind, value = self._table[at][1], self._values[at]
                return bytes(value) if kind == "bytes" else value[()] if kind == "scalar" else value
            case ["shared", int(at)]:
                return parts[at]
            case ["dict" | "OrderedDict" as kind, items, metadata]:
                mapping: Any = {} if kind == "dict" else OrderedDict()
                mapping.update((self.build(key, parts), self.build(item, parts)) for key, item in items)
                if metadata is not None:
                    mapping._metadata = self.build(metadata, parts)
                return mapping
            case ["complex", real, imaginary]:
                return complex(real, imaginary)
            case ["dtype", name]:
                return _torch_dtype(name)
            case ["Size", sizes]:
                return _torch().Size(sizes)
            case [kind, items]:
                return _SEQUENCES[kind](self.build(item, parts) for item in items)
        return node

    def _empty(self, kind: str, detail: Any, shape: Any = (), order: Any = "C") -> Any:
        if kind in ("bytes", "bytearray"):
            return bytearray(detail)
        if kind == "tensor":
            return _torch().empty(shape, dtype=_torch_dtype(detail), device="cpu")
        import numpy

        return numpy.empty(shape, numpy.lib.format.descr_to_dtype(self.build(detail, [])), order)


def _children(node: Any) -> list[Any]:
    match node:
        case ["dict" | "OrderedDict", items, metadata]:
            return [metadata, *(part for item in items for part in item)]
        case [kind, items] if kind in _SEQUENCES:
            return list(items)
    return []


def _torch() -> Any:
    import torch

    return torch


def _torch_dtype(name: str) -> Any:
    dtype = vars(_torch()).get(name.removeprefix("torch."))
    if not isinstance(dtype, _torch().dtype):
        raise Mismatch(f"this PyTorch has no type {name}", MISMATCH)
    return dtype

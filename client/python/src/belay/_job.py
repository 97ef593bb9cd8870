"""A rank's place in its job."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import byref, c_int64, c_uint64, c_void_p
from types import TracebackType
from typing import Any

from ._errors import BelayError, Lost, Mismatch
from ._library import COMMITTED, DUE, DURABLE, FRESH, MISMATCH, STOP, Saved, lib, obey, text
from ._memory import Memory, memory_of
from ._state import Packing, Unpacking

_OUTLINE = b"state.json"


def attach(
    job: str | None = None, rank: int | None = None, ranks: int | None = None, *, stop_on_sigterm: bool = False
) -> "Job":
    """Joins a job. What is left out comes from BELAY_JOB and from torchrun, MPI or Slurm.

    With `stop_on_sigterm`, that signal makes all ranks save at their next safe point and raise `Stopped`.
    """
    handle = c_void_p()
    name = None if job is None else text(job)
    lib.belay_attach_with(name, -1 if rank is None else rank, -1 if ranks is None else ranks, 0, byref(handle))
    joined = Job(handle)
    if stop_on_sigterm:
        signal.signal(signal.SIGTERM, joined._on_sigterm)
    return joined


class Job:
    """It has finished when it detaches or the program exits with 0. Any other end is a death, to be resumed from."""

    def __init__(self, handle: c_void_p) -> None:
        self.rank: int = lib.belay_rank(handle)
        self.ranks: int = lib.belay_ranks(handle)
        self.step = 0
        """That of the last safe point, or of the checkpoint that was loaded."""
        self._handle: c_void_p | None = handle
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._lifetime = threading.RLock()
        self._protected: dict[str, tuple[Any, Memory]] = {}

    def protect(self, name: str, buffer: Any) -> None:
        """Makes an array, a CPU tensor or any writable buffer part of every checkpoint. A restore fills it in place."""
        memory = memory_of(buffer, repr(name))
        with self._held() as handle:
            lib.belay_protect(handle, text(name), memory.address, memory.size)
            self._protected[name] = (buffer, memory)

    def unprotect(self, name: str) -> None:
        with self._held() as handle:
            lib.belay_unprotect(handle, text(name))
            del self._protected[name]

    def restore(self) -> int | None:
        """Fills the protected buffers, and returns the checkpoint's step, or None if the job has none."""
        step = c_int64()
        with self._with({}) as handle:
            result = obey(lib.belay_restore(handle, byref(step)))
        self.step = step.value
        return None if result == FRESH else self.step

    def safepoint(self, step: int) -> None:
        """Says that the protected buffers are whole, so that a checkpoint can be taken if one is wanted."""
        with self._held() as handle:
            if self.due(step):
                self._follow(handle)
                obey(lib.belay_safepoint(handle, step))

    def checkpoint(self, step: int) -> None:
        """A safe point that takes a checkpoint of the protected buffers. Every rank calls it, equally often."""
        self.step = step
        with self._with({}) as handle:
            obey(lib.belay_checkpoint(handle, step))

    def due(self, step: int) -> bool:
        """Whether an operator, the job's interval or a signal wants a `save` now. All ranks get one answer."""
        self.step = step
        with self._held() as handle:
            return obey(lib.belay_due(handle, step)) == DUE

    def save(self, state: Any, step: int | None = None) -> None:
        """Takes a checkpoint of nested state and the protected buffers, at the step last given to `due`.

        It returns once they are copied. Whether the checkpoint succeeded is for `wait` to say.
        """
        self.step = self.step if step is None else step
        packing = Packing(self.rank)
        outline = packing.outline(state)
        with self._with(packing.regions) as handle:
            stream = c_void_p()
            lib.belay_create(handle, _OUTLINE, byref(stream))
            try:
                lib.belay_write(stream, outline, len(outline))
            finally:
                lib.belay_close(stream)
            try:
                obey(lib.belay_checkpoint(handle, self.step))
            except BelayError:
                lib.belay_discard(handle)
                raise

    def prepare(self, state: Any) -> None:
        """Has memory made ready for a state of this size, so that its first `save` is as quick as later ones."""
        packing = Packing(self.rank)
        packing.outline(state)
        with self._with(packing.regions):
            pass

    def load(self, rank: int | None = None) -> Any:
        """Returns the state that the job resumes from and sets `step`, or returns None if it has no checkpoint.

        With another number of ranks than saved it, all of it must be `shared`, or `rank` must say whose to take.
        """
        with self._held():
            own = self._restore_own()
            saved = self._saved()
            if saved is None:
                return None
            source = rank if rank is not None else self.rank if saved.ranks == self.ranks else 0
            filled = set(own.regions) if own and source == self.rank else set()
            mine = own if own and source == self.rank else self._open(source)
            if rank is None and saved.ranks != self.ranks:
                mine.require_shared(mine.root, f"{saved.ranks} ranks saved the state, the job now has {self.ranks}")
            first = mine if source == 0 else self._open(0) if mine.shared else None
            self._fill(mine, source, [mine.root, *mine.shared], filled)
            if first and first is not mine:
                self._fill(first, 0, first.shared, set())
            if saved.ranks != self.ranks:
                self.step = saved.step
            return mine.build(mine.root, [first.build(part, []) for part in first.shared] if first else [])

    def wait(self, *, durable: bool = True) -> None:
        """Waits until the last checkpoint is in the store, or else until it would survive the loss of a node."""
        with self._held() as handle:
            lib.belay_wait(handle, DURABLE if durable else COMMITTED)

    def request(self, *, stop: bool = False) -> None:
        """Asks for a checkpoint of the whole job, as an operator would. Any thread or signal handler may call it."""
        with self._lifetime:
            lib.belay_request(self._open_handle(), STOP if stop else 0)

    def detach(self) -> None:
        with self._held() as handle, self._lifetime:
            self._handle = None
            lib.belay_detach(handle)
            self._protected.clear()

    def __enter__(self) -> "Job":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        """An exception must not pass for success, so the rank then stays attached until the process ends."""
        if kind is None and self._handle is not None:
            self.detach()

    def _on_sigterm(self, *_: object) -> None:
        # A data loader's workers inherit the handler, and must still end when they are told to.
        if self._handle is None or os.getpid() != self._pid:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)
        self.request(stop=True)

    def _open_handle(self) -> c_void_p:
        if self._handle is None or os.getpid() != self._pid:
            raise RuntimeError("this rank has detached, or is another process's")
        return self._handle

    @contextmanager
    def _held(self) -> Iterator[c_void_p]:
        with self._lock:
            yield self._open_handle()

    def _follow(self, handle: c_void_p) -> None:
        """A tensor or an array may have been given other memory since it was protected."""
        for name, (buffer, memory) in list(self._protected.items()):
            now = memory_of(buffer, repr(name))
            if now[:2] != memory[:2]:
                lib.belay_protect(handle, text(name), now.address, now.size)
                self._protected[name] = (buffer, now)

    @contextmanager
    def _with(self, regions: Mapping[str, Memory]) -> Iterator[c_void_p]:
        """These regions are protected for one call, beside the buffers."""
        with self._held() as handle:
            self._follow(handle)
            names = []
            try:
                for name, memory in regions.items():
                    lib.belay_protect(handle, encoded := name.encode(), memory.address, memory.size)
                    names.append(encoded)
                yield handle
            finally:
                for encoded in names:
                    lib.belay_unprotect(handle, encoded)

    def _saved(self) -> Saved | None:
        saved = Saved()
        return None if lib.belay_saved(self._handle, byref(saved)) == FRESH else saved

    def _restore_own(self) -> Unpacking | None:
        """Restores with the other ranks, so that all fall back together from damage. Returns this rank's part."""
        while True:
            before = self._saved()
            fits = before is not None and before.ranks == self.ranks
            try:
                own = self._open(self.rank) if fits else None
            except Lost:
                own = None
            if own:
                for node in (own.root, *own.shared):
                    own.allocate(node)
            try:
                with self._with(own.regions if own else {}):
                    self.restore()
                return own if own and self._saved() and own.outline == self._read_outline(self.rank) else None
            except Mismatch:
                after = self._saved()
                if after and after.ranks != self.ranks and not self._protected:
                    return None
                if not before or not after or after.epoch == before.epoch:
                    raise

    def _size(self, rank: int, name: bytes) -> int:
        size = c_uint64()
        lib.belay_size(self._handle, rank, name, byref(size))
        return size.value

    def _read(self, rank: int, name: bytes, into: Memory) -> None:
        if self._size(rank, name) != into.size:
            raise BelayError(f"{name.decode()} of rank {rank} has another size than the state's outline says", MISMATCH)
        lib.belay_read(self._handle, rank, name, 0, into.address, into.size)

    def _read_outline(self, rank: int) -> bytes:
        outline = bytearray(self._size(rank, _OUTLINE))
        self._read(rank, _OUTLINE, memory_of(outline, "the outline"))
        return bytes(outline)

    def _open(self, rank: int) -> Unpacking:
        return Unpacking(self._read_outline(rank))

    def _fill(self, state: Unpacking, rank: int, nodes: list[Any], filled: set[str]) -> None:
        for node in nodes:
            state.allocate(node)
        for name, memory in state.regions.items():
            if name not in filled:
                self._read(rank, name.encode(), memory)

"""The ways to start a job."""

import importlib
import signal
import threading
from collections.abc import Callable, Sequence
from typing import Any

from tally import _ending, _tally
from tally._tally import World


def _start(embedding: tuple[bytes, int, int] | None) -> World:
    # Python cannot raise KeyboardInterrupt while the PEs look for each other, so Ctrl-C then ends the process.
    is_main = threading.current_thread() is threading.main_thread()
    swaps_handler = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if swaps_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        world = _tally.start(embedding)
    finally:
        if swaps_handler:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    _ending.watch(world)
    return world


def init() -> World:
    """Joins the job that oshrun, mpirun, srun or torchrun has started, or else runs as one PE. Collective."""
    return _start(None)


def init_with_id(unique_id: bytes, pe: int, n_pes: int) -> World:
    """Joins a job that has no launcher. The process that called `tally.unique_id` is PE 0. Collective."""
    return _start((unique_id, pe, n_pes))


def init_with_all_gather(pe: int, n_pes: int, all_gather: Callable[[bytes], Sequence[bytes]]) -> World:
    """Starts a job with the caller's all-gather, which gets this process's bytes and returns each PE's."""
    parts = all_gather(_tally.unique_id() if pe == 0 else b"")
    if len(parts) != n_pes:
        raise ValueError(f"PE {pe}: the all-gather has returned {len(parts)} parts; it needs {n_pes}, one for each PE")
    return init_with_id(parts[0], pe, n_pes)


def init_with_mpi(communicator: Any) -> World:
    """Starts a job on the processes of an mpi4py communicator, whose ranks become the PEs."""
    return init_with_all_gather(communicator.Get_rank(), communicator.Get_size(), communicator.allgather)


def init_with_torch(group: Any = None) -> World:
    """Starts a job on a process group of torch.distributed, or on the default one. Its ranks become the PEs."""
    distributed = importlib.import_module("torch.distributed")
    pe, n_pes = distributed.get_rank(group), distributed.get_world_size(group)
    if pe < 0:
        raise ValueError("this process is not in the group; only its members can start a job on it")

    def all_gather(own: bytes) -> list[bytes]:
        parts = [b""] * n_pes
        distributed.all_gather_object(parts, own, group=group)
        return parts

    return init_with_all_gather(pe, n_pes, all_gather)


def init_with_store(store: Any, pe: int, n_pes: int) -> World:
    """Starts a job through a torch.distributed.Store. Jobs of different processes each need a PrefixStore."""
    # Counting its starts keeps a process from reading the ID of an earlier job.
    key = f"tally/id/{store.add(f'tally/starts/{pe}', 1)}"
    if pe == 0:
        store.set(key, _tally.unique_id())
    return init_with_id(store.get(key), pe, n_pes)

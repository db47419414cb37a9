"""Times a put from PE 0 to PE 1 with Tally, shmem4py, mpi4py's windows and C, and checks that the data arrives.

All run in one job, from the same source array, and take turns, so that a change in the machine affects all alike.
`make bench-python` runs it.
"""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray
from shmem4py import shmem

import tally

SIZES = {8: 100_000, 1 << 20: 500}  # For each size in bytes, the puts of one round.


@dataclass
class Contender:
    inbox: NDArray[Any]
    completed: Callable[[int], None]
    # The puts alone, with one completion at the end.
    streamed: Callable[[int], None] | None
    seconds: dict[str, list[float]] = field(default_factory=dict)


def with_tally(world: tally.World, source: NDArray[Any]) -> Contender:
    dest = world.zeros(source.shape, source.dtype)

    def completed(repeats: int) -> None:
        for _ in range(repeats):
            world.put(dest, source, 1)
            world.quiet()

    def streamed(repeats: int) -> None:
        for _ in range(repeats):
            world.put(dest, source, 1)
        world.quiet()

    return Contender(np.asarray(dest), completed, streamed)


def with_shmem4py(source: NDArray[Any]) -> Contender:
    dest = shmem.zeros(source.shape, dtype=source.dtype)

    def completed(repeats: int) -> None:
        for _ in range(repeats):
            shmem.put(dest, source, 1)
            shmem.quiet()

    def streamed(repeats: int) -> None:
        for _ in range(repeats):
            shmem.put(dest, source, 1)
        shmem.quiet()

    return Contender(dest, completed, streamed)


def with_mpi4py(window: Any, source: NDArray[Any]) -> Contender:
    def completed(repeats: int) -> None:
        for _ in range(repeats):
            window.Put(source, 1)
            window.Flush(1)

    def streamed(repeats: int) -> None:
        for _ in range(repeats):
            window.Put(source, 1)
        window.Flush(1)

    return Contender(np.frombuffer(window.tomemory(), source.dtype, source.size), completed, streamed)


def with_c(library: str, source: NDArray[Any]) -> Contender:
    dest, loop = shmem.zeros(source.shape, dtype=source.dtype), ctypes.CDLL(library).put_loop
    loop.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_long]
    loop.restype = None
    return Contender(dest, lambda repeats: loop(dest.ctypes.data, source.ctypes.data, source.nbytes, 1, repeats), None)


def measure(world: tally.World, contenders: dict[str, Contender], source: NDArray[Any], rounds: int) -> None:
    repeats = SIZES[source.nbytes]
    # Round 0 warms up.
    for round_number in range(rounds + 1):
        for name, contender in contenders.items():
            for form, loop in {"put and completion": contender.completed, "put alone": contender.streamed}.items():
                if loop is None:
                    continue
                source += 1
                if world.pe == 0:
                    start = time.perf_counter()
                    loop(repeats)
                    if round_number > 0:
                        contender.seconds.setdefault(form, []).append((time.perf_counter() - start) / repeats)
                world.barrier()
                if world.pe == 1 and not np.array_equal(contender.inbox, source):
                    raise RuntimeError(f"{name} has not delivered its data")
                world.barrier()


def report(size: int, contenders: dict[str, Contender]) -> None:
    for form in contenders["Tally"].seconds:
        times = {name: statistics.median(one.seconds[form]) for name, one in contenders.items() if form in one.seconds}
        cells = [f"{times[name] * 1e9:,.0f}" if name in times else "" for name in contenders]
        cells.append(f"{times['Tally'] / min(times['shmem4py'], times['mpi4py']):.2f}")
        cells.append(f"{times['Tally'] / times['C']:.2f}" if "C" in times else "")
        print(f"| {size:,} bytes, {form} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="put_loop.c, compiled to a shared library")
    parser.add_argument("--rounds", type=int, default=15, help="each figure is the median of this many rounds")
    options = parser.parse_args()
    with tally.init_with_mpi(MPI.COMM_WORLD) as world:
        if world.n_pes != 2 or shmem.n_pes() != 2 or options.rounds < 1:
            parser.error("it needs mpirun -np 2, and at least one round")
        window = MPI.Win.Allocate(max(SIZES), comm=MPI.COMM_WORLD)
        window.Lock_all()
        if world.pe == 0:
            print("| Nanoseconds | Tally | shmem4py | mpi4py | C | Tally / the better of the two | Tally / C |")
            print("|---|--:|--:|--:|--:|--:|--:|")
        for size in SIZES:
            source = np.arange(size // 8, dtype=np.float64)
            contenders = {
                "Tally": with_tally(world, source),
                "shmem4py": with_shmem4py(source),
                "mpi4py": with_mpi4py(window, source),
                "C": with_c(options.library, source),
            }
            measure(world, contenders, source, options.rounds)
            report(size, contenders)
        window.Unlock_all()
        window.Free()


if __name__ == "__main__":
    main()

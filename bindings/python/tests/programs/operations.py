"""Transfers, atomics, signals, waits, locks, contexts, counters and triggers."""

import asyncio
import os
import threading

import numpy as np
from checks import neighbours, raises, run

import tally


def check_strided_and_large_transfers(world):
    left, right = neighbours(world)
    grid, large = world.zeros((4, 6), np.int32), world.zeros(300_000)
    world.put(grid[:, 1], np.full(8, world.pe + 1, np.int32)[::2], right)
    world.put(grid[::2, 3:5], np.int32([[1, 2], [3, 4]]), right)
    world.put(large, np.arange(300_000.0) + world.pe, right)
    world.put(large[:0], np.zeros(0), right)
    world.barrier()
    assert grid.numpy()[2].tolist() == [0, left + 1, 0, 3, 4, 0]
    column, fetched = np.zeros((4, 2), np.int32), np.zeros(300_000)
    world.get(column[:, 1], grid[:, 1], right)
    world.get_nbi(fetched, large, right)
    world.quiet()
    assert column.tolist() == [[0, world.pe + 1]] * 4
    assert np.array_equal(fetched, np.arange(300_000.0) + world.pe)


def check_values_keep_their_extremes(world):
    cases = [(np.int8, -128), (np.uint16, 65535), (np.uint64, 2**64 - 1), (np.int64, -(2**63)), (np.float32, -1.5)]
    for dtype, value in [*cases, (np.float16, 0.5), (np.complex64, 1j), (bool, True)]:
        cells, right = world.zeros(3, dtype), neighbours(world)[1]
        world.put_value(cells[1], value, right)
        world.quiet()
        assert [world.get_value(cell, right) for cell in cells] == [0, value, 0]


def check_atomics_of_every_type(world):
    right = neighbours(world)[1]
    for dtype in [np.int32, np.uint32, np.int64, np.uint64, np.float32, np.float64]:
        word, old = world.zeros((), dtype), np.zeros(1, dtype)
        assert world.atomic_swap(word, 5, right) == 0
        assert world.atomic_fetch_add(word, 2, right) == 5
        assert world.atomic_fetch_max(word, 12, right) == 7
        assert world.atomic_fetch_min(word, 10, right) == 12
        assert world.atomic_fetch_add(word, 2, right, nbi_out=old) is None
        world.quiet()
        assert old[0] == 10
        if np.dtype(dtype).kind != "f":
            assert world.atomic_fetch_and(word, 6, right) == 12
            assert world.atomic_fetch_or(word, 5, right) == 4
            assert world.atomic_fetch_xor(word, 6, right) == 5
            assert world.atomic_compare_swap(word, 9, 1, right) == 3
            assert world.atomic_compare_swap(word, 3, 12, right) == 3
        if np.dtype(dtype).kind != "u":
            assert world.atomic_fetch_min(word, -3, right) == 12
            assert world.atomic_fetch(word, right) == -3


def check_a_signal_follows_its_data(world):
    left, right = neighbours(world)
    data, flag = world.zeros((2, 20_000), np.int64), world.zeros((), np.uint64)
    world.put_signal(data[0], np.full(20_000, world.pe), flag, 5, right)
    assert world.wait_until(flag, ">=", 5) == 5
    assert (data[0] == left).all()
    world.barrier()
    world.put_signal_nbi(data[1], np.full(20_000, 9), flag, 2, right, op="add")
    world.signal(flag, 3, right, op="add")
    world.wait_until(flag, "==", 10)
    assert (data[1] == 9).all()


def check_waits_on_arrays(world):
    for dtype in [np.int8, np.uint16, np.int32, np.int64]:
        words = world.zeros(4, dtype)
        words[:] = [0, 5, 0, 7]
        assert world.wait_some(words, ">", 0) == world.test_some(words, "!=", 0) == [1, 3]
        assert world.wait_any(words, ">", 0, exclude=[False, True, False, False]) == 3
        assert world.test_any(words, "<", 0) is None
        assert world.test_all(words, "==", np.array([0, 5, 0, 7]))
        assert not world.test_all(words, "<=", 5)
        assert world.test(words[1], "==", np.int64(5))
        with raises(TimeoutError, "within 10ms"):
            world.wait_all(words, ">", 0, timeout=0.01)
        assert world.wait_all(words, ">=", 0, timeout=0) is None


def check_a_lock_excludes(world):
    lock, total = world.lock(), world.zeros((), np.int64)
    for _ in range(20):
        with lock:
            world.put_value(total, world.get_value(total, 0) + 1, 0)
    world.barrier()
    assert world.get_value(total, 0) == 20 * world.n_pes
    if world.pe == 0:
        assert lock.acquire(blocking=False)
    world.barrier()
    assert not lock.acquire(blocking=False)
    world.barrier()
    if world.pe == 0:
        lock.release()
    lock.free()


def check_threads_with_private_contexts(world):
    total = world.zeros((), np.int64)

    def work():
        with world.context(private=True) as context:
            for _ in range(50):
                context.atomic_fetch_add(total, 1, 0)

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    world.barrier()
    assert world.atomic_fetch(total, 0) == 150 * world.n_pes


def check_waits_release_the_gil(world):
    word, counter = world.zeros((), np.int64), world.counter()
    timer = threading.Timer(0.03, world.atomic_set, (word, 1, world.pe))
    timer.start()
    assert world.wait_until(word, "==", 1) == 1
    timer.join()
    timer = threading.Timer(0.03, counter.add)
    timer.start()
    counter.wait()
    timer.join()


def check_counters_count_what_is_bound(world):
    values, right = world.zeros(8, np.int64), neighbours(world)[1]
    puts, others = world.counter(), world.counter()
    with world.context() as context:
        context.bind(puts, "put")
        context.bind(others, "get", "atomic")
        for index in range(5):
            context.put_nbi(values[index], [index], right)
        context.atomic_add(values[6], 1, right)
        context.get_value(values[7], right)
        puts.wait(5)
        assert tally.Counter.wait_any([(puts, 6), (others, 2)]) == 1
        context.bind(None)
        context.put_value(values[5], 1, right)
    assert (puts.read(), others.read(), puts.read_errors()) == (5, 2, 0)
    with raises(TimeoutError):
        puts.wait(6, timeout=0)


def check_triggers_pass_data_down_a_chain(world):
    data, arrived, total = world.zeros(100), world.zeros((), np.uint64), world.zeros((), np.float64)
    counter = arrived.counter()
    if world.pe + 1 < world.n_pes:
        world.put_signal_triggered(data, data, arrived, 1, world.pe + 1, counter=counter, threshold=1)
    world.atomic_add_triggered(total, 0.5, 0, counter=counter, threshold=1)
    never = world.put_triggered(data, np.zeros(100), 0, counter=counter, threshold=2)
    world.barrier()
    if world.pe == 0:
        world.put_signal(data, np.arange(100.0), arrived, 1, 0)
    counter.wait()
    world.barrier()
    assert np.array_equal(data, np.arange(100))
    assert world.atomic_fetch(total, 0) == world.n_pes / 2
    with raises(BufferError, "trigger"):
        data.free()
    assert [never.is_waiting, never.cancel(), never.is_waiting, never.cancel()] == [True, True, False, False]
    data.free()


def check_counters_can_be_awaited(world):
    flag, local = world.zeros((), np.uint64), world.counter()

    async def send_later():
        await asyncio.sleep(0.02)
        local.add(3)
        world.signal(flag, 2, neighbours(world)[1])

    async def main():
        await asyncio.gather(flag.counter().reached(2), local.reached(3), send_later(), world.start_sync())
        descriptors = len(os.listdir("/proc/self/fd"))
        for _ in range(20):
            with raises(TimeoutError):
                await asyncio.wait_for(local.reached(4), 0.001)
        assert len(os.listdir("/proc/self/fd")) < descriptors + 10

    asyncio.run(main())
    assert (flag.item(), local.read()) == (2, 3)
    flag.free()


run(globals())

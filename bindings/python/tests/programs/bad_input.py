"""Mistakes raise exceptions, write nothing, and leave the job usable."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from checks import raises, run

import tally


def check_arguments(world):
    n = world.n_pes
    floats, words, small = world.zeros(4), world.zeros((4, 4), np.int64), world.zeros(2, np.uint8)
    cube, odd = world.zeros((3, 3, 3)), world.register(np.zeros(17, np.uint8)[1:].view(np.int64))
    word, counter, ones = words[0, 0], world.counter(), np.ones(4)
    mailbox = world.mailbox(np.int32, print)
    cases = [
        (ValueError, f"^PE {world.pe}: PE {n} is out of range", lambda: world.put(floats, ones, n)),
        (ValueError, "PE -1 is out of range", lambda: world.get(ones, floats, -1)),
        (ValueError, "out of range", lambda: world.atomic_add(word, 1, 2**32)),
        (TypeError, "", lambda: world.put(floats, ones, 0.0)),
        (TypeError, "SymmetricArray", lambda: world.put(ones, ones, 0)),
        (TypeError, "float32, but float64", lambda: world.put(floats, ones.astype(np.float32), 0)),
        (TypeError, ">f8, but float64", lambda: world.put(floats, ones.astype(">f8"), 0)),
        (TypeError, "int64, but float64", lambda: world.put(floats, words[0], 0)),
        (TypeError, "str is not an array", lambda: world.put(floats, "1234", 0)),
        (TypeError, "not a value of int64", lambda: world.put(words[0], [1, 2, 3, 4.5], 0)),
        (TypeError, "not a value of float64", lambda: world.put(floats, ["1"] * 4, 0)),
        (TypeError, "cannot write to a list", lambda: world.get([0.0] * 4, floats, 0)),
        (ValueError, r"shape \(5,\), but .* \(4,\)", lambda: world.put(floats, np.ones(5), 0)),
        (ValueError, r"shape \(2, 2\)", lambda: world.put(floats, np.ones((2, 2)), 0)),
        (ValueError, "read-only", lambda: world.get(b"12", small, 0)),
        (ValueError, "positive strides", lambda: world.put(floats, ones[::-1], 0)),
        (ValueError, "positive strides", lambda: world.put(words, np.ones((4, 4), np.int64).T, 0)),
        (ValueError, "positive strides", lambda: world.put(cube[:, :2, :2], np.ones((3, 2, 2)), 0)),
        (OverflowError, "does not fit", lambda: world.put_value(small[0], 256, 0)),
        (OverflowError, "", lambda: world.put_value(small[0], -1, 0)),
        (TypeError, "", lambda: world.put_value(word, 1.5, 0)),
        (IndexError, "out of range", lambda: floats[4]),
        (IndexError, "too many", lambda: floats[0, 0]),
        (TypeError, "cannot index", lambda: floats[[0, 1]]),
        (ValueError, "positive step", lambda: floats[::-1]),
        (ValueError, "one element", lambda: world.atomic_add(floats, 1, 0)),
        (TypeError, "32 or 64 bits", lambda: world.atomic_add(small[0], 1, 0)),
        (TypeError, "needs integers", lambda: world.atomic_xor(floats[0], 1, 0)),
        (ValueError, "not aligned", lambda: world.atomic_add(odd[0], 1, 0)),
        (TypeError, "signal word", lambda: world.put_signal(floats, ones, floats[0], 1, 0)),
        (ValueError, "op is", lambda: world.signal(word, 1, 0, op="sub")),
        (ValueError, "no comparison", lambda: world.wait_until(word, "=", 0)),
        (ValueError, "timeout", lambda: world.wait_until(word, "==", 0, timeout=-1)),
        (TypeError, "need integers", lambda: world.test(floats[0], "==", 0)),
        (ValueError, "each of the 4", lambda: world.wait_all(words[0], "==", [0])),
        (ValueError, "gaps", lambda: world.test_any(words[:, 0], "==", 0)),
        (ValueError, "no event", lambda: world.bind(counter, "puts")),
        (ValueError, "only signals", lambda: word.counter().add()),
        (ValueError, "no counter", lambda: tally.Counter.wait_any([])),
        (ValueError, "no reduction", lambda: world.reduce(floats, floats, "xor")),
        (ValueError, "no reduction", lambda: world.reduce_value(1.0, "and")),
        (ValueError, "overlap", lambda: world.reduce(floats[:3], floats[1:])),
        (ValueError, "overlap", lambda: world.all_to_all(floats[:n], floats[:n])),
        (ValueError, "needs it to have", lambda: world.all_gather(words, words[0, :1])),
        (ValueError, "out of range", lambda: world.broadcast(floats, floats, n)),
        (ValueError, "", lambda: world.collect(words[0, :1], words[1])),
        (ValueError, "counts must", lambda: world.all_to_all_v(floats, ones, [-1] * n)),
        (ValueError, "counts must", lambda: world.all_to_all_v(floats, ones, [5] * n)),
        (ValueError, "counts must", lambda: world.all_to_all_v(floats, ones, [0] * (n + 1))),
        (ValueError, "rows must be alike", lambda: world.all_to_all_v(floats, np.ones((2, 2)), [0] * n)),
        (ValueError, "", lambda: world.split_strided(0, 1, n + 1)),
        (ValueError, "", lambda: world.split_2d(0)),
        (ValueError, "cannot be destroyed", world.destroy),
        (ValueError, "team's own context", lambda: tally.Context.destroy(world)),
        (ValueError, "negative", lambda: world.zeros(-1)),
        (ValueError, "too large", lambda: world.zeros((2**40, 2**40))),
        (MemoryError, "", lambda: world.zeros(2**55)),
        (TypeError, "cannot hold object", lambda: world.zeros(1, object)),
        (TypeError, "cannot hold", lambda: world.register(np.array([None]))),
        (ValueError, "not contiguous", lambda: world.register(ones[::2])),
        (ValueError, "read-only", lambda: world.register(b"1234")),
        (ValueError, "needs no registration", lambda: world.register(np.asarray(floats))),
        (ValueError, "slice", floats[:2].free),
        (ValueError, "unregister", odd.free),
        (ValueError, "not from World.register", lambda: world.unregister(floats)),
        (BufferError, "NumPy cannot view", lambda: np.asarray(world.zeros(1, "bfloat16"))),
        (TypeError, "handler", lambda: world.mailbox(np.int32, None)),
        (ValueError, "a mailbox takes", lambda: world.mailbox("V100000", print)),
        (ValueError, "out of range", lambda: mailbox.send([1, 2], [0, n])),
        (ValueError, "a PE for each", lambda: mailbox.send([1, 2], [0])),
        (TypeError, "integers are needed", lambda: mailbox.send([1], [0.0])),
        (tally.TallyError, "World already", tally.init),
        (tally.TallyError, "does not hold", lambda: world.lock().release()),
    ]
    for kind, pattern, mistake in cases:
        with raises(kind, pattern):
            mistake()
    mailbox.destroy()
    assert not any(np.asarray(array).any() for array in (floats, words, small, cube, odd))


def check_pes_that_disagree(world):
    if world.n_pes > 1:
        with raises(ValueError, "PE .* called World.zeros"):
            world.zeros(1 + world.pe)
        with raises(ValueError, "called World.zeros"):
            world.zeros(1, np.int32 if world.pe else np.float32)
        arrays = [world.zeros(1), world.zeros(1)]
        with raises(ValueError, "called SymmetricArray.free"):
            arrays[world.pe % 2].free()
        for array in arrays:
            array.free()


def check_objects_in_use(world):
    team = world.split_strided(0, 1, world.n_pes)
    mailbox = team.mailbox(np.int8, print)
    with raises(tally.TallyError, "has a mailbox"):
        team.destroy()
    mailbox.destroy()
    with team.context(private=True) as context, ThreadPoolExecutor(1) as pool:
        assert "private to another thread" in str(pool.submit(context.quiet).exception())
        with raises(tally.TallyError, "private context"):
            team.destroy()
    team.destroy()
    with raises(tally.TallyError, "destroyed"):
        team.sync()
    lock = world.lock()
    with lock, raises(tally.TallyError, "already"):
        lock.acquire()


run(globals())

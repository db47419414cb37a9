"""Symmetric arrays, their views, and how long those live."""

import array
import enum
import gc
import weakref

import numpy as np
from checks import neighbours, raises, run

import tally

RECORD = np.dtype([("key", np.uint32), ("point", np.float64, 3)], align=True)


def check_indexing_selects_what_numpy_selects(world):
    cube, model = world.zeros((4, 5, 6), np.int16), np.arange(120, dtype=np.int16).reshape(4, 5, 6)
    cube[...] = model
    s = np.s_
    for index in [1, -1, s[1:3], s[:, 2], s[..., ::4], s[1, ..., 2], s[3, 4, 5], s[9:], s[::9, 1:1], s[()], np.int8(2)]:
        assert cube[index].shape == model[index].shape, index
        assert np.array_equal(np.asarray(cube[index]), model[index]), index
        assert np.array_equal(np.from_dlpack(cube[index]), model[index]), index
    assert (cube.ndim, cube.size, cube.nbytes, len(cube), cube.dtype) == (3, 120, 240, 4, np.int16)
    assert cube[1][2][3].item() == 45
    assert cube[1, 2, 3] == 45
    assert repr(cube[0]) == "SymmetricArray(shape=(5, 6), dtype=int16)"
    cube.free()


def check_views_share_the_memory(world):
    for dtype in [bool, np.uint8, np.int64, np.float16, np.complex128]:
        values = world.zeros(3, dtype)
        by_buffer, by_dlpack = np.asarray(values), np.from_dlpack(values)
        by_buffer[0] = by_dlpack[2] = 1
        assert by_buffer.dtype == by_dlpack.dtype == dtype
        assert by_buffer.tolist() == by_dlpack.tolist() == values.numpy().tolist() == [1, 0, 1]


def check_records_travel(world):
    left, right = neighbours(world)
    records = world.zeros(2, RECORD)
    world.put_value(records[1], (world.pe, (1, 2, 3)), right)
    world.barrier()
    assert np.asarray(records).dtype == RECORD
    assert np.asarray(records)["key"].tolist() == [0, left]
    assert world.get_value(records[1], right)[1].tolist() == [1, 2, 3]


def check_any_buffer_or_tensor_is_a_local_array(world):
    class Tensor:
        def __init__(self, values):
            self.__dlpack__ = values.__dlpack__

    values, out = world.zeros(3, np.uint8), np.zeros(6, np.uint8)
    sources = [b"\1\2\3", array.array("B", [1, 2, 3]), [1, 2, 3], range(1, 4), Tensor(np.uint8([1, 2, 3]))]
    for source in sources:
        values[:] = out[:] = 0
        world.put(values, source, world.pe)
        world.quiet()
        world.get(Tensor(out[::2]), values, world.pe)
        assert out.tolist() == [1, 0, 2, 0, 3, 0]
    with raises(TypeError, "uint8 is needed"):
        world.put(values, Tensor(np.zeros(3, np.int8)), 0)


def check_one_view_keeps_every_pe_from_freeing(world):
    for make in [np.asarray, np.from_dlpack, memoryview, tally.SymmetricArray.__dlpack__, tally.SymmetricArray.counter]:
        used, words = world.heap_used, world.zeros(4, np.uint64)
        view = make(words[1]) if world.pe == world.n_pes - 1 else None
        with raises(BufferError, f"on PE {world.n_pes - 1} a view"):
            words.free()
        assert world.get_value(words[0], 0) == 0
        cycle = [view]
        cycle.append(cycle)
        del view, cycle
        words.free()
        assert world.heap_used == used
        for use in [np.asarray, np.from_dlpack, tally.SymmetricArray.free, lambda word: world.put_value(word, 1, 0)]:
            with raises(tally.TallyError, "has been freed"):
                use(words[0])


def check_a_registered_array_is_symmetric_in_place(world):
    left, right = neighbours(world)
    own = np.zeros((3, 50_000), np.int64)
    shared = world.register(own)
    world.put(shared[1], np.arange(50_000) + world.pe, right)
    world.atomic_add(shared[0, 0], 1, 0)
    world.put_signal(shared[2, :2], [7, 8], shared[2, 2], 1, right)
    world.wait_until(shared[2, 2], "==", 1)
    assert own[2, :2].tolist() == [7, 8]
    world.unregister(shared)
    assert np.array_equal(own[1], np.arange(50_000) + left)
    assert own[0, 0] == (world.n_pes if world.pe == 0 else 0)
    with raises(tally.TallyError, "unregistered"):
        world.put_value(shared[0, 0], 1, 0)
    world.unregister(world.register(np.zeros(0)))


def check_the_job_keeps_what_others_may_touch(world):
    own = np.zeros(4)
    alive = weakref.ref(own)
    world.register(own)
    del own
    gc.collect()
    assert alive() is not None

    source = np.ones(4)
    alive = weakref.ref(source)
    world.put_nbi(world.zeros(4), source, neighbours(world)[1])
    del source
    assert alive() is not None
    world.quiet()
    assert alive() is None


def check_records_keep_their_offsets(world):
    inner = np.dtype([("a", "f8"), ("b", "i1")], align=True)
    for dtype in [
        np.dtype([("x", "i8"), ("y", "i4")]),
        np.dtype([("x", "f4", (2, 3)), ("y", ">i2"), ("z", "i8")]),
        np.dtype([("x", inner), ("y", "i1")], align=True),
        np.dtype({"names": ["y"], "formats": ["i2"], "offsets": [3], "itemsize": 9}),
    ]:
        array, records = world.zeros(2, dtype), np.zeros(2, dtype)
        records["y"] = [7, 8]
        world.put(array, records, world.pe)
        world.fence()
        world.put(array[1], records[0], world.pe)
        world.quiet()
        assert (np.asarray(array).dtype, np.asarray(array)["y"].tolist()) == (dtype, [7, 7])


def check_fields_of_records_are_not_rounded(world):
    array = world.zeros(1, [("key", "i8"), ("value", "f4")])
    with raises(TypeError, "1.5 is not a value of int64"):
        world.put(array, [(1.5, 2)], world.pe)
    array[:] = [(enum.IntEnum("Tag", "FIRST").FIRST, np.longdouble(2))]
    assert np.asarray(array).tolist() == [(1, 2.0)]


def check_a_refusal_on_one_pe_fails_all(world):
    own = np.zeros(4)
    own.flags.writeable = world.pe > 0
    with raises(ValueError, "PE 0 cannot register" if world.pe > 0 else "read-only"):
        world.register(own)
    if world.n_pes > 1:
        with raises(ValueError, "shape"):
            world.zeros((2, 3, 4) if world.pe > 0 else (2, 4, 3))


run(globals())

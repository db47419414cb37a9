"""Teams, collectives and mailboxes."""

import functools

import numpy as np
from checks import neighbours, raises, run

import tally

OPERATORS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}


def check_teams_number_their_members(world):
    marks = world.zeros((), np.int64)
    evens = world.split_strided(0, 2, (world.n_pes + 1) // 2)
    assert (evens is None) == (world.pe % 2 == 1)
    if evens is not None:
        with evens:
            assert evens.translate(evens.pe, world) == world.pe == 2 * evens.pe
            context = evens.context()
            evens.put_value(marks, world.pe, neighbours(evens)[1])
            evens.barrier()
            assert marks.item() == 2 * neighbours(evens)[0]
        with raises(tally.TallyError, "destroyed"):
            context.quiet()
    row, column = world.split_2d(2)
    assert row.pe == world.pe % min(2, world.n_pes)
    assert column.reduce_value(1) == column.n_pes
    row.destroy()
    column.destroy()
    assert world.node_team.n_pes == sum(world.node_of(pe) == world.node_of(world.pe) for pe in range(world.n_pes))
    assert world.n_nodes == world.node_of(world.n_pes - 1) + 1


def check_reductions_match_numpy(world):
    integers = [np.dtype(f"{sign}{size}") for sign in "iu" for size in (1, 2, 4, 8)]
    cases = [(dtype, OPERATORS | BITWISE) for dtype in integers] + [(f"f{size}", OPERATORS) for size in (2, 4, 8)]
    cases += [("c8", {"sum": np.add}), ("c16", {"prod": np.multiply}), (bool, BITWISE)]
    for dtype, operators in cases:
        parts = [((np.arange(5) + pe) % 4 - 1).astype(dtype) for pe in range(world.n_pes)]
        source, dest = world.zeros(5, dtype), world.zeros((len(operators), 5), dtype)
        source[:] = parts[world.pe]
        for row, (name, function) in zip(dest, operators.items(), strict=True):
            world.reduce(row, source, name)
            assert np.array_equal(row, functools.reduce(function, parts)), (dtype, name)


def check_values_and_scans(world):
    n, last = world.n_pes, world.n_pes - 1
    assert world.reduce_value(-world.pe, "min") == -last
    assert world.reduce_value(0.5 if world.pe == 0 else 1) == last + 0.5
    assert world.broadcast_value(-7 if world.pe == last else None, last) == -7
    assert world.broadcast_value(np.float32(1.5), 0) == 1.5
    sums = world.zeros(3, np.int64)
    sums[0] = world.pe + 1
    world.inclusive_scan(sums[1], sums[0])
    world.exclusive_scan(sums[2], sums[0])
    assert sums.numpy()[1:].tolist() == [sum(range(world.pe + 2)), sum(range(world.pe + 1))]
    assert world.reduce_value(np.int8(1)) == n
    assert world.reduce_value(np.array(1.5)) == 1.5 * n


def check_data_movement(world):
    n, pe = world.n_pes, world.pe
    source, dest = world.zeros(n, np.int32), world.zeros((5, n), np.int32)
    packed = world.zeros(n * n, np.int32)
    source[:] = 10 * pe + np.arange(n)
    world.broadcast(dest[0], source, n - 1)
    world.all_gather(dest[1], source[0])
    world.all_to_all(dest[2], source)
    assert world.collect(packed, source[:pe]) == sum(range(n))
    started = [world.start_all_to_all(dest[3], source), world.start_broadcast(dest[4], source, 0)]
    for counter in started:
        counter.wait()
    ramp = np.arange(n)
    assert np.array_equal(dest, [10 * (n - 1) + ramp, 10 * ramp, 10 * ramp + pe, 10 * ramp + pe, ramp])
    assert packed.numpy()[: sum(range(n))].tolist() == [10 * k + i for k in range(n) for i in range(k)]
    world.start_reduce(source, source, "max").wait()
    assert np.array_equal(source, dest[0])
    source.free()


def check_all_to_all_v_moves_rows(world):
    n, pe = world.n_pes, world.pe
    counts = (np.arange(n) + pe) % 3 + (pe == 0)
    expected = (np.arange(n) + pe) % 3 + (np.arange(n) == 0)
    inbox, rows = world.zeros((3 * n, 2), np.int64), np.repeat([[pe, k] for k in range(n)], counts, axis=0)
    wanted = np.repeat([[k, pe] for k in range(n)], expected, axis=0)
    assert np.array_equal(world.all_to_all_v(inbox, rows, counts), expected)
    assert np.array_equal(inbox[: len(wanted)], wanted)
    done, received = world.start_all_to_all_v(inbox, rows + 1, counts.tolist())
    done.wait()
    assert np.array_equal(received, expected)
    assert np.array_equal(inbox[: len(wanted)], wanted + 1)

    short = inbox[:0] if pe == 0 else inbox
    try:
        world.all_to_all_v(short, rows, counts)
    except ValueError as overflow:
        received = overflow.received
    else:
        received = None
    assert np.array_equal(received, expected)
    done, _ = world.start_all_to_all_v(short, rows, counts)
    with raises(tally.TallyError, "failed"):
        done.wait()
    assert done.read_errors() == 1


def check_batches_are_in_order_and_may_be_kept(world):
    batches, handled = [[] for _ in range(world.n_pes)], world.counter()
    keys = np.arange(30_000)
    with world.mailbox(np.int64, lambda items, sender: batches[sender].append(items)) as mailbox:
        mailbox.bind(handled)
        mailbox.send(keys, keys // 7 % world.n_pes)
        mailbox.send(-1, world.pe)
    own = keys[keys // 7 % world.n_pes == world.pe].tolist()
    for sender, parts in enumerate(batches):
        assert np.concatenate(parts).tolist() == own + [-1] * (sender == world.pe)
    assert handled.read() == len(own) * world.n_pes + 1
    with raises(tally.TallyError, "destroyed"):
        mailbox.poll()


def check_handlers_reply(world):
    answers = []

    def answer(items, sender):
        with raises(tally.TallyError, "handler"):
            world.barrier()
        replies.send(items["x"] * items["y"], sender)

    replies = world.mailbox(np.float32, lambda items, _: answers.extend(items))
    requests = world.mailbox([("x", "f4"), ("y", "f4")], answer)
    requests.send([(2, 3), (4, world.pe)], neighbours(world)[1])
    requests.finish(replies)
    assert answers == [6, 4 * world.pe]
    replies.send([1.5], world.pe)
    replies.flush()
    while len(answers) < 3:
        replies.poll()
    assert answers[2] == 1.5
    requests.destroy()
    replies.destroy()


run(globals())

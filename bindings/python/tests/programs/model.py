"""A seeded random mix of features, checked against a model of every PE's memory. Usage: model.py SEED ROUNDS

All PEs draw the same numbers. Within a round each element has one writer, or takes only additions.
"""

import sys

import numpy as np

import tally

WIDTH = 6000
rng = np.random.default_rng(int(sys.argv[1]))
world = tally.init()
n, me = world.n_pes, world.pe
team = world.split_strided(n - 1, -1, n)


def pick(*choices):
    return choices[rng.integers(len(choices))]


def new_table():
    """Row k of the table on any PE is written only by PE k."""
    dtype = pick(np.int32, np.int64, np.float64, np.uint64)
    is_registered = pick(False, True)
    table = world.register(np.zeros((n, WIDTH), dtype)) if is_registered else world.zeros((n, WIDTH), dtype)
    return table, np.zeros((n, n, WIDTH), dtype), (world.unregister if is_registered else tally.SymmetricArray.free)


def random_slice(step):
    start = rng.integers(WIDTH)
    return slice(start, start + pick(0, 1, 9, 700, WIDTH), step)


def write(origin, target):
    how, which = pick("put", "put_nbi", "signal", "triggered", "strided", "mail", "add"), rng.integers(len(contexts))
    part = random_slice(pick(2, 7) if how == "strided" else 1)
    values = rng.integers(100, size=len(range(WIDTH)[part])).astype(model.dtype)
    if how == "add":
        part, values = part.start, rng.integers(100)
        model[target, origin, part] += model.dtype.type(values)
    elif how == "mail":
        mail_model[target] += int(values.sum())
    else:
        model[target, origin, part] = values
    signal_model[target] += how == "signal"
    if origin != me:
        return
    context, dest = contexts[which], table[origin, part]
    pe = world.translate(target, team) if context is team else target
    if how == "add":
        context.atomic_add(dest, values, pe)
    elif how == "mail":
        mailbox.send(values.astype(np.int64), target)
    elif how == "signal":
        context.put_signal_nbi(dest, values, signals, 1, pe, op="add")
    elif how == "triggered":
        context.put_triggered(dest, values, pe, counter=go, threshold=go.read() + 1)
    else:
        (context.put_nbi if how == "put_nbi" else context.put)(dest, values, pe)


def collective():
    how, row, length = pick("reduce", "broadcast", "exchange", "get"), rng.integers(n), pick(1, 50, WIDTH // n)
    is_blocking, root, dest = pick(False, True), rng.integers(n), world.zeros(WIDTH, model.dtype)
    if how == "reduce":
        done = (team.reduce if is_blocking else team.start_reduce)(dest[:length], table[row, :length])
        expected = model[:, row, :length].sum(axis=0)
    elif how == "broadcast":
        done = (world.broadcast if is_blocking else world.start_broadcast)(dest[:length], table[row, :length], root)
        expected = model[root, row, :length]
    elif how == "exchange":
        counts, done = rng.integers(length + 1, size=(n, n)), None
        assert np.array_equal(world.all_to_all_v(dest, table[row], counts[me]), counts[:, me])
        expected = np.concatenate([model[k, row, counts[k, :me].sum() :][: counts[k, me]] for k in range(n)])
    else:
        done, expected = world.get_nbi(dest[:length], table[row, :length], root), model[root, row, :length]
        world.quiet()
    if done is not None:
        done.wait()
    assert np.array_equal(dest[: len(expected)], expected), how
    dest.free()


table, model, release = new_table()
contexts = [world, team, world.context(), world.context(private=True)]
signals, signal_model, go = world.zeros((), np.uint64), np.zeros(n, int), world.counter()
mail, mail_model = [], np.zeros(n, int)
mailbox = world.mailbox(np.int64, lambda items, _: mail.append(items.sum()))

for round_number in range(int(sys.argv[2])):
    for origin in range(n):
        for target in range(n):
            write(origin, target)
    go.add()
    for context in contexts:
        context.quiet()
    world.wait_until(signals, "==", signal_model[me])
    mailbox.finish()
    assert np.array_equal(table, model[me]), round_number
    assert sum(mail) == mail_model[me], round_number
    collective()
    if rng.integers(8) == 0:
        release(table)
        table, model, release = new_table()

print(f"PE {me} agrees with the model")

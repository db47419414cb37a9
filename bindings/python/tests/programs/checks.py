"""What the programs in this directory share. Every PE runs each of a program's `check_` functions."""

import contextlib
import re

import tally


@contextlib.contextmanager
def raises(kind, pattern=""):
    """Like pytest's, which takes too long to import on every PE."""
    try:
        yield
    except kind as exception:
        message = str(exception)
    else:
        raise AssertionError(f"no {kind.__name__} was raised")
    assert re.search(pattern, message), f"{message!r} does not match {pattern!r}"


def neighbours(team):
    return (team.pe - 1) % team.n_pes, (team.pe + 1) % team.n_pes


def run(namespace):
    checks = [check for name, check in namespace.items() if name.startswith("check_")]
    with tally.init() as world:
        for check in checks:
            check(world)
            world.barrier()
    print(f"PE {world.pe} passed {len(checks)} checks")

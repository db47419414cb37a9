"""Counters as coroutines of asyncio."""

import asyncio

from tally._tally import Counter


async def reached(counter: Counter, threshold: int) -> None:
    loop = asyncio.get_running_loop()
    while counter.read() < threshold and counter.read_errors() == 0:
        watch, has_changed = counter._watch(threshold), asyncio.Event()
        loop.add_reader(watch.fileno(), has_changed.set)
        try:
            await has_changed.wait()
        finally:
            loop.remove_reader(watch.fileno())
            # The traceback of a cancelled task would otherwise keep the descriptor open.
            del watch
    # This returns at once, or raises the failure.
    counter.wait(threshold)

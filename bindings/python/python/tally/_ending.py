"""What the end of a PE's program means for the job."""

import contextlib
import os
import signal
import sys
import threading
import traceback
from types import TracebackType
from typing import NoReturn

from tally import _tally

# Those of the latest job.
_pe = 0
_n_pes = 0


def watch(world: _tally.World) -> None:
    """Makes an uncaught exception end the job at once, because the other PEs would wait for ever."""
    global _pe, _n_pes
    if _n_pes == 0:
        _install_hooks()
    _pe, _n_pes = world.pe, world.n_pes


def _install_hooks() -> None:
    previous, previous_for_threads = sys.excepthook, threading.excepthook

    def on_exception(kind: type[BaseException], exception: BaseException, frames: TracebackType | None) -> None:
        is_interactive = hasattr(sys, "ps1") or sys.flags.inspect
        if is_interactive or not _tally.is_running():
            previous(kind, exception, frames)
            return
        # A later hook, such as torch.distributed's, may be capturing the output, and would never get to print it.
        sys.stderr = sys.__stderr__
        try:
            previous(kind, exception, frames)
        finally:
            _end_job(exception, "nothing has caught it")

    def on_thread_exception(arguments: threading.ExceptHookArgs) -> None:
        try:
            previous_for_threads(arguments)
        finally:
            exception = arguments.exc_value
            if exception is not None and not isinstance(exception, SystemExit) and _n_pes > 1 and _tally.is_running():
                _end_job(exception, "nothing in its thread has caught it")

    sys.excepthook, threading.excepthook = on_exception, on_thread_exception


def end_job_in_call(exception: BaseException, reason: str) -> NoReturn:
    """Ends the job over an exception that has come up within a call which cannot be left."""
    report = traceback.TracebackException.from_exception(exception)
    report.stack[:0] = traceback.extract_stack()[:-1]
    sys.stderr.write("".join(report.format()))
    _end_job(exception, reason)


def _end_job(exception: BaseException, reason: str) -> NoReturn:
    status = 128 + signal.SIGINT if isinstance(exception, KeyboardInterrupt) else 1
    if isinstance(exception, SystemExit) and isinstance(exception.code, int):
        status = exception.code
    try:
        sys.stderr.write(f"tally: PE {_pe}: {type(exception).__name__} ends the job, because {reason}\n")
    finally:
        exit_all(status)


def exit_all(status: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        # A stream that is closed or broken must not keep the job alive.
        with contextlib.suppress(Exception):
            stream.flush()
    _tally.exit_all(status)


os.register_at_fork(after_in_child=_tally.forget_job)

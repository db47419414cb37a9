"""Runs real jobs for the tests. Each has a time limit, and leaves no process behind."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[3]
PROGRAMS = Path(__file__).parent / "programs"
TIME_LIMIT = 120
PRELUDE = "import os, signal, sys, threading, time\nimport numpy as np\nimport tally\n"


@dataclass
class Result:
    status: int
    output: str

    def succeeded(self):
        assert self.status == 0, self.output
        return self.output


def members(session):
    """The live processes of a session."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _parent, _group, its_session = path.read_text().rpartition(")")[2].split()[:4]
            if int(its_session) == session and state != "Z":
                found.append(int(path.parent.name))
    return found


def run(*command, time_limit=TIME_LIMIT, **variables):
    # The rendezvous of a job without a launcher listens on this interface.
    loopback = {"FI_TCP_IFACE": "lo", "GLOO_SOCKET_IFNAME": "lo"}
    environment = {**os.environ, **loopback, "OMP_NUM_THREADS": "1", "PYTHONUNBUFFERED": "", **variables}
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            # A shell's background job ignores SIGINT, and Python would then install no handler.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(time_limit)
            is_late, deadline = process.poll() is None, time.monotonic() + 5
            while not is_late and members(process.pid) and time.monotonic() < deadline:
                time.sleep(0.02)
        finally:
            # A launcher ends the processes that have left its session.
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(5)
            left = members(process.pid)
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        text = output.read()
    assert not is_late, f"the job has not ended in {time_limit} s:\n{text}"
    assert not left, f"the job has left processes behind:\n{text}"
    return Result(process.returncode, text)


def oshrun(*arguments, n_pes=2, nodes=1, **variables):
    layout = ["--virtual-nodes", nodes] if nodes > 1 else []
    return run("oshrun", "-np", n_pes, *layout, sys.executable, *arguments, **variables)


def write(directory, code):
    """Writes a program, whose own first line is line 4."""
    path = directory / "program.py"
    path.write_text(PRELUDE + textwrap.dedent(code).lstrip("\n"))
    return path

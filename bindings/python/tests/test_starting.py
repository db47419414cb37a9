"""Jobs without a launcher."""

import socket
import sys
import textwrap

import pytest

from jobs import run, write

# Runs `member(pe, pipes)` in three processes, where `pipes[k]` is a queue that PE k reads.
SPAWN = """
import multiprocessing
context = multiprocessing.get_context("fork")
pipes = [context.SimpleQueue() for _ in range(3)]
def handled_signals():
    mask = int(next(line for line in open("/proc/self/status") if line.startswith("SigCgt")).split()[1], 16)
    return {number for number in signal.Signals if mask >> (number - 1) & 1}
def main(pe):
    before = handled_signals()
    with member(pe, pipes) as world:
        assert (world.pe, world.reduce_value(pe + 1)) == (pe, 6)
        assert handled_signals() == before
    os.write(1, b"joined\\n")
processes = [context.Process(target=main, args=(pe,)) for pe in range(3)]
for process in processes:
    process.start()
for process in processes:
    process.join()
sys.exit(any(process.exitcode for process in processes))
"""

MEMBERS = {
    "ID": """
        def member(pe, pipes):
            if pe == 0:
                unique_id = tally.unique_id()
                for pipe in pipes:
                    pipe.put(unique_id)
            return tally.init_with_id(pipes[pe].get(), pe, 3)
    """,
    "all-gather": """
        def member(pe, pipes):
            def all_gather(own):
                for pipe in pipes:
                    pipe.put((pe, own))
                return [part for _, part in sorted(pipes[pe].get() for _ in pipes)]
            return tally.init_with_all_gather(pe, 3, all_gather)
    """,
    "torchrun's variables": """
        def member(pe, pipes):
            os.environ.update(RANK=str(pe), LOCAL_RANK=str(pe), WORLD_SIZE="3", LOCAL_WORLD_SIZE="3")
            os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=sys.argv[1], TORCHELASTIC_RUN_ID="test")
            return tally.init()
    """,
}


@pytest.mark.parametrize("way", MEMBERS)
def test_running_processes_form_a_job_and_keep_their_signals(tmp_path, way):
    with socket.create_server(("127.0.0.1", 0)) as store:
        program = write(tmp_path, textwrap.dedent(MEMBERS[way]) + SPAWN)
        assert run(sys.executable, program, store.getsockname()[1]).succeeded() == "joined\n" * 3


def test_a_failed_start_raises_and_may_be_tried_again(tmp_path):
    code = """
        starts = [
            lambda: tally.init_with_id(b"nonsense", 0, 1),
            lambda: tally.init_with_id(tally.unique_id(), 2, 2),
            lambda: tally.init_with_all_gather(0, 2, lambda own: [own]),
            lambda: tally.init_with_id(tally.unique_id(), 0, 2),
        ]
        for start in starts:
            try:
                start()
            except (ValueError, tally.TallyError) as error:
                print(type(error).__name__, error)
        print(tally.init_with_id(tally.unique_id(), 0, 1).n_pes)
    """
    lines = run(sys.executable, write(tmp_path, code), TALLY_JOIN_TIMEOUT="1").succeeded().splitlines()
    assert [line.split()[0] for line in lines] == ["ValueError", "ValueError", "ValueError", "TallyError", "1"]
    assert "PE 1" in lines[3]


def test_a_child_that_is_forked_after_the_id_was_made_can_join(tmp_path):
    code = """
        unique_id = tally.unique_id()
        pe = int(os.fork() == 0)
        with tally.init_with_id(unique_id, pe, 2) as world:
            assert world.reduce_value(1) == 2
        sys.exit(0 if pe else os.wait()[1] != 0)
    """
    assert run(sys.executable, write(tmp_path, code), TALLY_JOIN_TIMEOUT="10").succeeded() == ""


def test_ranks_that_have_failed_different_numbers_of_times_still_meet(tmp_path):
    code = """
        os.environ.update(WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", MASTER_ADDR="127.0.0.1", MASTER_PORT=sys.argv[1])
        reader, writer = os.pipe()
        pe = int(os.fork() == 0)
        os.environ.update(RANK=str(pe), TALLY_JOIN_TIMEOUT="0.2")
        if pe == 0:
            try:
                tally.init()
            except tally.TallyError:
                os.write(writer, b"x")
        else:
            os.read(reader, 1)
        os.environ.update(TALLY_JOIN_TIMEOUT="10")
        with tally.init() as world:
            assert world.reduce_value(1) == 2
        sys.exit(0 if pe else os.wait()[1] != 0)
    """
    with socket.create_server(("127.0.0.1", 0)) as store:
        assert run(sys.executable, write(tmp_path, code), store.getsockname()[1]).succeeded() == ""

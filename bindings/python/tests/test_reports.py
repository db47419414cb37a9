"""The runtime's reports name Python's calls and lines."""

from jobs import oshrun, write


def test_a_race_names_both_lines(tmp_path):
    code = """
        world = tally.init()
        word = world.zeros(1)
        if world.pe == 0:
            world.put(word, np.ones(1), 0)
        else:
            world.get_value(word, 0)
    """
    result = oshrun(write(tmp_path, code), TALLY_RACES="1")
    assert result.status != 0
    for text in ["put", "program.py:7", "get_value", "program.py:9"]:
        assert text in result.output
    assert "shmem_" not in result.output


def test_a_hang_report_says_where_each_pe_waits(tmp_path):
    code = """
        world = tally.init()
        word = world.zeros((), np.int64)
        if world.pe == 0:
            world.wait_until(word, "==", 1)
        world.barrier()
    """
    result = oshrun(write(tmp_path, code), TALLY_HANG_TIMEOUT="1")
    assert result.status != 0
    for text in ["wait_until", "program.py:7", "barrier", "program.py:8"]:
        assert text in result.output


def test_a_wait_with_a_timeout_is_no_hang(tmp_path):
    code = """
        world = tally.init()
        word = world.zeros((), np.int64)
        try:
            if world.pe == 1:
                world.wait_until(word, "==", 1, timeout=3)
        except TimeoutError:
            print("timed out")
    """
    assert oshrun(write(tmp_path, code)).succeeded() == "timed out\n"


def test_checking_catches_different_roots(tmp_path):
    code = """
        world = tally.init()
        values = world.zeros(2)
        world.broadcast(values, values, world.pe)
    """
    result = oshrun(write(tmp_path, code), TALLY_CHECK="1")
    assert result.status != 0
    assert "called broadcast" in result.output
    assert "program.py:6" in result.output


def test_the_profile_lists_pythons_calls(tmp_path):
    code = """
        world = tally.init()
        world.atomic_fetch_add(world.zeros(1), 1, 0)
    """
    oshrun(write(tmp_path, code), TALLY_PROFILE=str(tmp_path / "run")).succeeded()
    output = (tmp_path / "run.json").read_text()
    assert "atomic_fetch_add" in output
    assert "World.zeros" in output

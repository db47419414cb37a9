"""The API, through programs that check themselves on every PE."""

import os
import re
import sys

import pytest

from jobs import PROGRAMS, REPOSITORY, oshrun, run

LAYOUTS = {"one PE": (1, 1), "one node": (3, 1), "two nodes": (4, 2)}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("program", ["arrays", "operations", "teams", "bad_input"])
def test_checks_pass(program, layout):
    n_pes, nodes = LAYOUTS[layout]
    output = oshrun(PROGRAMS / f"{program}.py", n_pes=n_pes, nodes=nodes).succeeded()
    assert len(re.findall(r"passed [1-9]\d* checks", output)) == n_pes


@pytest.mark.parametrize(
    ("seed", "layout", "variables"),
    [
        (1, "one node", {}),
        (2, "two nodes", {}),
        (3, "two nodes", {"TALLY_CHAOS": "3"}),
        (4, "one node", {"TALLY_CHECK": "1"}),
        (5, "two nodes", {"TALLY_RACES": "1"}),
    ],
)
def test_a_random_mix_agrees_with_a_model(seed, layout, variables):
    n_pes, nodes = LAYOUTS[layout]
    seed += int(os.environ.get("TEST_SEED", "0"))
    output = oshrun(PROGRAMS / "model.py", seed, 40, n_pes=n_pes, nodes=nodes, **variables).succeeded()
    assert output.count("agrees with the model") == n_pes


def test_the_manuals_programs_run():
    programs = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.DOTALL)
    outputs = [oshrun("-c", program).succeeded() for program in programs]
    assert sorted(outputs[0].splitlines()) == ["0 [101. 101. 101. 101.]", "1 [100. 100. 100. 100.]"]
    assert outputs[1:] == [""] * 3


def test_the_stubs_match_the_module(tmp_path):
    # Before Python 3.12 the buffer protocol has no method.
    (tmp_path / "allowed").write_text("tally._tally.SymmetricArray.__buffer__\n")
    options = ["--allowlist", tmp_path / "allowed", "--ignore-unused-allowlist"]
    output = run("env", "-C", tmp_path, sys.executable, "-m", "mypy.stubtest", *options, "tally").succeeded()
    assert "no issues" in output

"""Installing, and working beside PyTorch, mpi4py and shmem4py."""

import os
import socket
import sys
from pathlib import Path

import pytest

from jobs import PROGRAMS, REPOSITORY, oshrun, run, write

pytestmark = pytest.mark.slow
BIN = Path(sys.executable).parent


def torchrun(n_pes, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--master-addr", "127.0.0.1", "--master-port", port, "--nproc-per-node", n_pes]
    return run(BIN / "torchrun", *options, *arguments, time_limit=300)


def test_tensors_and_process_groups():
    assert torchrun(3, PROGRAMS / "tensors.py").succeeded().count("started in every way") == 3


def test_the_mixture_of_experts_is_correct():
    example = REPOSITORY / "examples/python/mixture_of_experts.py"
    assert "3 steps on 3 PEs are correct" in torchrun(3, example, "--steps", 3).succeeded()


def test_torchs_exception_hook_does_not_swallow_the_traceback(tmp_path):
    code = """
        import torch.distributed
        world = tally.init()
        torch.distributed.init_process_group("gloo")
        if world.pe == 1:
            raise KeyError("the cause")
        world.barrier()
    """
    result = torchrun(2, write(tmp_path, code))
    assert result.status != 0
    assert "KeyError: 'the cause'" in result.output


def test_parts_of_a_communicator_form_separate_jobs(tmp_path):
    code = """
        from mpi4py import MPI
        rank = MPI.COMM_WORLD.rank
        world = tally.init_with_mpi(MPI.COMM_WORLD.Split(rank % 2))
        os.write(1, f"sum {world.reduce_value(rank)}\\n".encode())
    """
    mpirun = [BIN / "mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,sm", "-np", 4]
    output = run(*mpirun, sys.executable, write(tmp_path, code)).succeeded()
    assert (output.count("sum 2"), output.count("sum 4")) == (2, 2)


def test_shmem4py_has_the_routines_of_openshmem_1_5(tmp_path):
    code = """
        from shmem4py import shmem
        inbox, flag = shmem.zeros(1, "i"), shmem.new_signal()
        shmem.put_signal(inbox, np.int32([7]), 1 - shmem.my_pe(), flag, 1, shmem.SIGNAL.SET)
        shmem.signal_wait_until(flag, shmem.CMP.EQ, 1)
        print(shmem.VENDOR_STRING, inbox[0], shmem.TEAM_WORLD.split_strided(0, 1, 2).n_pes())
    """
    lines = oshrun(write(tmp_path, code)).succeeded().splitlines()
    assert [line.startswith("Tally") and line.endswith(" 7 2") for line in lines] == [True, True]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_pip_installs_the_module_and_the_launcher(tmp_path, origin):
    run(sys.executable, "-m", "venv", tmp_path / "venv", PYTHONPATH="").succeeded()
    scripts = tmp_path / "venv/bin"
    # With nothing else on the path there is no compiler, and no other oshrun.
    bare = {"PYTHONPATH": "", "PATH": str(scripts)}
    if origin == "wheel":
        [wheel] = Path(os.environ["TEST_WHEELS"]).glob("tally_shmem-*.whl")
        run(scripts / "pip", "install", wheel, **bare).succeeded()
    else:
        run(scripts / "pip", "install", f"git+file://{REPOSITORY}", time_limit=1800, PYTHONPATH="").succeeded()
    code = "import tally; print(tally.init().reduce_value(1))"
    assert run(scripts / "oshrun", "-np", 2, "python", "-c", code, **bare).succeeded() == "2\n2\n"
    [package] = tmp_path.glob("venv/lib/*/site-packages/tally")
    assert {"py.typed", "_tally.pyi"} <= {path.name for path in package.iterdir()}

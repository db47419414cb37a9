"""How jobs end: exceptions, exits, Ctrl-C, finalize and fork."""

import pytest

from jobs import oshrun, write


@pytest.mark.parametrize(
    "failure",
    [
        "fail()",
        "threading.Thread(target=fail).start(); time.sleep(600)",
        "mailbox.send(1, 1); mailbox.finish()",
    ],
    ids=["main thread", "other thread", "handler"],
)
def test_an_uncaught_exception_ends_the_job_with_its_traceback(tmp_path, failure):
    code = f"""
        def fail(*_):
            print("buffered output", end="")
            raise KeyError("the cause") from OSError("its own cause")
        with tally.init() as world:
            mailbox = world.mailbox(np.int8, fail)
            if world.pe == 1:
                {failure}
            world.wait_until(world.zeros((), int), "==", 1)
    """
    result = oshrun(write(tmp_path, code), nodes=2)
    assert result.status == 1, result.output
    for text in ["buffered output", 'program.py", line 6, in fail', "KeyError: 'the cause'", "PE 1: KeyError ends"]:
        assert text in result.output
    assert "OSError: its own cause" in result.output


@pytest.mark.parametrize("leaving", ["sys.exit(7)", "world.exit_all(7)"])
def test_a_failing_exit_gives_the_job_its_status(tmp_path, leaving):
    code = f"""
        world = tally.init()
        if world.pe == 1:
            {leaving}
        world.counter().wait()
    """
    assert oshrun(write(tmp_path, code)).status == 7


def test_an_exit_completes_operations_and_waits_for_the_others(tmp_path):
    code = """
        world = tally.init()
        shared = world.register(np.zeros(500_000, np.int64))
        if world.pe == 0:
            world.put_signal_nbi(shared[1:], np.ones(499_999, np.int64), shared[0], 1, 1)
            sys.exit()
        world.wait_until(shared[0], "==", 1)
        time.sleep(0.3)
        world.put(shared, shared, 0)
        print(shared.numpy().sum())
    """
    assert oshrun(write(tmp_path, code), nodes=2).succeeded() == "500000\n"


def test_an_exit_that_strands_another_pe_ends_the_job(tmp_path):
    code = """
        world = tally.init()
        if world.pe == 1:
            world.barrier()
    """
    result = oshrun(write(tmp_path, code))
    assert result.status == 1
    assert "PE 0 exited without calling World.finalize, while PE 1 waits in barrier" in result.output


def test_ctrl_c_interrupts_waits_and_the_job_goes_on(tmp_path):
    code = """
        world = tally.init()
        words = world.zeros(2, np.int64)
        waits = [lambda: world.wait_until(words[0], "==", 1), lambda: world.wait_any(words, ">", 0)]
        for wait in [*waits, world.counter().wait]:
            try:
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                wait()
            except KeyboardInterrupt:
                print("interrupted")
        words.free()
        print("sum", world.reduce_value(1))
    """
    output = oshrun(write(tmp_path, code), nodes=2).succeeded()
    assert (output.count("interrupted"), output.count("sum 2")) == (6, 2)


def test_ctrl_c_in_a_collective_ends_the_job(tmp_path):
    code = """
        world = tally.init()
        if world.pe == 0:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            world.barrier()
        time.sleep(600)
    """
    result = oshrun(write(tmp_path, code))
    assert result.status == 130, result.output
    assert 'program.py", line 7' in result.output
    assert "PE 0: KeyboardInterrupt ends the job" in result.output


def test_views_outlive_finalize_and_nothing_else_does(tmp_path):
    code = """
        def mappings():
            return open("/proc/self/maps").read().count("memfd:tally")
        world = tally.init()
        words, lock, context = world.zeros(2, np.int64), world.lock(), world.context(private=True)
        counter, mailbox, team = words[0].counter(), world.mailbox(np.int8, print), world.split_2d(1)[0]
        trigger = context.put_triggered(words, [1, 2], 0, counter=counter, threshold=9)
        words[1] = 42
        views = [np.asarray(words), np.from_dlpack(words)]
        world.start_sync()
        world.finalize()
        with tally.init() as second:
            second.zeros(2, np.int64)[:] = 5
            uses = [world.barrier, words.numpy, lock.acquire, context.quiet, counter.read, mailbox.poll, team.sync]
            for use in [*uses, world.finalize, lambda: second.put(words, [0, 0], 0)]:
                try:
                    use()
                except tally.TallyError as error:
                    assert ("destroyed" if use == context.quiet else "finalized") in str(error)
                else:
                    raise AssertionError(use)
        assert not trigger.cancel()
        del words, lock, counter, trigger, uses, use
        assert [view.tolist() for view in views] == [[0, 42]] * 2 and mappings() > 0
        del views
        print("mappings", mappings())
    """
    assert oshrun(write(tmp_path, code), nodes=2).succeeded() == "mappings 0\n" * 2


def test_a_task_that_awaits_a_signal_word_outlives_finalize(tmp_path):
    code = """
        import asyncio
        async def main():
            with tally.init() as world:
                task = asyncio.create_task(world.zeros((), "uint64").counter().reached(5))
                await asyncio.sleep(0.05)
                task.cancel()
        asyncio.run(main())
    """
    assert oshrun(write(tmp_path, code)).succeeded() == ""


def test_finalize_refuses_while_a_thread_is_in_a_call(tmp_path):
    code = """
        world = tally.init()
        counter, is_waiting = world.counter(), threading.Event()
        # The thread then keeps the GIL until the wait releases it.
        sys.setswitchinterval(100)
        threading.Thread(target=lambda: (is_waiting.set(), counter.wait()), daemon=True).start()
        is_waiting.wait()
        try:
            world.finalize()
        except tally.TallyError as error:
            print(error)
    """
    assert oshrun(write(tmp_path, code)).succeeded().count("another thread is in a call") == 2


def test_a_forked_child_neither_uses_nor_ends_the_job(tmp_path):
    code = """
        world = tally.init()
        if os.fork() == 0:
            world.barrier()
        print("child", os.waitstatus_to_exitcode(os.wait()[1]), "sum", world.reduce_value(1))
    """
    output = oshrun(write(tmp_path, code)).succeeded()
    assert (output.count("forked from a PE"), output.count("child 1 sum 2")) == (2, 2)

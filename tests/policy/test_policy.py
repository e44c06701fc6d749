"""Runs small test files under the real conftest.py, and checks what the policy makes of their failures, crashes and skips."""
import os
import shutil
import subprocess
import sys
import textwrap
from xml.etree import ElementTree

import pytest
from harness import BUILD, ROOT, Crash, Kit, add_exit_log

START = """
import os, signal, subprocess, time
from pathlib import Path
import pytest
from harness import has_ended, wait_for

@pytest.fixture(autouse=True)
def attempt(request):
    with open(request.node.name + ".attempts", "a") as file:
        file.write("x")
        return file.tell()
"""


class Run:
    """`outcomes` has, for each test, how it ended and how often it was started."""

    def __init__(self, folder, source, *flags):
        for name in ("conftest.py", "pytest.ini"):
            shutil.copy(ROOT / "tests" / name, folder)
        for name in ("e2e", "policy", "replay"):
            (folder / name).symlink_to(ROOT / "tests" / name)
        (folder / "test_it.py").write_text(START + textwrap.dedent(source))
        # The sanitized builds skip measurements, and the policy tells those builds by the name of their folder.
        (folder / "build").symlink_to(BUILD.resolve())
        env = {"PATH": os.environ["PATH"], "LANETOP_BUILD": folder / "build", "LANETOP_QUIET_SECONDS": "0"}
        process = subprocess.run([sys.executable, "-m", "pytest", "-q", "--junitxml=results.xml", *flags, "test_it.py"],
                                 cwd=folder, env=env, capture_output=True, text=True)
        self.status, self.out, self.outcomes = process.returncode, process.stdout, {}
        for case in ElementTree.parse(folder / "results.xml").iter("testcase"):
            attempts = folder / (case.get("name") + ".attempts")
            ends = {"failure": "failed", "error": "failed", "skipped": "skipped"}
            self.outcomes[case.get("name")] = (next((ends[part.tag] for part in case), "passed"),
                                               attempts.stat().st_size if attempts.exists() else 0)


@pytest.mark.parametrize("flags", [[], pytest.param(["-n1"], marks=pytest.mark.needs("xdist"))])
def test_only_a_measurement_is_retried_and_only_once_and_each_retry_is_printed(tmp_path, flags):
    run = Run(tmp_path, """
        def test_plain(attempt):
            assert attempt > 1

        @pytest.mark.measures
        def test_noisy(attempt):
            assert attempt > 1

        @pytest.mark.measures
        def test_wrong(attempt):
            assert attempt > 2

        @pytest.mark.measures
        def test_right():
            pass
        """, *flags)
    assert run.outcomes == {"test_plain": ("failed", 1), "test_noisy": ("passed", 2), "test_wrong": ("failed", 2),
                            "test_right": ("passed", 1)}
    progress, summary = run.out.split("= retried measurements =")
    for part in (progress, summary):
        assert [line for line in part.splitlines() if line.startswith("RETRIED")] == \
            ["RETRIED test_it.py::test_noisy: assert 1 > 1", "RETRIED test_it.py::test_wrong: assert 1 > 2"]
    assert run.status == 1 and "2 retried" in summary


def test_a_hang_or_a_wrong_status_fails_a_measurement_at_once(tmp_path):
    run = Run(tmp_path, """
        pytestmark = pytest.mark.measures

        def test_waiting(attempt):
            wait_for(lambda: attempt > 1, "it", seconds=0)

        def test_a_slow_command(attempt):
            subprocess.run(["sleep", "60" if attempt == 1 else "0"], timeout=0.1 if attempt == 1 else 60)

        def test_stuck_without_a_time_limit(attempt):
            if attempt == 1:
                signal.setitimer(signal.ITIMER_REAL, signal.getitimer(signal.ITIMER_REAL)[0] / 3000)
                os.read(os.pipe()[0], 1)

        def test_status(kit, attempt):
            kit.json("summary", "--version" if attempt > 1 else "--nonsense")
        """)
    assert list(run.outcomes.values()) == [("failed", 1)] * 4 and "has not ended after" in run.out


def test_a_crash_fails_even_if_the_test_does_not_look_at_the_status(tmp_path):
    """lanetop waits for a recording from a pipe. When the pipe can be opened for writing, lanetop has started."""
    run = Run(tmp_path, """
        from harness import children_of
        pytestmark = pytest.mark.measures

        @pytest.fixture
        def waiting(kit):
            kit.env["ASAN_OPTIONS"] += ":handle_segv=0"
            os.mkfifo(kit.folder / "pipe")
            return ["report", "-i", "pipe"]

        def end(kit, find_pid, number):
            with open(kit.folder / "pipe", "w"):
                pid = find_pid()
                os.kill(pid, number)
                wait_for(lambda: has_ended(pid), "the end")

        @pytest.mark.parametrize("name", ["SIGSEGV", "SIGABRT", "SIGKILL"])
        def test_started_directly(kit, waiting, name):
            process = kit.start(kit.lanetop, *waiting)
            end(kit, lambda: process.pid, getattr(signal, name))

        def test_under_a_shell_that_hides_the_status(kit, waiting):
            shell = kit.start("sh", "-c", '"$@" 2>/dev/null; true', "sh", kit.lanetop, *waiting)
            end(kit, lambda: children_of(shell.pid)[0], signal.SIGSEGV)
            assert shell.wait() == 0

        def test_in_tmux(kit, terminal, waiting):
            terminal.start(*waiting)
            end(kit, terminal.pid, signal.SIGSEGV)

        def test_with_a_wrong_figure_as_well(kit, waiting, attempt):
            if attempt == 1:
                process = kit.start(kit.lanetop, *waiting)
                end(kit, lambda: process.pid, signal.SIGSEGV)
            assert attempt > 1

        def test_a_program_without_an_exit_log(kit):
            kit.finish(kit.start("sh", "-c", "kill -SEGV $$"))

        def test_ok_if_allowed(kit, waiting):
            kit.allow_a_fatal_signal()
            process = kit.start(kit.lanetop, *waiting)
            end(kit, lambda: process.pid, signal.SIGSEGV)

        def test_ok_if_killed_by_the_test(kit, waiting):
            process = kit.start(kit.lanetop, *waiting)
            with open(kit.folder / "pipe", "w"):
                process.kill()
                process.wait()

        def test_ok_if_still_running(kit, waiting):
            kit.start(kit.lanetop, *waiting)
            kit.writer = open(kit.folder / "pipe", "w")

        def test_ok_if_it_exits_with_an_error(kit):
            assert kit.run("--nonsense").status == 2
        """)
    assert run.outcomes == {name: ("passed" if name.startswith("test_ok") else "failed", 1) for name in run.outcomes}
    assert len(run.outcomes) == 11 and run.out.count("harness.Crash: a signal or a sanitizer ended") >= 7


FAULTY_PROGRAMS = {
    "address": ("char *p = malloc(1); p[argc] = 0;", "heap-buffer-overflow"),
    "leak": ("for (int i = 0; i < 9; i++) malloc(99);", "LeakSanitizer"),
    "undefined": ("return (argc + 2147483646 + argc) == 0;", "a signal or a sanitizer ended"),
    "thread": ("pthread_t t; pthread_create(&t, 0, bump, 0); bump(0); pthread_join(t, 0);", "data race"),
    "exit": ("atexit(abort);", "a signal or a sanitizer ended"),
    "child": ("signal(SIGABRT, SIG_DFL); if (!fork()) raise(SIGABRT); wait(0);", "a signal or a sanitizer ended"),
}


@pytest.mark.parametrize("fault", FAULTY_PROGRAMS)
def test_a_sanitizers_report_or_a_late_crash_fails_even_if_nobody_reads_the_output(kit, tmp_path, fault):
    """A small program with one fault stands in for lanetop."""
    body, words = FAULTY_PROGRAMS[fault]
    (tmp_path / "faulty.c").write_text(
        "".join(f"#include <{name}.h>\n" for name in ("pthread", "signal", "stdlib", "sys/wait", "unistd")) +
        "int count; void *bump(void *unused) { count++; return 0; }\n" f"int main(int argc, char **argv) {{ {body} }}\n")
    sanitizer = {"thread": ["-fsanitize=thread"], "exit": [], "child": []}.get(fault, ["-fsanitize=address,undefined"])
    kit.compile(tmp_path / "lanetop", tmp_path / "faulty.c", "-w", "-fno-sanitize-recover=all", *sanitizer)
    add_exit_log(tmp_path)
    faulty = Kit(tmp_path)
    assert faulty.finish(faulty.start("sh", "-c", f"setarch -R {faulty.lanetop} 2>/dev/null; true")).status == 0
    with pytest.raises(Crash, match=words):
        faulty.close()


def test_a_test_may_skip_only_before_it_starts(tmp_path):
    run = Run(tmp_path, """
        from requirements import require

        @pytest.fixture
        def lacking():
            require("no-such-program")

        @pytest.fixture
        def lacking_on_a_retry(attempt):
            require("no-such-program" if attempt > 1 else "sh")

        @pytest.fixture
        def skips_afterwards():
            yield
            pytest.skip("too late")

        @pytest.mark.needs("no-such-program")
        def test_marker():
            pass

        @pytest.mark.needs("sh")
        def test_has_what_it_needs():
            pass

        def test_fixture(lacking):
            pass

        @pytest.mark.measures
        def test_body():
            pytest.skip("too late")

        def test_teardown(skips_afterwards):
            pass

        @pytest.mark.xfail
        def test_expected_failure():
            assert False

        @pytest.mark.measures
        def test_retry(lacking_on_a_retry):
            assert False
        """)
    assert run.outcomes == {
        "test_marker": ("skipped", 0), "test_has_what_it_needs": ("passed", 1), "test_fixture": ("skipped", 1),
        "test_body": ("failed", 1), "test_teardown": ("failed", 1), "test_expected_failure": ("failed", 1),
        "test_retry": ("failed", 2)}


@pytest.mark.parametrize("listed, status, flags", [
    ("test_it.py::test_skips[*]", 0, []), ("test_it.py::test_skips[a]", 1, []),
    pytest.param("test_it.py::test_skips[a]", 1, ["-n1"], marks=pytest.mark.needs("xdist"))])
def test_a_skip_that_is_not_on_the_list_fails_the_run(tmp_path, listed, status, flags):
    (tmp_path / "list").write_text(f"# a comment\n\n{listed}\n")
    run = Run(tmp_path, """
        @pytest.mark.needs("no-such-program")
        @pytest.mark.parametrize("case", "ab")
        def test_skips(case):
            pass
        """, "--allowed-skips=list", *flags)
    assert run.status == status
    assert [line for line in run.out.splitlines() if line.startswith("NOT ALLOWED")] == \
        ["NOT ALLOWED TO SKIP test_it.py::test_skips[b]: Skipped: needs no-such-program"] * status

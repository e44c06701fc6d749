"""Fixtures: a copy of the build that any user may run, and the workloads."""
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

sys.path.insert(0, str(Path(__file__).parent / "e2e"))
from harness import BUILD, SANITIZED, SECOND, Kit, Terminal, machine_steal_ns  # noqa: E402


def pytest_configure(config):
    # A shell ignores these for a job in the background, and what we start would inherit that.
    for ignored in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(ignored, signal.default_int_handler)
    config.addinivalue_line("markers", "measures: judges accuracy on a large program, and is slow")


def pytest_runtest_protocol(item, nextitem):
    """A failure is measured again, twice at most, only if a hypervisor took over 3% of a CPU meanwhile."""
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for attempts_left in (2, 1, 0):
        start, stolen = time.monotonic(), machine_steal_ns()
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        share = (machine_steal_ns() - stolen) / SECOND / (time.monotonic() - start)
        failures = [report.longreprtext for report in reports if report.failed]
        if not failures or not attempts_left or share < 0.03 or re.search("Sanitizer:|runtime error:", failures[0]):
            break
        reason = next(iter(re.findall(r"^E +(.{,200})", failures[0], re.MULTILINE)), "")
        print(f"\n{item.nodeid} failed while {share:.0%} of a CPU was stolen; measuring again: {reason}", file=sys.__stderr__)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_runtest_setup(item):
    if SANITIZED and item.get_closest_marker("measures"):
        pytest.skip("the plain build measures this")


@pytest.fixture(scope="session")
def installed():
    folder = Path(tempfile.mkdtemp(prefix="lanetop-tests-"))
    folder.chmod(0o755)
    for name in ("lanetop", "lanetop-demo"):
        shutil.copy(BUILD / name, folder)
    for name in ("plugins", "presets"):
        shutil.copytree(BUILD / name, folder / name)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    os.umask(0o022)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def kit(installed):
    kit = Kit(installed)
    yield kit
    kit.close()


@pytest.fixture
def terminal(kit):
    terminal = Terminal(kit)
    yield terminal
    terminal.close()

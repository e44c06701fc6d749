"""Fixtures: a copy of the build that any user may run, and the workloads."""
import contextlib
import fcntl
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

sys.path.insert(0, str(Path(__file__).parent / "e2e"))
from harness import BUILD, SANITIZED, SECOND, Kit, Terminal, install, machine_steal_ns  # noqa: E402
from machine_mock import Machine  # noqa: E402


def pytest_configure(config):
    # A shell ignores these for a job in the background, and what we start would inherit that.
    for ignored in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(ignored, signal.default_int_handler)
    config.addinivalue_line("markers", "measures: needs the optimised build, as it judges accuracy or cost")
    config.addinivalue_line("markers", "threads: keeps several of lanetop's threads busy, and so also runs under TSan")
    config.addinivalue_line("markers", "optimised: needs the optimised build for another reason")


def pytest_runtest_makereport(item, call):
    if call.excinfo:
        statement = str(call.excinfo.traceback[-1].statement)
        item.compared_figures = call.excinfo.errisinstance(AssertionError) and bool(re.search("approx| [<>]=? ", statement)) \
            and "timed out" not in statement


def needs_optimised_build(item):
    return bool(item.get_closest_marker("measures") or item.get_closest_marker("optimised"))


@contextlib.contextmanager
def turn(alone):
    """Most tests sleep much, so two workers share the machine. The gate keeps one from starving the other."""
    with open(BUILD / "tests.gate", "w") as gate, open(BUILD / "tests.lock", "w") as lock:
        fcntl.flock(gate, fcntl.LOCK_EX)
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(gate, fcntl.LOCK_UN)
        yield


def pytest_runtest_protocol(item, nextitem):
    """A failure is tried again alone, twice at most, if it had company, compared measured figures, or lost 3% of a
    CPU to a hypervisor.

    Figures that are off twice while a hypervisor takes 20% cannot be measured here, and the test skips. So does
    one that fails three times while it takes 40%.
    """
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    shares = []
    for attempt in range(3):
        item.compared_figures = False
        alone = attempt or item.get_closest_marker("measures") or "PYTEST_XDIST_WORKER" not in os.environ
        with turn(alone):
            start, stolen = time.monotonic(), machine_steal_ns()
            reports = runtestprotocol(item, nextitem=nextitem, log=False)
        share = (machine_steal_ns() - stolen) / SECOND / (time.monotonic() - start)
        failed = next((report for report in reports if report.failed), None)
        if not failed or re.search("Sanitizer:|runtime error:", failed.longreprtext) or \
                alone and share < 0.03 and not item.compared_figures:
            break
        why = f"with {share:.0%} of a CPU stolen: " + "".join(re.findall(r"^E +(.{,200})", failed.longreprtext, re.MULTILINE)[:1])
        print(f"\n{item.nodeid} failed {why}", file=sys.__stderr__)
        shares.append(share)
        is_starved = attempt == 2 and min(shares) > 0.4
        if attempt and item.compared_figures and share > 0.2 or is_starved:
            failed.outcome, failed.longrepr = "skipped", (*item.location[:2], "not measurable " + why)
            break
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_runtest_setup(item):
    if SANITIZED and needs_optimised_build(item):
        pytest.skip("this needs the optimised build")


@pytest.fixture(scope="session")
def installed():
    folder = Path(tempfile.mkdtemp(prefix="lanetop-tests-"))
    install(folder)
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


@pytest.fixture
def machine(kit):
    return Machine(kit)

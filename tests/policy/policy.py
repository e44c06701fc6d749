"""The rules for retries and skips, as a pytest plugin.

- Only a test that is marked `measures` is retried. It is retried once, and only if an assertion in its body was all that failed.
  The harness reports a crash, a hang or a sanitizer's report with exceptions of other types, so these are never retried.
- A test may skip only during its setup. A later skip, or an expected failure, counts as a failure.
- With --allowed-skips FILE, the run fails if a test skips that the file does not list.
"""
import fnmatch
import os
import signal
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol
from harness import PATIENCE_SECONDS, SANITIZED, Hang
from noise import MOST_STOLEN_SHARE, Steal, others_are_busy, time_is_stolen, wait_while
from requirements import require, requirements_of

MOST_SECONDS_FOR_A_TEST = 10 * PATIENCE_SECONDS
MOST_SECONDS_BEFORE_A_RETRY = int(os.environ.get("LANETOP_QUIET_SECONDS", 15))
STEAL_SECONDS_LEFT = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--allowed-skips", type=Path, metavar="FILE", help="fail if a test skips that this file does not list")


def pytest_configure(config):
    # Under xdist, only the controlling process sees the reports of all tests.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Summary(config))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    markers = {marker.name for marker in item.iter_markers()}
    if SANITIZED and ("optimised" in markers or "measures" in markers and "sanitized" not in markers):
        pytest.skip("needs the optimised build")
    require(*requirements_of(item))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call):
    report = (yield).get_result()
    report.is_wrong_figure = call.when == "call" and call.excinfo is not None and call.excinfo.type is AssertionError
    if report.skipped and (call.when != "setup" or hasattr(report, "wasxfail")):
        fail(report, "A test may skip only during its setup. Use @pytest.mark.needs, or skip in a fixture.")


def fail(report, reason):
    vars(report).pop("wasxfail", None)
    report.outcome, report.longrepr = "failed", f"{reason}\n{report.longreprtext}"


def run_once(item, nextitem):
    """The alarm ends a test that is stuck where it has no time limit of its own, such as in a read from a pipe."""
    def give_up(*_):
        raise Hang(f"the test has not ended after {MOST_SECONDS_FOR_A_TEST} seconds")
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, MOST_SECONDS_FOR_A_TEST, PATIENCE_SECONDS)
    steal = Steal()
    try:
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    for report in reports:
        if report.failed and steal.share > MOST_STOLEN_SHARE:
            report.sections.append(("noise", f"The hypervisor stole {steal.share:.0%} of the CPU time during this test."))
    return reports


def wait_for_a_quiet_machine(stash):
    """Noise comes in bursts, so a retry that starts at once would often meet the same noise. The wait is bounded.

    A hypervisor can steal time for minutes, so all retries of a run share a longer allowance for that.
    """
    wait_while(others_are_busy, MOST_SECONDS_BEFORE_A_RETRY)
    stash[STEAL_SECONDS_LEFT] = wait_while(time_is_stolen, stash.get(STEAL_SECONDS_LEFT, 4 * MOST_SECONDS_BEFORE_A_RETRY))


def pytest_runtest_protocol(item, nextitem):
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = run_once(item, nextitem)
    failures = [report for report in reports if report.failed]
    if item.get_closest_marker("measures") and len(failures) == 1 and failures[0].is_wrong_figure:
        failures[0].outcome = "retried"
        item.ihook.pytest_runtest_logreport(report=failures[0])
        wait_for_a_quiet_machine(item.config.stash)
        reports = run_once(item, nextitem)
        if reports[0].skipped:
            fail(reports[0], "The test failed, and then skipped when it was retried.")
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report):
    if report.outcome == "retried":
        return "retried", "R", ("RETRIED", {"yellow": True})
    return None


class Summary:
    """Prints each retry when it happens and again at the end, and checks the skips against the list."""

    def __init__(self, config):
        self.config, self.retries, self.skips = config, [], []

    def pytest_runtest_logreport(self, report):
        if report.outcome == "retried":
            self.retries.append(f"RETRIED {report.nodeid}: {report.longrepr.reprcrash.message.splitlines()[0][:300]}")
            self.config.get_terminal_writer().line("\n" + self.retries[-1])
        self.pytest_collectreport(report)

    def pytest_collectreport(self, report):
        if report.skipped:
            self.skips.append(report)

    def unlisted_skips(self):
        path = self.config.getoption("allowed_skips")
        if not path:
            return []
        # A square bracket is part of a test's name, and only * is a wildcard.
        patterns = [line.replace("[", "[[]") for line in path.read_text().splitlines() if line and not line.startswith("#")]
        return [f"NOT ALLOWED TO SKIP {report.nodeid}: {report.longrepr[2]}" for report in self.skips
                if not any(fnmatch.fnmatchcase(report.nodeid, pattern) for pattern in patterns)]

    def pytest_sessionfinish(self, session):
        if self.unlisted_skips():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        for title, lines in (("retried measurements", self.retries), ("skips that are not on the list", self.unlisted_skips())):
            if lines:
                terminalreporter.section(title)
                terminalreporter.line("\n".join(lines))

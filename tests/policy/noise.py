"""Measures what disturbs a test: other programs, and a hypervisor that steals CPU time."""
import os
import time
from pathlib import Path

import pytest
from harness import SECOND

MOST_BUSY_SECONDS = 0.1
MOST_STOLEN_SHARE = 0.05


def machine_times():
    """For how long all CPUs together have had work, and how much of that time a hypervisor took, in nanoseconds."""
    times = [int(word) * SECOND // os.sysconf("SC_CLK_TCK") for word in Path("/proc/stat").read_text().split()[1:9]]
    return sum(times) - times[3] - times[4], times[7]


class Steal:
    """What a hypervisor takes from now on. Running times and perf's clocks include that time, and CPU times do not."""

    def __init__(self):
        self.wanted_ns, self.stolen_ns = machine_times()

    @property
    def ns(self):
        return machine_times()[1] - self.stolen_ns

    @property
    def share(self):
        """Of the time in which the CPUs had work."""
        return self.ns / max(machine_times()[0] - self.wanted_ns, 1)

    def approx(self, cpu_ns, rel):
        """Matches the running time that goes with this CPU time. Only the upper limit grows by what was stolen."""
        half_ns = self.ns / 2
        return pytest.approx(cpu_ns + half_ns, abs=rel * cpu_ns + half_ns)


def others_are_busy():
    before_ns = machine_times()[0]
    time.sleep(1)
    return machine_times()[0] - before_ns > MOST_BUSY_SECONDS * SECOND


def time_is_stolen():
    """Nothing is stolen from an idle CPU, so this keeps one busy for a second."""
    steal, end = Steal(), time.monotonic() + 1
    while time.monotonic() < end:
        pass
    return steal.share > MOST_STOLEN_SHARE


def wait_while(is_noisy, seconds):
    """Returns how many of the seconds are left. Each call of `is_noisy` takes one."""
    while seconds > 0 and is_noisy():
        seconds -= 1
    return seconds

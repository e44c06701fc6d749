"""Times programs, also on a terminal, and prints medians."""
import fcntl
import os
import pty
import re
import select
import signal
import statistics
import subprocess
import termios
import time

from harness import children_of

RUNS = int(os.environ.get("RUNS", 3))


def spread(values, unit):
    return f"{statistics.median(values):9.3f} {unit:6} ({min(values):.3f} to {max(values):.3f})"


def report(name, values, unit):
    print(f"{name:62} {spread(values, unit)}", flush=True)


def interleaved(*sides):
    """Returns the values of each side. The order of the sides rotates, so that no side always finds the caches warm."""
    values = [[] for _ in sides]
    for run in range(RUNS):
        for side, results in list(zip(sides, values))[::-1 if run % 2 else 1]:
            results.append(side())
    return values


def report_ratio(name, ours, theirs, unit, most):
    ratio = statistics.median(ours) / statistics.median(theirs)
    print(f"{name}\n  lanetop {spread(ours, unit)}\n  against {spread(theirs, unit)}\n"
          f"  ratio   {ratio:9.3f}, at most {most:.3f}: {'holds' if ratio <= most else 'MISSED'}", flush=True)


def cpu_seconds(pid):
    """The CPU time of all the process's threads, without its children. This works until the process has been reaped."""
    return time.clock_gettime(~pid << 3 | 2)


def peak_megabytes(pid):
    with open(f"/proc/{pid}/status") as status:
        return int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) / 1024


def cost_of(kit, *command):
    """The CPU seconds of the command's own process."""
    with open(kit.folder / "errors", "w+") as errors:
        process = kit.start(*command, stdout=subprocess.DEVNULL, stderr=errors)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds = cpu_seconds(process.pid)
        assert process.wait() == 0, (kit.folder / "errors").read_text()
    return seconds


def seconds_of(kit, *command):
    start = time.monotonic()
    assert kit.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait() == 0
    return time.monotonic() - start


class Console:
    """A terminal that uses almost no CPU. It answers the status request that lanetop sends after each redraw."""
    FRAME_END = b"\033[5n"

    def __init__(self, kit, *command, who="any", size=(40, 120)):
        self.fd, far = pty.openpty()
        termios.tcsetwinsize(far, size)
        self.seen, self.inside = b"", bool(kit.inside)
        self.start = time.monotonic()
        self.process = kit.start(*command, who=who, stdin=far, stdout=far, stderr=far, env={**kit.env, "TERM": "xterm-256color"},
                                 preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(far)

    @property
    def pid(self):
        return children_of(self.process.pid)[0] if self.inside else self.process.pid

    def read(self, seconds, until=None):
        """Returns the output that arrived."""
        deadline, first = time.monotonic() + seconds, len(self.seen)
        while not (until and re.search(until, self.seen[first:])) and (left := deadline - time.monotonic()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                data = os.read(self.fd, 1 << 16)
                self.seen += data
                os.write(self.fd, b"\033[0n" * self.seen[-len(data) - 3:].count(self.FRAME_END))
        return self.seen[first:]

    def seconds_until(self, pattern):
        assert re.search(pattern, self.read(60, pattern)), self.seen[-2000:]
        return time.monotonic() - self.start

    def seconds_to_draw(self, key):
        """The time until the screen has changed, or 0 if the key changes nothing."""
        self.read(0.05)
        start = time.monotonic()
        os.write(self.fd, key)
        return time.monotonic() - start if self.FRAME_END in self.read(0.9, re.escape(self.FRAME_END)) else 0

    def watch(self, seconds):
        """Returns the program's share of a CPU in percent, and the bytes that it printed per second."""
        before = cpu_seconds(self.pid)
        size = len(self.read(seconds))
        return 100 * (cpu_seconds(self.pid) - before) / seconds, size / seconds

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.kill(self.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.fd)

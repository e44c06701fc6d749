"""What a test can need from the machine. Each check looks at the machine alone, and never runs lanetop.

A test states its needs with @pytest.mark.needs("root", "gcc"). A fixture calls require().
A name that is not in CHECKS is the name of a program.
"""
import ctypes.util
import functools
import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ART, DAEMONS, PATH, ROOT, SAMPLES, SPEEDSCOPE


def succeeds(script):
    return subprocess.run(["sh", "-c", script], capture_output=True, env={"PATH": PATH}).returncode == 0


def sysctl(name, otherwise=0):
    path = Path("/proc/sys/kernel", name)
    return int(path.read_text()) if path.exists() else otherwise


def is_root():
    return os.geteuid() == 0


def temporary_file_system():
    return subprocess.check_output(["stat", "-fc", "%T", tempfile.gettempdir()], text=True).strip()


CHECKS = {
    "root": is_root,
    "perf events": lambda: is_root() or sysctl("perf_event_paranoid") <= 2,
    "perf events for users": lambda: sysctl("perf_event_paranoid") <= 2,
    "a kernel that is hidden from users": lambda: sysctl("perf_event_paranoid") == 2,
    "ptrace between a user's processes": lambda: sysctl("yama/ptrace_scope") == 0,
    "Linux 6.0": lambda: int(re.match(r"\d+", os.uname().release)[0]) >= 6,
    "io_uring": lambda: sysctl("io_uring_disabled") == 0 and "io_uring_enter" in Path("/proc/kallsyms").read_text(),
    "system call tracepoints": lambda: is_root() and succeeds(
        "unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; test -d /sys/kernel/tracing/events/syscalls'"),
    "uprobes": lambda: is_root() and succeeds(
        "unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; test -w /sys/kernel/tracing/uprobe_events'"),
    "the root PID namespace": lambda: os.readlink("/proc/self/ns/pid") == "pid:[4026531836]",
    "BPF at tracepoints": lambda: is_root() and is_available("Linux 6.0") and os.path.exists("/sys/kernel/btf/vmlinux")
    and is_available("the root PID namespace"),
    "mount namespaces": lambda: is_root() and succeeds("unshare --mount true"),
    "PID namespaces": lambda: is_root() and succeeds("unshare --pid --fork --mount-proc true"),
    "time namespaces": lambda: is_root() and succeeds("unshare --time --fork true"),
    "32-bit x86": lambda: succeeds("out=$(mktemp); trap 'rm -f $out' EXIT; echo 'int main(){}' | gcc -m32 -xc - -o $out && $out"),
    "CPUs 0 and 1": lambda: {0, 1} <= os.sched_getaffinity(0),
    "a disk": lambda: temporary_file_system() not in ("tmpfs", "ramfs"),
    "set-group-ID": lambda: is_root() and not os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOSUID,
    "a git checkout": (ROOT / ".git").exists,
    "perf": lambda: succeeds("perf stat -e cpu-clock:u true"),
    "xdist": lambda: importlib.util.find_spec("xdist"),
    "libdebuginfod": lambda: ctypes.util.find_library("debuginfod"),
    "libart": (ART / "usr/lib/x86_64-linux-gnu/android/libart.so.0").exists,
    "nginx": (DAEMONS / "usr/sbin/nginx").exists,
    "PostgreSQL": (DAEMONS / "usr/lib/postgresql").exists,
    "promtool": (DAEMONS / "usr/bin/promtool").exists,
    "redis-server": (DAEMONS / "usr/bin/redis-benchmark").exists,
    "sshd": (DAEMONS / "usr/sbin/sshd").exists,
    "speedscope": SPEEDSCOPE.exists,
    "GPU samples": (SAMPLES / "gpu").is_dir,
    "trace samples": (SAMPLES / "traces").is_dir,
    "Simpleperf samples": (SAMPLES / "simpleperf").is_dir,
}
# The markers for a single case of a test, where only that case is a measurement.
MEASURES_SANITIZED = [pytest.mark.measures, pytest.mark.sanitized]
# What each value of a test's parameter `who` needs.
NEEDS_OF_USERS = {"root": ["root"], "perfmon": ["root"], "user": ["perf events for users"]}


@functools.cache
def is_available(name):
    return bool(CHECKS[name]() if name in CHECKS else shutil.which(name, path=PATH))


def require(*names):
    """Skips the test if anything is missing. Only a fixture may call this."""
    missing = [name for name in names if not is_available(name)]
    if missing:
        pytest.skip("needs " + " and ".join(missing))


def needing(program, *more):
    """The parameters of one case of a test, of which the first is a program that the case needs."""
    return pytest.param(program, *more, marks=pytest.mark.needs(program))


def requirements_of(item):
    """The needs that a test's markers state, and those that follow from its folder and from its parameter `who`."""
    names = [name for marker in item.iter_markers("needs") for name in marker.args]
    if "kit" not in item.fixturenames:
        return names
    if item.path.parent.name == "e2e":
        names.append("perf events")
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return names + NEEDS_OF_USERS.get(parameters.get("who"), [])

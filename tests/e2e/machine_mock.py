"""Mocks of hardware that the test machines lack: trees of sysfs, procfs and tracefs files, and drivers' libraries."""
import contextlib
import os
import re
import shutil
import subprocess
import time

import pytest
from harness import ROOT, SECOND

CARD = "sys/class/drm/card{}/"
KGSL = "sys/class/kgsl/kgsl-3d0/"
FIFO = object()  # Given as a file's text, this makes any read of the file hang.


class Machine:
    """A file's text may be a function of the seconds since collection began. The text None removes the file or folder."""

    def __init__(self, kit):
        self.kit, self.changing, self.written = kit, {}, {}
        for root in ("sys", "proc", "dev"):
            (kit.folder / root).mkdir()
        self.targets = [kit.start_target(shutil.which("sleep"), 100, who="user").pid for _ in range(2)]
        self.roots = ["--sysfs", kit.folder / "sys", "--procfs", kit.folder / "proc", "--set", "gpu_counters.dev=dev"]

    def write(self, name, text):
        path = self.kit.folder / name
        if name in self.written and self.written[name] == text:
            return
        self.written[name] = text
        if text is None:
            with contextlib.suppress(FileNotFoundError):
                path.rename(self.kit.folder / f"removed-{time.monotonic_ns()}")
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        fresh = self.kit.folder / "fresh"
        os.mkfifo(fresh) if text is FIFO else fresh.write_text(f"{text}\n" if text != "" else "")
        fresh.replace(path)

    def files(self, folder, **files):
        """A double underscore in a name is a slash."""
        for name, text in files.items():
            self.file(folder + name.replace("__", "/"), text)

    def file(self, name, text):
        self.changing.pop(name, None)
        if callable(text):
            self.changing[name] = text
        self.write(name, text(0) if callable(text) else text)

    def card(self, number, driver, pdev=None, folder=CARD, **files):
        uevent = f"DRIVER={driver}" + (f"\nPCI_SLOT_NAME={pdev}" if pdev else "")
        self.files(folder.format(number), device__uevent=uevent, **files)

    def descriptor(self, process, fd, text):
        self.file(f"proc/{self.targets[process]}/fdinfo/{fd}", text)

    def advance(self, seconds):
        for name, text in self.changing.items():
            self.write(name, text(seconds))

    def run(self, *arguments, seconds=1.2, plugins="gpu_counters", **options):
        process = self.kit.start_collecting(
            "--format", "json", "--view", "counters,findings,summary", "--record", "lanetop.data", "--plugins", plugins,
            *self.roots, "-p", ",".join(map(str, self.targets)), "--duration", seconds, *arguments, **options)
        start = time.monotonic()
        while process.poll() is None and time.monotonic() < start + seconds + 5:
            self.advance(time.monotonic() - start)
            time.sleep(0.001)
        return Counters(self.kit.finish(process))

    def between(self, start, end):
        return Counters(self.kit.report("counters", "--from", start, "--to", end))

    def library(self, name, output):
        return self.kit.compile(self.kit.folder / output, ROOT / f"tests/mocks/{name}.c", "-shared", "-fPIC", "-D_GNU_SOURCE")

    def tracefs(self, formats):
        """Gives a system call's tracepoint another name and layout, in a mount namespace. Returns the words that enter it."""
        script = "mount -t tracefs none /sys/kernel/tracing; cd /sys/kernel/tracing/events/syscalls && cat $*"
        for name, (call, text) in formats.items():
            found = subprocess.check_output(["unshare", "-m", "sh", "-c", script, "sh", f"sys_enter_{call}/id"])
            self.write(f"tracing/events/{name}/format", re.sub(r"ID: \d+", f"ID: {int(found)}", text))
        self.write("tracing/events/header_page", "")
        self.kit.inside = ["unshare", "-m", "sh", "-c", 'mount --bind tracing /sys/kernel/tracing && exec "$@"', "sh"]


class Counters:
    """The rows of the counters view, by name. A name's suffix that gives the period, such as " (250ms)", is left out."""

    def __init__(self, result):
        self.result, self.notes = result.expect(), result.notes("counters")
        self.rows = [row for row in result.rows("counters") if row["plugin"] in ("gpu_counters", "system")]

    def all(self, name):
        return [row for row in self.rows if re.sub(r" \(\d+m?s\)$", "", row["track"]) == name]

    def __getitem__(self, name):
        assert len(self.all(name)) == 1, (name, [row["track"] for row in self.rows], self.notes)
        return self.all(name)[0]

    def span(self, name):
        return self[name]["min"], self[name]["max"]

    def is_unknown(self, name):
        return all(row["max"] is None for row in self.all(name))

    def assert_steady(self, values):
        assert {name: self.span(name) for name in values} == {name: pytest.approx((value, value)) for name,
                                                              value in values.items()}


def steps(*values, each=0.6):
    return lambda seconds: values[min(int(seconds / each), len(values) - 1)]


def busy_ns(percent, start=10 * SECOND):
    return lambda seconds: start + int(seconds * SECOND * percent / 100)


def fdinfo(driver, client, pdev=None, **keys):
    """An underscore in a key is a dash, and a value may be a function of time."""
    def text(seconds):
        lines = {"driver": driver, **({"pdev": pdev} if pdev else {}), "client_id": client, **keys}
        return "pos:\t0\n" + "\n".join(
            f"drm-{key.replace('_', '-')}:\t{value(seconds) if callable(value) else value}" + " ns" * (
                key.startswith("engine") and "capacity" not in key) for key, value in lines.items())
    return text

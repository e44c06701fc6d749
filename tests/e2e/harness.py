"""Runs lanetop as different users, headless or in tmux, and reads what it shows."""
import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LANETOP_BUILD", ROOT / "build"))
SANITIZED = BUILD.name in ("sanitized", "threads")
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
MS = 1_000_000
SECOND = 1000 * MS


def wait_for(condition, what, seconds=int(os.environ.get("LANETOP_PATIENCE", 30))):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.02)
    return result


def install(folder):
    """A copy of the build that any user may run."""
    for name in ("lanetop", "lanetop-demo"):
        shutil.copy(BUILD / name, folder)
    for name in ("plugins", "presets", "helpers"):
        shutil.copytree(BUILD / name, folder / name)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    os.umask(0o022)


def machine_steal_ns():
    with open("/proc/stat") as stat:
        return int(stat.readline().split()[8]) * SECOND // os.sysconf("SC_CLK_TCK")


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].split()[0].decode()
    except OSError:
        return "gone"


def has_ended(pid):
    return state_of(pid) in ("gone", "Z")


class Result:
    def __init__(self, status, out, err):
        self.status, self.raw = status, out
        self.out, self.err = out.decode(), err.decode(errors="replace")
        assert "Sanitizer" not in self.err and "runtime error" not in self.err, self.err

    def tables(self, view):
        return [table for table in map(json.loads, self.out.splitlines()) if table["view"] == view]

    def table(self, view):
        (table,) = self.tables(view)
        return table

    def rows(self, view):
        return self.table(view)["rows"]

    def by(self, view, key):
        return {row[key]: row for row in reversed(self.rows(view))}

    def notes(self, view):
        return " ".join(self.table(view)["notes"])

    @property
    def summary(self):
        return self.rows("summary")[0]

    def assert_refused(self, status, *words):
        """One line that names the cause, and nothing printed as data."""
        assert (self.status, self.out, self.err.count("\n")) == (status, "", 1), self.err
        assert self.err.startswith("lanetop: ") and all(word in self.err for word in words), self.err


class Stacks:
    def __init__(self, result):
        self.rows, self.notes, self.err = result.rows("stacks"), result.notes("stacks"), result.err

    def having(self, frame):
        return [row for row in self.rows if re.search(f"(^|;){frame}(;|$)", row["stack"])]

    def count(self, frame):
        return sum(row["samples"] for row in self.having(frame))

    def assert_all(self, frame, pattern, least=20, whole=True):
        """Stacks with this frame end as the pattern says. A few may be cut, and none may be otherwise."""
        others = [row for row in self.having(frame) if not re.search(f"(^|;){pattern}$", row["stack"])
                  or whole and "truncated" in row["stack"] and "truncated" not in pattern]
        assert self.count(frame) >= least, self.rows[:5]
        assert all(row["stack"].startswith("[truncated]") for row in others), others[:5]
        assert sum(row["samples"] for row in others) <= 0.03 * self.count(frame), others[:5]


class Kit:
    """`who` is "root", "user", "refused" (a user without perf events), or "any" for whoever we are.

    "perfmon" is a user who may sample the kernel and has no tracepoints, as with perf_event_paranoid 1.
    """

    def __init__(self, installed):
        self.installed = installed
        self.lanetop = installed / "lanetop"
        self.folder = Path(tempfile.mkdtemp(dir=installed))
        self.folder.chmod(0o777)
        self.env = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "HOME": str(self.folder), "LANG": "C.UTF-8",
                    "TMPDIR": str(self.folder), "ASAN_OPTIONS": "exitcode=99", "TSAN_OPTIONS": "report_thread_leaks=0"}
        self.started = []
        self.inside = []

    def stop_all(self):
        while self.started:
            process = self.started.pop()
            # Also after its end: a command that it left behind would disturb the next test.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def close(self):
        self.stop_all()
        shutil.rmtree(self.folder)

    def compile(self, output, *arguments, compiler="gcc"):
        subprocess.run([compiler, "-o", output, *arguments], check=True)
        return output

    def workload(self, name, *flags, compiler="gcc"):
        program = self.installed / ("built" + re.sub(r"\W", "_", compiler + "".join(flags))) / name
        if not program.exists():
            program.parent.mkdir(exist_ok=True)
            (source,) = (ROOT / "tests/workloads").glob(name + ".c*")
            self.compile(program, source, "-O2", "-fomit-frame-pointer", "-D_GNU_SOURCE", "-pthread", *flags,
                         compiler=compiler)
        return program

    def plugin(self, name, *flags, named=None):
        """Built away from the tree, against a copy of the public headers alone."""
        folder = self.folder / "plugins"
        shutil.copytree(ROOT / "core/include", self.folder / "include", dirs_exist_ok=True)
        folder.mkdir(exist_ok=True)
        source = shutil.copy(ROOT / f"tests/plugins/{name}.c", self.folder)
        self.compile(folder / f"{named or name}.so", source, "-shared", "-fPIC", f"-I{self.folder}/include", *flags)
        return folder

    def enter_namespace(self):
        """What starts from now on is in a new PID namespace, which is then all that "the whole machine" means."""
        holder = self.start("unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c", "echo in; exec sleep 600",
                            who="root")
        if not holder.stdout.readline():
            pytest.skip("PID namespaces are not permitted")
        self.inside = ["nsenter", "--pid", "--mount", "--root", f"--wd={self.folder}", "--target", children_of(holder.pid)[0]]

    def prefix(self, who):
        if who == "root" and os.geteuid():
            pytest.skip("needs root")
        paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        if paranoid > 2 and (who == "user" or who == "any" and os.geteuid()):
            pytest.skip("perf_event_paranoid refuses ordinary users")
        if who == "perfmon":
            return self.prefix("root") + AS_NOBODY + ["--inh-caps=+perfmon", "--ambient-caps=+perfmon"]
        become = AS_NOBODY if who in ("user", "refused") and not os.geteuid() else []
        return self.inside + become + ([self.workload("refuse_perf")] if who == "refused" else [])

    def start(self, *command, who="any", **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder,
                   "env": self.env, "start_new_session": True, **options}
        words = [word if isinstance(word, bytes) else str(word) for word in self.prefix(who) + list(command)]
        self.started.append(subprocess.Popen(words, **options))
        return self.started[-1]

    def start_target(self, program, *arguments, who="any"):
        process = self.start(program, *arguments, who="user" if who in ("refused", "perfmon") else who)
        wait_for(lambda: os.path.realpath(f"/proc/{process.pid}/exe") == os.path.realpath(program), "the exec")
        return process

    def start_collecting(self, *arguments, **options):
        process = self.start(self.lanetop, *arguments, **options)
        wait_for(lambda: process.poll() is not None or "lanetop-collect" in thread_names(process.pid), "the collector")
        return process

    def finish(self, process):
        out, err = process.communicate(timeout=120)
        return Result(process.returncode, out or b"", err or b"")

    def run(self, *arguments, **options):
        return self.finish(self.start(self.lanetop, *arguments, **options))

    def json(self, views, *arguments, status=0, **options):
        result = self.run("--headless", "--format", "json", "--view", views, *arguments, **options)
        assert result.status == status, result.err
        return result

    def stacks(self, *arguments, **options):
        return Stacks(self.json("stacks", *arguments, **options))

    def report(self, views, *arguments):
        result = self.run("report", "--format", "json", "--view", views, *arguments)
        assert result.status == 0, result.err
        return result


def thread_names(pid):
    names = []
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                names.append((task / "comm").read_text().strip())
    return names


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Terminal:
    """A tmux server of our own, whose one pane runs lanetop under a shell that outlives it."""

    def __init__(self, kit):
        self.kit = kit
        self.socket = kit.folder / "tmux"

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *map(str, arguments)]
        return subprocess.run(command, env=self.kit.env, capture_output=True, check=True).stdout.decode()

    def start_shell(self, script, size=(80, 24)):
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", self.kit.folder, "sh", "-c", script)
        self.tmux("set", "status", "off")
        self.resize(*size)

    def start(self, *arguments, size=(80, 24), who="any", env="TERM=xterm-256color"):
        words = shlex.join(map(os.fsdecode, map(_word, [*self.kit.prefix(who), self.kit.lanetop, *arguments])))
        (self.kit.folder / "script").write_bytes(os.fsencode(
            f"stty -g >modes-before; echo shell-text; env {env} {words} 2>errors; echo $? >status; exec sleep 300"))
        self.start_shell("exec sh script", size)

    def close(self):
        if not self.socket.exists():
            return
        for pid in children_of(self.shell_pid()):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
                os.kill(pid, signal.SIGCONT)
            wait_for(lambda: has_ended(pid), "lanetop to end")
        server = int(self.property("pid"))
        self.tmux("kill-server")
        wait_for(lambda: has_ended(server), "tmux to end")
        self.socket.unlink(missing_ok=True)
        (self.kit.folder / "status").unlink(missing_ok=True)
        errors = self.kit.folder / "errors"
        Result(0, b"", errors.read_bytes() if errors.exists() else b"")

    def property(self, name):
        return self.tmux("display", "-p", "#{%s}" % name).strip()

    def shell_pid(self):
        return int(self.property("pane_pid"))

    def pid(self):
        return children_of(self.shell_pid())[0]

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def keys(self, *keys):
        self.tmux("send-keys", "--", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text.replace(";", "\\;") if text.endswith(";") else text)

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait(self, pattern, absent=False):
        """Returns the match, once the screen has it and has been drawn to its end."""
        def look():
            text = self.text()
            match = re.search(pattern, text, re.MULTILINE)
            return (not match if absent else match) if text == self.text() else None
        return wait_for(look, lambda: f"{pattern!r} {'to leave' if absent else 'in'}\n{self.text()}")

    def lane(self, name):
        """The cells of the last lane with this name."""
        self.wait(rf"^[ >^+*-]+{name}[^|│\n]*[|│]")
        return re.findall(rf"^[ >^+*-]+{name}[^|│\n]*[|│](.*)[|│]", self.text(), re.MULTILINE)[-1]

    def status(self):
        path = self.kit.folder / "status"
        return int(wait_for(lambda: path.exists() and path.read_text().strip(), "lanetop to exit"))

    def modes(self):
        return subprocess.run(["stty", "-g", "-F", self.property("pane_tty")], capture_output=True, text=True).stdout

    def assert_restored(self):
        before = (self.kit.folder / "modes-before").read_text()
        wait_for(lambda: self.modes() == before and self.property("alternate_on") == "0", "the terminal's modes")
        assert [self.property(name) for name in ("cursor_flag", "mouse_any_flag", "keypad_cursor_flag")] == list("100")
        assert "shell-text" in self.text()


def _word(argument):
    return argument if isinstance(argument, bytes) else str(argument)

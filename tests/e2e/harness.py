"""Runs lanetop as different users, headless or in tmux, and reads what it shows."""
import contextlib
import fcntl
import json
import operator
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LANETOP_BUILD", ROOT / "build"))
SANITIZED = BUILD.name in ("sanitized", "threads")
DAEMONS = ROOT / "build/daemons"
ART = ROOT / "build/art"
SPEEDSCOPE = ROOT / "build/npm/speedscope/node_modules/speedscope/dist/release/index.html"
SAMPLES = Path(os.environ.get("LANETOP_SAMPLES", ROOT.parent / "shared/samples")).resolve()
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
PATIENCE_SECONDS = int(os.environ.get("LANETOP_PATIENCE", 30))
FAULT_SIGNALS = {signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT, signal.SIGTRAP}
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# A cell of a lane in which a thread was running or runnable. Which of the two it shows depends on the machine's load.
BUSY_CELL = "[1-9#▁-█r]"
NATIVE_ONLY = ["--set", "runtimes=no"]  # the flags that leave the frames of Java, Python and JavaScript out
MS = 1_000_000
SECOND = 1000 * MS


class Crash(Exception):
    """A process was ended by a signal that the test did not expect, or a sanitizer made a report."""


class Hang(Exception):
    """Something that a test waited for did not happen in time."""


class WrongStatus(Exception):
    """lanetop exited with a status that the test did not expect."""


def wait_for(condition, what, seconds=PATIENCE_SECONDS):
    """Returns the first true result of `condition`. `what` describes it, as a text or as a function that returns one."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise Hang(f"timed out waiting for {what() if callable(what) else what}")
        time.sleep(0.02)
    return result


def install(folder):
    """Makes a copy of the build that any user may run."""
    for name in ("lanetop", "lanetop-demo"):
        shutil.copy(BUILD / name, folder)
    for name in ("plugins", "presets", "helpers"):
        shutil.copytree(BUILD / name, folder / name)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    os.umask(0o022)


def add_exit_log(folder):
    """Makes the installed lanetop record how it ends. tests/policy/exit_log.c explains the files."""
    (folder / "exits").mkdir()
    (folder / "exits").chmod(0o777)
    subprocess.run(["gcc", "-O1", "-shared", "-fPIC", "-D_GNU_SOURCE", f'-DFOLDER="{folder}/exits"', "-o", folder / "exit_log.so",
                    ROOT / "tests/policy/exit_log.c"], check=True)
    subprocess.run(["patchelf", "--add-needed", folder / "exit_log.so", folder / "lanetop"], check=True)


def abnormal_ends(folder):
    """The pid and the command line of each lanetop that has ended without calling exit()."""
    ends = []
    for path in folder.glob("exits/process.*"):
        with contextlib.suppress(BlockingIOError, FileNotFoundError), open(path, errors="replace") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The process may have removed its file and exited since we opened the file.
            if path.exists():
                ends.append((int(path.name.split(".")[1]), file.read()))
    return ends


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].split()[0].decode()
    except OSError:
        return "gone"


def has_ended(pid):
    return state_of(pid) in ("gone", "Z")


class Process(subprocess.Popen):
    """Remembers the signals that the test has sent."""
    sent = ()

    def send_signal(self, number):
        self.sent += (number,)
        super().send_signal(number)


class Result:
    """The exit status and the output of one command."""

    def __init__(self, status, out, err):
        self.status, self.raw = status, out
        self.out, self.err = out.decode(), err.decode(errors="replace")

    def expect(self, status=0):
        """A wrong status is not noise in a measurement, so it raises an exception that is never retried."""
        if self.status != status:
            raise WrongStatus(f"the status is {self.status} and not {status}\n{self.err}")
        return self

    def tables(self, view):
        return [table for table in map(json.loads, self.out.splitlines()) if table["view"] == view]

    def table(self, view):
        (table,) = self.tables(view)
        return table

    def rows(self, view):
        return self.table(view)["rows"]

    def by(self, view, key):
        return {row[key]: row for row in reversed(self.rows(view))}

    def values(self, view, columns):
        """Each row as a tuple of these columns, which blanks separate. With one column, each row's value alone."""
        return [operator.itemgetter(*columns.split())(row) for row in self.rows(view)]

    def milliseconds(self, view, columns):
        """The same as `values`, but with times in milliseconds, as the builder of recordings takes them."""
        def convert(name, value):
            is_time = name.endswith("_ns") or name in ("self", "total", "before", "after", "change")
            return value / MS if is_time and value else value
        return [operator.itemgetter(*columns.split())({name: convert(name, row[name]) for name in columns.split()})
                for row in self.rows(view)]

    def notes(self, view):
        return " ".join(self.table(view)["notes"])

    @property
    def summary(self):
        return self.rows("summary")[0]

    def assert_refused(self, status, *words):
        """Checks that lanetop printed one error line with these words, and no data."""
        assert (self.status, self.out, self.err.count("\n")) == (status, "", 1), self.err
        assert self.err.startswith("lanetop: ") and all(word in self.err for word in words), self.err


# The start of a stack in the dynamic loader, which opens files before main, with and without its symbols.
IN_LOADER = r"^_start;(_dl_start|ld-linux[^;]*)"


class Stacks:
    """The rows of the stacks view. A `frame` is a regular expression for one stack frame."""

    def __init__(self, result):
        self.rows, self.notes, self.err = result.rows("stacks"), result.notes("stacks"), result.err

    def having(self, frame):
        return [row for row in self.rows if re.search(f"(^|;){frame}(;|$)", row["stack"])]

    def count(self, frame):
        return sum(row["samples"] for row in self.having(frame))

    def assert_all(self, frame, pattern, least=20, whole=True):
        """Checks that the stacks with this frame end with the pattern. Up to 3% may be truncated, but none may be wrong."""
        others = [row for row in self.having(frame) if not re.search(f"(^|;){pattern}$", row["stack"])
                  or whole and "truncated" in row["stack"] and "truncated" not in pattern]
        assert self.count(frame) >= least, self.rows[:5]
        assert all(row["stack"].startswith("[truncated]") for row in others), [row["stack"] for row in others]
        assert sum(row["samples"] for row in others) <= 0.03 * self.count(frame), others[:5]


class Kit:
    """Starts programs in a folder of the test's own, and ends them afterwards. Closing it raises Crash if any crashed.

    `who` says which user runs a program:
      "any"      the user who runs the tests
      "root"     root; the test must be marked needs("root"), unless `who` is its parameter
      "perfmon"  a user who may sample the kernel but has no tracepoints, as with perf_event_paranoid 1; it also needs root
      "user"     an ordinary user
      "refused"  an ordinary user for whom seccomp refuses perf events
    """

    def __init__(self, installed):
        self.installed = installed
        self.lanetop = installed / "lanetop"
        self.folder = Path(tempfile.mkdtemp(dir=installed))
        self.folder.chmod(0o777)
        self.env = {"PATH": PATH, "HOME": str(self.folder), "LANG": "C.UTF-8",
                    "TMPDIR": str(self.folder), "ASAN_OPTIONS": "exitcode=99", "TSAN_OPTIONS": "report_thread_leaks=0"}
        self.started = []
        self.inside = []  # the words that enter a namespace, if any
        self.as_user = AS_NOBODY
        self.fatal_signals_allowed = 0
        self.crashes = []

    def allow_a_fatal_signal(self):
        """Lets one more lanetop end by a signal. This is not needed for a process that the test ends with its kill()."""
        self.fatal_signals_allowed += 1

    def note_crashes(self):
        killed = {process.pid for process in self.started if signal.SIGKILL in process.sent}
        ends = {pid: command for pid, command in abnormal_ends(self.installed) if pid not in killed}
        # A packaged lanetop has no exit log, and nor has a workload.
        ends.update({process.pid: process.args for process in self.started
                     if -(process.poll() or 0) in FAULT_SIGNALS - set(process.sent)})
        if len(ends) > self.fatal_signals_allowed:
            self.crashes += [f"a signal or a sanitizer ended {command}" for command in ends.values()]
        self.fatal_signals_allowed = max(self.fatal_signals_allowed - len(ends), 0)

    def stop_all(self):
        self.note_crashes()
        while self.started:
            process = self.started.pop()
            # The group is killed even if the process has ended, since a child that it left would disturb the next test.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        for path in self.installed.glob("exits/*"):
            if path.name.startswith("report."):
                self.crashes.append(path.read_text(errors="replace"))
            path.unlink(missing_ok=True)

    def close(self):
        self.stop_all()
        errors = self.folder / "errors"  # what lanetop printed in a Terminal
        printed = errors.read_text(errors="replace") if self.crashes and errors.exists() else ""
        shutil.rmtree(self.folder)
        if self.crashes:
            raise Crash("\n".join([*self.crashes, printed]))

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
        """Builds a plugin outside the source tree, with only the public headers. Returns its folder."""
        folder = self.folder / "plugins"
        shutil.copytree(ROOT / "core/include", self.folder / "include", dirs_exist_ok=True)
        folder.mkdir(exist_ok=True)
        source = shutil.copy(ROOT / f"tests/plugins/{name}.c", self.folder)
        self.compile(folder / f"{named or name}.so", source, "-shared", "-fPIC", f"-I{self.folder}/include", *flags)
        return folder

    def enter_namespace(self):
        """Puts all later programs in a new PID namespace, so that "the whole machine" means only those programs.

        The test must be marked needs("PID namespaces").
        """
        holder = self.start("unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c", "echo in; exec sleep 600",
                            who="root")
        if not holder.stdout.readline():
            raise PermissionError('mark this test with needs("PID namespaces")')
        self.inside = ["nsenter", "--pid", "--mount", "--root", f"--wd={self.folder}", "--target", children_of(holder.pid)[0]]

    def take_an_unshared_user(self):
        """Gives "user" an id that no other running test has. The test must be marked needs("root").

        The kernel lets each user lock a little memory for perf's rings, and all of that user's processes share the amount.
        """
        uid = 64000 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
        self.as_user = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]

    def prefix(self, who):
        """The words that run a command as this user."""
        if who == "root" and os.geteuid():
            raise PermissionError('mark this test with needs("root")')
        if who == "perfmon":
            return self.prefix("root") + self.as_user + ["--inh-caps=+perfmon", "--ambient-caps=+perfmon"]
        become = self.as_user if who in ("user", "refused") and not os.geteuid() else []
        return self.inside + become + ([self.workload("refuse_perf")] if who == "refused" else [])

    def start(self, *command, who="any", **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder,
                   "env": self.env, "start_new_session": True, **options}
        words = [word if isinstance(word, bytes) else str(word) for word in self.prefix(who) + list(command)]
        self.started.append(Process(words, **options))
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
        out, err = process.communicate(timeout=4 * PATIENCE_SECONDS)
        return Result(process.returncode, out or b"", err or b"")

    def run(self, *arguments, **options):
        return self.finish(self.start(self.lanetop, *arguments, **options))

    def json(self, views, *arguments, status=0, **options):
        return self.run("--headless", "--format", "json", "--view", views, *arguments, **options).expect(status)

    def watch(self, views, pid, *arguments, work_ns=300 * MS, **options):
        """Attaches to a busy process until it has used this much CPU time, however long that takes on a busy machine."""
        process = self.start_collecting("--format", "json", "--view", views, "-p", pid, "--duration", 600, *arguments, **options)
        wait_for_more(cpu_ns, pid, work_ns)
        process.send_signal(signal.SIGINT)
        return self.finish(process).expect()

    def record(self, *arguments, status=0, **options):
        return self.run("record", *arguments, **options).expect(status)

    def stacks(self, *arguments, **options):
        return Stacks(self.json("stacks", *arguments, **options))

    def open(self, recording, name="lanetop.data"):
        """Writes a recording from tests/replay/builder.py to the file that `report` and `view` read. Returns the kit."""
        (self.folder / name).write_bytes(recording.data())
        return self

    def report(self, views, *arguments):
        return self.run("report", "--format", "json", "--view", views, *arguments).expect()


def thread_names(pid):
    names = []
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                names.append((task / "comm").read_text().strip())
    return names


def context_switches(pid):
    """How often the main thread of a process has left its CPU."""
    return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())))


def cpu_ns(pid):
    """The CPU time of a process's living threads, by the scheduler's own account."""
    total = 0
    for path in Path(f"/proc/{pid}/task").glob("*/schedstat"):
        with contextlib.suppress(OSError):
            total += int(path.read_text().split()[0])
    return total


def wait_for_more(measure, pid, amount):
    """Waits until a measure of the process, such as cpu_ns, has grown by this amount. A busy machine only takes longer."""
    goal = measure(pid) + amount
    wait_for(lambda: measure(pid) >= goal, f"{measure.__name__} to grow by {amount}")


@contextlib.contextmanager
def stopped(process):
    process.send_signal(signal.SIGSTOP)
    wait_for(lambda: state_of(process.pid) == "T", "the process to stop")
    yield
    process.send_signal(signal.SIGCONT)


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Terminal:
    """A tmux server of the test's own. Its one pane runs lanetop under a shell, which stays after lanetop has ended."""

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
                # A process that is exiting must get no SIGCONT. It would cancel the stop that LeakSanitizer waits for.
                is_stopped = state_of(pid) == "T"
                os.kill(pid, signal.SIGTERM)
                if is_stopped:
                    os.kill(pid, signal.SIGCONT)
            wait_for(lambda: has_ended(pid), "lanetop to end")
        server = int(self.property("pid"))
        self.tmux("kill-server")
        wait_for(lambda: has_ended(server), "tmux to end")
        self.socket.unlink(missing_ok=True)
        (self.kit.folder / "status").unlink(missing_ok=True)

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
        """Waits until the screen matches the pattern and is not in the middle of being drawn. Returns the match."""
        def look():
            text = self.text()
            match = re.search(pattern, text, re.MULTILINE)
            return (not match if absent else match) if text == self.text() else None
        return wait_for(look, lambda: f"{pattern!r} {'to leave' if absent else 'in'}\n{self.text()}")

    def cells(self):
        """Each line as a list of cells. A cell is its character, the number of its colour, and that of its background.

        The terminal's own colours are None, and so is the colour of a blank.
        """
        lines, colours = [], {3: None, 4: None}
        for line in self.text("-e", "-N").splitlines():
            lines.append([])
            for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
                if character:
                    lines[-1].append((character, None if character == " " else colours[3], colours[4]))
                for code in re.findall(r"[34]8;5;\d+|\d+", codes):
                    if code == "0":
                        colours = {3: None, 4: None}
                    elif len(code) > 1 and code[0] in "34":
                        colours[int(code[0])] = None if code[1] == "9" else int(code[5:] or code[1])
        return lines

    def place_of(self, text):
        """The column and the line, from 0, at which a text first stands."""
        before = self.wait(re.escape(text)).string.split(text)[0].split("\n")
        return len(before[-1]), len(before) - 1

    def click(self, column, line, to=None):
        """With `to`, which is another place, the mouse is dragged there before its button is released."""
        events = [(0, column, line, "M"), *([(32, *to, "M")] if to else []), (0, *(to or (column, line)), "m")]
        self.type("".join(f"\x1b[<{button};{x + 1};{y + 1}{end}" for button, x, y, end in events))

    def lane(self, name):
        """The cells of the last lane with this name."""
        pattern = rf"^[ >^+*-]+{name}[^|│\n]*[|│](.*)[|│]"
        return re.findall(pattern, self.wait(pattern).string, re.MULTILINE)[-1]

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

"""The setup that all tests share. docs/testing.md describes the folders, the markers and the policy."""
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

sys.path[:0] = [str(Path(__file__).parent / folder) for folder in ("e2e", "policy", "replay")]
pytest.register_assert_rewrite("harness", "machine_mock", "policy", "requirements")
from harness import Kit, Terminal, add_exit_log, install, wait_for  # noqa: E402
from machine_mock import Machine  # noqa: E402
from noise import Steal  # noqa: E402
from requirements import require  # noqa: E402
from scenarios import shop  # noqa: E402

pytest_plugins = ["policy", "graphics"]


def pytest_configure():
    # These signals are ignored in a background job or under nohup, and the programs that we start would inherit that.
    for ignored in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(ignored, signal.default_int_handler)


@pytest.fixture(scope="session")
def installed():
    """A copy of the build that any user may run, and whose crashes are recorded."""
    folder = Path(tempfile.mkdtemp(prefix="lanetop-tests-"))
    install(folder)
    add_exit_log(folder)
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
def steal():
    return Steal()


@pytest.fixture
def machine(kit):
    return Machine(kit)


@pytest.fixture
def cgroup(kit):
    """A real cgroup below our own, with a quota of 0.3 CPUs. Yields its folder, and the words that run a command in it."""
    require("root")
    own = Path("/proc/self/cgroup").read_text()
    first = re.search(r"^\d+:(?:\w+,)*cpu(?:,\w+)*:(.*)", own, re.MULTILINE)
    folder = Path("/sys/fs/cgroup/cpu" + first[1] if first else "/sys/fs/cgroup" + own.split("::")[-1].strip()) / kit.folder.name
    try:
        folder.mkdir()
    except OSError:
        pytest.skip("cannot make a cgroup")
    try:
        quota = folder / ("cpu.cfs_quota_us" if first else "cpu.max")
        if not quota.exists():
            pytest.skip("the cpu controller is not enabled")
        quota.write_text("30000")
        yield folder, ["sh", "-c", f'echo 0 >{folder}/cgroup.procs && exec "$@"', "sh"]
    finally:
        kit.stop_all()
        wait_for(lambda: not (folder / "cgroup.procs").read_text(), "the cgroup to empty")
        folder.rmdir()


@pytest.fixture
def view(kit, terminal):
    """A function that opens a built recording on the screen, and returns the terminal."""
    def start(recording, *flags, size=(120, 36), ascii=True, **options):
        kit.open(recording)
        terminal.start("view", *["--ascii"] * ascii, *flags, size=size, **options)
        terminal.wait(r"FILE[\s\S]*\d samples[\s\S]*^ +(\*|●|SELF|PID) ")
        return terminal
    return start


@pytest.fixture
def screen(view):
    return view(shop())

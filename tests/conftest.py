"""The setup that all tests share. docs/testing.md describes the folders, the markers and the policy."""
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

sys.path[:0] = [str(Path(__file__).parent / folder) for folder in ("e2e", "policy", "replay")]
pytest.register_assert_rewrite("harness", "machine_mock", "policy")
from harness import Kit, Terminal, add_exit_log, install  # noqa: E402
from machine_mock import Machine  # noqa: E402

pytest_plugins = ["policy"]


def pytest_configure():
    # A shell ignores these signals in a background job, and the programs that we start would inherit that.
    for ignored in (signal.SIGINT, signal.SIGQUIT):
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
def machine(kit):
    return Machine(kit)

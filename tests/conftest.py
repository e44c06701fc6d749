"""Fixtures: a copy of the build that any user may run, and the workloads."""
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "e2e"))
from harness import BUILD, SANITIZED, Kit, Terminal  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "measures: judges accuracy on a large program, and is slow")


def pytest_runtest_setup(item):
    if SANITIZED and item.get_closest_marker("measures"):
        pytest.skip("the plain build measures this")


@pytest.fixture(scope="session")
def installed():
    folder = Path(tempfile.mkdtemp(prefix="lanetop-tests-"))
    folder.chmod(0o755)
    for name in ("lanetop", "lanetop-demo"):
        shutil.copy(BUILD / name, folder)
    for name in ("plugins", "presets"):
        shutil.copytree(BUILD / name, folder / name)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    os.umask(0o022)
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

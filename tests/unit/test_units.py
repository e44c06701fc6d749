"""Runs the cmocka groups."""
import subprocess

import pytest
from harness import BUILD

PROGRAM = BUILD / "unit-tests"


@pytest.mark.parametrize("group", subprocess.run([PROGRAM], capture_output=True, text=True).stdout.split())
def test_group(group):
    assert subprocess.run([PROGRAM, group]).returncode == 0

"""`make test-guest` runs these in a network namespace of their own."""
import os
import subprocess

import pytest
from guest import BACKPORTS, PACKAGES, Guest


def booted(folder, *description):
    if not os.environ.get("LANETOP_NETWORK_IS_OURS"):
        pytest.skip("adb scans the local ports, so this needs the network namespace that `make test-guest` makes")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    guest = Guest(folder, *description)
    try:
        guest.connect()
        yield guest
    finally:
        guest.close()


@pytest.fixture(scope="session")
def running_guest(tmp_path_factory):
    """The guest that most tests share. Its CPU signs return addresses."""
    yield from booted(tmp_path_factory.mktemp("guest"), PACKAGES, "max,pauth-impdef=on", 6000)


@pytest.fixture
def guest(running_guest):
    running_guest.set_paranoid(1)
    return running_guest


@pytest.fixture
def guest_16k(tmp_path):
    yield from booted(tmp_path, BACKPORTS, "cortex-a76", 7000)


@pytest.fixture
def counting_guest(tmp_path):
    """A guest whose CPU counts instructions exactly. It has one CPU, since QEMU keeps one count for all CPUs together."""
    yield from booted(tmp_path, PACKAGES, "cortex-a53", 7000, "-icount", "shift=0", "-smp", "1")

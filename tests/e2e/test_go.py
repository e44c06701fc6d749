"""Go's stacks must keep their true callers wherever its runtime switches stacks."""
import platform

import pytest
from go_stacks import TRUE_STACKS, assert_true_stacks, build
from harness import PATH

pytestmark = pytest.mark.needs("go", "gcc")
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="on arm64, Go's runtime breaks the chain")
FLAGS = ("--preset", "hotspots", "--no-inline", "-f", 3001)


def built(kit, name, *flags):
    program = kit.installed / name
    return program if program.exists() else build(program, *flags, PATH=PATH, GOCACHE=kit.installed / "go-cache")


@pytest.fixture
def program(kit):
    return built(kit, "go_switches")


@pytest.mark.needs("root")
@pytest.mark.parametrize("mode", TRUE_STACKS)
def test_root_gets_every_caller(kit, program, mode):
    assert_true_stacks(kit.stacks(*FLAGS, program, mode, 0.4, who="root"), mode)


@on_x86_64
@pytest.mark.parametrize("who", ["user"])
@pytest.mark.parametrize("mode", ["keeps", "clock", "signal"])
def test_the_chain_of_frame_pointers_is_enough_for_a_user(kit, program, who, mode):
    assert_true_stacks(kit.stacks(*FLAGS, program, mode, 0.4, who=who), mode, least_whole=0.9)

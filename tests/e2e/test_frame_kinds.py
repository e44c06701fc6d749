"""A wait is attributed to the program's own function, whatever that function or the program is called."""
import shutil
import subprocess

import pytest
from harness import ROOT

WORKLOADS = ROOT / "tests/workloads"
# Only root gets the tracepoints that give the stack of every wait and every unlock.
pytestmark = pytest.mark.needs("root")


def sites(result, view, **wanted):
    """The functions that the view names, in the rows that have the wanted values."""
    return {row["site"] for row in result.rows(view) if wanted.items() <= row.items()} - {None, "?"}


def build_cxx(kit, *flags):
    return kit.workload("kinds", "-g", *flags, compiler="g++")


@pytest.mark.parametrize("mode, function", [
    ("core", "core::tick()"), ("std", "core::guarded_tick()"), ("table", "sem_open_table"), ("clone", "sync.part.0")])
def test_a_function_that_is_named_like_a_runtimes_is_the_programs(kit, mode, function):
    result = kit.json("waits,holders", build_cxx(kit), mode, who="root")
    assert sites(result, "waits", object="state_lock") == {function}
    assert sites(result, "holders", object="state_lock") == {function}


@pytest.mark.parametrize("name", ["linkerd", "libc.sort", "libstd-foo"])
def test_a_program_that_is_named_like_a_system_library_is_the_program(kit, name):
    program = shutil.copy(build_cxx(kit), kit.folder / name)
    result = kit.json("waits,holders", program, "core", who="root")
    assert sites(result, "waits", object="state_lock") == {"core::tick()"}
    assert sites(result, "holders", object="state_lock") == {"core::tick()"}


def test_the_c_library_is_recognised_inside_a_static_program(kit):
    result = kit.json("waits", build_cxx(kit, "-static"), "std", who="root")
    assert sites(result, "waits", object="state_lock", kind="mutex") == {"core::guarded_tick()"}


def test_the_kinds_do_not_depend_on_demangling(kit):
    result = kit.json("waits", "--no-demangle", build_cxx(kit), "std", who="root")
    assert sites(result, "waits", object="state_lock") == {"_ZN4core12guarded_tickEv"}


@pytest.mark.slow
@pytest.mark.needs("rustc")
@pytest.mark.parametrize("flags", [["-g"], ["-C", "symbol-mangling-version=v0"]])
def test_rusts_standard_library_is_told_from_a_module_of_the_program(kit, flags):
    subprocess.run(["rustc", "-O", *flags, "-o", "kinds", WORKLOADS / "kinds.rs"], cwd=kit.folder, env=kit.env, check=True)
    assert sites(kit.json("waits", "./kinds", who="root"), "waits", kind="mutex") == {"kinds::core::tick"}


@pytest.mark.slow
@pytest.mark.needs("go")
def test_gos_runtime_is_told_from_the_program(kit):
    subprocess.run(["go", "build", "-o", "kinds", WORKLOADS / "kinds.go"], cwd=kit.folder, env=kit.env, check=True)
    found = sites(kit.json("waits", "./kinds", who="root"), "waits", kind="sleep")
    assert "main.rest" in found
    assert not [site for site in found if "syscall" in site.lower()]

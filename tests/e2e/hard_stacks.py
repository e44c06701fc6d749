"""The expected stacks of the workloads `assembly` and `fibers`, for this machine and for the guest."""

ROUTINES = {"pushes": "pushes", "realigns": "realigns", "moves_sp": "moves_sp(;inner)?", "calls_c": "calls_c(;in_c)?",
            "switches": "switches", "wrong_table": "wrong_table"}
X86_ROUTINES = {"frameless": "frameless(;inner)?", "slides": "slides"}
FIBERS = [("makecontext", "[^;]+;fiber_main"), ("trampoline", "trampoline;fiber_that_exits;fiber_main"),
          ("planted", "finish;fiber_main"), ("zero", "fiber_that_exits;fiber_main")]


def assert_routines(stacks, routines):
    for name, pattern in routines.items():
        stacks.assert_all(name, f"main;encode;{pattern}", least=10)


def assert_fiber(stacks, pattern):
    stacks.assert_all("work", f"^{pattern};work(;.*)?")
    assert "[truncated] in" not in stacks.notes

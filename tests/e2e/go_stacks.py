"""The true stacks of tests/workloads/go_switches."""
import re
import subprocess

from harness import ROOT

MAIN = r"runtime.goexit;runtime.main;main.main;main.(?P<side>left|right)"
INTO_C = r"main._Cfunc_\w+;runtime.cgocall;runtime.asmcgocall"
INTO_GO = r"callBack;crosscall2;runtime.cgocallback(;runtime.cgocallbackg1?)+;_cgoexp_\w+;main.callBack"
CLOBBER = rf"{INTO_C};work;clobber_(?P=side)"
RELAY = rf"{INTO_C};relay;relay_(?P=side);{INTO_GO}"
THREAD = rf"\w+;start_thread;in_c_thread;relay_(?P<side>left|right);{INTO_GO}"
WORKER = r"runtime.goexit;(\S+gowrap1;)?runtime.gcBgMarkWorker;runtime.systemstack"

# For each mode: frames that many stacks have, and how such a stack starts.
TRUE_STACKS = {
    "keeps": {r"keep_\w+": rf"{MAIN};main.main.func1;{INTO_C};work;keep_(?P=side)"},
    "clobbers": {r"clobber_\w+": rf"{MAIN};main.main.func2;{CLOBBER}"},
    "deep": {r"clobber_\w+": rf"{MAIN};main.main.func4;{INTO_C};work_deep;work;clobber_(?P=side)"},
    "callback": {r"clobber_\w+": rf"{MAIN};main.main.func3;{RELAY};{RELAY};{CLOBBER}",
                 "main.spin": rf"{MAIN};main.main.func3;{RELAY};{RELAY};main.back_(?P=side);main.spin"},
    "thread": {r"clobber_\w+": rf"{THREAD};{CLOBBER}", "main.spin": rf"{THREAD};main.back_(?P=side);main.spin"},
    "system": {"runtime.callers.func1": rf"{MAIN}(?<=left);main.onSystemStack;runtime.callers;runtime.systemstack",
               "runtime.Stack.func1": rf"{MAIN}(?<=right);main.onSystemStack;runtime.Stack;runtime.systemstack"},
    "clock": {r"\w*clock_gettime": rf"{MAIN};main.readClock;time.Now;(time.runtimeNow;)?time.now|.*runtime.nanotime1"},
    "churn": {"runtime.gcBgMarkWorker.func2": WORKER, "runtime.newstack": "runtime.morestack;runtime.newstack",
              "runtime.park_m": "runtime.mcall;runtime.park_m"},
    "signal": {"runtime.sigtrampgo": rf"({MAIN};main.signalSelf|runtime.(goexit|mcall|morestack));.*runtime.sigtramp"},
    "fault": {"main.spin": rf"{MAIN};main.fault;main.dereference;runtime.sigpanic;.*main.fault.func1;main.spin"},
}


def build(program, *flags, go="go", **environment):
    subprocess.run([go, "build", *flags, "-o", program, "."], cwd=ROOT / "tests/workloads/go_switches", check=True,
                   env={"GO111MODULE": "off", "CGO_ENABLED": "1", **environment})
    return program


def whole_share(stacks, frame, start):
    """The share of the stacks with this frame that are whole. Not one may have a wrong caller."""
    rows = [(row["stack"].replace(".abi0", ""), row["samples"]) for row in stacks.having(frame)]
    whole = [(stack, count) for stack, count in rows if not stack.startswith("[truncated]")]
    assert stacks.count(frame) >= 10, stacks.rows[:5]
    # [unknown] stands for a caller that was not found. Unless it is expected, or under a signal handler, it is not whole.
    exact = [stack for stack, _ in whole if "[unknown]" not in stack]
    whole = [(stack, count) for stack, count in whole if "[unknown]" not in stack or "unknown" in start
             or re.search("__restore_rt|sigreturn", stack)]
    wrong = [stack for stack in exact if not re.match(f"({start})(;|$)", stack)]
    wrong += [stack for stack, _ in rows if re.search(r"[._]left\b", stack) and re.search(r"[._]right\b", stack)]
    assert not wrong, wrong[:3]
    return sum(count for _, count in whole) / stacks.count(frame)


def assert_true_stacks(stacks, mode, least_whole=0.97):
    for frame, start in TRUE_STACKS[mode].items():
        assert whole_share(stacks, frame, start) >= least_whole, stacks.having(frame)[:5]

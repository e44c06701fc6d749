"""What it costs to profile Java, Python and JavaScript, and how the answers compare with those of py-spy."""
import collections
import functools
import re
import statistics

from harness import BUILD, Stacks
from managed import find_runtimes, own_figures
from measuring import cost_of, interleaved, report, report_ratio

PY_SPY = BUILD / "peers/py-spy-0.4/bin/py-spy"
SECONDS = 4
PARTS = ("sixty", "thirty", "ten")


def lost_percent(kit, runtime, *profiler):
    return 100 * own_figures(kit.finish(kit.start(*profiler, *runtime.command(kit, "interruptions", SECONDS))))["lost"]


def managed_slowdown(kit):
    """The time that a busy thread loses, beyond what it loses anyway."""
    for runtime in find_runtimes():
        profilers = {"lanetop": [kit.lanetop, "record"]}
        if runtime.language == "python":
            profilers["py-spy --native"] = [PY_SPY, "record", "--native", "-o", "spy.svg", "--"]
        alone, *others = interleaved(*(functools.partial(lost_percent, kit, runtime, *words)
                                       for words in ([], *profilers.values())))
        for name, values in zip(profilers, others):
            report(f"{runtime.label}: slowdown under {name}", [value - statistics.median(alone) for value in values], "%")


def python_cost(kit):
    (python,) = (runtime for runtime in find_runtimes() if runtime.language == "python")
    pid = python.start(kit, "shares", 600).pid
    ours, theirs = interleaved(
        lambda: 100 * cost_of(kit, kit.lanetop, "record", "-p", pid, "--duration", SECONDS) / SECONDS,
        lambda: 100 * cost_of(kit, PY_SPY, "record", "--native", "-o", "spy.svg", "-p", pid, "-d", SECONDS) / SECONDS)
    report_ratio("Own CPU for one busy Python thread, against py-spy record --native", ours, theirs, "%", 1)


def largest_error(counts, spent):
    return max(abs(100 * counts[part] / sum(counts.values()) - 100 * spent[part] / sum(spent.values())) for part in PARTS)


def error_of_lanetop(kit, runtime):
    spent = own_figures(kit.record(*runtime.command(kit, "shares", SECONDS)))
    stacks = Stacks(kit.report("stacks"))
    return largest_error({part: stacks.count(runtime.name(part)) for part in PARTS}, spent)


def error_of_py_spy(kit, runtime):
    spent = own_figures(kit.finish(kit.start(PY_SPY, "record", "--native", "-f", "raw", "-o", "spy.txt", "--",
                                             *runtime.command(kit, "shares", SECONDS))))
    counts = collections.Counter()
    for part, count in re.findall(rf";({'|'.join(PARTS)}) .* (\d+)$", (kit.folder / "spy.txt").read_text(), re.MULTILINE):
        counts[part] += int(count)
    return largest_error(counts, spent)


def managed_shares(kit):
    for runtime in find_runtimes():
        for measure in (error_of_lanetop, error_of_py_spy)[:1 + (runtime.language == "python")]:
            report(f"{runtime.label}: largest {measure.__name__.replace('_', ' ')} in a share",
                   interleaved(lambda: measure(kit, runtime))[0], "points")


MEASURES = [managed_slowdown, python_cost, managed_shares]

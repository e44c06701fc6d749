"""Scaling, several PMUs and the formulas, with a mock CPU whose counters run at known multiples of the task clock."""
import re

import pytest
from harness import ROOT
from pmu_mock import Cpu

pytestmark = pytest.mark.needs("mount namespaces")
RATES = {"cycles": 2, "instructions": 3, "branches": 0.5, "branch-misses": 0.015, "cache-references": 0.04, "cache-misses": 0.006,
         "stalled-cycles-frontend": 0.2, "stalled-cycles-backend": 0.7, "L1-dcache-loads": 1, "L1-dcache-load-misses": 0.04,
         "LLC-loads": 0.01, "LLC-load-misses": 0.0025, "dTLB-loads": 0.8, "dTLB-load-misses": 0.004}


@pytest.fixture
def cpu(kit):
    return Cpu(kit)


def stat(kit, *arguments, command=None):
    return kit.run("stat", "--format", "json", "--view", "stat,metrics,findings", *arguments,
                   *(command or [kit.workload("shares"), 0.2])).expect()


def rates(result):
    rows = result.by("stat", "event")
    return {name: None if row["count"] is None else row["count"] / rows["task-clock"]["count"] for name, row in rows.items()}


def metrics(result):
    return {row["metric"]: row["value"] for row in result.rows("metrics")}


def test_each_formula(kit, cpu):
    cpu.pmu("cpu", 4)
    cpu.generic(RATES)
    result = stat(kit, "-e", "task-clock," + ",".join(RATES))
    found = metrics(result)
    assert found.pop("CPUs used") == pytest.approx(result.rows("stat")[0]["count"] / result.table("stat")["to_ns"])
    assert found == pytest.approx({
        "instructions per cycle": 1.5, "clock rate": 2e9, "branch miss rate": 3, "branch misses per 1000 instructions": 5,
        "cache miss rate": 15, "cache misses per 1000 instructions": 2, "L1 load miss rate": 4, "last cache load miss rate": 25,
        "data TLB miss rate": 0.5, "front-end stalls": 10, "back-end stalls": 35}, rel=0.01)
    assert all(name in (ROOT / "docs/events.md").read_text() for name in found)
    row = result.by("stat", "event")["instructions"]
    assert (row["ratio_name"], row["ratio"]) == ("instructions per cycle", pytest.approx(1.5, rel=0.01))
    assert not result.table("stat")["estimated"] and not result.rows("findings")


def test_a_ratio_needs_both_events_in_the_same_mode(kit, cpu):
    cpu.pmu("cpu", 4)
    cpu.generic(RATES)
    assert "instructions per cycle" not in metrics(stat(kit, "-e", "cycles:u,instructions:k"))
    assert metrics(stat(kit, "-e", "{cpu-cycles,instructions}:u"))["instructions per cycle"] == pytest.approx(1.5, rel=0.01)


@pytest.mark.parametrize("flags", [[], ["--per-cpu"], ["--per-thread"]])
def test_multiplexed_counts_are_scaled_and_marked(kit, cpu, flags):
    cpu.pmu("cpu", 4)
    cpu.generic({"cycles": 2})
    cpu.generic({"instructions": 3}, share=0.25)
    arguments = [*flags, "-e", "task-clock,cycles,instructions"]
    result = stat(kit, *arguments)
    rows = {name: max((row for row in result.rows("stat") if row["event"] == name), key=lambda row: row["count"] or 0)
            for name in ("task-clock", "cycles", "instructions")}
    assert rows["instructions"]["count"] == pytest.approx(3 * rows["task-clock"]["count"], rel=0.02)
    assert [rows[name]["enabled_pct"] for name in ("cycles", "instructions")] == pytest.approx([100, 25], abs=1)
    assert [rows[name]["status"] for name in ("cycles", "instructions")] == ["counted", "scaled"]
    assert "count" in result.table("stat")["estimated"] and "took turns" in result.notes("stat")
    text = kit.run("stat", *arguments, kit.workload("shares"), 0.1).out
    assert re.search(r" instructions +~[\d,]+ .* ~1\.\d+ instructions per cycle", text) and not re.search(" cycles +~", text)


def test_an_event_that_is_missing_or_counts_nothing_is_not_shown_as_zero(kit, cpu):
    cpu.pmu("cpu", 4)
    cpu.generic({"cycles": 2, "branches": 0})
    cpu.generic({"instructions": 3}, share=0)
    result = stat(kit, "-e", "task-clock,{cache-misses,cycles},instructions,branches,major-faults")
    assert {row["event"]: (row["status"], row["count"] and 1) for row in result.rows("stat")} == {
        "task-clock": ("counted", 1), "cycles": ("counted", 1), "major-faults": ("counted", 0),
        "cache-misses": ("not supported", None), "instructions": ("not counted", None), "branches": ("not counted", None)}
    for words in ("cannot count cache-misses", "instructions opened, and got no counter",
                  "branches opened, and has counted nothing"):
        assert words in result.notes("stat")
    assert metrics(result)["instructions per cycle"] is None
    sampled = kit.json("hotspots", "-e", "cache-misses,cpu-clock", kit.workload("shares"), 0.2)
    assert sampled.rows("hotspots")[0]["symbol"] == "sixty" and "lacks 'cache-misses'" in sampled.notes("hotspots")


def test_the_kernels_names_fields_and_raw_codes(kit, cpu):
    cpu.pmu("armv9_cortex_a720", 8, {"l1d_cache_refill": (0x03, 0.1), "strange": (0x1234, 0.2)}, cpus="0-1023",
            **{"events/strange.scale": "2.5", "events/strange.unit": "MiB"})
    cpu.counts(8, 0x1_0004_01a0, 0.3)
    expected = {"l1d_cache_refill": 0.1, "raw-l1d-cache-refill": 0.1, "L1D_CACHE_REFILL:u": 0.1, "r3": 0.1, "strange": 0.5,
                "armv9_cortex_a720/l1d_cache_refill/u": 0.1, "cpu/event=0x1a0,umask=1,edge/": 0.3, "cpu/config=3/": 0.1}
    result = stat(kit, "-e", "task-clock," + ",".join(expected))
    assert rates(result) == pytest.approx({"task-clock": 1, **expected}, rel=0.01)
    assert result.by("stat", "event")["strange"]["unit"] == "MiB"
    listed = kit.run("list", "events", "--format", "json").by("events", "name")
    assert listed["l1d_cache_refill"]["description"] == "Misses of the L1 data cache" and "cycles" not in listed
    kit.run("stat", "-e", "l1d_cache_refil", "true").assert_refused(2, "'l1d_cache_refill'")
    kit.run("stat", "-e", "cpu/umask=0x100/", "true").assert_refused(2, "does not fit", "umask")


def big_and_little(kit, cpu):
    cpu.pmu("little", 8, {"cpu_cycles": (0x11, 1)}, cpu=0)
    cpu.pmu("big", 9, {"cpu_cycles": (0x11, 3), "op_spec": (0x3b, 5)}, cpu=1)
    cpu.generic({"cycles": 1}, cpu=0)
    cpu.generic({"cycles": 3}, cpu=1)
    return ["taskset", "-c", 0, "sh", "-c", f"{kit.workload('shares')} 0.2; exec taskset -c 1 {kit.workload('shares')} 0.2"]


@pytest.mark.needs("CPUs 0 and 1")
def test_every_kind_of_core_is_counted_and_nothing_is_scaled(kit, cpu):
    command = big_and_little(kit, cpu)
    result = stat(kit, "--cpu", "0,1", "--record", "run.data", "-e",
                  "task-clock,cycles,cpu_cycles,r11,op_spec,little/cpu_cycles/",
                  command=command)
    on = [row["count"] for row in kit.report("stat", "-i", "run.data", "--per-cpu").rows("stat") if row["event"] == "task-clock"]
    both = on[0] + 3 * on[1]
    assert [row["count"] for row in result.rows("stat")[1:]] == pytest.approx([both, both, both, 5 * on[1], on[0]], rel=0.01)
    assert not result.table("stat")["estimated"] and "Only some kinds of core have op_spec" in result.notes("stat")
    assert rates(stat(kit, "-e", "task-clock,cycles", command=command))["cycles"] == pytest.approx(2, rel=0.3)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("CPUs 0 and 1")
def test_every_kind_of_core_is_sampled(kit, cpu):
    command = big_and_little(kit, cpu)
    kit.record("-e", "cpu_cycles", "-c", 1_000_000, *command)
    little, big = (kit.report("summary", "--cpu", number).summary["samples"] for number in (0, 1))
    assert big / little == pytest.approx(3, rel=0.3)


@pytest.mark.measures
@pytest.mark.sanitized
def test_instructions_per_cycle_for_each_function(kit, cpu):
    cpu.pmu("cpu", 4)
    cpu.generic(RATES)
    result = kit.json("events,counters", "--preset", "microarch", "-c", 2_000_000, kit.workload("shares"), 0.5)
    assert result.rows("events")[0]["symbol"] == "sixty" and result.rows("events")[0]["ipc"] == pytest.approx(1.5, rel=0.1)
    lanes = {row["track"]: row["mean"] for row in result.rows("counters")}
    for name, value in {"instructions per cycle": 1.5, "cache miss rate": 15, "branch miss rate": 3,
                        "back-end stalls": 35}.items():
        assert lanes[name] == pytest.approx(value, rel=0.1)


# The rates of each family make 20% retiring, 5% bad speculation, 15% front-end bound and 60% back-end bound.
TOP_DOWN = {
    "Ice Lake": ({"slots": (0x400, 10), "topdown-retiring": (0x8000, 2), "topdown-bad-spec": (0x8100, 0.5),
                  "topdown-fe-bound": (0x8200, 1.5), "topdown-be-bound": (0x8300, 6)}, {}),
    "Gracemont": ({"topdown-retiring": (0xc2, 2), "topdown-bad-spec": (0x73, 0.5), "topdown-fe-bound": (0x71, 1.5),
                   "topdown-be-bound": (0x74, 6)}, {}),
    "Skylake": ({"topdown-total-slots": (0x3c, 2.5), "topdown-slots-retired": (0x2c2, 2), "topdown-slots-issued": (0x10e, 2.3),
                 "topdown-fetch-bubbles": (0x19c, 1.5), "topdown-recovery-bubbles": (0x10d, 0.05)},
                {"events/topdown-total-slots.scale": 4, "events/topdown-recovery-bubbles.scale": 4}),
    "Arm": ({"cpu_cycles": (0x11, 2), "stall_slot_frontend": (0x3e, 1.5), "stall_slot_backend": (0x3d, 6),
             "op_retired": (0x3a, 2),
             "op_spec": (0x3b, 2.5)}, {"caps/slots": "0x00000005"}),
    # The other thread is halted for a quarter of the time, so this one has 2.5 slots in each of its 4 cycles.
    "Skylake with SMT": ({"topdown-slots-retired": (0x2c2, 2), "topdown-slots-issued": (0x10e, 2.3),
                          "topdown-fetch-bubbles": (0x19c, 1.5), "cycles": (0x3c, 4), "recovery": (0x10d, 0.08),
                          "alone": (0x23c, 0.025), "reference": (0x13c, 0.1), "of-both": (0x20003c, 4), "both": (0x20010d, 0.2)},
                         {"format/any": "config:21", "events/topdown-total-slots": "event=0x3c,umask=0x0,any=1",
                          "events/topdown-recovery-bubbles": "event=0xd,umask=0x1,any=1",
                          "events/topdown-total-slots.scale": 2, "events/topdown-recovery-bubbles.scale": 2}),
    "Zen 4": ({}, {}),
    "Zen 5": ({}, {}),
}


@pytest.mark.parametrize("family", TOP_DOWN)
def test_the_top_down_split_and_its_finding(kit, cpu, family):
    events, files = TOP_DOWN[family]
    cpu.pmu("cpu", 4, events, **files)
    cpu.generic({"cycles": 2, "instructions": 1})
    if family == "Zen 4":
        kit.env["LIBPFM_FORCE_PMU"] = "amd64_fam19h_zen4"
    if family.startswith("Zen"):
        cpu.calls_itself("AuthenticAMD", 25 if family == "Zen 4" else 26)
        cycles = 2 if family == "Zen 4" else 1.5
        for code, rate in {0x76: cycles, 0xc1: 2.4, 0x7aa: 3, 0x1_0000_01a0: 1.8, 0x1_0000_1ea0: 7.2}.items():
            cpu.counts(4, code, rate)
    result = stat(kit, "--preset", "microarch", *(["-e", "CYCLES_NOT_IN_HALT"] if family == "Zen 4" else []))
    assert list(metrics(result).values())[:4] == pytest.approx([20, 5, 15, 60], abs=0.5)
    (finding,) = result.rows("findings")
    assert finding["kind"] == "hardware" and "60% of its slots are back-end bound" in finding["text"]


@pytest.mark.parametrize("changes, words", [
    ({"instructions": 1, "branch-misses": 0.1}, "20% of branches are mispredicted, at 0.50 instructions per cycle"),
    ({"instructions": 1, "cache-misses": 0.02}, "waits for memory: 50% of cache accesses miss"),
    ({"instructions": 1, "cache-references": 0.0001, "cache-misses": 0.0001}, None),
    ({"branch-misses": 0.1}, None),
])
def test_findings_without_the_split(kit, cpu, changes, words):
    cpu.pmu("cpu", 4)
    cpu.generic({**RATES, **changes})
    result = stat(kit, "--preset", "microarch")
    assert [words in row["text"] for row in result.rows("findings")] == ([True] if words else [])
    assert "no top-down split" in result.notes("metrics")


@pytest.mark.needs("CPUs 0 and 1")
def test_scaling_on_several_kinds_of_core_with_children(kit, cpu):
    command = big_and_little(kit, cpu)
    for number in (0, 1):
        cpu.generic({"instructions": 2}, share=0.5, cpu=number)
    result = stat(kit, "-e", "task-clock,instructions", command=command)
    assert rates(result)["instructions"] == pytest.approx(2, rel=0.03)
    assert result.rows("stat")[1]["enabled_pct"] == pytest.approx(50, abs=2)


def test_precise_samples_where_no_mode_can_be_left_out(kit, cpu):
    cpu.pmu("cpu", 4)
    cpu.generic(RATES)
    command = [kit.workload("shares"), 0.2]
    assert kit.json("hotspots", "-e", "cycles:pp", *command).rows("hotspots")[0]["samples"] > 20
    for event in ("cycles:pu", "cycles:ppp"):
        result = kit.run("--format", "json", "--view", "hotspots", "-e", event, *command)
        assert "that precisely" in result.err + result.out and "lacks" not in result.err + result.out


@pytest.mark.needs("CPUs 0 and 1")
def test_without_the_list_of_pmus_each_cpu_is_tried(kit, cpu):
    """As on a retail phone, an event opens for one CPU at a time. Only CPU 1 counts branches."""
    for number in (0, 1):
        cpu.generic({"cycles": 2}, cpu=number)
    cpu.generic({"branches": 0.5}, cpu=1)
    for number, branches in ((0, 0), (1, 0.5)):
        result = stat(kit, "-e", "task-clock,cycles,branches", command=["taskset", "-c", number, kit.workload("shares"), 0.2])
        # taskset itself may or may not start on CPU 1.
        assert (rates(result)["cycles"], rates(result)["branches"] or 0) == pytest.approx((2, branches), abs=0.1)
        assert "Only some kinds of core have branches" in result.notes("stat")

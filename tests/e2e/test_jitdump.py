"""Generated code gets its names from a jitdump file, in a live run and in a perf.data."""
import pytest
from harness import NATIVE_ONLY, ROOT, Stacks, children_of, wait_for
from real_work import perf_record

WORK_JS = ROOT / "tests/workloads/work.js"
SHARES = {"first": 0.25, "second": 0.5, "third": 0.25}


def shares(result):
    """Each name's share of the samples in generated code."""
    samples = {row["symbol"]: row["samples"] for row in result.rows("hotspots") if row["dso"] == "[jit]" and row["samples"]}
    return {name: count / sum(samples.values()) for name, count in samples.items()}


@pytest.mark.threads
@pytest.mark.parametrize("words, who", [([], "any"), (["buffered", "counter"], "any"), (["buffered", "deleted"], "user")])
@pytest.mark.needs("ptrace between a user's processes")
def test_code_that_is_replaced_and_moved(kit, words, who):
    result = kit.json("hotspots,stacks", kit.workload("generated"), 0.15, *words, who=who)
    assert shares(result) == pytest.approx(SHARES, abs=0.08)
    Stacks(result).assert_all("second", "main;run;second.*")
    assert "jit" not in result.notes("hotspots") and "no names" not in result.notes("hotspots")


@pytest.mark.needs("PID namespaces")
def test_attaching_to_a_container_whose_records_are_not_flushed(kit):
    (kit.folder / "private").mkdir()
    script = f"mount -t tmpfs none private; cd private; exec {kit.workload('generated')} 0 buffered stay"
    outer = kit.start("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", script, who="root")
    assert outer.stdout.readline()
    assert shares(kit.watch("hotspots", wait_for(lambda: children_of(outer.pid), "the program")[0])) == {"third": 1}


@pytest.mark.slow
@pytest.mark.needs("time namespaces")
def test_a_process_whose_clock_is_behind(kit):
    result = kit.json("hotspots", "unshare", "--time", "--monotonic=-5", "--fork", kit.workload("generated"), 0.15)
    assert shares(result) == pytest.approx(SHARES, abs=0.08)


def test_a_child_keeps_the_code_that_it_inherited(kit):
    assert shares(kit.json("hotspots", kit.workload("generated"), 0.4, "fork")) == {"first": 1}


def test_damage_costs_only_the_later_names(kit):
    result = kit.json("hotspots", kit.workload("generated"), 0.1, "damaged")
    assert shares(result) == pytest.approx({"first": 0.25, "second": 0.5, "[unknown]": 0.25}, abs=0.1)
    assert ".dump is damaged" in result.notes("hotspots") and "does not list it" in result.notes("hotspots")


@pytest.mark.needs("perf")
@pytest.mark.parametrize("flags", [["-k", "mono"], pytest.param([], marks=pytest.mark.slow)])
def test_a_file_that_perf_has_recorded(kit, flags):
    perf_record(kit, "-e", "cpu-clock:u", "-F", 1999, *flags, kit.workload("generated"), 0.1)
    result = kit.report("hotspots")
    assert shares(result) == pytest.approx(SHARES, abs=0.1)
    assert ("-k mono" in result.notes("hotspots")) == (not flags)

    (dump,) = kit.folder.glob("jit-*.dump")
    moved = kit.folder / "root" / dump.relative_to("/")
    moved.parent.mkdir(parents=True)
    dump.rename(moved)
    assert f"{dump} could not be read" in kit.report("hotspots").notes("hotspots")
    assert shares(kit.report("hotspots", "--symfs", "root")) == shares(result)


@pytest.mark.slow
@pytest.mark.needs("node")
def test_node(kit):
    result = kit.json("hotspots,stacks", *NATIVE_ONLY, "node", "--perf-prof", "--interpreted-frames-native-stack", WORK_JS, 1000)
    assert shares(result).get("[unknown]", 0) < 0.02 and "have no names" not in result.notes("hotspots")
    Stacks(result).assert_all("[^;]*:.mixedWork [^;]*", "_start;.*")

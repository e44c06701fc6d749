"""Recording a live run: the file, how the run ends, and reading the file back."""
import collections
import os
import re
import shutil
import time

import pytest
import recording_format
from harness import MS, SECOND, state_of, stopped, wait_for
from readers import check_metrics
from real_work import recording_sizes

VIEWS = "summary,hotspots,threads,cpus,slices,counters,tracks,stacks,facts"


@pytest.mark.parametrize("who", ["root", "user", "refused"])
@pytest.mark.parametrize("flags", [
    [], pytest.param(["--from", 0.25, "--to", "900ms", "--children", "--sort", "tid,symbol"], marks=pytest.mark.slow)])
def test_every_view_equals_the_live_one_without_the_binary(kit, who, flags):
    program = shutil.copy(kit.workload("crowd"), kit.folder)
    plugins = ["--plugin-path", kit.plugin("exerciser"), "--plugins", "+exerciser"]
    live = kit.json(VIEWS, *flags, *plugins, "--record", "lanetop.data", program, 1.2, who=who)
    os.unlink(program)
    shutil.rmtree(kit.folder / "plugins")
    assert kit.report(VIEWS, *flags).out == live.out
    assert live.rows("slices") and live.rows("tracks") and (who == "refused" or live.rows("hotspots")[0]["symbol"] == "run")


@pytest.mark.slow
def test_the_flags_of_simpleperf_work(kit):
    target = kit.start_target(kit.workload("shares"), 60)
    result = kit.record("-p", target.pid, "-e", "task-clock", "-g", "--duration", 1.3)
    assert re.search(r"recording [\d.]+s, \d+ samples, [\d.]+K, 0 lost\n.*recorded lanetop.data", result.err)
    assert re.search(r"^ +\d+ .*%  sixty$", kit.run("report", "--dsos", "shares", "--sort", "symbol", "-n").out, re.MULTILINE)
    facts = {row["fact"]: row["value"] for row in kit.report("facts").rows("facts")}
    assert (facts["kernel"], facts["target"]) == (os.uname().release, f"shares ({target.pid})")
    assert "event=task-clock" in facts["plugin.cpu_sampler"]


def test_the_file_is_private_and_the_previous_recording_is_kept(kit):
    file, old = kit.folder / "lanetop.data", kit.folder / "lanetop.data.old"
    kit.record("true", preexec_fn=lambda: os.umask(0o277))
    first = file.read_bytes()
    assert file.stat().st_mode & 0o777 == 0o600
    kit.record("false", status=1)
    second = file.read_bytes()
    assert old.read_bytes() == first != second
    for failure, status in ((["no-such-command"], 127), (["-e", "nonsense", "true"], 2), (["-p", 2 ** 22 + 1], 1)):
        kit.record(*failure, status=status)
    assert (old.read_bytes(), file.read_bytes()) == (first, second) and sorted(kit.folder.iterdir()) == [file, old]


def test_a_path_that_cannot_be_written_is_reported_first(kit):
    (kit.folder / "locked").mkdir(0o555)
    (kit.folder / "a").write_text("kept")
    (kit.folder / "a.old").mkdir()
    for path, words in (("no/folder", "No such file"), ("locked", "Is a directory"), ("locked/x", "Permission denied"),
                        ("/dev/full", "disk is full"), ("a", "a.old")):
        kit.run("record", "-o", path, "touch", "ran", who="user").assert_refused(1, path, words)
    assert not (kit.folder / "ran").exists()


@pytest.mark.parametrize("script, status", [("exit 3", 3), ("kill -SEGV $$", 139), ("kill -INT 0", 130)])
def test_however_the_command_ends_the_recording_is_complete(kit, script, status):
    kit.record("sh", "-c", f"{kit.workload('shares')} 0.3; {script}", status=status)
    result = kit.report("summary,hotspots,facts")
    assert "cut short" not in result.notes("summary") and result.rows("hotspots")[0]["symbol"] == "sixty"
    assert result.summary["samples"] > 200 and result.by("facts", "fact")["exit_status"]["value"] == str(status)


def test_ctrl_c_on_a_terminal_and_the_progress_line(kit, terminal):
    terminal.start_shell(f"trap : INT; {kit.lanetop} record {kit.workload('shares')} 60; echo $? >status; exec sleep 300")
    terminal.wait(r"\Arecording [\d.]+s, \d\d\d+ samples, [\d.]+K, 0 lost\n\n")
    terminal.keys("C-c")
    assert terminal.status() == 130
    assert "cut short" not in kit.report("summary").notes("summary")


@pytest.mark.measures
@pytest.mark.sanitized
def test_after_kill_9_little_is_missing(kit):
    target = kit.start_target(kit.workload("shares"), 60)
    process = kit.start_collecting("record", "-p", target.pid)
    time.sleep(2.7)
    killed = time.monotonic_ns()
    process.kill()
    process.wait()
    result = kit.report("summary,hotspots")
    assert killed - result.summary["start_monotonic_ns"] - result.summary["duration_ns"] < 1500 * MS
    assert result.rows("hotspots")[0]["symbol"] == "sixty" and "cut short" in result.notes("hotspots")


def test_a_stall_is_found_by_its_range(kit):
    out = kit.record(kit.workload("burst"), 0.6, 1).out
    origin = kit.report("summary").summary["start_monotonic_ns"]
    start, end = (int(time) - origin for time in out.split()[1:])
    top = kit.report("hotspots", "--from", f"{start}ns", "--to", f"{end}ns").rows("hotspots")[0]
    assert top["symbol"] == "the_burst" and top["samples"] == \
        kit.report("hotspots").by("hotspots", "symbol")["the_burst"]["samples"]


@pytest.mark.threads
def test_size_limit(kit):
    assert "size limit" in kit.record("--size-limit", "24K", "-f", 4000, kit.workload("shares"), 60).err
    assert 12 * 1024 < (kit.folder / "lanetop.data").stat().st_size <= 24 * 1024
    result = kit.report("hotspots")
    assert "size limit" in result.notes("hotspots") and "cut short" not in result.notes("hotspots")
    assert result.rows("hotspots")[0]["dso"] == "shares" and "[unknown]" not in result.by("hotspots", "symbol")


@pytest.mark.slow
@pytest.mark.needs("mount namespaces")
@pytest.mark.parametrize("how", ["launched", "attached"])
def test_a_full_disk_keeps_what_was_written_and_the_target(kit, how):
    target = kit.start_target(kit.workload("shares"), 60)
    what = f"-p {target.pid}" if how == "attached" else f"sh -c '{kit.workload('shares')} 3; touch finished'"
    script = f"mkdir small; mount -t tmpfs -o size=32k none small; {kit.lanetop} record -f 10000 -o small/x {what}"
    script += "; s=$?; cp small/x lanetop.data; exit $s"
    result = kit.finish(kit.start("unshare", "--mount", "sh", "-c", script, who="root"))
    assert result.status == 1 and result.err.count("disk is full") == 1, result.err
    assert state_of(target.pid) == "R" and (kit.folder / "finished").exists() == (how == "launched")
    report = kit.report("summary")
    assert report.summary["samples"] > 100 and "cut short" in report.notes("summary")


def test_pipes(kit):
    script = f"{kit.lanetop} record -o - {kit.workload('shares')} 0.2 | {kit.lanetop} report -i -"
    assert "sixty" in kit.finish(kit.start("sh", "-c", script)).out
    kit.record("--plugins", "thread_states", kit.workload("states"), "flood", 0.3)
    for command in ("report --view slices --csv", "report --view slices --limit 0", f"record -o - {kit.workload('shares')} 60"):
        result = kit.finish(kit.start("bash", "-c", f"set -o pipefail; {kit.lanetop} {command} | head -c 20 | wc -c"))
        assert (result.status, result.out) == (0, "20\n") and "pipe" not in result.err.lower()


@pytest.mark.threads
def test_the_screen_records_saves_and_views(kit, terminal):
    terminal.start("--ascii", "-o", "live.data", kit.workload("burst"), 0.5, 1.2)
    terminal.wait(r"ENDED.* rec [\d.]+K[\s\S]*the_burst")
    lane = terminal.lane("burst")
    terminal.keys("S", "C-u", *"no/where", "Enter")
    terminal.wait("cannot write the recording no/where")
    terminal.keys("S", "C-u", *"./live.data", "Enter")
    terminal.wait("the file being recorded")
    terminal.keys("S", "C-u", *"saved.data", "Enter")
    terminal.wait("Saved .* in saved.data")
    terminal.keys("q")
    assert terminal.status() == 0
    assert kit.report(VIEWS, "-i", "saved.data").out == kit.report(VIEWS, "-i", "live.data").out
    terminal.close()

    terminal.start("view", "--ascii", "live.data")
    terminal.wait(r"FILE, status 0[\s\S]*the_burst")
    assert terminal.lane("burst") == lane
    terminal.keys("R", "z", "o")
    terminal.wait("Setup is for a live run")
    terminal.keys("q")
    assert terminal.status() == 0
    terminal.assert_restored()


@pytest.mark.slow
def test_saving_after_the_oldest_time_was_dropped(kit, terminal):
    terminal.start("--set", "memory_limit=2M", "--overhead", "off", "--plugins", "thread_states",
                   kit.workload("states"), "flood", 1.5)
    terminal.wait("ENDED")
    terminal.keys("S", "Enter")
    terminal.wait("Saved")
    table = kit.report("threads").table("threads")
    assert 0 < table["from_ns"] < table["to_ns"] and all(row["running_ns"] > 0 for row in table["rows"])


def test_the_documented_format_is_enough_to_read_it(kit):
    kit.record(kit.workload("shares"), 1.2)
    lists = recording_format.read((kit.folder / "lanetop.data").read_bytes())
    strings = {string["id"]: string["text"].decode() for string in lists["strings"]}
    names = {name["location"]: strings[name["name"]] for name in lists["names"]}
    leaves = {node["id"]: names.get(node["location"]) for node in lists["nodes"]}
    tracks = {track["id"] for track in lists["tracks"] if strings.get(track["role"]) == "cpu.sample"}
    weights = collections.Counter()
    for row in (row for row in lists["rows"] if row["track"] in tracks):
        weights[leaves[row["stack"]]] += row["value"]
    assert weights == {row["symbol"]: row["self"] for row in kit.report("hotspots", "--sort", "symbol").rows("hotspots")
                       if row["samples"]}
    assert any(re.fullmatch("[0-9a-f]{40}", strings.get(module["build_id"], "")) for module in lists["modules"])


@pytest.mark.measures
@pytest.mark.needs("root")
@pytest.mark.parametrize("mode", ["flood", "ping"])
def test_a_scheduler_event_costs_at_most_10_bytes(kit, mode):
    kit.record("--plugins", "thread_states", kit.workload("states"), mode, 0.3 if mode == "flood" else 3, who="root")
    events = len(kit.run("report", "--view", "slices", "--csv").out.splitlines())
    assert events > 500 and (kit.folder / "lanetop.data").stat().st_size / events <= 10


@pytest.mark.needs("perf")
@pytest.mark.measures
@pytest.mark.parametrize("name", ["xz", "python3", "cc1"])
def test_a_recording_is_at_most_a_fifth_the_size_of_perfs(kit, name):
    ours, theirs = recording_sizes(kit, name, {"xz": 1, "python3": 3, "cc1": 4}[name])
    assert ours <= theirs / 5


@pytest.mark.needs("promtool")
def test_openmetrics_replaces_its_file_each_interval(kit):
    path, seen = kit.folder / "lanetop.prom", {}
    process = kit.start(kit.lanetop, "--format", "openmetrics", "-o", path, "--interval", 200, "--plugins", "+pmu_counters",
                        kit.workload("contend"), "mutex", 5000, 60)

    def has_changed_twice():
        if path.exists():
            seen[path.read_text()] = True
        return len(seen) >= 3 and "queue_mu" in list(seen)[-1]
    wait_for(has_changed_twice, "three reports")
    process.terminate()
    assert kit.finish(process).status == 0 and not list(kit.folder.glob(".lanetop*"))
    for metrics in map(check_metrics, seen):
        assert metrics['lanetop_run_duration_seconds{event="cpu-clock"}'] == 0.2
    assert any(re.match(r'lanetop_locks_wait_seconds\{.*object="queue_mu"', name) for name in metrics)


def test_no_period_begins_after_the_duration_even_if_lanetop_is_late(kit):
    lanetop = kit.start_collecting("--format", "json", "--view", "summary", "--interval", 250, "--duration", 1, "sleep", 60)
    with stopped(lanetop):
        time.sleep(1.3)  # This is the delay that is being tested.
    assert [table["from_ns"] / MS for table in kit.finish(lanetop).expect().tables("summary")] == [0, 250, 500, 750]


@pytest.mark.slow
@pytest.mark.threads
def test_rotated_files_stand_alone_and_only_the_newest_stay(kit):
    (kit.folder / "app-20200101T000000Z.data").write_text("another run's")
    result = kit.record("--rotate", 1, "--keep", 2, "--duration", 3, "-o", "app.data", kit.workload("shares"), 60)
    assert result.err.count("recorded app-") == 3
    other, *ours = sorted(kit.folder.glob("app*"))
    assert len(ours) == 2 and other.read_text() == "another run's"
    reports = [kit.report("summary,hotspots,threads", "-i", path) for path in ours]
    assert [report.table("summary")["from_ns"] for report in reports] == [SECOND, 2 * SECOND]
    assert reports[0].summary["duration_ns"] == SECOND
    for report in reports:
        # The period is up to 4% shorter than the one that was asked for.
        assert 20 < report.summary["samples"] <= report.summary["duration_ns"] / (0.96 * MS)
        assert "sixty" in report.by("hotspots", "symbol")
        assert report.rows("threads")[0]["unknown_ns"] == 0 and not re.search("cut short|memory", report.notes("summary"))


@pytest.mark.parametrize("arguments, status, words", [
    (["record", "--keep", 3], 2, ["--rotate"]), (["record", "--rotate", 0.1], 2, ["at least 1s"]),
    (["record", "--rotate", 1, "-o", "-"], 2, ["--rotate"]), (["record", "--rotate", 1, "-o", "no/folder"], 1, ["no/folder"]),
    (["--format", "pprof", "--interval", 100], 2, ["one range"]), (["--format", "trace", "--view", "threads"], 2, ["holds only"]),
])
def test_a_wrong_request_does_not_start_the_command(kit, arguments, status, words):
    kit.run(*arguments, "touch", "ran").assert_refused(status, *words)
    assert not (kit.folder / "ran").exists()

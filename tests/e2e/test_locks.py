"""Locks, holders, waits and deadlocks, compared with what the programs log about their own waiting."""
import re
import signal
import time
from pathlib import Path

import pytest
import recording_format
from harness import MS, SECOND, children_of, thread_names, wait_for
from requirements import MEASURES_SANITIZED

LEVELS = ["root", "perfmon", "user", "refused"]


def truth(result):
    return [float(word) for word in re.search(r"truth (.*)", result.err)[1].split()]


def long_share(result):
    rows = result.rows("holders")
    return 100 * sum(row["blamed_ns"] for row in rows if row["comm"] == "long") / sum(row["blamed_ns"] for row in rows)


@pytest.mark.needs("root")
@pytest.mark.measures
@pytest.mark.parametrize("hold_us", [2000, 100])
def test_waiting_and_blame_match_the_programs_log(kit, hold_us):
    result = kit.json("locks,holders", kit.workload("contend"), "mutex", hold_us, 1.5, 5, who="root")
    waited, share = truth(result)
    lock, holder = result.rows("locks")[0], result.rows("holders")[0]
    assert (lock["object"], lock["kind"], lock["holder"]) == ("queue_mu", "mutex", "long")
    assert lock["wait_ns"] == pytest.approx(waited, rel=0.05) and result.table("locks")["estimated"] == []
    assert long_share(result) == pytest.approx(share, abs=5)
    assert (holder["object"], holder["comm"], holder["site"]) == ("queue_mu", "long", "rebalance")


@pytest.mark.measures
@pytest.mark.parametrize("who, hold_us", [("perfmon", 2000), ("user", 2000), ("refused", 2000), ("user", 100), ("refused", 100)])
def test_the_same_lock_and_holder_come_first_with_less_permission(kit, steal, who, hold_us):
    """With a poll every 2 ms, this short run has as many polls as a run of ten seconds has by default."""
    result = kit.json("locks,holders", "--set", "locks.poll=2", kit.workload("contend"), "mutex", hold_us, 2.5, 5, who=who)
    lock, holder = result.rows("locks")[0], result.rows("holders")[0]
    assert (lock["object"], holder["object"], holder["comm"], holder["site"]) == ("queue_mu", "queue_mu", "long", None)
    waited = truth(result)[0]
    # No poll is taken while the poller's CPU is stolen, so the state before and after is assumed for that time.
    assert lock["wait_ns"] == pytest.approx(waited, abs=0.05 * waited if who == "perfmon" else 0.2 * waited + steal.ns)
    assert ("wait_ns" in result.table("locks")["estimated"]) == (who != "perfmon")
    assert "blamed_ns" in result.table("holders")["estimated"] and "polled" in result.notes("holders")


@pytest.mark.parametrize("who", ["root", pytest.param("refused", marks=MEASURES_SANITIZED)])
@pytest.mark.parametrize("mode, kind, name", [
    ("rwlock", "rwlock", "table_rw"), ("futex", "mutex", "raw_word"), ("heap", "mutex", "mutex in (rebalance|pop_job)")])
def test_every_kind_of_lock_is_found(kit, who, mode, kind, name):
    result = kit.json("locks,holders,waits", kit.workload("contend"), mode, 20000 if who == "root" else 5000, 0.5, who=who)
    lock = result.rows("locks")[0]
    assert lock["kind"] == kind and re.fullmatch(name, lock["object"]) and lock["wait_ns"] > 0.4 * truth(result)[0]
    assert "pop_job" in {row["site"] for row in result.rows("waits") if row["address"] == lock["address"]}
    assert lock["holder"] == (None if (who, mode) == ("refused", "futex") else "long")


@pytest.mark.slow
@pytest.mark.parametrize("who, flags", [("root", "-O2"), ("user", "-O0")])
def test_a_std_mutex_is_named_and_its_site_is_the_programs(kit, who, flags):
    result = kit.json("locks,waits", kit.workload("guarded", flags, "-fno-omit-frame-pointer", compiler="g++"), 0.4, who=who)
    assert result.rows("locks")[0]["object"] == "shop::till"
    waits = result.by("waits", "object")
    assert waits["shop::till"]["site"].startswith("shop::serve") and "[truncated]" not in waits["shop::till"]["stack"]
    assert waits["shop::closing"]["kind"] == "condvar"


def assert_every_wait_is_named(result, least_ns):
    pipe, socket, port = (re.search(rf"{word} (\d+)", result.err)[1] for word in ("pipe", "socket", "port"))
    found = {(row["kind"], row["object"], row["site"]) for row in result.rows("waits") if row["wait_ns"] > least_ns}
    assert found == {
        ("condvar", "pool_cv", "idle_worker"), ("semaphore", "slots", "take_slot"), ("join", "thread", "join_idler"),
        ("io", f"pipe:[{pipe}]", "read_stream"), ("io", f"socket:[{socket}] tcp to 127.0.0.1:{port}", "read_stream"),
        ("poll", "poll", "poll_nothing"), ("sleep", "clock_nanosleep", "main")}


@pytest.mark.parametrize("who", LEVELS)
@pytest.mark.threads
def test_each_wait_has_its_kind_and_an_idle_pool_is_no_contention(kit, who):
    result = kit.json("waits,locks,findings", kit.workload("waits"), "all", 0.8, who=who)
    assert_every_wait_is_named(result, 300 * MS)
    assert all(row["wait_ns"] < 100 * MS for row in result.rows("locks"))
    assert "lock" not in result.by("findings", "kind")


@pytest.mark.slow
@pytest.mark.needs("mount namespaces")
def test_kinds_are_found_without_the_c_librarys_debug_symbols(kit):
    hide = "[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug"
    command = f"{hide}; exec {kit.lanetop} --format json --view waits {kit.workload('waits')} all 0.6"
    assert_every_wait_is_named(kit.finish(kit.start("unshare", "--mount", "sh", "-c", command, who="root")), 200 * MS)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("a disk")
@pytest.mark.parametrize("who", ["root", "user"])
def test_an_fsync_is_named_by_its_file(kit, who):
    top = kit.json("waits", "--poll", 2, kit.workload("waits"), "fsync", 0.7, who=who).rows("waits")[0]
    assert (top["kind"], top["object"]) == ("io", str(kit.folder / "journal")) and "save_journal" in top["stack"]


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("root", "a disk")
def test_a_reused_descriptor_does_not_take_a_later_files_name(kit):
    """The program opens many files in turn under one descriptor. A name without (?) may only have its own file's waits."""
    result = kit.json("waits", kit.workload("waits"), "reopen", 1, who="root")
    true_waits = dict(re.findall(r"(journal-\d+) (\d+)", result.err))
    rows = [row for row in result.rows("waits") if row["kind"] == "io"]
    named = {match[0]: row["waits"] for row in rows if (match := re.search(r"journal-\d+$", row["object"]))}
    assert [name for name, waits in named.items() if waits > int(true_waits[name])] == []
    assert any("journal-" in row["object"] for row in rows)
    assert sum(row["waits"] for row in rows if "(?)" in row["object"]) < sum(row["waits"] for row in rows) / 2
    assert all(re.fullmatch(r"fd \d|\w+|.*journal-\d+( \(\?\))?", row["object"])
               for row in rows if "save_journal" in (row["stack"] or ""))


@pytest.mark.needs("root", "a disk")
def test_a_name_that_was_read_late_is_marked(kit):
    names = {row["object"] for row in kit.json("waits", kit.workload("waits"), "move-on", who="root").rows("waits")}
    assert str(kit.folder / "innocent") not in names
    assert names & {"fd 3", f"{kit.folder}/saved", f"{kit.folder}/saved (?)", f"{kit.folder}/innocent (?)"}


def assert_deadlock(result):
    rows = result.by("deadlocks", "comm")
    assert [(row["cycle"], row["object"], row["holder"]) for row in (rows["transfer"], rows["audit"])] == \
        [(1, "journal_mu", "audit"), (1, "accounts_mu", "transfer")] and len(result.rows("deadlocks")) == 2
    assert all(re.search(rf"^(?!\[truncated).*;{name};take_both;", row["stack"]) for name, row in rows.items())
    (finding,) = [row for row in result.rows("findings") if row["kind"] in ("deadlock", "lock")]
    assert finding == result.rows("findings")[0]
    assert all(words in finding["text"] for words in ("take_both < transfer", "take_both < audit", "journal_mu", "accounts_mu"))


@pytest.mark.parametrize("who", ["root", "refused"])
def test_a_deadlock_is_named_with_both_stacks(kit, who):
    assert_deadlock(kit.json("deadlocks,findings", "--duration", 0.7, kit.workload("waits"), "deadlock", 60, who=who))


@pytest.mark.slow
def test_signals_do_not_make_several_deadlocks_of_one(kit):
    assert_deadlock(kit.json("deadlocks,findings", kit.workload("waits"), "interrupted", 0.9))


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("root")
def test_idle_helpers_are_no_finding_and_a_timed_wait_has_its_holder(kit):
    result = kit.json("findings,locks", kit.workload("waits"), "beside", 0.8, who="root")
    assert {row["object"] for row in result.rows("findings")} <= {None, "accounts_mu"}
    lock = result.rows("locks")[0]
    assert "started" not in result.by("locks", "object") and lock["waits"] > 10
    assert (lock["object"], lock["holder"]) == ("accounts_mu", "waits") and lock["holder_pct"] > 80


def start_deadlocked(kit, who, *flags):
    """A thread that waits for one of glibc's mutexes is in the futex call, and expects the value 2."""
    def stuck_threads():
        return sum(path.read_text().split()[3:4] == ["0x2"] for path in Path(f"/proc/{target.pid}/task").glob("*/syscall"))
    target = kit.start_target(kit.workload("waits", *flags), "deadlock", 60, who=who)
    wait_for(lambda: stuck_threads() == 2, "the deadlock")
    return target


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", LEVELS)
def test_a_deadlock_that_formed_before_the_attach_counts_from_the_start(kit, who):
    target = start_deadlocked(kit, who, "-O0", "-fno-omit-frame-pointer")
    result = kit.json("deadlocks,findings,locks,holders,summary", "-p", target.pid, "--duration", 0.6, who=who)
    assert_deadlock(result)
    whole = result.summary["duration_ns"]
    assert [(row["wait_ns"], row["waits"]) for row in result.rows("locks")] == [(pytest.approx(whole, rel=0.02), 1)] * 2
    assert {(row["object"], row["comm"]) for row in result.rows("holders") if row["blamed_ns"] > 0.7 * whole} == \
        {("accounts_mu", "transfer"), ("journal_mu", "audit")}


@pytest.mark.needs("PID namespaces")
def test_owners_are_known_in_a_container(kit):
    outer = kit.start("unshare", "--pid", "--fork", kit.workload("waits"), "deadlock", 60, who="root")
    (inner,) = wait_for(lambda: children_of(outer.pid), "the container")
    wait_for(lambda: {"audit", "transfer"} <= set(thread_names(inner)), "the threads")
    assert_deadlock(kit.json("deadlocks,findings", "-p", inner, "--duration", 0.6, who="root"))


@pytest.mark.needs("PID namespaces")
def test_holders_are_found_from_inside_a_pid_namespace(kit):
    command = [kit.lanetop, "--format", "json", "--plugins", "locks", "--view", "holders",
               kit.workload("contend"), "futex", 3000, 0.4]
    holder = kit.finish(kit.start("unshare", "--pid", "--fork", "--mount-proc", *command, who="root")).rows("holders")[0]
    assert (holder["comm"], holder["site"]) == ("long", "rebalance")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", ["root", "user"])
def test_the_wait_of_a_thread_that_dies_counts_until_its_death(kit, who):
    result = kit.json("locks,holders,deadlocks", kit.workload("waits"), "die", 1, who=who)
    lock = result.by("locks", "object")["accounts_mu"]
    assert lock["wait_ns"] == pytest.approx(truth(result)[0], rel=0.1 if who == "root" else 0.2) and lock["waits"] == 2
    assert [(row["comm"], row["site"]) for row in result.rows("holders") if row["object"] == "accounts_mu"] == [("waits", None)]
    assert not result.rows("deadlocks")


@pytest.mark.needs("root")
@pytest.mark.measures
def test_thousands_of_addresses_keep_the_figures_right_and_the_tracks_few(kit):
    result = kit.json("locks,holders,waits", "--record", "many.data", "taskset", 1, kit.workload("waits"), "many", 10000,
                      who="root")
    locks = [row for row in result.rows("locks") if re.match("mutex in use_as_|0x", row["object"])]
    waited, count = truth(result)
    assert len(locks) == pytest.approx(count, rel=0.01) and count > 5000
    assert sum(row["wait_ns"] for row in locks) == pytest.approx(waited, rel=0.1)
    assert len({row["address"] for row in result.rows("holders")}) > 0.9 * count
    recorded = recording_format.read((kit.folder / "many.data").read_bytes())
    assert len({track["id"] for track in recorded["tracks"]}) < 200 and len(recorded["strings"]) < 2000


@pytest.mark.needs("root")
def test_locks_at_one_address_share_a_row_until_an_exec(kit):
    # Beside another busy test, the program's calls of sched_yield would use up the usual number of stacks.
    result = kit.json("locks,waits", "--set", "locks.stacks=100000", "setarch", "-R", kit.workload("waits"), "exec", 0.2,
                      who="root")
    first, second = result.rows("locks")[:2]
    assert first["address"] == second["address"] and first["pid"] == second["pid"]
    slept = sorted(map(int, re.findall(r"truth \d+ (\d+)", result.err)))
    assert sorted([first["waits"], second["waits"]]) == pytest.approx(slept, abs=2)
    sites = [row["site"] for row in result.rows("waits") if row["address"] == first["address"]]
    assert set(sites) == {"use_as_session", "use_as_cursor"}


def test_waits_that_may_not_be_inspected_are_said_to_be_missing(kit):
    program = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); time.sleep(0.6)"
    result = kit.json("waits", "/usr/bin/python3", "-c", program, who="user")
    assert "may not be inspected" in result.notes("waits")
    result = kit.json("locks,waits,findings", "--preset", "hotspots", "true")
    assert all("No plugin followed waits" in result.notes(view) for view in ("locks", "waits"))


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.threads
def test_paused_time_does_not_count_as_waiting(kit):
    target = start_deadlocked(kit, "any")
    process = kit.start_collecting("--format", "json", "--view", "summary,locks", "-p", target.pid, "--duration", 1.2)
    for _ in range(2):
        time.sleep(0.3)
        process.send_signal(signal.SIGUSR1)
    result = kit.finish(process)
    assert result.summary["collected_ns"] < result.summary["duration_ns"] - 100 * MS
    assert result.rows("locks")[0]["wait_ns"] == pytest.approx(result.summary["collected_ns"], rel=0.05)


@pytest.mark.needs("root")
@pytest.mark.measures
def test_a_ping_pong_at_full_speed_loses_nothing(kit):
    """The rate of switches is highest on one CPU. `make bench` reports that rate."""
    result = kit.json("summary,threads,waits", "taskset", 1, kit.workload("states"), "flood", 2, who="root")
    rounds = int(re.search(r"rounds (\d+)", result.err)[1])
    answerer = result.by("threads", "comm")["answerer"]
    assert result.summary["lost_events"] == 0 == answerer["unknown_ns"] and answerer["switches"] >= 0.95 * rounds
    waits = [row for row in result.rows("waits") if row["kind"] == "io"]
    assert sum(row["waits"] for row in waits) >= 0.95 * rounds
    assert sum(row["wait_ns"] for row in waits if row["site"] in ("main", "answer")) > 0.9 * sum(row["wait_ns"] for row in waits)
    assert "site" in result.table("waits")["estimated"] and result.summary["duration_ns"] < 3 * SECOND

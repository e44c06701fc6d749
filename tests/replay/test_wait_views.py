"""The views of waits, locks, holders and deadlocks. scenarios.py tells the story behind each figure."""
import pytest
from builder import BORROWED, CONTINUES, LATE_LABEL, Recording
from scenarios import LOCK, UNLOCK, deadlock, shop


def test_waits(kit):
    result = kit.open(shop()).report("waits")
    assert result.milliseconds("waits", "tid comm kind object site wait_ns waits max_wait_ns address") == [
        (200, "logger", "poll", "poll", "main", 800 + 145, 2, 800, None),
        (100, "shop", "join", "thread", "main", 560, 1, 560, None),
        (102, "short", "mutex", "queue_mu", "pop_job", 250, 1, 250, "0x404040"),
        (100, "shop", "io", "/data/stock.db", "load", 100, 1, 100, None),
        (101, "long", "mutex", "queue_mu", "rebalance", 60, 1, 60, "0x404040")]
    assert result.by("waits", "comm")["short"]["stack"] == "start_thread;worker;pop_job;pthread_mutex_lock"


@pytest.mark.parametrize("flags, expected", [
    (["--objects", "queue_mu"], [250, 60]), (["--objects", "0x404040"], [250, 60]),
    (["--objects", "/data/stock.db;thread"], [560, 100]), (["--focus", "load"], [100]), (["--comms", "long"], [60]),
    (["--objects", "queue_mu", "--from", "600ms", "--to", "720ms"], [50, 20]),
])
def test_filters_choose_waits(kit, flags, expected):
    assert kit.open(shop()).report("waits", *flags).milliseconds("waits", "wait_ns") == expected


def test_locks(kit):
    columns = "pid object address kind wait_ns waits max_wait_ns holder_tid holder holder_site holder_pct"
    (row,) = kit.open(shop()).report("locks").milliseconds("locks", columns)
    assert row == (100, "queue_mu", "0x404040", "mutex", 250 + 60, 2, 250, 101, "long", "rebalance",
                   pytest.approx(100 * 250 / 310, rel=1e-5))
    assert kit.report("locks", "--from", "650ms").milliseconds("locks", "wait_ns holder holder_pct") == [(60, "short", 100)]


def test_holders(kit):
    result = kit.open(shop()).report("holders")
    assert result.milliseconds("holders", "object tid comm site blamed_ns stack") == [
        ("queue_mu", 101, "long", "rebalance", 250, "start_thread;worker;rebalance;pthread_mutex_unlock"),
        ("queue_mu", 102, "short", "pop_job", 60, "start_thread;worker;pop_job;pthread_mutex_unlock")]
    assert result.values("holders", "share_pct") == pytest.approx([100 * 250 / 310, 100 * 60 / 310], rel=1e-5)
    assert kit.report("holders", "--comms", "short").milliseconds("holders", "blamed_ns") == [60]
    assert kit.report("holders", "--to", "500ms").milliseconds("holders", "comm blamed_ns") == [("long", 100)]


def test_a_holder_is_blamed_for_each_waiter(kit):
    """The owner holds the lock until 60 ms, while one thread waits from 10 ms and another from 40 ms. The first then holds it."""
    run = Recording(100)
    process = run.process("owner", pid=7)
    table, first, second = process.lock("table_rw", 0x10, "rwlock"), process.thread("first"), process.thread("second")
    process.main.runs(60).unlocks(table, f"main;write;{UNLOCK}")
    first.sleeps(10).waits_for(table, 50, f"read;{LOCK}").runs(15, cpu=1).unlocks(table, f"read;{UNLOCK}")
    second.sleeps(40).waits_for(table, 35, f"read;{LOCK}")
    result = kit.open(run).report("locks,holders")
    assert result.milliseconds("locks", "kind wait_ns waits") == [("rwlock", 50 + 35, 2)]
    assert result.milliseconds("holders", "comm site blamed_ns") == [("owner", "write", 50 + 20), ("first", "read", 15)]


def test_an_address_is_another_lock_after_an_exec(kit):
    run = Recording(100)
    process = run.process("old", pid=7)
    lock = process.lock("mu", 0x10)
    process.main.waits_for(lock, 30, f"main;{LOCK}").runs(10).execs("new").runs(10).waits_for(lock, 50, f"main;{LOCK}")
    assert kit.open(run).report("locks").milliseconds("locks", "address wait_ns") == [("0x10", 50), ("0x10", 30)]


def test_deadlocks(kit):
    columns = "cycle tid comm kind object holder_tid holder start_ns wait_ns site stack"
    expected = [(1, 401, "transfer", "mutex", "journal_mu", 402, "audit", 100, 900, "take_both",
                 "start_thread;transfer;take_both;pthread_mutex_lock"),
                (1, 402, "audit", "mutex", "accounts_mu", 401, "transfer", 150, 850, "take_both",
                 "start_thread;audit;take_both;pthread_mutex_lock")]
    assert kit.open(deadlock()).report("deadlocks").milliseconds("deadlocks", columns) == expected
    assert sorted(kit.report("deadlocks", "--comms", "audit").milliseconds("deadlocks", columns)) == expected
    assert not kit.report("deadlocks", "--tids", 400).rows("deadlocks") + kit.open(shop()).report("deadlocks").rows("deadlocks")


def test_a_wait_that_continues_counts_once_and_doubts_are_marked(kit):
    run = Recording(100)
    thread = run.process("p", pid=7).main
    thread.waits(10, "io", "fd 3", "main;save").waits(40, "io", "/journal", "main;save", flags=CONTINUES).runs(5)
    thread.waits(30, "io", "/other", "main;load", flags=LATE_LABEL).runs(5).waits(10, "sleep", "nap", "main", flags=BORROWED)
    result = kit.open(run).report("waits")
    assert result.milliseconds("waits", "object wait_ns waits") == [("/journal", 50, 1), ("/other (?)", 30, 1), ("nap", 10, 1)]
    assert result.table("waits")["estimated"] == ["site"] and "locks.stacks" in result.notes("waits")


def test_a_reader_that_falls_asleep_just_after_the_writer_shares_the_blame(kit):
    run = Recording(110)
    process = run.process("p", pid=7)
    lock = process.lock("table_rw", 0x10, "rwlock")
    process.main.waits_for(lock, 100, "main;update")
    process.thread("late").runs(1).waits(79, "sleep", "sleep", "look_up;libc.so.6`usleep")
    process.thread("last").waits(100, "sleep", "sleep", "look_up;libc.so.6`usleep").unlocks(lock, "look_up")
    lock.releases[100]["arguments"] = {"readers": True}
    assert sorted(kit.open(run).report("holders").values("holders", "comm share_pct")) == [("last", 50), ("late", 50)]

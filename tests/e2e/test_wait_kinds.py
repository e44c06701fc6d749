"""The rarer kinds of wait, locks that processes share, the readers of a lock, and spinning at barriers."""
import pytest
from harness import MS, NATIVE_ONLY, ROOT

LEVELS = ["root", "user"]


@pytest.mark.parametrize("who", LEVELS)
@pytest.mark.parametrize("how, kind, name", [
    pytest.param("futex_waitv", "mutex", "queue_lock", marks=pytest.mark.needs("Linux 6.0")),
    pytest.param("futex_waitv2", "poll", "futex_waitv", marks=pytest.mark.needs("Linux 6.0")),
    pytest.param("io_uring", "io", "io_uring_enter", marks=pytest.mark.needs("io_uring")),
    ("vfork", "join", None), ("posix_spawn", "join", None)])
def test_the_kind_of_a_wait(kit, who, how, kind, name):
    result = kit.json("waits,findings", kit.workload("rare_waits"), how, who=who)
    first_pid = min(row["pid"] for row in result.rows("waits"))
    row = next(row for row in result.rows("waits") if row["pid"] == first_pid)
    assert (row["kind"], row["object"]) == (kind, name or row["object"]) and row["wait_ns"] > 300 * MS
    assert "blocked" not in result.by("findings", "kind")


@pytest.mark.measures
@pytest.mark.needs("root")
@pytest.mark.parametrize("how, kind, name", [("flock", "file_lock", "/ledger"), ("fcntl", "file_lock", "/ledger"),
                                             ("semop", "semaphore", "lock in take")])
def test_a_lock_that_processes_share(kit, how, kind, name):
    result = kit.json("locks,holders,findings", kit.workload("rare_waits"), how)
    lock = result.rows("locks")[0]
    assert (lock["kind"], lock["pid"], lock["holder"], lock["holder_site"]) == (kind, None, "3 threads", "take")
    assert lock["object"].endswith(name) and lock["wait_ns"] > 400 * MS and lock["holder_pct"] > 80
    assert len({row["pid"] for row in result.rows("holders")}) == 3 and result.rows("findings")[0]["kind"] == "lock"


@pytest.mark.needs("root")
def test_every_reader_is_blamed(kit):
    result = kit.json("holders,locks", kit.workload("rare_waits"), "readers")
    shares = [row["share_pct"] for row in result.rows("holders") if (row["object"], row["site"]) == ("table_rw", "look_up")]
    assert len(shares) == 3 and min(shares) > 15 and "Readers share" in result.notes("holders")
    assert result.values("locks", "object holder holder_site")[0] == ("table_rw", "3 threads", "look_up")


@pytest.mark.measures
@pytest.mark.needs("CPUs 0 and 1")
@pytest.mark.parametrize("barrier, words", [("openmp", "barrier"), ("own", "in meet")])
def test_spinning_at_a_barrier(kit, barrier, words):
    """One thread works for 10 ms in each round, and the other works for 1 ms and spins for 9."""
    kit.env.update(OMP_WAIT_POLICY="active")
    result = kit.json("findings,concurrency", kit.workload("unbalanced", "-fopenmp"), barrier)
    spin = result.by("findings", "kind")["spin"]
    assert spin["share_pct"] == pytest.approx(45, abs=10) and words in spin["text"]
    assert sum(row["overhead_ns"] for row in result.rows("concurrency")) > 500 * MS


@pytest.mark.needs("root", "x86_64-linux-gnu-gcc")
@pytest.mark.parametrize("has_threads", [0, 1])
def test_a_call_whose_number_is_not_in_the_code(kit, has_threads):
    """The one wait is too short for a poll, so only its stack can tell the call."""
    kit.compile(kit.folder / "libc.so.6", ROOT / "tests/mocks/cancellable.c", "-shared", "-fPIC", "-Wl,-soname,mock")
    script = f"import ctypes; ctypes.CDLL('./libc.so.6').nap({has_threads})"
    result = kit.json("waits", "--set", "locks.poll=1000", *NATIVE_ONLY, "/usr/bin/python3", "-c", script)
    assert ("sleep", "nanosleep") in result.values("waits", "kind object")

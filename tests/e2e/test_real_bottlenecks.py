"""Debian's own programs, each set up with one known bottleneck. The first finding must name that bottleneck."""
import os
import random
import re
import socket
import threading
import time

import pytest
from harness import MS, ROOT, children_of, cpu_ns, wait_for, wait_for_more
from real_work import command_for
from servers import Nginx, Postgresql, Redis

pytestmark = [pytest.mark.measures, pytest.mark.needs("root", "CPUs 0 and 1")]
SECONDS = 2
# If the disk is fast, a sync spends longer in the kernel's code than it waits.
SYNC_KINDS = "io|syscalls"


def first_finding(result, kind, pattern):
    rows = result.rows("findings")
    assert rows and re.fullmatch(kind, rows[0]["kind"]) and re.search(pattern, rows[0]["text"]), rows
    for row in rows:
        assert re.search(r"([\d.]+)%", row["text"])[1] == f"{row['share_pct']:.0f}", row
    return rows[0]


def attach(kit, server, views="findings", *flags, who="root"):
    return kit.json(views, "-p", server.pid, "--duration", SECONDS, *flags, who=who)


def postgresql_under_load(kit, script, clients, *options):
    """Returns the server, once all clients have connected and have been working for a moment."""
    postgresql = Postgresql(kit)
    server = kit.start(*postgresql.command(*options))
    postgresql.wait_until_ready()
    kit.finish(postgresql.start_client("psql", "-c", "create table t (id int primary key, n int); insert into t values (1, 0);"
                                       " create table log (n int)")).expect()
    (kit.folder / "script").write_text(script)
    postgresql.start_client("pgbench", "-n", "-f", "script", "-c", clients, "-T", 600)

    def working():
        return [pid for pid in children_of(server.pid) if cpu_ns(pid) > 10 * MS]
    wait_for(lambda: len(working()) >= clients, "the clients")
    return server


HOT_ROW = "begin;\nupdate t set n = n + 1 where id = 1;\nselect count(*) from generate_series(1, 2000);\ncommit;\n"


@pytest.mark.needs("PostgreSQL")
@pytest.mark.parametrize("who", ["root", "user"])
def test_postgresql_with_one_hot_row(kit, steal, who):
    server = postgresql_under_load(kit, HOT_ROW, 8, "-F")
    result = attach(kit, server, "findings,locks,holders,waits,threads", "--sort", "kind,site", who=who)
    first_finding(result, "lock", "XactLockTableWait|LockTuple")
    waits = result.rows("waits")
    assert (waits[0]["idle"], waits[0]["threads"]) == (False, 8)
    assert {row["idle"] for row in waits if "secure_read" in (row["stack"] or "")} == {True}
    assert {row["idle"] for row in waits if "ProcSleep" in (row["stack"] or "")} == {False}
    assert len({row["site"] for row in waits if row["kind"] == "poll"}) >= 4
    backends = [row for row in result.rows("threads") if row["lock_wait_ns"] > 100 * MS]
    assert len(backends) == 8
    if who == "user":
        # A user's sleeping time includes the wait for a CPU after each wake-up, so it is no measure for the lock waits.
        exact_ns = sum(attach(kit, server, "threads").values("threads", "lock_wait_ns"))
        assert sum(row["lock_wait_ns"] for row in backends) == pytest.approx(exact_ns, rel=0.15 + steal.share)
    else:
        assert all(row["lock_wait_ns"] > 0.7 * row["sleeping_ns"] for row in backends), backends
        assert re.fullmatch(r"\d threads", result.rows("locks")[0]["holder"])
        assert any("CommitTransaction" in row["stack"] for row in result.rows("holders") if row["stack"])


@pytest.mark.needs("PostgreSQL", "a disk")
def test_postgresql_bound_by_fsync(kit):
    server = postgresql_under_load(kit, "insert into log values (1);\n", 1, "-c", "wal_sync_method=fsync")
    first_finding(attach(kit, server), SYNC_KINDS, r"/pg_wal/\w+ in fsync|in fsync < XLogFlush")


@pytest.mark.needs("nginx", "wrk")
def test_nginx_with_gzip(kit):
    nginx = Nginx(kit, (ROOT / "man/lanetop.1").read_bytes() * 4, "gzip_comp_level 6;")
    server = kit.start(*nginx.command())
    nginx.wait_until_ready()
    nginx.start_load("gzip")
    result = attach(kit, server, "findings,hotspots", "--sort", "dso")
    finding = first_finding(result, "module", r"^libz\.so.* deflate")
    assert finding["share_pct"] == pytest.approx(result.rows("hotspots")[0]["self_pct"])


@pytest.mark.needs("redis-server")
@pytest.mark.parametrize("who", ["root", "user"])
def test_redis_with_a_slow_command(kit, who):
    """With more keys, one command takes 100 ms on a slow machine, and the first finding is about those stalls."""
    redis = Redis(kit)
    server = kit.start(*redis.command(), who="user")
    redis.wait_until_ready()
    kit.finish(redis.start_client("redis-cli", "debug", "populate", 80000)).expect()
    redis.start_client("redis-benchmark", "-l", "-c", 4, "-t", "get")
    redis.start_client("redis-cli", "-r", -1, "keys", "*nothing*")
    first_finding(attach(kit, server, who=who), "function", "keysCommand")


def test_make_with_one_job(kit):
    for number in range(12):
        (kit.folder / f"{number}.c").write_text("".join(f"int f{i}(int n) {{ return n ? n * f{i}(n - {i}) : 1; }}\n"
                                                        for i in range(40)))
    result = kit.json("findings", "make", "-s", "-j1", "CFLAGS=-O2", *(f"{number}.o" for number in range(12)))
    first_finding(result, "serial", "one thread has work")


@pytest.mark.needs("bzip2")
def test_bzip2_under_a_cpu_quota(kit, cgroup):
    result = kit.json("findings,preemptions", "--duration", SECONDS, *cgroup[1],
                      "sh", "-c", "exec bzip2 </dev/urandom >/dev/null")
    first_finding(result, "throttled", "quota of 0.3 CPUs")
    top = result.rows("preemptions")[0]
    assert (top["comm"], top["by_comm"]) == ("bzip2", "[cgroup limit]") and top["runnable_ns"] > 0.5 * SECONDS * 1000 * MS


@pytest.mark.parametrize("who", ["root", "user"])
def test_a_healthy_xz_with_two_threads(kit, who):
    command_for("xz", kit.folder)
    (kit.folder / "large").write_bytes((kit.folder / "data").read_bytes() * 4)
    result = kit.json("findings", "sh", "-c", "exec xz -T2 --block-size=1500000 <large >/dev/null", who=who)
    first_finding(result, "module", "^liblzma")
    assert {row["kind"] for row in result.rows("findings")} <= {"module", "function"}


def test_dd_with_blocks_of_one_byte(kit):
    result = kit.json("findings", "--duration", 1, "dd", "if=/dev/zero", "of=copy", "bs=1")
    first_finding(result, "syscalls", "write")


@pytest.mark.needs("a disk")
def test_sqlite_with_a_commit_for_each_row(kit):
    # The journal is kept, because creating it for each commit costs as much as the syncs on some file systems.
    (kit.folder / "script").write_text("pragma journal_mode = persist; create table t (n);\n" +
                                       "insert into t values (1);\n" * 100000)
    result = kit.json("findings", "--duration", SECONDS, "sqlite3", "shop.db", ".read script")
    first_finding(result, SYNC_KINDS, "fdatasync|fsync")


@pytest.mark.parametrize("who", ["root", "user"])
def test_python_with_a_leak(kit, who):
    code = "import time\nkept = []\nfor i in range(100):\n kept.append(b'x' * 400000); time.sleep(0.02)"
    result = kit.json("findings", "/usr/bin/python3", "-c", code, who=who)
    finding = first_finding(result, "memory", r"python3 .* grows steadily.* page faults are in .*<module>")
    assert 14 < float(re.search(r"by ([\d.]+)M a second", finding["text"])[1]) < 23


def test_jobs_that_queue_for_a_file_lock(kit):
    result = kit.json("findings,locks", "sh", "-c", "for job in 1 2 3 4; do flock queue.lock sleep 0.3 & done; wait")
    first_finding(result, "lock", "the lock on /.*/queue.lock")
    (lock,) = result.rows("locks")
    assert lock["kind"] == "file_lock" and lock["wait_ns"] == pytest.approx(1800 * MS, rel=0.15)


def test_gzip_beside_a_program_that_takes_its_cpu(kit):
    other = kit.start("taskset", "-c", 1, "sha256sum", "/dev/zero")
    wait_for_more(cpu_ns, other.pid, 10 * MS)
    result = kit.json("findings,preemptions,threads", "--duration", SECONDS, "taskset", "-c", 1, "nice", "-n", 5, "sh", "-c",
                      "exec gzip </dev/zero >/dev/null")
    first_finding(result, "runnable", "sha256sum, which is outside the target")
    rows = result.rows("preemptions")
    assert (rows[0]["comm"], rows[0]["by_pid"], rows[0]["by_tid"], rows[0]["by_comm"]) == \
        ("gzip", other.pid, other.pid, "sha256sum")
    assert sum(row["runnable_ns"] for row in rows) == sum(row["runnable_ns"] for row in result.rows("threads"))


@pytest.mark.needs("curl")
def test_curl_with_a_slow_server(kit):
    """curl waits in poll, as an event loop does. So its waits are idle, and it must get no other blame."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        def answer():
            with listener.accept()[0] as connection:
                connection.recv(4096)
                time.sleep(1)
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
        server = threading.Thread(target=answer)
        server.start()
        result = kit.json("findings,waits", "curl", "-s", "http://127.0.0.1:%d/" % listener.getsockname()[1])
        server.join()
    assert result.rows("findings") == [] and result.values("waits", "kind idle")[0] == ("poll", True)


@pytest.mark.needs("openssl")
def test_openssl_deriving_a_key(kit):
    result = kit.json("findings", "openssl", "enc", "-aes-256-cbc", "-pbkdf2", "-iter", 3000000, "-k", "x", "-in", os.devnull,
                      "-out", os.devnull)
    first_finding(result, "module", "^libcrypto.* PKCS5_PBKDF2_HMAC")


def test_sort_that_folds_case(kit):
    words = random.Random(1)
    (kit.folder / "lines").write_text("".join("%s %x\n" % ("the same start " * 20, words.getrandbits(64)) for _ in range(150000)))
    result = kit.json("findings", "sort", "--parallel=1", "-f", "-o", os.devnull, "lines")
    first_finding(result, "function", r"^sort\+0x")

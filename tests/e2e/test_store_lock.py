"""Collection goes on while lanetop waits for a file or for the reader of its output.

If a query held the store's lock during such a wait, the collector would pile up its batches, and later stop and lose
events. A preloaded library lets the tests see this at once: it counts how often the collector gets the write lock.
"""
import fcntl
import os
from pathlib import Path

import pytest
from harness import Result, wait_for

OBSERVER = r"""
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static int is_thread(const char *name)
{
    char own[16] = "";
    prctl(PR_GET_NAME, own);
    return strcmp(own, name) == 0;
}

static void add_byte(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    (void)!write(fd, ".", 1);
    close(fd);
}

static int count_batch(const char *function, pthread_rwlock_t *lock)
{
    int err = ((int (*)(pthread_rwlock_t *))dlsym(RTLD_NEXT, function))(lock);
    if (!err && is_thread("lanetop-collect"))
        add_byte("batches");
    return err;
}

int pthread_rwlock_wrlock(pthread_rwlock_t *lock) { return count_batch(__func__, lock); }
int pthread_rwlock_trywrlock(pthread_rwlock_t *lock) { return count_batch(__func__, lock); }

/* For the threads that run queries, opening debug information takes as long as the file "slow" exists. */
void *dwarf_begin_elf(void *elf, int command, void *group)
{
    while ((is_thread("lanetop") || is_thread("lanetop-query")) && access("slow", F_OK) == 0) {
        add_byte("loading");
        usleep(20000);
    }
    return ((void *(*)(void *, int, void *))dlsym(RTLD_NEXT, __func__))(elf, command, group);
}
"""


@pytest.fixture
def observed(kit):
    """Preloads the observer into everything that the test starts."""
    (kit.folder / "observer.c").write_text(OBSERVER)
    (kit.folder / "batches").touch()
    library = kit.compile(kit.folder / "observer.so", kit.folder / "observer.c", "-shared", "-fPIC", "-D_GNU_SOURCE")
    kit.env.update(LD_PRELOAD=str(library), ASAN_OPTIONS=kit.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0")
    yield
    (kit.folder / "slow").unlink(missing_ok=True)


def assert_collection_goes_on(kit):
    """At most one batch can have been under way when the wait began, so five more show that the lock is free."""
    batches = kit.folder / "batches"
    goal = batches.stat().st_size + 5
    wait_for(lambda: batches.stat().st_size >= goal, "the collector to add batches to the store")


def is_blocked_on_stdout(pid):
    """Of the calls that lanetop's main thread sleeps in, only a write to stdout has 1 as its first argument."""
    return Path(f"/proc/{pid}/syscall").read_text().split()[1:2] == ["0x1"]


def test_a_report_waits_for_debug_information(kit, observed):
    (kit.folder / "slow").touch()
    with open(kit.folder / "out", "wb") as out:
        lanetop = kit.start(kit.lanetop, "--headless", "--interval", "200ms", "--view", "summary,hotspots", "--sort",
                            "symbol,line", "--format", "json", kit.workload("shares", "-g"), 600, stdout=out)
    wait_for((kit.folder / "loading").exists, "a query to open the debug information")
    assert_collection_goes_on(kit)

    (kit.folder / "slow").unlink()
    wait_for(lambda: b"work.h" in (kit.folder / "out").read_bytes(), "a report with source lines")
    lanetop.terminate()
    kit.finish(lanetop).expect()
    summaries = Result(0, (kit.folder / "out").read_bytes(), b"").tables("summary")
    assert sum(table["rows"][0]["samples"] for table in summaries) > 0
    assert all(table["rows"][0]["lost_samples"] == 0 for table in summaries)


@pytest.mark.needs("tmux")
def test_the_screen_waits_for_debug_information(kit, terminal, observed):
    (kit.folder / "slow").touch()
    terminal.start("--sort", "symbol,line", kit.workload("shares", "-g"), 600, size=(120, 36))
    terminal.wait("LIVE")
    terminal.keys("2")
    wait_for((kit.folder / "loading").exists, "a query to open the debug information")
    assert_collection_goes_on(kit)

    (kit.folder / "slow").unlink()
    terminal.wait(r"work\.h:\d+")


@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_the_reader_of_a_report_does_not_read(kit, observed, form):
    """The slices view has so many rows that CSV and JSON print it in parts."""
    target = kit.start_target(kit.workload("states"), "flood", 600)
    read_end, write_end = os.pipe()
    fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, 4096)
    lanetop = kit.start(kit.lanetop, "--plugins", "thread_states", "--interval", "200ms", "--view", "slices", "--limit", 0,
                        "--format", form, "-p", target.pid, stdout=write_end)
    os.close(write_end)
    with open(read_end, "rb") as pipe:
        wait_for(lambda: is_blocked_on_stdout(lanetop.pid), "the pipe to fill")
        assert_collection_goes_on(kit)
        assert is_blocked_on_stdout(lanetop.pid) and b"answerer" in pipe.read(1 << 16)
    kit.finish(lanetop).expect()

"""Flags that take names: a name may contain the separator of a list, and a flag may be repeated."""
import subprocess

import pytest
from harness import ROOT, Kit

HASH = "hash<[u8; 32]>"
# main calls outer, and outer calls the functions that do the work. The assembler gives two of them odd names.
PROGRAM = r"""
#include <pthread.h>
#include <unistd.h>

#include "work.h"

void hash(void) __asm__("\"hash<[u8; 32]>\"");
void joined(void) __asm__("\"left;right\"");
pthread_mutex_t odd_lock __asm__("\"lock<[u8; 4]>\"") = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t plain_lock = PTHREAD_MUTEX_INITIALIZER;

#define WORKS(name) KEEP void name(void) { for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.05; \
    seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) for (int i = 0; i < 200000; i++) sink++; }
WORKS(hash) WORKS(joined) WORKS(left) WORKS(right) WORKS(other)

KEEP void outer(void) { hash(); joined(); left(); right(); sink++; }

static void *take(void *lock) { pthread_mutex_lock(lock); return NULL; }

static void make_a_thread_wait(pthread_mutex_t *lock)
{
    pthread_t thread;
    pthread_mutex_lock(lock);
    pthread_create(&thread, NULL, take, lock);
    while (*(volatile int *)lock != 2)
        usleep(1000);
    usleep(250000);
    pthread_mutex_unlock(lock);
    pthread_join(thread, NULL);
}

int main(void)
{
    outer();
    other();
    make_a_thread_wait(&odd_lock);
    make_a_thread_wait(&plain_lock);
    return 0;
}
"""
RUST = """
#[inline(never)]
fn hash<T: AsRef<[u8]>>(data: &T) -> u8 {
    let mut sum = 0u8;
    for _ in 0..100_000_000 {
        sum = sum.wrapping_add(unsafe { std::ptr::read_volatile(&data.as_ref()[0]) });
    }
    sum
}

fn main() {
    println!("{}", hash(&[1u8; 32]) ^ hash(&vec![1u8]));
}
"""


@pytest.fixture(scope="module")
def recording(installed):
    kit = Kit(installed)
    (kit.folder / "odd.c").write_text(PROGRAM)
    kit.compile(kit.folder / "odd", kit.folder / "odd.c", "-O2", "-fno-ipa-icf", "-pthread", "-D_GNU_SOURCE",
                f"-I{ROOT}/tests/workloads")
    kit.record("./odd")
    yield kit.folder / "lanetop.data"
    kit.close()


def functions(kit, recording, *flags):
    """The program's own functions that have samples of their own."""
    rows = kit.report("hotspots", recording, *flags).rows("hotspots")
    return {row["symbol"] for row in rows if row["dso"] == "odd" and row["samples"]}


@pytest.mark.parametrize("flag", ["--focus", "--symbols"])
def test_a_name_with_a_semicolon_is_matched_whole(kit, recording, flag):
    assert HASH in functions(kit, recording)
    assert functions(kit, recording, flag, HASH) == {HASH}


@pytest.mark.parametrize("flag", ["--focus", "--symbols"])
def test_the_whole_name_wins_over_its_parts(kit, recording, flag):
    assert functions(kit, recording, flag, "left;right") == {"left;right"}


def test_an_argument_that_is_no_name_is_split(kit, recording):
    assert functions(kit, recording, "--symbols", "right;left") == {"left", "right"}
    assert functions(kit, recording, "--symbols", "other; left;missing") == {"other", "left"}
    assert functions(kit, recording, "--focus", "outer;left") == {"left"}


def test_repeated_symbols_add_up(kit, recording):
    assert functions(kit, recording, "--symbols", HASH, "--symbols", "other;left") == {HASH, "other", "left"}


def test_every_repeated_focus_must_be_on_the_stack(kit, recording):
    assert functions(kit, recording, "--focus", HASH, "--focus", "outer") == {HASH}
    assert functions(kit, recording, "--focus", "outer", "--focus", "other") == set()


def test_objects_are_matched_whole_and_add_up(kit, recording):
    def locks(*flags):
        return set(kit.report("locks", recording, *flags).by("locks", "object"))

    both = {"lock<[u8; 4]>", "plain_lock"}
    assert locks() == both
    assert locks("--objects", "lock<[u8; 4]>") == {"lock<[u8; 4]>"}
    assert locks("--objects", "missing;plain_lock") == {"plain_lock"}
    assert locks("--objects", "lock<[u8; 4]>", "--objects", "plain_lock") == both


@pytest.mark.parametrize("flag", ["--focus", "--symbols"])
def test_diff_and_export_take_the_same_names(kit, recording, flag):
    changes = kit.run("diff", recording, recording, "--view", "hotspots", "--format", "json", flag, HASH).expect()
    assert {row["symbol"] for row in changes.rows("hotspots_diff") if row["dso"] == "odd"} == {HASH}
    folded = kit.run("export", recording, "--format", "folded", flag, HASH).expect().out.splitlines()
    assert folded and all(";outer;hash<[u8: 32]>" in line for line in folded)


@pytest.mark.parametrize("flag", ["--focus", "--symbols", "--objects"])
def test_an_empty_name_is_refused(kit, recording, flag):
    kit.run("report", recording, flag, "main", flag, "").assert_refused(2, flag, "is empty")


@pytest.mark.needs("rustc")
def test_a_rust_function_of_an_array_type(kit):
    """Only the v0 scheme of mangling puts type arguments in a function's name."""
    (kit.folder / "arrays.rs").write_text(RUST)
    subprocess.run(["rustc", "-O", "-Csymbol-mangling-version=v0", "arrays.rs"], cwd=kit.folder, env=kit.env, check=True)
    kit.record("./arrays")
    names = [name for name in kit.report("hotspots").by("hotspots", "symbol") if name.startswith("arrays::hash")]
    (name,) = [name for name in names if "[u8; 32" in name]
    assert len(names) == 2
    assert list(kit.report("hotspots", "--symbols", name).by("hotspots", "symbol")) == [name]
    stacks = kit.report("stacks", "--focus", name, "--focus", "arrays::main").rows("stacks")
    assert stacks and all(name.replace(";", ":") in row["stack"] for row in stacks)

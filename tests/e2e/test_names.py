"""Where names, inlined frames and source lines come from, and what happens when those files are wrong."""
import functools
import http.server
import os
import random
import re
import shutil
import subprocess
import threading

import pytest
from requirements import needing

WHOLE = "main;round_of_work;sixty.*"


def sh(kit, script):
    return subprocess.run(["sh", "-ec", script], cwd=kit.folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def stripped(kit):
    """Makes the stripped program ./p and its debug file away/p.debug. Returns the build id."""
    sh(kit, f"mkdir away; objcopy --only-keep-debug {kit.workload('shares', '-g')} away/p.debug;"
            f" strip -o p {kit.workload('shares', '-g')}")
    return re.search(r"Build ID: (\w+)", sh(kit, "readelf -n p"))[1]


def test_without_symbols_code_is_grouped_by_function(kit, stripped):
    start = re.search(r"0*(\w+) t sixty", sh(kit, "nm away/p.debug"))[1]
    top = kit.json("hotspots", "./p", 0.3).rows("hotspots")[0]
    assert top["symbol"] == f"p+0x{start}" and top["self_pct"] > 50


def test_mini_debug_info(kit, stripped):
    sh(kit, "objcopy -g away/p.debug mini; xz mini; objcopy --add-section .gnu_debugdata=mini.xz p; rm -r away")
    kit.stacks("./p", 0.3).assert_all("sixty", WHOLE)


@pytest.mark.slow
@pytest.mark.parametrize("place", [".", ".debug"])
@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_debug_link(kit, place, flag):
    sh(kit, f"mkdir -p {place}; cp {kit.workload('shares', '-g', flag)} p; objcopy --only-keep-debug p {place}/p.debug;"
            f" objcopy -S --add-gnu-debuglink={place}/p.debug p")
    kit.stacks("./p", 0.3).assert_all("sixty", WHOLE)
    sh(kit, f"objcopy --only-keep-debug {kit.workload('deep', '-g', flag)} {place}/p.debug")
    stacks = kit.stacks("./p", 0.3)
    assert "of another build" in stacks.notes and not stacks.count("main") and stacks.count(r"p\+0x\w+") > 200


def test_symbols_given_later(kit, stripped):
    kit.record("./p", 0.3)
    sh(kit, f"mkdir -p fs{kit.folder} ids/usr/lib/debug/.build-id/{stripped[:2]};"
            f" cp {kit.workload('shares', '-g')} fs{kit.folder}/p;"
            f" cp away/p.debug ids/usr/lib/debug/.build-id/{stripped[:2]}/{stripped[2:]}.debug; rm p")
    assert kit.report("hotspots").rows("hotspots")[0]["symbol"].startswith("p+0x")
    for flags in (["--symdir", "away"], ["--symfs", "fs"], ["--symfs", "ids"]):
        assert kit.report("hotspots", "--no-inline", *flags).rows("hotspots")[0]["symbol"] == "sixty"
    assert "cannot be read" in kit.report("hotspots", "--symdir", "missing").notes("hotspots")
    kit.run("report", "--symfs", "missing").assert_refused(2, "symfs")


@pytest.mark.needs("perf")
def test_a_perf_file_without_build_ids_gets_advice_that_works(kit):
    sh(kit, f"cp {kit.workload('shares', '-g')} p; perf record -q -B --no-bpf-event -e cpu-clock:u -o perf.data ./p 0.1;"
            f" mkdir -p root{kit.folder}; mv p root{kit.folder}")
    notes = kit.report("hotspots", "-i", "perf.data", "--symdir", "root").notes("hotspots")
    assert "no build id" in notes and "--symfs" in notes and "--symdir" not in notes
    assert "sixty" in kit.report("hotspots", "-i", "perf.data", "--no-inline", "--symfs", "root").by("hotspots", "symbol")


@pytest.mark.threads
def test_symbol_paths_change_on_the_screen(kit, terminal, stripped):
    terminal.start("--no-inline", "./p", 0.3)
    terminal.wait(r"ENDED[\s\S]*p\+0x")
    terminal.keys("Y", *"away", "Enter")
    terminal.wait("sixty")


@pytest.mark.needs("libdebuginfod")
@pytest.mark.threads
def test_debuginfod_only_when_asked(kit, stripped):
    served = kit.folder / "served/buildid" / stripped
    served.mkdir(parents=True)
    shutil.copy(kit.folder / "away/p.debug", served / "debuginfo")
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=kit.folder / "served")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        kit.record("./p", 0.3)
        kit.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        assert "sixty" not in kit.report("hotspots", "--no-debuginfod").out and not asked
        result = kit.report("hotspots", "--no-inline")
        server.shutdown()
    assert result.rows("hotspots")[0]["symbol"] == "sixty" and f"/buildid/{stripped}/debuginfo" in asked


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["gcc", needing("clang")])
def test_inlined_frames_and_lines(kit, compiler):
    kit.record(kit.workload("shares", "-g", compiler=compiler), 0.5)
    assert re.match(r"shares;.*;main;round_of_work;sixty;burn \d+", kit.run("export", "--format", "folded").out)
    assert kit.report("hotspots", "--no-inline").rows("hotspots")[0]["symbol"] == "sixty"
    assert kit.report("hotspots", "--symbols", "thirty").rows("hotspots")[0]["self_pct"] == 100
    assert kit.report("hotspots", "--sort", "line").rows("hotspots")[0]["line"].startswith("work.h:")
    lines = {row["text"].strip(): row for row in kit.report("source", "--function", "round_of_work").rows("source")}
    assert [lines[call]["total_pct"] for call in ("sixty();", "thirty();", "{")] == pytest.approx([60, 30, 0], abs=6)


@pytest.mark.slow
@pytest.mark.needs("dwz")
@pytest.mark.parametrize("shares_types", [False, True])
def test_what_dwz_has_moved_out_is_found_like_a_debug_file(kit, shares_types):
    (kit.folder / "p.c").write_text("#include <stdio.h>\nFILE *file;\n" * shares_types + """static volatile int count;
static inline __attribute__((always_inline)) void inner_function(void) { count++; }
int main() { for (int i = 0; i < 200000000; i++) inner_function(); }
""")
    sh(kit, "gcc -g -O1 -o p p.c; cp p twin; dwz -m shared -M shared p twin")
    assert (".debug_info" in sh(kit, "readelf -SW shared")) == shares_types
    kit.record("./p")
    assert "inner_function" in kit.report("hotspots").by("hotspots", "symbol")
    sh(kit, "mkdir away; mv shared away/renamed")
    assert "shares with others" in kit.report("hotspots").notes("hotspots")
    assert "inner_function" in kit.report("hotspots", "--symdir", "away").by("hotspots", "symbol")


def section(kit, name):
    found = re.search(rf" {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", sh(kit, "readelf -SW p"))
    return int(found[1], 16), int(found[2], 16)


@pytest.mark.slow
@pytest.mark.parametrize("name", [".eh_frame", ".eh_frame_hdr", ".symtab", ".debug_info", ".debug_line", "cut"])
def test_a_damaged_file_costs_only_its_own_names_or_frames(kit, name):
    generator = random.Random(name)
    for damage in (0.02, 0.2, 1):
        shutil.copy(kit.workload("shares", "-g"), kit.folder / "p")
        data = bytearray((kit.folder / "p").read_bytes())
        start, size = section(kit, ".debug_info" if name == "cut" else name)
        for at in range(start, start + size):
            data[at] = generator.randrange(256) if generator.random() < damage else data[at]
        os.unlink(kit.folder / "p")
        (kit.folder / "p").write_bytes(data[:start] if name == "cut" else data)
        os.chmod(kit.folder / "p", 0o755)
        stacks = kit.stacks("sh", "-c", f"./p 0.1; {kit.workload('deep')} 1 0.05")
        stacks.assert_all("bottom", "main;descend;descend;bottom.*")
        if name.startswith(".eh"):
            stacks.assert_all("sixty", r"(\[truncated\];|main;round_of_work;|\[truncated\];round_of_work;)sixty.*", whole=False)
    if name == ".eh_frame":
        # No table is left, so the callers come from the instructions.
        stacks.assert_all("sixty", WHOLE)
    assert {".symtab": "damaged", "cut": "cut short"}.get(name, "") in stacks.notes


def test_an_unwind_rule_that_loops_for_ever(kit):
    (kit.folder / "loop.c").write_text('int main(void) { __asm__(".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");'
                                       ' for (volatile int i = 0; i < 20000000; i++); }')
    stacks = kit.stacks(kit.compile(kit.folder / "loop", kit.folder / "loop.c", "-O1"))
    # The rule is given up, and the function's instructions lead to its caller instead.
    stacks.assert_all("main", r"__libc_start_main;[^;]+;main.*", least=3)


@pytest.mark.parametrize("own_seconds, is_read", [(0.05, True), (0.9, False)])
def test_the_debug_file_of_the_c_library_is_read_only_if_that_takes_much_time(kit, own_seconds, is_read):
    rows = kit.json("tree", "--limit", 0, "-f", 3001, kit.workload("allocates"), own_seconds, 0.1).rows("tree")
    assert {row["kind"] for row in rows if row["dso"] == "libc.so.6"} == {"function", *["inlined"] * is_read}

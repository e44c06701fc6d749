"""The notes about missing names give only advice that can work, and the source view counts inlined code."""
import os

from builder import Frame, Recording
from linked_program import LinkedProgram

SOURCE = """static volatile int sink;
static inline __attribute__((always_inline)) void helper(void)
{ sink += 2; }
void work(void) {
    sink += 1;
    helper();
}
int main(void) { helper(); }
"""


def build(kit, then=""):
    return LinkedProgram(kit, f"gcc -g -Wl,--build-id -o p p.c; cp p whole; {then}", {"p.c": SOURCE}, unstripped="whole")


def profile(kit, program, path=None, build_id=None, share=60):
    """A recording in which this share of the samples, in percent, is in the stripped function `work`."""
    frame = program.frame(program.addresses["work"])
    path = path or frame.path
    frame = Frame(f"{os.path.basename(path)}+{frame.offset:#x}", path, frame.offset, build_id or frame.build_id)
    run = Recording(100)
    run.process("p", pid=7).main.runs(share, [frame]).runs(100 - share, "main;other")
    return kit.open(run)


def notes(kit, *flags):
    return kit.report("hotspots", *flags).table("hotspots")["notes"]


def test_a_hot_stripped_module_gets_one_note_until_its_debug_file_is_found(kit):
    program = build(kit, "mkdir away; objcopy --only-keep-debug p away/p.debug; strip p")
    (note,) = notes(profile(kit, program))
    assert note.startswith("p is stripped") and "--symdir" in note and "DEBUGINFOD_URLS" in note
    assert kit.run("report", "--view", "hotspots,tree,stacks").out.count("is stripped") == 1
    assert not notes(kit, "--symdir", "away")
    kit.env["DEBUGINFOD_URLS"] = f"file://{kit.folder}/empty"
    assert "DEBUGINFOD_URLS" not in notes(kit, "--no-debuginfod")[0]
    assert not notes(profile(kit, program, share=5), "--no-debuginfod")


def test_the_screen_counts_and_lists_the_note(kit, terminal):
    profile(kit, build(kit, "strip p"))
    terminal.start("view", size=(120, 36))
    terminal.wait(r"Notes \(1\)")
    terminal.keys("!")
    terminal.wait(r"\* p is stripped")


def test_the_note_names_the_package_that_dpkg_lists(kit):
    program = build(kit, "strip p; mkdir -p root/usr/lib root/var/lib/dpkg/info; cp p root/usr/lib/p")
    lists = kit.folder / "root/var/lib/dpkg/info"
    (lists / "neighbour.list").write_text("/.\n/usr/lib/p2\n/opt/usr/lib/p\n")
    os.mkfifo(lists / "pipe.list")
    assert "package" not in notes(profile(kit, program, "/usr/lib/p"), "--symfs", "root")[0]
    for name, listed in (("libp1.2:amd64.list", "/lib/p"), ("libp1.2.list", "/usr/lib/p")):
        (lists / name).write_text(f"/.\n{listed}\n")
        assert "the debug package of libp1.2 (usually libp1.2-dbgsym" in notes(kit, "--symfs", "root")[0]
        (lists / name).unlink()


def test_without_a_build_id_neither_symdir_nor_debuginfod_is_advised(kit):
    program = build(kit, "objcopy -S -R .note.gnu.build-id p q; touch -d @1000 q")
    identity = f"{os.path.getsize(kit.folder / 'q')}-1000.000000000"
    (note,) = notes(profile(kit, program, str(kit.folder / "q"), identity))
    assert "no build id" in note and "--symdir" not in note and "DEBUGINFOD_URLS" not in note


def test_a_copy_of_a_file_without_a_build_id_is_known_by_its_time(kit):
    program = build(kit, "mkdir -p away/deep; objcopy -R .note.gnu.build-id p away/deep/q")
    copy = kit.folder / "away/deep/q"
    profile(kit, program, "/gone/q", f"{os.path.getsize(copy)}-1000.000000000")
    (note,) = notes(kit, "--symdir", "away")
    assert "away/deep/q is not used" in note and "no build id" in note and "cp -p" in note and "another build" not in note
    os.utime(copy, (1000, 1000))
    assert "work" in kit.report("hotspots", "--symdir", "away").by("hotspots", "symbol")


def test_the_source_view_has_the_samples_of_inlined_code_at_the_call_and_at_its_own_line(kit):
    program = build(kit)
    rows = [line.split() for line in program.run("readelf --debug-dump=decodedline p").splitlines() if line.startswith("p.c ")]
    in_work, in_main = [int(row[2], 16) for row in rows if row[1] == "3"][::2][:2]
    (own,) = {min(int(row[2], 16) for row in rows if row[1] == "5")}
    assert own < in_work < program.addresses["main"] < in_main
    program.open([[program.frame(address)] for address in (own, in_work, in_main)])
    assert [row for row in kit.report("source", "--function", "work").values("source", "line samples") if row[1]] == \
        [(3, 2), (5, 1), (6, 2)]
    assert [row for row in kit.report("source", "--function", "helper").values("source", "line samples") if row[1]] == [(3, 6)]

"""After each way of installing it, lanetop can profile a program. Nothing is installed outside the test's folder."""
import os
import re
import shutil
import subprocess

import managed
import pytest
from harness import BUILD, BUSY_CELL, ROOT, Terminal

pytestmark = [pytest.mark.optimised, pytest.mark.slow]
WITH_RUNTIMES = pytest.mark.needs("python3", "java", "javac")
MACHINE = os.uname().machine.replace("aarch64", "arm64")


def make(*arguments, folder=ROOT):
    build = [f"BUILD={BUILD}"] if folder == ROOT else []
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", *build, *arguments], cwd=folder, env=env, check=True)


def assert_profiles(kit, program):
    kit.lanetop = program
    result = kit.json("hotspots,threads,waits", kit.workload("shares"), 0.3, who="user")
    assert result.rows("hotspots")[0]["symbol"] == "sixty" and result.rows("threads")[0]["running_ns"] and not result.err


def assert_profiles_managed_code(kit):
    for runtime in managed.find_runtimes()[:2]:
        stacks = kit.stacks(*runtime.command(kit, "shares", 0.8), who="user")
        assert stacks.count(re.escape(runtime.name("sixty"))) > 20, stacks.rows[:5]


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    make("dist", f"ARCH={MACHINE}", f"DIST={folder}")
    return next(folder.glob("*.tar.gz"))


@pytest.fixture
def unpacked(kit, tarball):
    subprocess.run(["tar", "-xf", tarball, "-C", kit.folder], check=True)
    return (kit.folder / tarball.name.removesuffix(".tar.gz")).rename(kit.folder / "any $place; at all")


@WITH_RUNTIMES
def test_the_tarball_runs_from_anywhere_and_through_a_link(kit, unpacked):
    (kit.folder / "link").symlink_to(unpacked / "lanetop")
    assert_profiles(kit, kit.folder / "link")
    assert_profiles_managed_code(kit)
    shutil.copy(unpacked / "lanetop", kit.folder / "alone")
    kit.finish(kit.start("./alone")).assert_refused(1, "whole folder")


@pytest.mark.parametrize("more", [{}, {"LD_LIBRARY_PATH": "/opt", "TERMINFO_DIRS": "/opt", "LOCPATH": "/opt",
                                       "LANG": "xx.UTF-8"}])
def test_nothing_of_the_folder_reaches_a_command(kit, unpacked, more):
    kit.env.update(more)
    kit.lanetop = unpacked / "lanetop"
    assert kit.run("record", "env").out == kit.finish(kit.start("env")).out
    assert kit.run("record", "ls", "/proc/self/fd").out.split() == list("0123")


@pytest.mark.needs("mount namespaces")
def test_the_folder_shows_the_screen_on_a_machine_with_nothing(kit, terminal, unpacked):
    root = kit.folder / "root"
    (root / "proc").mkdir(parents=True)
    (root / "dev").mkdir()
    (root / "dev/null").touch()
    unpacked.rename(root / "lanetop")
    shutil.copy(kit.workload("shares", "-static"), root)
    terminal.start_shell("unshare --mount sh -c 'mount --rbind /proc root/proc && exec env TERM=xterm-kitty LANG=de_DE.UTF-8 "
                         "chroot root /lanetop/lanetop /shares 0.3'; echo $? >status; exec sleep 300")
    terminal.wait(r"ENDED[\s\S]*sixty")
    assert re.search(BUSY_CELL, terminal.lane("shares")) and "│" in terminal.text()


@pytest.mark.needs("root")
@WITH_RUNTIMES
def test_the_deb_installs_and_is_removed(kit, tarball):
    make("deb", f"DIST={tarball.parent}")
    (package,) = tarball.parent.glob("*.deb")
    depends = subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True)
    assert "libdw1" in depends and "libc6 (>=" in depends
    root = kit.folder / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", "--no-triggers", "--path-include=*"]
    subprocess.run([*dpkg, "-i", package], check=True, capture_output=True)
    assert_profiles(kit, root / "usr/bin/lanetop")
    assert_profiles_managed_code(kit)
    assert {"share/man/man1/lanetop.1.gz", "share/zsh/vendor-completions/_lanetop", "bin/lanetop-adb",
            f"lib/lanetop/dist/{tarball.name.removesuffix('.tar.gz')}/VERSION"} <= files_under(root / "usr")
    subprocess.run([*dpkg, "-P", "lanetop"], check=True, capture_output=True)
    assert not files_under(root / "usr")


@pytest.mark.needs("a git checkout")
@WITH_RUNTIMES
def test_make_install_from_a_clone_that_is_then_deleted(kit):
    clone, prefix = kit.folder / "clone", kit.folder / "prefix"
    subprocess.run(["git", "-c", "safe.directory=*", "clone", "-q", "--depth=1", ROOT.as_uri(), clone], check=True)
    # Compiling everything again would take a minute. The copies are newer than the sources, so make only links them.
    shutil.copytree(BUILD / "obj", clone / "build/obj", copy_function=shutil.copy, ignore=shutil.ignore_patterns("*.d"))
    make("install", f"PREFIX={prefix}", "CFLAGS=-O0", folder=clone)
    shutil.rmtree(clone)
    assert_profiles(kit, prefix / "bin/lanetop")
    assert_profiles_managed_code(kit)

    def ask(*question):
        return subprocess.check_output(["pkg-config", *question, "lanetop"], text=True,
                                       env={"PATH": "/usr/bin", "PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}).strip()
    source = shutil.copy(ROOT / "tests/plugins/load_average.c", kit.folder)
    kit.compile(ask("--variable=plugindir") + "/load_average.so", source, "-shared", "-fPIC", ask("--cflags"))
    assert kit.json("counters", "--plugins", "load_average", "sleep", 0.2).rows("counters")


def test_uninstall_removes_all_that_is_ours(kit):
    where = [f"DESTDIR={kit.folder}/staged here", "PREFIX=/opt/tools"]
    make("install", *where)
    prefix = kit.folder / "staged here/opt/tools"
    assert {"include/lanetop/plugin.h", "share/bash-completion/completions/lanetop", "share/man/man5/lanetop.ini.5"} <= \
        files_under(prefix)
    assert (prefix / "lib/pkgconfig/lanetop.pc").read_text().startswith("prefix=/opt/tools\n")
    (prefix / "lib/lanetop/plugins/theirs.so").touch()
    make("uninstall", *where)
    assert files_under(prefix) == {"lib/lanetop/plugins/theirs.so"}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completions(kit, shell):
    kit.env["PATH"] += f":{kit.installed}"
    (kit.folder / "before.data").touch()
    shutil.copy(ROOT / "packaging/completions/lanetop.zsh", kit.folder / "_lanetop")
    (kit.folder / ".bashrc").write_text(f". {ROOT}/packaging/completions/lanetop.bash; PS1='ready '")
    (kit.folder / ".zshrc").write_text("fpath=(~ $fpath); autoload compinit; compinit -u -D; PS1='ready '")
    terminal = Terminal(kit)
    terminal.start_shell(f"exec {shell} -i")
    try:
        for typed, rest in [("doct", "or"), ("--hea", "dless"), ("record --size-l", "imit"), ("--preset conc", "urrency"),
                            ("report --view summary,hots", "pots"), ("--plugins +thread_s", "tates"), ("list pres", "ets"),
                            ("--format js", "on"), ("--call-graph no", "ne"), ("--call-graph dw", "arf"),
                            ("--sort dso,sy", "mbol"), ("diff --fail-a", "bove"), ("export --with-s", "ource"),
                            ("report --view assem", "bly"), ("report --of sysc", "alls"), ("record --trig", "ger"),
                            ("view bef", "ore.data"), ("report -i bef", "ore.data"), ("-e task-c", "lock"), ("-- sha256s", "um")]:
            terminal.wait("^ready$")
            terminal.type(f"lanetop {typed}\t")
            terminal.wait(re.escape(f"ready lanetop {typed}{rest}") + "$")
            terminal.keys("C-u")
    finally:
        terminal.close()

"""The manual and the make targets."""
import re
import shutil

import pytest
from harness import BUILD, ROOT


def sources(folder):
    return sorted((ROOT / folder).rglob("*.[ch]"))


def manual(page):
    return re.sub(r"\\f[BIRP]|\\&", "", (ROOT / "man" / page).read_text()).replace("\\-", "-")


def test_the_manual_has_every_flag_view_setting_and_function(kit):
    for flag in re.findall(r"(?:^  |, )(--?[\w-]+)", kit.run("--help").out, re.MULTILINE):
        assert re.search(rf"(?<![\w-]){flag}(?![\w-])", manual("lanetop.1")), flag
    for view in kit.run("list", "views", "--format", "json").by("views", "name"):
        assert f".B {view}\n" in manual("lanetop.1")
    for key in re.findall(r"^([a-z_]+) =", kit.run("config").out, re.MULTILINE):
        assert re.search(rf"\b{key}\b", manual("lanetop.ini.5")), key
    for header in sources("core/include"):
        for member in re.findall(r"^\t[^(\n]*\(\*(\w+)\)", header.read_text(), re.MULTILINE):
            assert re.search(rf"\b{member}\b", manual("lanetop-plugin.3")), member


def test_the_manual_has_no_flag_that_is_gone_and_every_key_of_the_help_screen(kit, terminal):
    helps = "".join(kit.run(command, "--help").out for command in ("record", "stat", "report", "diff")) + kit.run("--help").out
    for line in re.findall(r"^\.TP\n(.*)", manual("lanetop.1"), re.MULTILINE):
        assert all(flag in helps for flag in re.findall(r"--[a-z-]+", line)), line
    table = manual("lanetop.1").split(".SH SCREEN")[1].split(".nf")[1].split(".fi")[0].replace("\\e", "\\").split()
    terminal.start("sleep", 60, size=(200, 50))
    terminal.wait("F1 Help")
    terminal.keys("?")
    shown = terminal.wait(r"Start here[\s\S]*Quit")[0].split()
    for action, keys in re.findall(r"^(\w+) = (.*)", kit.run("config").out.split("[keys]")[1], re.MULTILINE):
        keys = keys.strip("\"'").split()
        assert action.startswith("tab_") or set(keys) & set(table) and set(keys) & set(shown), action
        assert action.startswith("tab_") or re.search(rf"\b{action}\b", manual("lanetop.ini.5")), action


def test_the_readme_lists_every_page_and_no_link_is_dead():
    assert all(f"(docs/{page.name})" in (ROOT / "README.md").read_text() for page in (ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        assert all((page.parent / link).exists() for link in re.findall(r"\]\(([^)#:]+)\)", page.read_text())), page


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize("refused", [False, True])
def test_make_run_opens_the_demo(kit, terminal, refused):
    make = f"{kit.workload('refuse_perf') if refused else ''} make -s -C {ROOT} run BUILD={BUILD.relative_to(ROOT)}"
    terminal.start_shell(f"{make}; echo $? >status; exec sleep 300", (120, 36))
    terminal.wait(r"worker-2[\s\S]*sort_cache_by_insertion")
    terminal.keys("q")
    assert terminal.status() == 0


@pytest.mark.parametrize("manager", ["apt-get", "dnf", None])
def test_missing_packages_are_installed_or_named(kit, manager):
    """The package tools are mocks here, since a test must not change the machine."""
    tools = kit.folder / "bin"
    tools.mkdir()
    for name in ("grep", "env"):
        (tools / name).symlink_to(shutil.which(name))
    mocks = {"id": "echo 0", "dpkg-query": 'case $4 in libinih-dev) ;; *) echo installed ;; esac'}
    for name, script in {**mocks, **({manager: f'echo "{manager} $*"'} if manager else {})}.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    result = kit.finish(kit.start(ROOT / "packaging/packages", "install", "build", env={"PATH": str(tools)}))
    if manager == "dnf":
        assert re.match("dnf install -y .* inih-devel ", result.out)
    elif manager:
        assert result.status == 0 and re.search(r"Installing .*: libinih-dev\n[\s\S]*install .* libinih-dev\n", result.out)
    else:
        assert result.status != 0 and "needs these packages" in result.err and "libinih-dev" in result.err

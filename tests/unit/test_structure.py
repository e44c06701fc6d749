"""The structure of the source: which folder may include which, include cycles, and the size of folders."""
import collections
import graphlib
import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT, SANITIZED

PROGRAM = sorted(path.relative_to(ROOT) for top in ("cli", "config", "core", "plugins", "tui")
                 for path in (ROOT / top).rglob("*.[ch]"))

# What each folder may include, besides itself, core/base and the public headers.
ALLOWED = {
    "base": "",
    "include": "",
    "target": "",
    "tracefs": "",
    "binary": "",
    "runtimes": "binary",
    "unwind": "binary runtimes target",
    "symbols": "binary runtimes target unwind",
    "perf": "binary runtimes symbols target tracefs unwind",
    "probes": "binary runtimes symbols target tracefs unwind",
    "store": "symbols",
    "recording": "store",
    "ingest": "binary perf store symbols target unwind",
    "scheduler": "binary ingest perf probes runtimes store symbols target tracefs unwind",
    "import": "binary ingest perf recording store symbols target unwind",
    "query": "store symbols",
    "views": "query store symbols",
    "export": "query store symbols views",
    "session": "binary export import perf query recording scheduler store symbols target tracefs views",
    "config": "scheduler",
    "tui": "export query session store symbols views",
    "cli": "binary config export perf query session store symbols target tracefs tui unwind views",
}


def layer_of(path):
    return path.parts[1] if path.parts[0] == "core" else path.parts[0]


def includes_of(path):
    """The project's own files that a source file includes. Generated headers are left out."""
    names = re.findall(r'^#include "([^"]+)"', (ROOT / path).read_text(), re.MULTILINE)
    names += re.findall(r"^#include <(lanetop/[^>]+)>", (ROOT / path).read_text(), re.MULTILINE)
    folders = (ROOT / path.parent, ROOT, ROOT / "core", ROOT / "core/include", ROOT / "plugins")
    return [next(folder / name for folder in folders if (folder / name).exists()).relative_to(ROOT)
            for name in names if not name.endswith(".pb-c.h")]


def find_cycle(node_of):
    """A cycle of includes between the nodes that `node_of` maps files to, or None."""
    graph = collections.defaultdict(set)
    for path in PROGRAM:
        graph[node_of(path)] |= {node_of(included) for included in includes_of(path)} - {node_of(path)}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return " -> ".join(map(str, reversed(error.args[1])))
    return None


def test_no_files_include_each_other_in_a_cycle():
    """A source file and its header count as one."""
    assert find_cycle(lambda path: path.with_suffix("")) is None


def test_no_folders_include_each_other_in_a_cycle():
    assert find_cycle(lambda path: path.parent) is None


def test_no_folder_has_more_than_32_source_files():
    sizes = collections.Counter(str(path.parent) for path in PROGRAM)
    assert {folder: size for folder, size in sizes.items() if size > 32} == {}


def test_a_view_is_its_own_file_and_one_entry_in_the_list():
    """Other files name a view only if they use it. Nothing uses these two, and the program still offers them."""
    texts = {str(path): (ROOT / path).read_text() for path in PROGRAM}
    offered = subprocess.check_output([BUILD / "lanetop", "list", "views"], text=True).split()
    for name in ("series", "slices"):
        users = {os.path.basename(path) for path, text in texts.items() if re.search(rf"\bview_{name}\b|X\({name}\)", text)}
        assert users == {f"{name}.c", "views.h"} and name in offered


@pytest.mark.parametrize("layer", sorted({layer_of(path) for path in PROGRAM} - {"plugins"}))
def test_includes_run_one_way(layer):
    allowed = {layer, "base", "include", *ALLOWED[layer].split()}
    assert [f"{path} includes {included}" for path in PROGRAM if layer_of(path) == layer
            for included in includes_of(path) if layer_of(included) not in allowed] == []


def test_only_one_folder_knows_curses_or_inih_or_the_name_of_a_plugin():
    # A view, a column and a plugin may share a plain word, such as "locks".
    plugins = "|".join(rf'"{plugin.stem}[".]' if "_" in plugin.stem else rf"{plugin.stem}\.so"
                       for plugin in (BUILD / "plugins").iterdir())
    for path in PROGRAM:
        text = (ROOT / path).read_text()
        assert layer_of(path) == "tui" or "curses.h" not in text, path
        assert layer_of(path) == "config" or "<ini.h>" not in text, path
        assert layer_of(path) in ("cli", "plugins") or not re.search(plugins, text), path


def test_plugins_use_only_the_public_headers_and_the_shared_helpers():
    for path in PROGRAM:
        for included in includes_of(path) if layer_of(path) == "plugins" else ():
            assert layer_of(included) in ("base", "include") or included.parts[1] in ("common", path.parts[1]), path
    for plugin in (BUILD / "plugins").iterdir():
        symbols = subprocess.run(["nm", "-D", plugin], capture_output=True, text=True).stdout
        assert [name for name in re.findall(r" [DTRB] (\S+)", symbols) if "asan" not in name] == ["lanetop_plugin_v1"]
        assert all("@GLIBC" in name or "san_" in name or SANITIZED for name in re.findall(r" U (\S+)", symbols))

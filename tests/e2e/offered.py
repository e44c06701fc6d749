"""Lists the flags, settings and columns that a build offers to scripts.

`offered.py FOLDER` writes that list, the reports of FOLDER/run.data and the public headers into the folder of a new release.
"""
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Kit, install

ROWS_KEPT = 5
# These columns may change: they are prose, or come from files on the machine that reads the recording.
FREE_COLUMNS = {"text", "comment", "line"}


def names(kit, kind):
    return sorted(kit.run("list", kind, "--format", "json").by(kind, "name"))


def interface(kit, recording):
    commands = re.findall(r"^lanetop ([a-z]+)", kit.run("--help").out.split("\n", 1)[1], re.MULTILINE)
    flags = {command: sorted(set(re.findall(r"(?:^  |, |; also )(--?[\w-]+)", kit.run(*command.split(), "--help").out,
                                            re.MULTILINE)))
             for command in ["", *commands]}
    printed = kit.run("config", "--plugins", ",".join(names(kit, "plugins"))).out
    settings = {section: re.findall(r"^(\w+) =", lines, re.MULTILINE)
                for section, lines in re.findall(r"^\[(.*)\]\n((?:(?!\[).*\n)*)", printed, re.MULTILINE)}

    def header(*arguments):
        return kit.run(*arguments, "--csv", "--function", "main").out.split("\n")[0].strip().split(",")
    columns = {view: header("report", recording, "--view", view) for view in names(kit, "views")}
    columns.update({view + "_diff": kit.run("diff", recording, recording, "--view", view, "--csv").out.split()[0].split(",")
                    for view in ("hotspots", "threads", "waits", "counters", "tree", "stacks")})
    formats = re.findall(r"\w+", re.search("--format FORMAT +(.*)",
                                           kit.run("--help").out.split("What to print")[1])[1].replace(" or ", ","))
    return {"flags": flags, "settings": settings, "columns": columns,
            "names": {"formats": formats, **{kind: names(kit, kind) for kind in ("plugins", "presets")}}}


def reports(kit, recording):
    views = sorted(set(names(kit, "views")) - {"findings", "source", "assembly"})
    result = kit.report(",".join(views), recording, "--no-inline", "--function", "main")
    return {view: {"count": len(result.rows(view)), "estimated": result.table(view)["estimated"],
                   "rows": [{key: row[key] for key in row if key not in FREE_COLUMNS} for row in result.rows(view)[:ROWS_KEPT]]}
            for view in views}


def lines(value, depth=2):
    """JSON with a line for each entry of the first two levels."""
    if not depth or not isinstance(value, dict):
        return json.dumps(value)
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {lines(item, depth - 1)}" for key, item in value.items()) + "\n}"


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    shutil.copytree(ROOT / "core/include/lanetop", release / "lanetop", dirs_exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))
        for part in (interface, reports):
            (release / f"{part.__name__}.json").write_text(lines(part(Kit(Path(folder)), release / "run.data")) + "\n")

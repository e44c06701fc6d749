"""The managed runtimes that the tests use, and their workloads. LANETOP_RUNTIMES names a folder with more of them."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

SOURCES = ROOT / "tests/workloads/managed"


class Runtime:
    """One installation. `names` turns the name that a test uses for a function into the one that lanetop must show."""

    def __init__(self, label, language, program):
        self.label, self.language, self.program = label, language, str(program)
        self.file = {"python": "work.py", "java": "Work.java", "node": "work.js"}[language]

    def name(self, function):
        if self.language == "java":
            return "Work." + function
        has_qualified_names = self.language == "python" and not re.search(r"python-3\.(8|9|10)$", self.label)
        return "Shop.sixty" if function == "sixty" and has_qualified_names else function

    def line(self, comment):
        (number,) = (number for number, text in enumerate((SOURCES / self.file).read_text().splitlines(), 1) if comment in text)
        return number

    def command(self, kit, mode, seconds, *flags):
        folder = kit.installed / "managed"
        if not folder.exists():
            subprocess.run(["cp", "-r", SOURCES, folder], check=True)
        if self.language == "java" and not (folder / "Work.class").exists():
            subprocess.run(["javac", "--release", "8", "-Xlint:-options", folder / self.file], check=True)
        start = {"java": ["-cp", folder, "Work"], "python": [folder / self.file], "node": ["--expose-gc", folder / self.file]}
        return [self.program, *flags, *start[self.language], mode, seconds]

    def start(self, kit, mode, seconds, *flags, who="any"):
        process = kit.start(*self.command(kit, mode, seconds, *flags), who=who)
        assert process.stdout.readline() == b"ready\n"
        return process


def find_runtimes():
    programs = {"python": "python3", "java": "java", "node": "node"}
    if "LANETOP_RUNTIMES" not in os.environ:
        return [Runtime(language, language, f"/usr/bin/{program}") for language, program in programs.items()]
    languages = {"python": "python", "openjdk": "java", "nodejs": "node"}
    return [Runtime(folder.name, language, folder / "bin" / programs[language])
            for folder in sorted(Path(os.environ["LANETOP_RUNTIMES"]).iterdir())
            if (language := languages.get(folder.name.split("-")[0]))]


def each(*languages):
    """Gives a test the parameter `runtime`, once for each installation of these languages, or of all."""
    needs = {"python": ["python3"], "java": ["java", "javac"], "node": ["node"]}
    return pytest.mark.parametrize("runtime", [
        pytest.param(runtime, id=runtime.label, marks=pytest.mark.needs(*needs[runtime.language]))
        for runtime in find_runtimes() if not languages or runtime.language in languages])


def own_figures(result):
    """What the workload has measured itself."""
    return json.loads(re.search(r"^\{.*\}$", result.err, re.MULTILINE)[0])

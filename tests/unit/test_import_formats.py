"""An import format is its own folder and one line of the table in import.c."""
import re

from harness import ROOT


def test_only_one_line_outside_its_folder_knows_a_format():
    sources = {path: path.read_text() for top in ("cli", "core", "tui") for path in (ROOT / top).rglob("*.[ch]")}
    formats = [(name, path.parent) for path, text in sources.items()
               for name in re.findall(r"^const struct import_format (\w+) =", text, re.MULTILINE)]
    assert formats
    for name, folder in formats:
        mentions = [path.relative_to(ROOT).as_posix() for path, text in sources.items() if path.parent != folder
                    for line in text.splitlines() if name in line or f'"import/{folder.name}/' in line]
        assert mentions == ["core/import/import.c"]

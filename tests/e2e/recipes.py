"""Reads docs/recipes.md, so that the tests use exactly the commands and keys that it gives.

With LANETOP_PICTURES set, as by `make pictures`, the tests also write the page's pictures.
"""
import os
import re
import shlex
import subprocess
import sys

from browser import Browser
from harness import ROOT

TEXT = (ROOT / "docs/recipes.md").read_text()


class Recipe:
    def __init__(self, title):
        introduction, *sections = TEXT.split("\n## ")
        (text,) = [section for section in sections if section.startswith(title)]
        self.text = introduction + text
        self.commands = [shlex.split(line) for line in re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1].splitlines()]
        self.picture = ROOT / "docs" / re.search(r"!\[.*\]\((.*)\)", text)[1]

    def next(self, program="lanetop", pid=4201):
        """Returns the arguments of the recipe's next command."""
        assert self.commands[0][0] == program
        return [word.replace("4201", str(pid)) for word in self.commands.pop(0)[1:]]

    def press(self, terminal, *keys):
        assert all(f"`{key.replace('Escape', 'Esc')}`" in self.text for key in keys), keys
        terminal.keys(*keys)

    def type(self, terminal, key, text):
        self.press(terminal, key)
        terminal.keys("C-u")
        terminal.type(text)
        terminal.keys("Enter")

    def shows(self, terminal, pattern):
        """Waits for the screen that the recipe has a picture of."""
        terminal.wait(pattern)
        if os.environ.get("LANETOP_PICTURES"):
            screen = terminal.text("-e", "-N").encode()
            subprocess.run([sys.executable, ROOT / "docs/render.py", self.picture], input=screen, check=True)
        assert self.picture.exists()

    def shows_page(self, kit, page, height):
        """The same for the top of a report."""
        assert page.read_text().startswith("<!DOCTYPE html>")
        if os.environ.get("LANETOP_PICTURES"):
            browser = Browser(kit, page, width=1100)
            browser.save_picture(self.picture, height)
            browser.close()
        assert self.picture.exists()

"""Reads docs/recipes.md, so that the tests use exactly the commands and keys that it gives."""
import re
import shlex

from harness import ROOT


class Recipe:
    def __init__(self, title):
        introduction, *sections = (ROOT / "docs/recipes.md").read_text().split("\n## ")
        (text,) = [section for section in sections if section.startswith(title)]
        self.text = introduction + text
        self.commands = [shlex.split(line) for line in re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1].splitlines()]

    def next(self, program="lanetop"):
        """Returns the arguments of the recipe's next command."""
        assert self.commands[0][0] == program
        return self.commands.pop(0)[1:]

    def press(self, terminal, *keys):
        assert all(f"`{key}`" in self.text for key in keys), keys
        terminal.keys(*keys)

    def type(self, terminal, key, text):
        self.press(terminal, key)
        terminal.keys("C-u")
        terminal.type(text)
        terminal.keys("Enter")

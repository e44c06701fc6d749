"""A program that is linked but never run, and recordings of samples at chosen addresses in it."""
import re
import subprocess

from builder import Frame, Recording


class LinkedProgram:
    """Runs a script that makes the file ./p. `unstripped` names a file that has the same code, and all its symbols."""

    def __init__(self, kit, script, files, unstripped="p"):
        self.kit, self.path = kit, kit.folder / "p"
        for name, text in files.items():
            (kit.folder / name).write_text(text)
        self.run(script)
        self.addresses = {name: int(value, 16) for value, name in
                          re.findall(r"^ *\d+: (\w+) +\w+ \w+ +\w+ +\w+ +\d+ (\S+)", self.run(f"readelf -sW {unstripped}"), re.M)}
        headers = self.run("readelf -nlW p")
        self.build_id = re.search(r"Build ID: (\w+)", headers)[1]
        offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E ", headers).groups()
        self.bias = int(address, 16) - int(offset, 16)

    def run(self, script):
        return subprocess.check_output(["sh", "-ec", script], cwd=self.kit.folder, text=True)

    def frame(self, address, name="[unknown]"):
        """Without a name, the frame is named from the file when the recording is read."""
        return Frame(name, str(self.path), address - self.bias, self.build_id)

    def open(self, stacks):
        """Writes a recording in which the first stack has one sample, the second two, the third four, and so on."""
        run = Recording(2 ** len(stacks))
        thread = run.process("p", pid=7).main
        for index, stack in enumerate(stacks):
            thread.runs(2 ** index, stack)
        return self.kit.open(run)

    def names_at(self, *places):
        """The name that lanetop gives to each place, which is a symbol or "symbol+distance"."""
        parts = [place.partition("+") for place in places]
        addresses = [self.addresses[name] + int(distance or 0) for name, _, distance in parts]
        rows = self.open([[self.frame(address)] for address in addresses]).report("hotspots").values("hotspots", "symbol samples")
        return [next(name for name, samples in rows if samples >> index & 1) for index in range(len(places))]

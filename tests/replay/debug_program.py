"""A real program with debug information, and a built recording of it. The program is compiled but never run."""
import re
import subprocess

from builder import Frame, Recording

SOURCE = """static volatile int sink;

static inline __attribute__((always_inline)) void inlined(void)
{
    sink += 3;
}

static void callee(void)
{
    sink += 6;
}

static void outer(void)
{
    sink += 1;
    inlined();
    callee();
}

int main(void)
{
    outer();
}
"""


class DebugProgram:
    def __init__(self, kit):
        (kit.folder / "program.c").write_text(SOURCE)
        self.path = kit.compile(kit.folder / "program", kit.folder / "program.c", "-g", "-O0", "-fPIE", "-pie", "-Wl,--build-id")
        self.description = subprocess.check_output(["readelf", "-n", "--debug-dump=decodedline", self.path], text=True)

    def line_of(self, text):
        return [line.strip() for line in SOURCE.splitlines()].index(text) + 1

    def frame(self, function, text):
        """The first instruction of the line with this text. In this program an address equals its offset in the file."""
        address = re.search(rf"^program.c +{self.line_of(text)} +(0x\w+)", self.description, re.MULTILINE)[1]
        return Frame(function, str(self.path), int(address, 16), re.search(r"Build ID: (\w+)", self.description)[1])

    def recording(self):
        """The three lines that add to `sink` take 10, 30 and 60 ms."""
        run, main = Recording(100), self.frame("main", "outer();")
        thread = run.process("program", pid=7).main
        thread.runs(10, [main, self.frame("outer", "sink += 1;")]).runs(30, [main, self.frame("outer", "sink += 3;")])
        thread.runs(60, [main, self.frame("outer", "callee();"), self.frame("callee", "sink += 6;")])
        return run

"""A program of two compilation units with nested inlined calls, and a recording with one sample at each byte of its code."""
import collections
import re

from builder import Recording
from linked_program import LinkedProgram

# The cold paths split each inlined call into several ranges, so the debug information needs range lists.
FILES = {"parts.h": """#define INLINE static inline __attribute__((always_inline))
struct pair { int low, high; };
extern volatile struct pair sink;

INLINE void innermost(int n)
{
    if (__builtin_expect(n == 77, 0))
        sink.low = n * sink.high;
    sink.high += n;
}

INLINE void middle(int n)
{
    for (int i = 0; i < n; i++)
        innermost(i);
    if (__builtin_expect(sink.low == 5, 0))
        innermost(sink.high);
}
""", "one.c": """#include "parts.h"
volatile struct pair sink;
void second(int);

void first(int n)
{
    middle(n);
    sink.low++;
    innermost(n + 1);
}

int main(int count, char **words)
{
    second(count);
    return 0;
}
""", "two.c": """#include "parts.h"

void second(int n)
{
    innermost(n * 3);
    middle(n + 2);
    sink.high--;
}
"""}


class InliningProgram(LinkedProgram):
    """`compiler` may have flags. `then` is a script that changes the files after the program ./p is linked."""

    def __init__(self, kit, compiler="gcc", then=""):
        super().__init__(kit, f"{compiler} -O2 -g -c one.c two.c; {compiler} -Wl,--build-id -o p one.o two.o; cp p whole; {then}",
                         FILES, unstripped="whole")
        functions = re.findall(r"^(\w+) (\w+) T (?:first|second)$", self.run("nm -S whole"), re.M)
        self.places = [int(start, 16) + into for start, size in functions for into in range(int(size, 16))]
        run = Recording(len(self.places))
        thread = run.process("p", pid=7).main
        for place in self.places:
            thread.runs(1, [self.frame(place)])
        kit.open(run)

    def truth(self):
        """What addr2line says: how many bytes each stack has, and how many each line of a function."""
        stacks, lines = collections.Counter(), collections.Counter()
        answers = self.run(f"addr2line -afis -e whole {' '.join(map(hex, self.places))}")
        for answer in re.split(r"^0x\w+\n", answers, flags=re.M)[1:]:
            names, line = answer.splitlines()[::2], answer.splitlines()[1].split()[0]
            stacks[";".join(reversed(names))] += 1
            lines[names[0], None if line.endswith(("?", ":0")) else line] += 1
        return stacks, lines

    def answer(self, *flags):
        """What lanetop says, in the same form. Its notes are kept in `notes`."""
        result = self.kit.report("stacks,hotspots", "--sort", "symbol,line", "--limit", 0, *flags)
        self.notes = result.table("stacks")["notes"]
        return dict(result.values("stacks", "stack samples")), {
            (name, line): count for name, line, count in result.values("hotspots", "symbol line samples")}

    def section(self, name, file="p"):
        """The offset and the size of a section."""
        found = re.search(rf" {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", self.run(f"readelf -SW {file}"))
        return int(found[1], 16), int(found[2], 16)

"""Profiles programs of the measure whole_stacks for a few seconds, and prints where their stacks are cut."""
import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1] / "e2e")]
from harness import Kit, install  # noqa: E402
from whole_stacks import FIGURES, PROGRAMS, by_lanetop, is_whole, share  # noqa: E402


def describe(frame):
    return f"{frame.name[:70]} ({Path(frame.path).name} at {frame.offset:#x})"


def print_cuts(stacks, limit):
    """Groups the stacks by the function in which unwinding stopped, and prints the commonest stack of each group."""
    groups = {}
    for stack, count in stacks.items():
        if not is_whole(stack):
            key = stack.is_marked, *((frame.path, frame.name) for frame in stack.frames[-1:])
            groups.setdefault(key, Counter())[stack] = count
    for group in sorted(groups.values(), key=Counter.total, reverse=True)[:limit]:
        frames, is_marked = group.most_common(1)[0][0]
        mark = "[truncated]" if is_marked else "NOT MARKED"
        print(f"{100 * group.total() / stacks.total():7.2f}%  {mark}, depth {len(frames)}:",
              "\n            calls ".join(map(describe, frames[:-4:-1])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", choices=PROGRAMS)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--limit", type=int, default=10, help="how many places to print")
    parser.add_argument("--keep", type=Path, help="a folder for the recordings and the compiled programs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))
        for name in options.programs:
            kit = Kit(Path(folder))
            try:
                stacks = by_lanetop(kit, name, options.seconds)
                print(f"{name}: {stacks.total()} samples",
                      *(f"{figure} {share(stacks, condition):.2f}%" for figure, condition in FIGURES.items()), sep="; ")
                print_cuts(stacks, options.limit)
                if options.keep:
                    shutil.copytree(kit.folder, options.keep / name, symlinks=True, dirs_exist_ok=True)
            finally:
                kit.close()


main()

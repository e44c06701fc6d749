"""Measures what docs/figures.md reports. Arguments choose measures by their own name or their file's."""
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1] / folder) for folder in ("e2e", "policy", "replay")]
import accuracy  # noqa: E402
import managed_code  # noqa: E402
import overhead  # noqa: E402
import peers  # noqa: E402
import scale  # noqa: E402
import whole_stacks  # noqa: E402
from harness import Kit, install  # noqa: E402


def main():
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))
        for part in (peers, overhead, scale, accuracy, whole_stacks, managed_code):
            for measure in part.MEASURES:
                if {part.__name__, measure.__name__} & set(sys.argv) or len(sys.argv) == 1:
                    kit = Kit(Path(folder))
                    try:
                        measure(kit)
                    finally:
                        kit.close()


main()

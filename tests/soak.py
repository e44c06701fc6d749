"""soak.py SECONDS: the live screen, recording, over processes and threads that come and go."""
import os
import re
import statistics
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent / name) for name in ("e2e", "bench")]
from harness import Kit, install  # noqa: E402
from measuring import Console  # noqa: E402

LIMIT_MB = 32
ON_TOP_MB = 64  # the rings, the queues, the symbol tables and the program itself
READINGS = 40


def soak(kit, seconds):
    target = kit.start_target(kit.workload("growth"), "turnover", seconds + 60)
    sizes, descriptors = [], []
    with Console(kit, kit.lanetop, "--set", f"memory_limit={LIMIT_MB}M", "-o", "lanetop.data", "-p", target.pid) as console:
        for reading in range(1, READINGS + 1):
            cost, _ = console.watch(seconds / READINGS)
            sizes.append(int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{console.pid}/status").read_text())[1]) / 1024)
            descriptors.append(len(os.listdir(f"/proc/{console.pid}/fd")))
            print(f"{reading * seconds // READINGS:5} s {sizes[-1]:6.1f} MB {descriptors[-1]:4} descriptors {cost:5.1f}% CPU",
                  flush=True)
    for values, slack in ((sizes, 3), (descriptors, 10)):
        third, last = (statistics.median(values[READINGS * n // 4:READINGS * (n + 1) // 4]) for n in (2, 3))
        assert last <= third + slack, f"it grows: from {third} to {last}"
    assert max(sizes) < LIMIT_MB + ON_TOP_MB
    print("The recording has", kit.report("summary").summary["threads"], "threads.")


with tempfile.TemporaryDirectory() as folder:
    install(Path(folder))
    kit = Kit(Path(folder))
    try:
        soak(kit, int(sys.argv[1]))
    finally:
        kit.close()

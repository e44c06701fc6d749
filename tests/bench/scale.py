"""A large recording on the screen, and how cost grows with the data."""
import os
import shutil
import subprocess
import time

from measuring import RUNS, Console, interleaved, peak_megabytes, report, report_ratio
from recording_format import FRAME, ROWS

PANES = b"1234567"
MOVES = b"wwddavllvfss0"


def rows_in(path):
    data, at, rows = path.read_bytes(), 16, 0
    while at + 48 <= len(data):
        _, kind, _, packed, *_, count = FRAME.unpack_from(data, at)
        rows, at = rows + (count if kind == ROWS else 0), at + 48 + packed
    return rows


def large_recording(kit):
    """Records two threads that hand a mutex over as fast as they can, so that every pane has much to add up."""
    recorder = kit.start_collecting("record", kit.workload("growth"), "handover", 1000, stderr=subprocess.DEVNULL)
    while time.sleep(0.1) or not (kit.folder / "lanetop.data").exists() or rows_in(kit.folder / "lanetop.data") < 10_000_000:
        assert recorder.poll() is None
    recorder.terminate()
    recorder.wait()
    report("events in the recording", [rows_in(kit.folder / "lanetop.data") / 1e6], "million")
    opening, memory, drawing = [], [], {pane: [] for pane in PANES}
    for _ in range(RUNS):
        with Console(kit, kit.lanetop, "view") as console:
            opening.append(console.seconds_until(b"Flame"))
            for pane in PANES:
                os.write(console.fd, bytes([pane]))
                drawing[pane].append(1000 * max(console.seconds_to_draw(bytes([key])) for key in MOVES))
            memory.append(peak_megabytes(console.pid))
    report("  until its screen is there", opening, "s")
    report("  memory at most", memory, "MB")
    for pane, worst in drawing.items():
        report(f"  the slowest zoom, pan or range, pane {pane:c}", worst, "ms")


def cost_of_recording_and_report(kit, *workload):
    """CPU seconds, and the megabytes of the report."""
    kit.run("record", "--", kit.workload("growth"), *workload)
    summary = kit.report("summary").summary
    # A child of ours would count our own memory as its peak.
    process = kit.start("time", "-f", "%M", "-o", "peak", kit.lanetop, "report", "--view", "findings,hotspots,threads,tree,waits",
                        stdout=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return summary["own_cpu_ns"] / 1e9 + usage.ru_utime + usage.ru_stime, int((kit.folder / "peak").read_text()) / 1024


def growth(kit):
    library = kit.workload("library", "-shared", "-fPIC")
    for number in range(1000):
        shutil.copy(library, kit.folder / f"{number}.so")
    for mode, usual in (("seconds", 5), ("threads", 300), ("stacks", 2000), ("modules", 100)):
        large, small = (list(zip(*side)) for side in interleaved(
            lambda: cost_of_recording_and_report(kit, mode, 10 * usual), lambda: cost_of_recording_and_report(kit, mode, usual)))
        report_ratio(f"CPU for {10 * usual} {mode}, against {usual}", large[0], small[0], "s", 10)
        report_ratio(f"memory for {10 * usual} {mode}, against {usual}", large[1], small[1], "MB", 10)


def large_trace(kit):
    """Opens a Perfetto trace of 5 million scheduling events and 1 million slices, and one of a tenth of that."""
    def cost(name):
        start = time.monotonic()
        kit.finish(kit.start("time", "-f", "%M", "-o", "peak", kit.lanetop, "report", "-i", name)).expect()
        return time.monotonic() - start, int((kit.folder / "peak").read_text()) / 1024
    for form in ("compact", "plain"):
        for name, rounds in (("large", 125_000), ("small", 12_500)):
            with open(kit.folder / name, "wb") as file:
                kit.start(kit.workload("write_trace"), form, rounds, stdout=file).wait()
        large, small = (list(zip(*side)) for side in interleaved(lambda: cost("large"), lambda: cost("small")))
        report_ratio(f"time to a report of a {form} trace, against a tenth of it", large[0], small[0], "s", 12)
        report_ratio("  its memory", large[1], small[1], "MB", 12)


MEASURES = [large_recording, growth, large_trace]

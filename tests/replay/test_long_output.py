"""A long recording is loaded, and long output is made, by two threads. No row may be lost, repeated or moved."""
import json

import pytest
from builder import Recording
from harness import MS

ROUNDS = 11_000


@pytest.fixture(scope="module")
def data():
    run = Recording(3 * ROUNDS)
    main = run.process("ping", pid=7).main
    for _ in range(ROUNDS):
        main.is_runnable(1).sleeps(2)
    return run.data(chunk_length=3000)


@pytest.mark.threads
def test_every_slice_comes_once_and_in_order(kit, data):
    (kit.folder / "lanetop.data").write_bytes(data)
    expected = [(state, 3 * round + start) for round in range(ROUNDS) for state, start in (("runnable", 0), ("sleeping", 1))]
    assert [(row["state"], row["start_ns"] / MS) for row in kit.report("slices").rows("slices")] == expected
    events = json.loads(kit.run("export", "--format", "trace", "-o", "-").expect().out)["traceEvents"]
    assert [(event["name"], event["ts"] / 1000) for event in events if event["ph"] == "X"] == expected


@pytest.mark.threads
@pytest.mark.parametrize("format", ["trace", "csv"])
def test_a_full_disk_ends_long_output(kit, data, format):
    (kit.folder / "lanetop.data").write_bytes(data)
    view = ["--view", "slices"] if format == "csv" else []
    assert "No space left" in kit.run("export", "--format", format, *view, "-o", "/dev/full").expect(1).err

"""What only Perfetto's traces have: track events, stack samples, the GPU and the frame timeline."""
import pytest
from harness import MS
from traces import arguments_of, at, graphics_packets, perfetto, perfetto_packets, sample_packets, track_event_packets, write


def test_track_events(kit):
    result = write(kit, perfetto(track_event_packets())).report("markers,counters,threads", "--limit", 0)
    assert result.milliseconds("markers", "name total_ns self_ns") == [
        ("image", 13, 13), ("request", 10, 7), ("page", 6, 5), ("parse", 3, 3), ("legacy", 2, 2), ("style", 1, 1),
        ("click", None, None)]
    assert result.values("counters", "pid track unit min max") == [(40, "heap", "bytes", 1024, 3072)]
    assert arguments_of(kit, "request") == {"size": 42, "url": "/cart"}
    assert result.values("threads", "pid tid comm") == [(40, 41, "a name of over 15 letters")]


def test_events_whose_names_were_overwritten_are_left_out_and_counted(kit):
    result = write(kit, perfetto(track_event_packets()[1:-2] + perfetto_packets())).report("markers")
    assert "request" not in result.by("markers", "name") and "are left out: 12." in result.notes("markers")


def test_stack_samples(kit):
    result = write(kit, perfetto(perfetto_packets() + sample_packets())).report("stacks,hotspots,summary")
    assert sorted(row for row in result.milliseconds("stacks", "stack samples self") if row[1]) == [
        ("[truncated];shop::parse()", 1, 10), ("main;libshop.so+0x4a20;do_syscall", 1, 10), ("main;shop::parse()", 3, 30)]
    assert result.by("hotspots", "symbol")["do_syscall"]["dso"] == "[kernel]"
    assert [result.summary[name] for name in ("event", "truncated_samples", "lost_samples")] == ["cpu-clock", 1, 2]
    assert kit.report("summary", "--to", "20ms").summary["samples"] == 2


def test_a_clock_follows_a_suspend(kit):
    """The monotonic clock stands still for 50 ms."""
    def event(time, kind):
        return {8: at(time), 58: 3, 11: {9: kind, 23: "tick"}, 79: 5}
    clocks = [{6: {1: [{1: 6, 2: at(boot)}, {1: 3, 2: at(monotonic)}]}} for boot, monotonic in ((0, 0), (60, 10))]
    result = write(kit, perfetto([*clocks, event(0, 1), event(5, 2), event(8, 1), event(15, 2)])).report("slices")
    assert result.milliseconds("slices", "start_ns duration_ns") == [(0, 5), (8, 57)]


def test_the_gpu_and_the_frame_timeline(kit):
    result = write(kit, perfetto(perfetto_packets() + graphics_packets())).report("counters,slices,frames,slow_frames,findings",
                                                                                  "--limit", 0)
    counters = result.by("counters", "track")
    assert [(counters[name]["role"], counters[name]["unit"], counters[name]["mean"])
            for name in ("GPU % Utilization", "Read Total")] == \
        [("gpu.busy", "%", pytest.approx(50)), ("", "bytes/s", pytest.approx(7000))]
    assert counters["gpu0 clock"]["last"] == 500e6
    assert sorted((row["label"], row["duration_ns"] / MS) for row in result.rows("slices")
                  if row["label"] in ("Surface", "Binning")) == \
        [("Binning", 2), ("Surface", 9)]
    assert result.values("frames", "pid surface frames janky") == [(10, "Main#0", 4, 1)]
    assert result.milliseconds("slow_frames", "frame duration_ns")[:2] == [(7003, 40), (7004, 12)]
    assert "frame 7003 took 40.0ms" in result.by("findings", "kind")["jank"]["text"]


def test_what_is_not_read_is_named(kit):
    result = write(kit, perfetto([*perfetto_packets(), {37: {1: 1}}, {98: 2, **perfetto_packets()[0]}])).report("summary")
    assert "a native heap profile" in result.notes("summary") and "several machines" in result.notes("summary")
    assert result.summary["cpu_ns"] == 175 * MS

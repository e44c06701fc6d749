"""A perf.data with a Perfetto trace after it is one recording."""
from joined_files import samples, trace
from traces import perfetto, perfetto_packets, write

STATES = "tid running_ns runnable_ns blocked_ns"


def test_the_samples_and_the_trace_share_threads_and_time(kit):
    alone = write(kit, trace()).report("threads,markers")
    both = write(kit, samples() + trace()).report("threads,markers,stacks,summary")
    assert sorted(both.milliseconds("threads", STATES)) == sorted(alone.milliseconds("threads", STATES))
    assert both.values("markers", "name total_ns") == alone.values("markers", "name total_ns")
    assert {("RenderThread", "main;draw", 2), ("com.example.shop", "main", 3)} <= set(both.values("stacks", "comm stack samples"))
    assert "no thread states" not in both.notes("threads") and "damaged" not in both.notes("summary")
    for marker, function in (("layout", "main"), ("DrawFrames", "draw")):
        rows = kit.report("hotspots", "--marker", marker, "--tids", 10
                          if function == "main" else 11).values("hotspots", "symbol samples")
        assert [row for row in rows if row[1]] == [(function, 1)]


def test_a_trace_that_is_cut_keeps_all_samples(kit):
    result = write(kit, samples() + trace()[:-20]).report("summary")
    assert result.summary["samples"] == 5 and "cut short" in result.notes("summary")


def test_other_bytes_after_the_end_are_ignored(kit):
    assert write(kit, samples() + bytes(range(256))).report("summary").summary["samples"] == 5


def test_a_trace_of_another_time_gets_a_note(kit):
    assert "different runs" not in write(kit, samples() + trace()).report("summary").notes("summary")
    assert "different runs" in write(kit, samples() + perfetto(perfetto_packets())).report("summary").notes("summary")

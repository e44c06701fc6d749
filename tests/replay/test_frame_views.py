"""The views of rendered frames, of their snapshots, and of the program's own markers."""
import pytest
from builder import Recording
from harness import MS
from scenarios import VERTEX_SHADER, game


def test_frames(kit):
    (row,) = kit.open(game()).report("frames").milliseconds("frames", "pid comm surface frames janky gpu_ns gpu_mean_ns fps")
    assert row == (300, "game", "Frames", 46, 1, 46 * 8, 8, 46)
    assert kit.report("frames", "--from", "400ms", "--to", "500ms").values("frames", "frames janky fps") == [(1, 1, 10)]


def test_the_rate_counts_the_long_frame_that_a_range_starts_in(kit):
    """The range has the last 80 ms of the 100 ms frame, and then one frame of 20 ms."""
    assert kit.open(game()).report("frames", "--from", "420ms", "--to", "520ms").values("frames", "frames fps") == [(1, 18)]
    assert kit.report("frames", "--from", "400ms", "--to", "540ms").values("frames", "fps") == [pytest.approx(3 / 0.14, rel=1e-5)]


def test_percentiles_of_frame_times(kit):
    run = Recording(sum(range(101)), plugins=["frames"])
    process = run.process("p", pid=7)
    surface = process.surface()
    for length in range(100, 0, -1):
        with surface.frame(process.main):
            process.main.sleeps(length)
    assert kit.open(run).report("frames").milliseconds("frames", "p50_ns p90_ns p99_ns max_ns gpu_ns") == \
        [(50, 90, 99, 100, None)]


def test_the_start_of_a_program_is_in_neither_the_rate_nor_the_mean_gpu_time(kit, view):
    run = Recording(1000)
    process = run.process("p", pid=7)
    surface, main = process.surface(), process.main
    surface.frames.slice(0, 600, tid=7, address=1)
    surface.passes.slice(0, 500, "upload", value=500 * MS, address=1)
    surface.number = 1
    main.runs(600, "main;load")
    for _ in range(20):
        with surface.frame(main, passes={"scene": 3}):
            main.runs(20, "main;draw")
    assert kit.open(run).report("frames").milliseconds("frames", "frames fps gpu_ns gpu_mean_ns") == [(21, 50, 560, 3)]
    assert view(run, size=(80, 24)).wait(r"^>.* Frames .*\| *(\d+)fps")[1] == "50"


def test_slow_frames(kit):
    slowest, *others = kit.open(game()).report("slow_frames").milliseconds("slow_frames",
                                                                           "frame start_ns duration_ns janky gpu_ns")
    assert slowest == (21, 400, 100, True, 8)
    assert sorted(others) == [(n, 20 * (n - 1) + 80 * (n > 21), 20, False, 8) for n in range(1, 47) if n != 21]


def test_passes(kit):
    assert kit.open(game()).report("passes", "--from", "380ms", "--to", "500ms").milliseconds(
        "passes", "pid frame start_ns gpu_ns pass") == [
        (300, 20, 380, 2, "shadow map"), (300, 20, 382, 6, "scene"), (300, 21, 400, 2, "shadow map"), (300, 21, 402, 6, "scene")]


def test_the_views_of_a_snapshot(kit):
    result = kit.open(game()).report("draws,shaders,textures,arrays")
    assert result.values("draws", "frame draw call mode vertices indices instances program textures framebuffer gpu_ns "
                                  "vertex_invocations fragment_invocations") == [
        (3, 1, "glDrawElements", "triangles", 4, 6, 2, 1, "5", 7, 900_000, 8, 1024),
        (3, 2, "glClear", None, None, None, None, None, None, 0, 100_000, None, None)]
    assert result.values("shaders", "program stage source") == [(1, "vert", VERTEX_SHADER.decode())]
    assert result.values("textures", "texture target width height format levels") == [(5, "TEXTURE_2D", 4, 2, "RGBA8", 3)]
    assert result.values("arrays", "draw array name type components first count") == [(1, 2, "corner", "FLOAT", 2, 0, 4)]
    missing = kit.report("draws", "--snapshot", 4)
    assert not missing.rows("draws") and "no snapshot of frame 4" in missing.notes("draws")


def test_the_report_of_an_edit_that_got_furthest_counts(kit):
    result = kit.open(game()).report("replacements")
    assert result.values("replacements", "state frame frame_change_pct draws_after_ns") == [("compared", 13, -25, None)]
    assert result.notes("replacements").endswith("The frame time went from 20.0ms to 15.0ms, which is 25% shorter.")


@pytest.mark.parametrize("times", [(20, 60), (60, 20)])
def test_a_range_shows_the_last_snapshot_of_any_process_before_its_end(kit, times):
    """If there is none before the end of the range, the first one after it is shown."""
    run = Recording(100, plugins=["frames"])
    for pid, time in enumerate(times, 1):
        run.process("p", pid).snapshot(time, frame=time, parts=[("draw", {"draw": 1})])
    kit.open(run)
    assert [kit.report("draws", "--to", end).values("draws", "frame") for end in ("10ms", "40ms", "80ms")] == [[20], [20], [60]]


def test_markers(kit):
    columns = "name kind count total_ns self_ns max_ns"
    assert kit.open(game()).report("markers").milliseconds("markers", columns) == [
        ("draw", "slice", 46, 46 * 10, 46 * 6, 10), ("update", "slice", 46, 46 * 5 + 80, 46 * 5 + 80, 85),
        ("shadows", "slice", 46, 46 * 4, 46 * 4, 4), ("swap", "instant", 46, None, None, None)]
    assert kit.report("markers", "--from", "2ms", "--to", "12ms").milliseconds("markers", "name total_ns self_ns") == \
        [("draw", 7, 6), ("update", 3, 3), ("shadows", 1, 1)]


def test_a_marker_inside_itself_counts_once_in_the_total(kit):
    run = Recording(100, plugins=["markers"])
    thread = run.process("p", pid=7).main
    with thread.marker("again"):
        thread.runs(10)
        with thread.marker("again"):
            thread.runs(30)
    assert kit.open(run).report("markers").milliseconds("markers", "count total_ns self_ns max_ns") == [(2, 40, 40, 40)]


def test_a_marker_restricts_every_view(kit):
    views = kit.run("list", "views", "--format", "json").values("views", "name")
    result = kit.open(game()).report(",".join(views), "--marker", "draw", "--function", "draw")
    assert result.milliseconds("summary", "duration_ns samples") == [(460, 460)]
    assert result.values("hotspots", "symbol samples") == [("draw", 46 * 6), ("cast_shadows", 46 * 4)]
    assert result.milliseconds("threads", "running_ns sleeping_ns") == [(460, 0)] and not result.rows("waits")
    assert result.milliseconds("slices", "start_ns")[:1] == [5]
    assert [view for view in views if "'draw'" not in result.notes(view)] == []
    assert kit.run("export", "--format", "folded", "--marker", "shadows").out == "game;main;draw;cast_shadows 184\n"
    for name in ("a.html", "a.pprof", "a.trace"):
        kit.run("export", "-o", name, "--marker", "draw").expect()
    nothing = kit.report(",".join(views), "--marker", "nothing", "--function", "main")
    assert not nothing.rows("hotspots") and "named 'nothing'" in nothing.notes("hotspots")


def test_waits_in_different_slices_of_a_marker_stay_apart(kit):
    run = Recording(100, plugins=["markers", "locks"])
    thread = run.process("p", pid=7).main
    thread.sleeps(10).waits(30, "mutex", "first", None).sleeps(10).waits(50, "mutex", "second", None)
    for start, length in ((20, 10), (60, 10), (80, 5)):
        thread.now = start
        with thread.marker("step"):
            thread.now += length
    assert kit.open(run).report("waits", "--marker", "step").milliseconds("waits", "object waits wait_ns") == \
        [("second", 1, 10 + 5), ("first", 1, 10)]

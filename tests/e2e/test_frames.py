"""Rendered frames and snapshots of real programs, which draw with Mesa's software renderer."""
import os
import re
import signal
import struct
import subprocess
from collections import Counter

import pytest
from graphics import gl_workload
from harness import MS, children_of, wait_for
from readers import read_png
from requirements import needing

GPU = ["--preset", "gpu"]


@pytest.fixture
def painter(kit):
    return gl_workload(kit, "painter")


def record(kit, *arguments, **options):
    return kit.record(*GPU, *arguments, **options)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("api, how, cause", [("gl", "compute", "rebuild_the_world"), ("es", "sleep", "wait_for_the_disk")])
def test_the_slow_frame_and_its_cause(kit, painter, api, how, cause):
    record(kit, painter, api, 300, how)
    result = kit.report("frames,slow_frames,findings")
    (surface,), slowest = result.rows("frames"), result.rows("slow_frames")
    assert (surface["frames"], len(slowest), slowest[0]["frame"], slowest[0]["janky"]) == (300, 299, 200, True)
    text = result.by("findings", "kind")["jank"]["text"]
    assert re.search(f"frame 200 .*{cause}.*'update'", text), text


@pytest.mark.parametrize("api", ["gl", "es"])
def test_passes_add_up_to_frames_and_surfaces(kit, painter, api):
    record(kit, painter, api, 20, who="user")
    result = kit.report("passes,frames,slow_frames")
    passes = result.rows("passes")
    tenth = [row for row in passes if row["frame"] == 10]
    frame = result.by("slow_frames", "frame")[10]
    assert [row["pass"] for row in tenth] == ["framebuffer 1, 32x32", "framebuffer 0, 64x64", "flush"]
    assert 0 < frame["gpu_ns"] == sum(row["gpu_ns"] for row in tenth) < frame["duration_ns"]
    assert frame["start_ns"] - MS < tenth[0]["start_ns"] < frame["start_ns"] + frame["duration_ns"]
    assert result.rows("frames")[0]["gpu_ns"] == sum(row["gpu_ns"] for row in passes)


@pytest.mark.parametrize("api, frame", [("gl", 3), ("es", 1)])
def test_a_snapshot_and_its_folder(kit, painter, api, frame):
    alone = kit.finish(kit.start(painter, api, 5)).out
    assert record(kit, "--snapshot", frame, painter, api, 5).out == alone and alone.startswith("sum ")
    result = kit.report("draws,textures,slow_frames")
    assert [(row["call"], row["vertices"], row["indices"], row["textures"], row["framebuffer"], row["frame"])
            for row in result.rows("draws")] == [("glDrawElements", 4, 6, "1", 1, frame), ("glClear", None, None, None, 0, frame),
                                                 ("glDrawArrays", 3, None, "2", 0, frame)]
    first = result.rows("draws")[0]
    assert first["gpu_ns"] > 0 and frame not in result.by("slow_frames", "frame")
    assert (first["vertex_invocations"], first["fragment_invocations"]) == (None, None) if api == "es" else \
        4 <= first["vertex_invocations"] <= 6 and first["fragment_invocations"] >= 32 * 32
    assert [(row["width"], row["height"], row["format"], row["levels"]) for row in result.rows("textures")] == \
        [(16, 8, "RGBA8", 5), (32, 32, "RGBA8", 1)]

    assert kit.run("export", "--format", "snapshot", "-o", "out").status == 0
    folder = kit.folder / "out"
    assert read_png(folder / "texture-1.png") == [[(16 * x, 32 * (7 - y), 7, 255) for x in range(16)] for y in range(8)]
    assert (folder / "program-1.frag").read_text().endswith("} // <b>\x1b\n")
    assert struct.unpack("6H", (folder / "draw-1-array-1.bin").read_bytes()) == (0, 1, 2, 2, 1, 3)
    assert struct.unpack("6f", (folder / "draw-3-array-1.bin").read_bytes()) == (1, -1, -1, 1, 1, 1)
    assert "corner,FLOAT,2,1,3" in (folder / "arrays.csv").read_text() and "glClear" in (folder / "draws.csv").read_text()


@pytest.mark.slow
def test_the_program_runs_on_after_a_kill(kit, painter):
    alone = kit.finish(kit.start(painter, "gl", 100)).out
    lanetop = kit.start_collecting("record", *GPU, "--snapshot", 90, painter, "gl", 100, "on")
    (child,) = children_of(lanetop.pid)
    wait_for(lambda: "LANETOP_FRAMES" in open(f"/proc/{child}/maps").read(), "the first frame")
    lanetop.send_signal(signal.SIGKILL)
    assert kit.finish(lanetop).out == alone


PLAIN = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int has_gl = 0, has_next = 1;
#ifndef STATIC
    has_gl = dlsym(RTLD_DEFAULT, "eglSwapBuffers") != NULL;
    has_next = dlsym(RTLD_NEXT, "atoi") && dlsym(RTLD_NEXT, "atoi") == dlsym(RTLD_DEFAULT, "atoi");
#endif
    printf("%d %d\\n", has_gl, has_next);
    return 5;
}"""


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-static", "-DSTATIC"]), ("gcc", ["-fsanitize=address"]),
                                             needing("musl-gcc", [])])
def test_a_program_with_no_graphics(kit, compiler, flags):
    (kit.folder / "plain.c").write_text(PLAIN)
    program = kit.compile(kit.folder / "plain", kit.folder / "plain.c", *flags, compiler=compiler)
    assert record(kit, program, status=5).out == "0 1\n"
    assert "No frame was seen" in kit.run("report").out


def test_another_preloaded_library_finds_what_comes_after_it(kit):
    (kit.folder / "wrap.c").write_text('#define _GNU_SOURCE\n#include <dlfcn.h>\nint getuid(void) '
                                       '{ return 1 + ((int (*)(void))dlsym(RTLD_NEXT, "getuid"))(); }\n')
    library = kit.compile(kit.folder / "wrap.so", kit.folder / "wrap.c", "-shared", "-fPIC")
    assert record(kit, "sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{library}" id -ru').out == f"{os.getuid() + 1}\n"


@pytest.mark.slow
def test_attaching_says_why_there_are_no_frames(kit, painter):
    target = kit.start_target(painter, "gl", 10000, "on")
    assert "command that lanetop launches" in kit.json("frames", *GPU, "-p", target.pid, "--duration", 0.2).notes("frames")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("program", [needing("glxgears"), needing("es2gears_x11")])
def test_the_frame_rate_agrees_with_the_programs_own(kit, display, program):
    """These programs print their own frame rate five seconds after their first frame.

    They count the time before the first frame is shown, and lanetop does not. A first run caches the shaders, so
    that this time is short.
    """
    kit.run("record", "--plugins", "frames", "--duration", 1, program)
    out = kit.run("record", "--plugins", "frames", "--duration", 6.5, "stdbuf", "-oL", program).out
    count, fps = re.search(r"(\d+) frames in .* = +([\d.]+) FPS", out).groups()
    frames = sorted(kit.report("slow_frames").rows("slow_frames"), key=lambda row: row["frame"])[:int(count) - 1]
    assert len(frames) * 1e9 / sum(row["duration_ns"] for row in frames) == pytest.approx(float(fps), rel=0.02)


@pytest.mark.slow
@pytest.mark.needs("apitrace")
@pytest.mark.parametrize("program, api, second", [needing("glmark2", "gl", "shadow"), needing("glmark2-es2", "egl", "desktop")])
def test_a_snapshot_of_glmark2_agrees_with_apitrace(kit, display, program, api, second):
    scenes = ["-s", "64x64", "-b", "build:nframes=7", "-b", f"{second}:nframes=4"]
    record(kit, "--snapshot", 9, program, *scenes)
    result = kit.report("frames,draws,shaders")
    assert kit.finish(kit.start("apitrace", "trace", "--api", api, "-o", "calls", program, *scenes)).status == 0
    dump = subprocess.check_output(["apitrace", "dump", "--color=never", kit.folder / "calls"], text=True)
    calls = re.findall(r"^\d+ (\w+)\((.*?)\)(?: = .*?)?(?: //.*?)?\n(?=\n*(?:\d+ |//|\Z))", dump, re.MULTILINE | re.DOTALL)
    swaps, draws, sources, attached, used, program_now = 0, [], {}, {}, set(), 0
    for name, arguments in calls:
        values = dict(re.findall(r"(\w+) = (\w+)", arguments))
        swaps += name.endswith("SwapBuffers")
        if swaps > 8:
            continue
        if name == "glShaderSource":
            sources[values["shader"]] = re.search(r'string = &"(.*)", length', arguments, re.DOTALL)[1]
        elif name == "glAttachShader":
            attached.setdefault(int(values["program"]), {})[values["shader"]] = sources[values["shader"]]
        elif name == "glDeleteProgram":
            attached.pop(int(values["program"]), None)
        elif name == "glUseProgram":
            program_now = int(values["program"])
        elif swaps == 8 and re.match("glDraw(Arrays|Elements)|glClear$", name):
            is_draw = name != "glClear"
            draws.append((name, int(values["count"]) if is_draw else None, program_now if is_draw else None))
            used |= {(program_now, source) for source in attached[program_now].values()} if is_draw else set()
    assert sum(row["frames"] for row in result.rows("frames")) == swaps == 11
    assert [(row["call"], row["indices"] or row["vertices"], row["program"]) for row in result.rows("draws")] == draws
    assert Counter((row["program"], row["source"]) for row in result.rows("shaders")) == Counter(used) and len(draws) >= 5


@pytest.mark.slow
def test_a_snapshot_by_key(kit, terminal, painter):
    terminal.start(*GPU, painter, "gl", 10000, "on", size=(120, 40))
    terminal.wait("GPU passes")
    terminal.keys("K")
    terminal.wait(r"glDrawElements +triangles +4 +6[\s\S]*glDrawArrays")


def test_a_slow_frame_is_a_trigger(kit, painter):
    result = kit.record("--trigger", "frame>30ms", "-o", "slow.data", painter, "es", 210, "sleep")
    frames = [frame for file in kit.folder.glob("slow-*.data")
              for frame in kit.report("slow_frames", "-i", file).values("slow_frames", "frame")]
    assert "'frame>30ms' fired at" in result.err and 200 in frames

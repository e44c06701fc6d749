"""The pictures, meshes and static counts of a snapshot, in reports, in the exported folder and on the screen."""
import base64
import ctypes
import re
import struct
import subprocess
import zlib

import pytest
from builder import Recording
from harness import wait_for
from readers import read_png

RED, GREEN, BLUE, BLACK = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0, 0, 0, 255)
RGBA = "r8n,g8n,b8n,a8n"


def with_snapshot(*parts):
    run = Recording(100, plugins=["frames"])
    run.process("p", 7).snapshot(50, frame=3, parts=parts)
    return run


def packed(*pixels):
    return bytes(byte for pixel in pixels for byte in pixel)


def picture(content, width, height, layout=RGBA, top_first=1, **fields):
    return "picture", {"draw": 1, "level": 0, "width": width, "height": height, "layout": layout, "top_first": top_first,
                       **fields}, content


def draw(number, **fields):
    return "draw", {"draw": number, "call": f"vkCmdDraw{number}", **fields}


def array(name, kind, components, *values):
    count = len(values) // components
    return ("array", {"draw": 1, "array": len(name), "name": name, "type": kind, "components": components, "count": count},
            struct.pack(f"{len(values)}{'f' if kind == 'FLOAT' else 'H'}", *values))


def exported(kit, *parts):
    kit.open(with_snapshot(*parts)).run("export", "-o", "out.snapshot").expect()
    return kit.folder / "out.snapshot"


@pytest.mark.parametrize("layout, content, colour", [
    ("b8n,g8n,r8n,a8n", bytes([1, 2, 3, 4]), (3, 2, 1, 4)),
    ("b5n,g6n,r5n", struct.pack("H", 31 << 11 | 21 << 5), (255, 85, 0, 255)),
    ("r10n,g10n,b10n,a2n", struct.pack("I", 1 << 30 | 341 << 10 | 1023), (255, 85, 0, 85)),
    ("r16f,g16f,b16f,a16f", struct.pack("4e", 0.25, 7, -1, float("nan")), (64, 255, 0, 0)),
    ("r11f,g11f,b10f", struct.pack("I", 15 << 27 | 13 << 6), (64, 0, 255, 255)),
    ("r8s,g8s", struct.pack("2b", 127, -127), (255, 0, 0, 255)),
    ("d32f", struct.pack("f", 0.25), (64, 64, 64, 255)),
])
def test_pixel_formats(kit, layout, content, colour):
    assert read_png(exported(kit, picture(content, 1, 1, layout, target=4)) / "draw-1.png") == [[colour]]


def test_each_picture_changes_the_last_one_of_its_own_target(kit):
    folder = exported(kit, picture(packed(RED, RED, BLUE, (0, 0, 255, 9)), 2, 2, target=0, top_first=0),
                      picture(packed(BLACK), 1, 1, target=5, draw=2),
                      picture(struct.pack("2I", 1, 1) + packed(GREEN), 2, 2, target=0, draw=3, changes=1))
    assert [read_png(folder / f"draw-{number}.png") for number in (1, 2, 3)] == \
        [[[BLUE, BLUE], [RED, RED]], [[BLACK]], [[BLUE, BLUE], [RED, GREEN]]]


def test_damaged_pictures_are_left_out(kit):
    damaged = [(packed(RED), 2, 2), (packed(RED), 2**40, 2**40), (packed(RED), 1, 1, "r0n"), (packed(RED), 1, 1, "r32x"),
               (packed(RED), 1, 1, "r7f,g25n"), (bytes(9), 1, 1, ",".join(["r8n"] * 9))]
    runs = [struct.pack("2I", 1, 1) + packed(RED), struct.pack("2I", 0, 2**32 - 1), b"\0"]
    folder = exported(kit, *[picture(*each, target=1, draw=9) for each in damaged],
                      *[picture(packed(RED), 1, 1, target=number, draw=number) for number in (2, 3, 4)],
                      *[picture(run, 1, 1, target=number, draw=9, changes=1) for number, run in enumerate(runs, 2)])
    assert sorted(path.name for path in folder.glob("*.png")) == ["draw-2.png", "draw-3.png", "draw-4.png"]


@pytest.mark.parametrize("mode, indices, faces", [
    ("triangles", (5, 6, 7, 7, 6, 8), ["f 1//1 2//2 3//3", "f 3//3 2//2 4//4"]),
    ("triangle_fan", (0, 1, 2, 3), ["f 1//1 2//2 3//3", "f 1//1 3//3 4//4"]),
    ("triangle_strip", (0, 1, 2, 65535, 3, 2, 1), ["f 1//1 2//2 3//3", "f 4//4 3//3 2//2"]),
    ("line_loop", (0, 1, 3), ["l 1 2", "l 2 4", "l 4 1"]),
    ("patches", (0, 3), ["p 1", "p 4"]),
])
def test_meshes(kit, mode, indices, faces):
    folder = exported(kit, array("[indices]", "UNSIGNED_SHORT", 1, *indices), array("normal", "FLOAT", 3, *(0, 0, 1) * 4),
                      array("position", "FLOAT", 2, 0, 0, 1, 0, 0, 1, 1.5, 1), draw(1, mode=mode))
    assert (folder / "draw-1.obj").read_text().splitlines() == \
        ["v 0 0 0", "v 1 0 0", "v 0 1 0", "v 1.5 1 0", *["vn 0 0 1"] * 4, *faces]


# `shade` has 2 arithmetic operations, 1 special one and 1 fetch, and is called twice. `main` adds 3 and 1 of its own.
SHADER = """#version 450
#define UNUSED(x) (x * x + \\
    x)
layout(binding = 0) uniform sampler2D map;
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 colour;
float never_called(float x) { return exp(x * x); }
vec4 shade(vec2 where) { return texture(map, where * -1.5e-3) * sin(where.x); /* a + b */ }
void main()
{
    colour = shade(at) + shade(at.yx); // c * d
    colour = max(colour, sqrt(colour)) / vec4(textureSize(map, 0), 1, 1);
}
"""


@pytest.mark.parametrize("language", ["glsl", "crlf", pytest.param("spirv", marks=pytest.mark.needs("glslangValidator"))])
def test_static_counts(kit, language):
    code = SHADER.replace("\n", "\r\n" if language == "crlf" else "\n").encode()
    if language == "spirv":
        subprocess.run(["glslangValidator", "--quiet", "-V", "--stdin", "-S", "frag"], input=code, cwd=kit.folder, check=True)
        code = (kit.folder / "frag.spv").read_bytes()
    run = with_snapshot(("shader", {"program": 2, "stage": "frag"}, code), draw(1, program=2))
    result = kit.open(run).report("shaders,draws")
    assert result.values("shaders", "static_arithmetic static_special static_texture") == [(7, 3, 2)]
    assert result.values("draws", "static_fragment_arithmetic static_vertex_arithmetic") == [(7, None)]


@pytest.mark.parametrize("code", [b"void main() { main(); a /* b", b"}}{(", b"\x03\x02\x23\x07" + bytes(16) + b"\x36\0\xff\xff"])
def test_broken_shaders_are_still_listed(kit, code):
    result = kit.open(with_snapshot(("shader", {"program": 2, "stage": "frag"}, code))).report("shaders")
    assert result.values("shaders", "program static_arithmetic") == [(2, 0)]


def two_passes():
    """The second draw turns the first pixel green. It uses a blue texture, whose smaller level is red."""
    return with_snapshot(
        ("values", {"kind": "state", "program": 2}, b"blendEnable\ttrue\n"),
        picture(packed(*[RED] * 4, *[BLACK] * 4), 4, 2, target=0), draw(1, gpu_ns=1000, program=1, **{"pass": 1}),
        ("texture", {"texture": 6, "width": 2, "height": 2, "levels": 2, "format": "R8G8B8A8_UNORM"}),
        picture(packed(*[BLUE] * 4), 2, 2, texture=6, draw=2), picture(packed(RED), 1, 1, texture=6, draw=2, level=1),
        ("values", {"kind": "uniform", "draw": 2}, b"tint\x1b[2J\t0 1 0\n"),
        picture(struct.pack("2I", 0, 1) + packed(GREEN), 4, 2, target=0, draw=2, changes=1),
        draw(2, gpu_ns=9000, program=2, textures=6, **{"pass": 2}), draw(3, gpu_ns=500, **{"pass": 2}))


def test_the_totals_of_passes_and_the_values_of_draws(kit):
    result = kit.open(two_passes()).report("snapshot_passes,resources")
    assert result.values("snapshot_passes", "pass first_draw draws gpu_ns") == [(1, 1, 1, 1000), (2, 2, 2, 9500)]
    assert set(result.values("resources", "draw program kind value")) == {
        (2, None, "uniform", "0 1 0"), (None, 2, "state", "true")}


def open_snapshot(kit, terminal, *flags, **options):
    kit.open(two_passes())
    terminal.start("view", *flags, size=(120, 40), **options)
    terminal.wait("FILE")
    terminal.tmux("pipe-pane", f"cat >{kit.folder}/raw")
    terminal.keys(*"8LLL")
    terminal.wait("vkCmdDraw3")
    terminal.keys("Tab")
    terminal.wait("After draw 1")


def test_the_split_view(kit, terminal):
    open_snapshot(kit, terminal)
    terminal.keys(*">" * 6)
    terminal.wait(r"vkCmdDraw2[\s\S]*vkCmdDraw1[\s\S]*vkCmdDraw3")
    terminal.keys("g")
    terminal.wait(r"│ Draw 2: [\s\S]*│ 6: 2x2 [\s\S]*│ tint\\x1b\[2J: 0 1 0[\s\S]*│ blendEnable: true[\s\S]*After draw 2, 4x2")
    line = terminal.place_of("After draw 2")[1] + 1
    assert {terminal.cells()[line][x][1] for x in (1, 30)} == {46, 196}  # green and red
    terminal.type(f"\x1b[<35;3;{line + 1}M")
    terminal.wait("pixel 0, 0: red 0, green 255, blue 0, alpha 255")
    terminal.keys("V")
    terminal.wait("Texture 6, level 0, 2x2; .* blue 255")
    terminal.keys("M")
    terminal.wait("Texture 6, level 1, 1x1; .* red 255")
    terminal.keys("E")
    terminal.wait("only while its program runs")
    terminal.keys("t", "t", "t")
    terminal.wait(r" 2 +\? +2 +2 +9.50us")


def sent(kit, pattern):
    return wait_for(lambda: re.findall(pattern, (kit.folder / "raw").read_bytes()), pattern)


def test_kittys_protocol(kit, terminal):
    open_snapshot(kit, terminal, env="TERM=xterm-kitty")
    whole, width, height = sent(kit, rb"(\x1b_Ga=T,[^;]*s=(\d+),v=(\d+)[\s\S]*?m=0;[^\x1b]*\x1b)")[0]
    chunks = re.findall(rb";([^\x1b]*)", whole)
    dots = zlib.decompress(base64.b64decode(b"".join(chunks)))
    assert max(map(len, chunks)) <= 4096
    middle = 3 * int(width) * (int(height) * 3 // 4)
    assert len(dots) == 3 * int(width) * int(height) and (dots[:3], dots[middle:middle + 3]) == (bytes(RED[:3]), bytes(3))
    terminal.keys("2")
    assert sent(kit, rb"\x1b_Ga=T[\s\S]*\x1b_Ga=d")


def test_sixels_are_used_once_the_terminal_says_that_it_has_them(kit, terminal):
    open_snapshot(kit, terminal)
    assert sent(kit, rb"\x1b\[c")
    terminal.type("\x1b[?1;2;4cj")  # what tmux answers, and then a key
    terminal.wait("After draw 2[\\s\\S]*▀")
    terminal.keys("k")
    terminal.wait("After draw 1")
    terminal.type("\x1b[?62;4;22c")
    data = sent(kit, rb"\x1bP[^\x1b]*\x1b\\")[0]
    dots, palette = ctypes.POINTER(ctypes.c_ubyte)(), ctypes.POINTER(ctypes.c_ubyte)()
    width, height = ctypes.c_int(), ctypes.c_int()
    results = map(ctypes.byref, (dots, width, height, palette, ctypes.c_int()))
    assert ctypes.CDLL("libsixel.so.1").sixel_decode_raw(data, len(data), *results, None) == 0
    top, bottom = (palette[3 * dots[at]:3 * dots[at] + 3] for at in (0, width.value * (height.value * 3 // 4)))
    assert top == pytest.approx(RED[:3], abs=8) and bottom == pytest.approx(BLACK[:3], abs=8)

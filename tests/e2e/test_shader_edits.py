"""Replacing a shader while the program runs. The scene's middle band is green, and has an expensive shader."""
import re

import pytest
from graphics import VALIDATION

GL_HEADER = "#version 300 es\nprecision highp float;\nuniform vec4 tint;\nout vec4 colour;\n"
VULKAN_HEADER = ("#version 450\nlayout(push_constant) uniform Pushed { vec4 tint; };\nlayout(location = 0) out vec4 colour;\n"
                 "layout(binding = 9) uniform sampler2D unbound;\n")


def costly_shader(kit, command):
    kit.record("--plugins", "frames", "--snapshot", 1, *command)
    (row,) = [row for row in kit.report("shaders").rows("shaders") if row["static_special"]]
    return row


def write_edit(kit, api, colour):
    header = VULKAN_HEADER if api == "vulkan" else GL_HEADER
    (kit.folder / "my edit").write_text(f"{header}void main() {{ colour = {colour}; }}\n")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.light
@pytest.mark.parametrize("api", ["gl", "es", "vulkan"])
def test_a_cheap_shader_shortens_the_frame(kit, scene, api):
    shader = costly_shader(kit, scene(api, 1))["id"]
    write_edit(kit, api, "tint.grga")
    edited = kit.record("--replace-shader", f"{shader}=my edit", "--snapshot", 28, *scene(api, 30))
    assert edited.out.endswith("middle 255 0 255\n")
    result = kit.report("replacements,shaders,slow_frames")
    (row,) = result.rows("replacements")
    assert (row["shader"], row["state"], row["frame"]) == (shader, "compared", 13)
    assert row["frame_change_pct"] < -50 and row["draws_after_ns"] < row["draws_before_ns"] / 2
    before = sorted(frame["duration_ns"] for frame in result.rows("slow_frames") if frame["frame"] < 12)
    assert row["frame_before_ns"] == before[5]
    assert [each["id"] for each in result.rows("shaders")
            if each["replaced"] and "tint.yxyw" in each["source"].replace("grga", "yxyw")
            ] == [shader]
    assert re.search(r"frame time went from \S+ to \S+, which is \d+% shorter", kit.run("report").out)


@pytest.mark.slow
@pytest.mark.parametrize("api, colour, error", [
    ("gl", "no_such_name", "no_such_name"), ("vulkan", "no_such_name", "no_such_name"),
    ("vulkan", "texture(unbound, vec2(0))", "reads 'unbound'"), ("vulkan", "vec4(1)", None)])
def test_a_bad_edit_leaves_the_old_shader(kit, scene, api, colour, error):
    shader = costly_shader(kit, scene(api, 1))["id"]
    write_edit(kit, api, colour)
    kit.env.update(VALIDATION)
    out = kit.record("--replace-shader", f"{shader}=my edit", "--set", "frames.baseline_frames=0", *scene(api, 2)).out
    (row,) = kit.report("replacements").rows("replacements")
    assert re.fullmatch(f"sum \\w+, middle {'0 255 0' if error else '255 255 255'}\n", out)
    assert row["state"] == "failed" and error in row["error"] if error else (row["state"], row["frame"]) == ("applied", 1)


@pytest.mark.slow
@pytest.mark.needs("spirv-dis")
@pytest.mark.parametrize("api", ["vulkan"])
def test_spirv_is_shown_and_edited_as_assembly_without_spirv_cross(kit, scene, api):
    (kit.folder / "bin").mkdir()
    for tool in ("spirv-dis", "spirv-as", "spirv-val"):
        (kit.folder / "bin" / tool).symlink_to(f"/usr/bin/{tool}")
    kit.env["PATH"] = str(kit.folder / "bin")
    shader = costly_shader(kit, scene(api, 1))
    (kit.folder / "edit").write_text(shader["source"].replace("OpConstant %float 4\n", "OpConstant %float -4\n"))
    edited = kit.record("--replace-shader", f"{shader['id']}=edit", "--set", "frames.baseline_frames=0", "--snapshot", 1,
                        *scene(api, 1))
    assert edited.out.endswith("middle 255 255 255\n")
    kit.env["PATH"] = "/nowhere"
    assert "install spirv-cross or spirv-tools" in kit.report("shaders").notes("shaders")


@pytest.mark.parametrize("value, words", [("nothing", ["ID=FILE"]), ("3=file", ["such as gl-frag"]),
                                          ("gl-frag-00000000=absent", ["absent", "No such file"])])
def test_a_wrong_replacement_is_refused(kit, value, words):
    kit.run("record", "--replace-shader", value, "true").assert_refused(2, *words)


def test_a_shader_that_no_draw_uses_is_named(kit):
    write_edit(kit, "gl", "tint")
    assert "gl-frag-00000000 is not in use" in kit.run("--headless", "--replace-shader", "gl-frag-00000000=my edit", "true").out


@pytest.mark.slow
@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_editing_on_the_screen(kit, terminal, scene, api):
    """The second edit starts from the first one, which has a mistake."""
    (kit.folder / "editor").write_text('#!/bin/sh\nif grep -q mistake "$1"; then sed -i s/mistake/3/ "$1"; '
                                       'else sed -i s/3000/mistake/ "$1"; fi\n')
    (kit.folder / "editor").chmod(0o755)
    kit.env["EDITOR"] = str(kit.folder / "editor")
    terminal.start("--plugins", "frames", *scene(api, 1000000), size=(120, 40))
    terminal.wait("Frames")
    terminal.keys("K")
    terminal.wait("Draw 1: ")
    terminal.keys("Down", "Down")
    terminal.wait("Draw 3: [\\s\\S]* 1 special")
    terminal.keys("E")
    terminal.wait(r"Edit 1 of \S+ failed, so the shader stays as it was:[\s\S]*mistake")
    terminal.keys("K")
    terminal.wait("Draw 3: ")
    terminal.keys("E")
    terminal.wait(r"Edit 2 of \S+ is in use from frame \d+\. The frame time went from[\s\S]*its\s+draws\s+went")
    assert len(list(kit.folder.glob("*-frag-*.frag"))) == 2

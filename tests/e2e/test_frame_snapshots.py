"""Snapshots of OpenGL and Vulkan frames. The scene has three bands, and the middle one has an expensive shader."""
import re
import subprocess

import pytest
from graphics import GL_HEADERS, VALIDATION, ZINK, Backdrop, add_layer, complaints, draws_by_gfxreconstruct
from harness import BUILD, ROOT
from readers import read_png

APIS = ["gl", "es", "vulkan"]
BLACK, GREEN = (0, 0, 0, 255), (0, 255, 0, 255)


def snapshot(kit, command, frame=2):
    """Also checks that the program draws and prints the same as it does alone."""
    alone = kit.finish(kit.start(*command)).expect()
    assert kit.record("--plugins", "frames", "--snapshot", frame, *command).out == alone.out and alone.out.startswith("sum ")
    return kit.report("draws,shaders,textures,resources,snapshot_passes,passes")


def exported(kit):
    kit.run("export", "-o", "out.snapshot").expect()
    return kit.folder / "out.snapshot"


def values_of(result, draw):
    return {row["name"]: row["value"] for row in result.rows("resources")
            if row["draw"] == draw["draw"] or row["program"] == draw["program"]}


def bands_of(result):
    return [row for row in result.rows("draws") if row["mode"]]


@pytest.mark.parametrize("api", APIS)
def test_each_draw_has_its_values_its_picture_and_its_mesh(kit, scene, api):
    result = snapshot(kit, scene(api, 3))
    bands = bands_of(result)
    assert {row["api"] for row in result.rows("draws")} == {"vulkan" if api == "vulkan" else "opengl"}
    assert not result.notes("draws")
    assert [(row["vertices"], row["static_fragment_special"]) for row in bands] == [(4, 0), (4, 1), (4, 0)]
    assert api == "es" or all(row["vertex_invocations"] == 4 and row["fragment_invocations"] >= 64 * 16 for row in bands)
    values = {name.split(".")[-1]: value for name, value in reversed(values_of(result, bands[2]).items())}
    assert [values[name] for name in ("height", "turn", "shift", "tint")] == ["0.25", "1 0 0.125 1", "0.625", "0 0 0 1"]
    assert values["position"] == "4 of 2 x FLOAT: -1 -1, 1 -1, -1 1, 1 1"
    assert values["rasterizationSamples" if api == "vulkan" else "SAMPLES"] == "4"
    assert "sin(" in next(row["source"] for row in result.rows("shaders")
                          if (row["program"], row["stage"]) == (bands[1]["program"], "frag"))

    folder = exported(kit)
    pictures = [read_png(folder / f"draw-{row['draw']}.png") for row in bands]
    first, last = (12, 52) if api == "vulkan" else (52, 12)
    assert [[any(picture[y][32][:3]) for y in (first, 32, last)] for picture in pictures] == \
        [[True, False, False], [True, True, False], [True, True, True]]
    assert pictures[2][32][32] == GREEN and pictures[2][first][32] == (255, 0, 64, 255)
    assert (folder / f"draw-{bands[0]['draw']}.obj").read_text() == "v -1 -1 0\nv 1 -1 0\nv -1 1 0\nv 1 1 0\nf 1 2 3\nf 3 2 4\n"


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.light
@pytest.mark.parametrize("api", APIS)
def test_the_expensive_draw_ranks_first(kit, scene, api):
    result = snapshot(kit, scene(api, 5), frame=3)
    assert max(result.rows("draws"), key=lambda row: row["gpu_ns"]) == bands_of(result)[1]
    assert sum(result.values("snapshot_passes", "gpu_ns")) == sum(result.values("draws", "gpu_ns"))
    if api == "vulkan":
        assert result.values("passes", "frame pass") == [(frame, "framebuffer 0, 64x64") for frame in (1, 2, 4)]
        assert result.rows("passes")[-1]["gpu_ns"] > bands_of(result)[1]["gpu_ns"] / 4


@pytest.mark.slow
@pytest.mark.parametrize("api", ["vulkan"])
@pytest.mark.parametrize("how, passes", [("pass", [1, 3]), ("subpasses", [1, 3]), ("dynamic", [1, 1, 1, 1]), ("query", [1, 3])])
def test_each_kind_of_vulkan_pass_stays_valid(kit, scene, api, how, passes):
    kit.env.update(VALIDATION)
    result = snapshot(kit, scene(api, 3, how))
    assert result.values("draws", "call") == ["vkCmdDispatch", *["vkCmdDrawIndexed"] * 3]
    assert result.values("snapshot_passes", "draws") == passes
    assert [bool(time) for time in result.values("draws", "gpu_ns")] == [True, True, how != "query", True]
    assert ("cannot be interrupted" in result.notes("draws")) == (how == "query")
    assert result.values("textures", "format levels") == [("R8G8B8A8_UNORM", 1), ("BC1_RGB_UNORM_BLOCK", 2)]
    values = values_of(result, bands_of(result)[0])
    assert values["set 0 binding 0"].startswith("1 x UNIFORM_BUFFER_DYNAMIC") and values["set 0 binding 3"].endswith("unused")
    assert values["set 0 binding 0[0]"] == "buffer 1, 48 bytes at 256" and "SHADER_READ_ONLY" in values["set 0 binding 2[0]"]
    folder = exported(kit)
    assert read_png(folder / "draw-1.png") == [[(16 * x, 16 * y, 64, 0) for x in range(16)] for y in range(16)]
    assert read_png(folder / "texture-2.png") == [[(255, 0, 0, 255)] * 8] * 8 and read_png(folder / "draw-4.png")[32][32] == GREEN


@pytest.mark.slow
@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_a_texture_over_the_limit_is_left_out(kit, scene, api):
    result = snapshot(kit, scene(api, 1, "huge"), frame=1)
    assert re.search("limit, and lacks 0 draws and the contents of [123] ", result.notes("draws"))
    assert result.rows("textures")[0]["width"] == 5000 and not (exported(kit) / "texture-1.png").exists()


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize("api", ["es"])
def test_draws_over_the_limit_are_counted(kit, scene, api):
    kit.env["LP_NUM_THREADS"] = "0"
    kit.record("--plugins", "frames", "--snapshot", 1, *scene(api, 1, "many"))
    result = kit.report("snapshot_passes")
    assert result.values("snapshot_passes", "draws") == [50000] and "lacks 5 draws" in result.notes("snapshot_passes")


@pytest.mark.parametrize("api", ["vulkan"])
def test_the_counters_of_a_vulkan_driver_and_what_we_do_not_know(kit, scene, api):
    mock = kit.compile(kit.folder / "mock.so", ROOT / "tests/mocks/vulkan_counters.c", "-shared", "-fPIC")
    add_layer(kit, "VK_LAYER_MOCK_counters", mock)
    result = snapshot(kit, scene(api, 2))
    assert [(row["draw"], row["name"], row["value"]) for row in result.rows("resources") if row["kind"] == "counter"][:4] == \
        [(1, "Indices", "0"), (1, "ALU busy", "12.5 %"), (2, "Indices", "6"), (2, "ALU busy", "12.5 %")]
    result = snapshot(kit, scene(api, 2, "future"))
    assert result.values("draws", "indices gpu_ns") == [(None, None), (6, None), (6, None), (6, None)]
    assert re.search("uses vkCmdFromTheFutureMOCK .* does not know: VK_MOCK_from_the_future", result.notes("draws"))


@pytest.mark.parametrize("api", ["gl"])
def test_the_counters_of_a_gl_driver(kit, scene, api):
    mock = kit.compile(kit.folder / "mock.so", ROOT / "tests/mocks/gl_counters.c", "-shared", "-fPIC", "-D_GNU_SOURCE",
                       *GL_HEADERS)
    result = snapshot(kit, ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {mock}" exec "$@"', "sh", *scene(api, 2)])
    values = values_of(result, result.rows("draws")[2])
    assert (values["Cycles"], values["ALU busy"]) == (str(2**32 + 3), "12.5")


# Mode 0 presents at once. In the default mode a thread of Mesa does it later, so the window can be a frame behind.
VKCUBE = ["vkcube", "--c", 4, "--width", 96, "--height", 64, "--present_mode", 0]


def glmark2(name, program="glmark2"):
    return [program, "-s", "96x64", "-b", f"{name}:nframes=4"]


@pytest.mark.slow
@pytest.mark.needs("gfxrecon-convert", "vkcube", "glmark2")
@pytest.mark.parametrize("command, settings", [(VKCUBE, {}), (glmark2("desktop"), ZINK)], ids=["vkcube", "zink"])
def test_a_real_vulkan_program_agrees_with_gfxreconstruct_and_stays_valid(kit, display, command, settings):
    kit.env.update(settings)
    expected = draws_by_gfxreconstruct(kit, command, 4)
    kit.env.update(VALIDATION)
    alone = kit.finish(kit.start(*command)).expect()
    assert complaints(kit.record("--plugins", "frames", "--snapshot", 4, *command)) <= complaints(alone)
    result = kit.report("frames,draws")
    assert result.values("draws", "call vertices") == expected and expected and result.values("frames", "frames") == [4]


@pytest.mark.slow
@pytest.mark.needs("vkcube", "glmark2", "glmark2-es2")
@pytest.mark.parametrize("command, settings, corner", [
    (VKCUBE, {}, 100), (glmark2("effect2d"), ZINK, 0), (glmark2("shadow"), {}, 0), (glmark2("desktop", "glmark2-es2"), {}, 0),
], ids=["vkcube", "zink", "gl", "es"])
def test_the_picture_after_the_last_draw_is_the_window(kit, display, command, settings, corner):
    """Zink's last frame may not reach the window before that is closed, so its scene is one that stands still."""
    kit.env.update(settings)
    backdrop = Backdrop(kit)
    kit.record("--plugins", "frames", "--snapshot", 4, *command)
    picture = read_png(exported(kit) / f"draw-{len(kit.report('draws').rows('draws'))}.png")
    assert picture == backdrop.pixels(96, 64, corner, corner) and len({pixel for row in picture for pixel in row}) > 20


@pytest.mark.needs("glmark2")
def test_the_first_frame_after_a_context_was_destroyed(kit, display):
    """glmark2 clears the window in one context, and then draws its scene in a new one."""
    kit.record("--plugins", "frames", "--snapshot", 1, *glmark2("build"))
    assert kit.report("draws").values("draws", "frame call")[-1] == (1, "glDrawArrays")


ANDROID_LAYER = BUILD / "helpers/libVkLayer_lanetop.so"
# Each of these is in Android 10's C library.
IN_BIONIC = """__errno __tls_get_addr calloc clock_gettime close connect fcntl free ftruncate getenv getpid getsockopt getuid
malloc memchr memcmp memcpy memmove memset mmap process_vm_readv pthread_mutex_lock pthread_mutex_unlock qsort read reallocarray
sendmsg setsockopt snprintf socket strcmp strcspn strlen strncmp strnlen strstr syscall vasprintf vsnprintf write""".split()


def test_the_android_layer_needs_only_androids_c_library():
    symbols = subprocess.check_output(["nm", "-D", ANDROID_LAYER], text=True)
    assert set(re.findall(r" [Uw] (\S+)", symbols)) <= set(IN_BIONIC)
    assert re.findall(r" T (\S+)", symbols) == [
        "AndroidGLESLayer_GetProcAddress", "AndroidGLESLayer_Initialize", "vkEnumerateDeviceLayerProperties",
        "vkEnumerateInstanceExtensionProperties", "vkEnumerateInstanceLayerProperties", "vkGetDeviceProcAddr",
        "vkGetInstanceProcAddr"]


@pytest.mark.needs("root", "unshare")
@pytest.mark.parametrize("api", ["es", "vulkan"])
def test_the_android_layer_in_mocks_of_androids_loaders(kit, scene, api):
    """On a phone the socket has a fixed name, so the test has a network namespace of its own."""
    loader = kit.compile(kit.folder / "libc.so", ROOT / "tests/mocks/android_egl.c", "-shared", "-fPIC", "-D_GNU_SOURCE",
                         "-l:libEGL.so.1")
    (kit.folder / "libdl.so").symlink_to(loader)
    add_layer(kit, "VK_LAYER_LANETOP_frames", ANDROID_LAYER)
    kit.finish(kit.start("unshare", "--net", "env", f"LD_PRELOAD={loader}", "ASAN_OPTIONS=verify_asan_link_order=0", kit.lanetop,
                         "record", "--plugins", "frames", "--snapshot", 2, "env", f"GLES_LAYER={ANDROID_LAYER}",
                         f"LD_LIBRARY_PATH={kit.folder}", *scene(api, 3))).expect()
    result = kit.report("draws")
    assert len(bands_of(result)) == 3 and "--gpu-layers" in result.notes("draws")
    assert read_png(exported(kit) / f"draw-{bands_of(result)[1]['draw']}.png")[32][32] == GREEN

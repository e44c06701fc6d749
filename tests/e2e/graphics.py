"""Programs that draw with Mesa's software renderers, a display for them, and independent records of their draws."""
import ctypes
import json
import os
import re
import subprocess
import sys

import pytest
from harness import ROOT, wait_for
from requirements import require

GL_HEADERS = [f"-I{ROOT}/core/include", f"-I{ROOT}/plugins/frames/helper", "-idirafter/usr/include/khronos-api"]
VALIDATION = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
              "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"}
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}


def gl_workload(kit, name):
    require("eglinfo")
    kit.env["MESA_SHADER_CACHE_DIR"] = str(kit.installed / f"shaders-{os.geteuid()}")
    return kit.workload(name, *GL_HEADERS, "-l:libEGL.so.1", "-l:libGLESv2.so.2")


@pytest.fixture
def display(kit):
    require("Xvfb")
    server = kit.start("Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-noreset", "-screen", 0, "640x560x24")
    kit.env["DISPLAY"] = ":" + server.stdout.readline().decode().strip()
    kit.env["MESA_SHADER_CACHE_DIR"] = str(kit.installed / f"shaders-{os.geteuid()}")
    yield
    server.terminate()
    server.wait()


@pytest.fixture
def scene(kit, request):
    """A function that gives the command of the scene with three bands. `api` is "gl", "es" or "vulkan"."""
    if request.node.callspec.params["api"] != "vulkan":
        program = gl_workload(kit, "scene")
        return lambda api, frames, how="": [program, api, frames, how]
    require("vkcube", "glslangValidator", "spirv-cross")
    request.getfixturevalue("display")
    program = kit.workload("vulkan_scene", "-lvulkan", "-l:libX11.so.6")
    for source in (ROOT / "tests/workloads/shaders").iterdir():
        if not (binary := program.parent / f"{source.name}.spv").exists():
            subprocess.run(["glslangValidator", "--quiet", "-V", "-o", binary, source], check=True)
    return lambda api, frames, how="": [program, program.parent, frames, how or "pass"]


def add_layer(kit, name, library):
    """Puts a Vulkan layer below lanetop's."""
    (kit.folder / "layer.json").write_text(json.dumps({"file_format_version": "1.1.0", "layer": {
        "name": name, "type": "GLOBAL", "library_path": str(library), "api_version": "1.3.0", "implementation_version": "1",
        "description": "For a test"}}))
    kit.env.update(VK_LAYER_PATH=str(kit.folder), VK_INSTANCE_LAYERS=name)


def complaints(result):
    """The kinds of message that Vulkan's validation layer has printed."""
    return set(re.findall(r"(?:VUID|UNASSIGNED|SYNC)-[\w.-]+", result.out + result.err))


def draws_by_gfxreconstruct(kit, command, frame):
    """The name and the count of vertices of each draw that the program submits for a frame."""
    settings = ["VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct", "GFXRECON_CAPTURE_FILE=calls.gfxr",
                "GFXRECON_CAPTURE_FILE_TIMESTAMP=false"]
    kit.finish(kit.start("env", *settings, *command)).expect()
    subprocess.run(["gfxrecon-convert", "--output", "calls.jsonl", "calls.gfxr"], cwd=kit.folder, check=True, capture_output=True)
    recorded, frames = {}, [[]]
    for line in (kit.folder / "calls.jsonl").read_text().splitlines():
        call = json.loads(line).get("vkFunc", {"name": "", "args": {}})
        name, arguments = call["name"], call["args"]
        if name == "vkBeginCommandBuffer":
            recorded[arguments["commandBuffer"]] = []
        elif re.match("vkCmdDraw|vkCmdDispatch", name):
            count = sum(each["vertexCount"] for each in arguments.get("pVertexInfo", [])) or arguments.get("vertexCount")
            recorded[arguments["commandBuffer"]].append((name, count))
        elif name == "vkQueueSubmit":
            frames[-1] += [draw for submit in arguments["pSubmits"] or [] for buffer in submit["pCommandBuffers"] or []
                           for draw in recorded[buffer]]
        elif name == "vkQueuePresentKHR":
            frames.append([])
    return frames[frame - 1]


class Backdrop:
    """A window without a background. It keeps the pixels that another window has left in front of it."""

    def __init__(self, kit):
        self.process = kit.start(sys.executable, __file__, stdin=subprocess.PIPE,
                                 env={**kit.env, "PYTHONPATH": ":".join(sys.path)})
        assert self.process.stdout.readline() == b"ready\n"

    def pixels(self, width, height, left=0, top=0):
        """Rows of RGBA tuples, as readers.read_png gives them."""
        self.process.stdin.close()
        data = self.process.stdout.read()
        wait_for(lambda: self.process.poll() == 0, "the backdrop")
        return [[(data[at + 2], data[at + 1], data[at], 255) for x in range(width) for at in [4 * ((top + y) * 640 + left + x)]]
                for y in range(height)]


def show_backdrop():
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = x11.XGetImage.restype = ctypes.c_void_p
    server = ctypes.c_void_p(x11.XOpenDisplay(None))
    number = ctypes.c_long
    root = number(x11.XDefaultRootWindow(server))
    window = number(x11.XCreateWindow(server, root, 0, 0, 640, 560, 0, 0, 1, None, number(0), None))
    x11.XMapWindow(server, window)
    x11.XSync(server, 0)
    print("ready", flush=True)
    sys.stdin.read()
    image = x11.XGetImage(server, window, 0, 0, 640, 560, number(-1), 2)
    sys.stdout.buffer.write(ctypes.string_at(ctypes.c_void_p.from_address(image + 16).value, 640 * 560 * 4))


if __name__ == "__main__":
    show_backdrop()

"""Tests the parsers with the output of real devices. That output is not ours to commit, so LANETOP_SAMPLES names its folder."""
import re

import pytest
from harness import MS, SAMPLES
from machine_mock import KGSL, busy_ns
from test_gpu import about, trace_batches

pytestmark = [pytest.mark.needs("GPU samples"), pytest.mark.light]


def sample(name):
    return (SAMPLES / "gpu" / name).read_text().rstrip("\n")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("name, kib, engines", [
    ("amdgpu", 10260, {"gfx": 40}), ("i915", None, {"render": 40, "copy": 40, "video": 20, "video-enhance": 40}),
    ("msm", None, {"gpu": 40}), ("panfrost", 36496, {"fragment": 40, "vertex-tiler": 40}), ("panthor", 16480, {"panthor": 40}),
    ("v3d", 15168, dict.fromkeys(["bin", "render", "tfu", "csd", "cache_clean", "cpu"], 40)),
    ("xe", 24184, {"rcs": 40, "bcs": 40, "vcs": 20, "vecs": 20, "ccs": 10}), ("amdxdna-npu", 0, {"npu-amdxdna": 40}),
])
def test_fdinfo(machine, name, kib, engines):
    text = sample(f"fdinfo/{name}.txt")
    pdev = re.search(r"pdev:\s+(\S+)", text)
    label = "accel0" if "npu" in name else "card0"
    machine.card(0, name, pdev and pdev[1], f"sys/class/{'accel' if 'npu' in name else 'drm'}/{label}/")
    machine.descriptor(0, 3, lambda seconds: re.sub(
        r"(drm-(?:engine-(?!capacity)|cycles|(total-cycles))\S*\s+)(\d+)",
        lambda match: f"{match[1]}{busy_ns(100 if match[2] else 40, int(match[3]))(seconds)}", text))
    counters = machine.run(seconds=0.8)
    assert {row["track"].split()[2]: row["mean"] for row in counters.rows if " engine " in row["track"]} == \
        {engine: about(percent) for engine, percent in engines.items()}
    assert [row["max"] for row in counters.all(label + " memory")] == ([] if kib is None else [kib * 1024])
    assert counters[label + " busy"]["role"] == ("" if "npu" in name else "gpu.busy")


@pytest.mark.slow
def test_sysfs(machine):
    machine.card(0, "amdgpu")
    for source, folder in {"amdgpu": "drm/card0/device", "battery": "power_supply/BAT0", "rapl": "powercap/intel-rapl:0",
                           "thermal_zone0": "thermal/thermal_zone0", "thermal_zone1": "thermal/thermal_zone1",
                           "rk3399-devfreq": "devfreq/ff9a0000.gpu", "rk3588-devfreq": "devfreq/ff9a0000.gpu"}.items():
        for path in (SAMPLES / "gpu/sysfs" / source).iterdir():
            machine.file(f"sys/class/{folder}/{path.name}", sample(path))
    machine.run(seconds=1.7, plugins="gpu_counters,system").assert_steady({
        "card0 busy": 4, "card0 memory used": 1490378752, "card0 system memory used": 144560128, "card0 clock": 852e6,
        "card0 memory clock": 167e6, "mali busy": 22, "mali clock": 2e8, "BAT0 drain": 4.83, "BAT0 charge": 98,
        "bcm2835_thermal zone0": 49.925, "acpitz zone1": -44, "package-0 power 0": 0})
    for name, percent in (("gpubusy.1", 66.230426), ("gpubusy.2", 53.037529)):
        machine.file(KGSL + "gpubusy", sample("sysfs/kgsl/" + name))
        machine.run(seconds=0.2).assert_steady({"kgsl busy": percent})


@pytest.mark.slow
@pytest.mark.needs("system call tracepoints")
@pytest.mark.parametrize("device", ["pixel2", "synthetic"])
def test_batches(machine, device):
    formats = {name: sample(f"tracefs/{device if name == 'retired' else 'pixel2'}.adreno_cmdbatch_{name}.format")
               for name in ("queued", "submitted", "retired")}
    (row,) = trace_batches(machine, formats).rows("tracks")
    assert (row["count"], row["mean_ns"], row["max_ns"]) == (50, 3 * MS, 7 * MS)


@pytest.mark.slow
@pytest.mark.needs("system call tracepoints")
def test_every_format(machine, kit):
    folder = kit.plugin("fields")
    for path in (SAMPLES / "gpu/tracefs").iterdir():
        kit.inside = []
        machine.tracefs({"gpu/sample": ("tee", sample(path))})
        fields = re.findall(r"field:.* (\w+);\toffset:(\d+);\tsize:(\d+)", sample(path))
        kit.env.update(EVENT="gpu:sample", FIELDS=",".join(field[0] for field in fields))
        notes = kit.json("summary", "--plugin-path", folder, "--plugins", "fields", "true", who="root").notes("summary")
        assert len(fields) > 4 and re.findall(r"<(\w+) (\d+) (\d+)>", notes) == fields, path.name

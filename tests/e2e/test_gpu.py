"""Each back end of gpu_counters, with mock drivers whose files change while lanetop reads them.

The mocks change by the clock, so a test of a rate or of a moment is a measurement.
"""
import re

import pytest
from harness import MS, ROOT, SECOND
from machine_mock import CARD, FIFO, KGSL, busy_ns, fdinfo, steps

pytestmark = pytest.mark.light

MIB, GIB = 1 << 20, 1 << 30
HWMON = "device__hwmon__hwmon3__"


def about(percent):
    return pytest.approx(percent, abs=4)


@pytest.mark.measures
@pytest.mark.sanitized
def test_amdgpu_beside_i915(machine):
    machine.card(0, "amdgpu", "0000:03:00.0", device__gpu_busy_percent=steps(20, 80), device__mem_busy_percent=9,
                 device__mem_info_vram_used=steps(GIB, 2 * GIB), **{
                     HWMON + "freq1_input": 1500000000, HWMON + "freq2_input": 875000000, HWMON + "temp1_input": 54000,
                     HWMON + "power1_average": 95500000})
    machine.card(1, "i915", "0000:00:02.0", gt_act_freq_mhz=1150,
                 **{HWMON + "energy1_input": lambda seconds: int(7e9 + 30e6 * seconds)})
    machine.card(2, "simple-framebuffer")
    machine.descriptor(0, 3, fdinfo("amdgpu", 7, "0000:03:00.0", engine_gfx=busy_ns(30), memory_vram="2048 KiB",
                                    resident_vram="2 MiB"))
    machine.descriptor(1, 3, fdinfo("i915", 7, "0000:00:02.0", engine_render=busy_ns(45), engine_video=busy_ns(120),
                                    engine_capacity_video=2))
    counters = machine.run()
    busy = counters["card0 busy"]
    assert (busy["track"], busy["role"], busy["unit"]) == ("card0 busy", "gpu.busy", "%")
    assert (busy["min"], busy["p95"], busy["max"], busy["last"]) == (20, 80, 80, 80) and busy["mean"] == pytest.approx(50, abs=8)
    assert machine.between(0, 0.4).span("card0 busy") == (20, 20)
    assert counters.span("card0 memory used") == (GIB, 2 * GIB) and counters["card0 clock"]["track"] == "card0 clock (250ms)"
    counters.assert_steady({"card0 clock": 1.5e9, "card0 memory clock": 875e6, "card0 temperature": 54, "card0 power": 95.5,
                            "card0 memory busy": 9, "card0 memory": 2 * MIB, "card1 clock": 1.15e9})
    for name, mean in {"card0 engine gfx": 30, "card0 use": 30, "card1 engine render": 45, "card1 engine video": 60,
                       "card1 busy": 60, "card1 power": 30}.items():
        assert counters[name]["mean"] == about(mean), name
    assert [counters[f"card{number} use"]["pid"] for number in (0, 1)] == machine.targets
    assert not counters.all("card2 busy") and "target's use alone" in counters.notes


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("driver, engine", [("msm", "gpu"), ("panfrost", "fragment"), ("panthor", "panthor"), ("v3d", "render"),
                                            ("xe", "rcs")])
def test_the_other_drm_drivers(machine, driver, engine):
    machine.card(0, "msm_dpu" if driver == "msm" else driver)
    machine.file({"xe": CARD.format(0) + "device/tile0/gt0/freq0/act_freq",
                  "msm": "sys/bus/platform/drivers/adreno/5000000.gpu/devfreq/5000000.gpu/cur_freq"}.get(
        driver, CARD.format(0) + "device/devfreq/gpu/cur_freq"), 600 if driver == "xe" else 600000000)
    keys = {"cycles_rcs": busy_ns(0.8), "total_cycles_rcs": busy_ns(2)} if driver == "xe" else \
        {f"engine_{engine}": busy_ns(40), f"cycles_{engine}": busy_ns(10)}
    machine.descriptor(0, 4, fdinfo(driver, 1, total_memory=steps("3 MiB", "3076 KiB"), **keys))
    counters = machine.run()
    assert [counters[name]["mean"] for name in ("card0 busy", f"card0 engine {engine}")] == [about(40)] * 2
    assert counters.span("card0 memory") == (3 * MIB, 3 * MIB + 4096) and counters.span("card0 clock") == (6e8, 6e8)


@pytest.mark.measures
@pytest.mark.sanitized
def test_xe_with_only_the_packages_energy(machine):
    machine.card(0, "xe", "0000:03:00.0", **{HWMON + "energy2_input": lambda seconds: int(7e9 + 30e6 * seconds)})
    assert machine.run()["card0 power"]["mean"] == about(30)


@pytest.mark.measures
@pytest.mark.sanitized
def test_a_shared_client_counts_once(machine):
    machine.card(0, "v3d")
    for process, fd in ((0, 3), (0, 8), (1, 3)):
        machine.descriptor(process, fd, fdinfo("v3d", 11, engine_render=busy_ns(25), total_memory="1 MiB"))
    machine.descriptor(1, 5, fdinfo("v3d", 12, engine_render=busy_ns(10), total_memory="2 MiB"))
    counters = machine.run()
    assert counters["card0 busy"]["mean"] == about(35)
    assert sum(row["mean"] for row in counters.all("card0 use")) == about(35)
    assert sum(row["max"] for row in counters.all("card0 memory")) == 3 * MIB


@pytest.mark.measures
@pytest.mark.sanitized
def test_totals_that_step_back_leap_or_vanish_give_no_spike(machine):
    machine.card(0, "v3d")
    steady = fdinfo("v3d", 1, engine_render=busy_ns(20))
    machine.descriptor(0, 3, lambda seconds: steady(seconds - 5 * (0.3 < seconds < 0.36)))
    machine.descriptor(0, 4, lambda seconds: fdinfo("v3d", 2, engine_bin=1 << 62 if seconds > 0.6 else 0)(0))
    machine.descriptor(1, 3, lambda seconds: fdinfo("v3d", 3, engine_tfu=99 * SECOND)(0) if seconds < 0.9 else None)
    counters = machine.run()
    assert counters["card0 engine render"]["mean"] == about(20) and counters["card0 busy"]["max"] < 75
    assert counters["card0 engine render"]["min"] > 0 and "stepped back" in counters.notes
    assert counters.span("card0 engine bin") == counters.span("card0 engine tfu") == (0, 0)


@pytest.mark.measures
@pytest.mark.sanitized
def test_jobs_that_are_counted_only_at_their_end(machine):
    machine.card(0, "v3d")
    machine.descriptor(0, 3, fdinfo("v3d", 1, engine_csd=lambda seconds: min(int(seconds / 0.4), 3) * 300 * MS))
    counters = machine.run(seconds=1.8)
    assert counters["card0 busy"]["mean"] == about(50) and counters.span("card0 busy") == (0, 100)


@pytest.mark.measures
@pytest.mark.sanitized
def test_a_total_that_starts_again_is_a_gap_and_then_counts(machine):
    machine.card(0, "v3d")
    machine.descriptor(0, 3, fdinfo("v3d", 1, engine_render=lambda seconds: busy_ns(40, 90 * SECOND * (seconds < 0.3))(seconds)))
    machine.run(seconds=2.2)
    assert machine.between(0.6, 1.1).is_unknown("card0 busy")
    assert machine.between(1.7, 2.1)["card0 busy"]["mean"] == about(40)


def test_steady_values_of_a_card_and_of_its_client(machine):
    machine.card(0, "amdgpu", "0000:03:00.0", device__gpu_busy_percent=40, device__mem_info_vram_used=GIB,
                 **{HWMON + "freq1_input": 1500000000, HWMON + "temp1_input": 54000})
    machine.descriptor(0, 3, fdinfo("amdgpu", 7, "0000:03:00.0", engine_gfx=0, resident_vram="2 MiB"))
    counters = machine.run(seconds=0.8)
    counters.assert_steady({"card0 busy": 40, "card0 memory used": GIB, "card0 clock": 1.5e9, "card0 temperature": 54,
                            "card0 memory": 2 * MIB})
    assert (counters["card0 busy"]["role"], counters["card0 memory"]["pid"]) == ("gpu.busy", machine.targets[0])


def test_a_driver_with_its_profiling_off_gives_no_zero(machine):
    machine.card(0, "panfrost", device__profiling=0)
    machine.descriptor(0, 3, fdinfo("panfrost", 1, resident_memory="1 MiB"))
    counters = machine.run(seconds=0.4)
    assert counters.is_unknown("card0 busy") and "echo 1 >" in counters.notes


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("text, words", [("", "empty"), ("\x01\x02 garbage", "no number"), ("12abc", "no number"),
                                         (4294967295, "impossible"), (-3, "impossible"), (None, "is missing")])
def test_a_bad_file_is_a_gap(machine, text, words):
    machine.card(0, "amdgpu", device__gpu_busy_percent=steps(40, text, 60, each=0.4))
    counters = machine.run()
    assert counters.span("card0 busy") == (40, 60) and words in counters.notes
    assert machine.between(0.55, 0.7).is_unknown("card0 busy")


def test_an_unreadable_file_names_the_remedy(machine):
    machine.card(0, "amdgpu", device__gpu_busy_percent=40)
    (machine.kit.folder / CARD.format(0) / "device/gpu_busy_percent").chmod(0)
    counters = machine.run(seconds=0.3, who="user")
    assert counters.is_unknown("card0 busy") and re.search("gpu_busy_percent cannot be read .*denied.*sudo", counters.notes)


@pytest.mark.measures
@pytest.mark.sanitized
def test_a_card_that_disappears(machine):
    machine.card(0, "amdgpu", device__gpu_busy_percent=40, device__mem_info_vram_used=5)
    machine.changing[CARD.format(0)] = steps("here", None, each=0.4)
    machine.written[CARD.format(0)] = "here"
    counters = machine.run()
    assert counters.span("card0 busy") == (40, 40) and "has disappeared" in counters.notes
    assert all(machine.between(0.9, 1.2).is_unknown(name) for name in ("card0 busy", "card0 memory used"))


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.threads
def test_a_read_that_hangs_delays_nothing_else(machine):
    machine.card(0, "amdgpu", device__gpu_busy_percent=steps(40, FIFO, each=0.3))
    machine.card(1, "amdgpu", device__gpu_busy_percent=steps(10, 20, 30, 70, each=0.4))
    counters = machine.run(seconds=1.8, plugins="gpu_counters,thread_states")
    assert "hangs" in counters.notes
    assert machine.between(0.5, 1.8).is_unknown("card0 busy") and machine.between(0.95, 1.1).span("card1 busy") == (30, 30)
    assert all(row["sleeping_ns"] > 1.7 * SECOND for row in machine.kit.report("threads").rows("threads"))


@pytest.mark.slow
def test_a_sleeping_card_is_not_woken(machine):
    machine.card(0, "amdgpu", device__power__runtime_status="suspended", device__gpu_busy_percent=FIFO, device__pp_dpm_sclk=FIFO,
                 device__mem_info_vram_used=5, **{HWMON + "temp1_input": FIFO})
    counters = machine.run()
    assert counters.span("card0 busy") == (0, 0) and counters.span("card0 memory used") == (5, 5) and \
        "hangs" not in counters.notes
    machine.card(0, "xe", device__gpu_busy_percent=None, device__tile0__gt0__freq0__act_freq=FIFO)
    machine.descriptor(0, 3, FIFO)
    counters = machine.run()
    assert counters.span("card0 busy") == (0, 0) and "hangs" not in counters.notes


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("driver", ["panfrost", "xe"])
def test_a_card_that_sleeps_between_jobs(machine, driver):
    def done(seconds):
        return int((seconds // 0.2 * 0.04 + min(seconds % 0.2, 0.04)) * SECOND)
    machine.card(0, driver, device__power__runtime_status=lambda seconds: "active" if seconds % 0.2 < 0.12 else "suspended")
    machine.descriptor(0, 3, fdinfo(driver, 1, engine_render=done))
    counters = machine.run(seconds=2)
    assert [counters[name]["mean"] for name in ("card0 busy", "card0 engine render", "card0 use")] == [about(20)] * 3


ROOTS_FOR_DOCTOR = ["--set", "gpu_counters.sysfs=sys", "--set", "gpu_counters.dev=dev"]


def test_without_a_gpu_there_is_a_note(machine):
    counters = machine.run(seconds=0.1)
    assert not counters.rows and "No GPU" in counters.notes and "No GPU" in machine.kit.run("doctor", *ROOTS_FOR_DOCTOR).out


@pytest.mark.measures
@pytest.mark.sanitized
def test_the_shortest_and_the_longest_period(machine, kit):
    for period in (0, 1001):
        kit.run("--poll", period, "true").assert_refused(2, "from 1ms to 1s")
    machine.card(0, "amdgpu", device__gpu_busy_percent=steps(10, 90, 10, each=0.3), device__mem_info_vram_used=5)
    counters = machine.run("--poll", 1)
    assert counters["card0 busy"]["mean"] == about(30)
    assert machine.run("--poll", 1000, seconds=0.1)["card0 memory used"]["track"] == "card0 memory used"


@pytest.fixture
def nvidia(machine):
    machine.library("nvml", "libnvidia-ml.so.1")
    machine.kit.env["LD_LIBRARY_PATH"] = str(machine.kit.folder)
    return machine


@pytest.mark.measures
@pytest.mark.sanitized
def test_nvidia(nvidia):
    nvidia.file("nvml", steps(f"0 25 0 {nvidia.targets[1]}", f"0 75 0 {nvidia.targets[1]}"))
    counters = nvidia.run()
    assert counters.span("nvidia0 busy") == (25, 75) and counters["nvidia0 busy"]["track"].endswith("(200ms)")
    counters.assert_steady({"nvidia1 busy": 5, **{"nvidia0 " + name: value for name, value in {
        "memory busy": 12, "memory used": 6 * GIB, "clock": 1.98e9, "memory clock": 2.619e9, "power": 312.5, "temperature": 61,
        "SM active": 14, "SM occupancy": 21, "tensor active": 35, "memory bandwidth": 70, "use": 33, "memory": 5 * GIB}.items()}})
    assert counters["nvidia0 use"]["pid"] == nvidia.targets[1]
    assert not counters.all("nvidia1 power") and not counters.all("nvidia1 SM active")


@pytest.mark.slow
def test_an_nvidia_driver_that_counts_samples_it_has_not_written(nvidia):
    nvidia.file("nvml", f"0 25 0 {nvidia.targets[1]} 1")
    assert nvidia.run(seconds=1.6).span("nvidia0 use") == (33, 33)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("later, words", [(15, "has disappeared"), (-1, "hangs")])
def test_an_nvidia_board_that_is_lost_or_hangs(nvidia, later, words):
    nvidia.file("nvml", steps("0 25 0 0", f"0 25 {later} 0"))
    counters = nvidia.run(seconds=2.3)
    assert counters.span("nvidia0 busy") == (25, 25) and words in counters.notes
    assert nvidia.between(1.1, 2.3).is_unknown("nvidia0 busy") and nvidia.between(1.1, 2.3).is_unknown("nvidia0 power")
    assert nvidia.between(1.2, 1.6).span("nvidia1 busy") == (5, 5)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.light
def test_gpus_that_appear_during_a_run(nvidia):
    """NVIDIA's library fails to start until its driver has a board."""
    nvidia.file("nvml", steps("9 0 0 0", "0 25 0 0", each=0.3))
    for name, text in {"sys/bus/pci/drivers/nvidia/0000:3b:00.0/vendor": "0x10de", CARD.format(0) + "device/gpu_busy_percent": 40,
                       CARD.format(0) + "device/uevent": "DRIVER=amdgpu"}.items():
        nvidia.file(name, steps(None, text))
    nvidia.run(seconds=3.5).assert_steady({"card0 busy": 40, "nvidia0 busy": 25})
    assert nvidia.between(0, 0.5).is_unknown("card0 busy")


def test_doctor_names_each_gpu_and_what_it_can_read(nvidia, kit):
    nvidia.file("nvml", "0 25 0 0")
    nvidia.card(0, "amdgpu", device__gpu_busy_percent=40, device__mem_info_vram_used=5)
    lines = " ".join(kit.run("doctor", *ROOTS_FOR_DOCTOR).out.split())
    assert re.search(r"card0[^:]*: busy, memory used", lines) and re.search(r"nvidia0[^:]*Mock 0[^:]*: busy,[^:]* power,", lines)
    assert re.search(r"nvidia1[^:]*: busy, memory busy, memory used, clock, memory clock, temperature", lines)


def test_nvidia_without_its_driver_or_asleep(nvidia):
    nvidia.file("nvml", "9 0 0 0")
    counters = nvidia.run(seconds=0.3)
    assert not counters.rows and re.search("error 9.*nvidia-smi", counters.notes)
    nvidia.file("nvml", "0 25 0 0")
    nvidia.file("sys/bus/pci/devices/0000:3b:00.0/power/runtime_status", "suspended")
    nvidia.run(seconds=0.5).assert_steady({"nvidia0 busy": 0, "nvidia1 busy": 5})
    assert [path.name for path in nvidia.kit.folder.glob("asked-*")] == ["asked-1"]


@pytest.fixture
def adreno(machine):
    machine.files(KGSL, gpu_model="Adreno740v2", gpuclk=680000000, temp=47300,
                  gpu_clock_stats=lambda seconds: f"{int(5e6 + seconds * 4e5)} 77 {int(seconds * 2e5)} ")
    machine.files("sys/class/kgsl/kgsl/", page_alloc=64 * MIB, **{f"proc__{machine.targets[0]}__kernel": 8 * MIB})
    machine.files("sys/kernel/gpu/", gpu_busy="60 %", gpu_clock=680)
    machine.file("dev/kgsl-3d0", "")
    (machine.kit.folder / "dev/kgsl-3d0").chmod(0o666)
    machine.kit.env.update(LD_PRELOAD=str(machine.library("kgsl", "kgsl.so")), CHIP="06030001",
                           ASAN_OPTIONS="exitcode=99:verify_asan_link_order=0")
    return machine


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("chip", ["06030001", "07030001", "43050a01"])
def test_adreno(adreno, chip):
    adreno.kit.env["CHIP"] = chip
    counters = adreno.run("--poll", 50)
    assert counters["kgsl busy"]["mean"] == about(60) and not counters.all("mali busy")
    sixth = chip.startswith("06")
    quads = 408 if sixth else 1099

    def per_vertex(countable):
        return (1000 + countable) / 226 if sixth else 4 * (5900 + 2 * countable) / (225 + 4525)
    counters.assert_steady({"kgsl " + name: value for name, value in {
        "clock": 68e7, "temperature": 47.3, "memory used": 64 * MIB, "memory": 8 * MIB,
        "ALU per fragment": (1040 + 1041 / 2) / quads, "EFU per fragment": 1039 / quads,
        "textures per fragment": 910 / (4 * quads if sixth else 1101),
        "ALU per vertex": per_vertex(35), "EFU per vertex": per_vertex(34), "textures per vertex": per_vertex(33)}.items()})


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("setting, words", [({"GATED": "1"}, "perfcounter"), ({"FULL": "1"}, "busy"),
                                            ({"CHIP": "05040001"}, "6xx")])
def test_adreno_counters_that_are_refused(adreno, setting, words):
    adreno.kit.env.update(setting)
    counters = adreno.run("--poll", 50, seconds=0.9, who="user")
    assert words in counters.notes and not counters.all("kgsl ALU per fragment") and counters["kgsl busy"]["mean"] == about(60)
    assert re.search("batches are missing: .*sudo", counters.notes)


def test_an_idle_adreno_is_not_woken_and_an_old_one_reports_its_own_average(adreno):
    adreno.file(KGSL + "gpu_clock_stats", "5 5 5 ")
    adreno.run(seconds=0.7).assert_steady({"kgsl busy": 0})
    assert not (adreno.kit.folder / "asked").exists()
    adreno.file(KGSL + "gpu_clock_stats", None)
    adreno.file(KGSL + "gpubusy", " 250000 1000000")
    counters = adreno.run(seconds=0.3)
    assert counters.span("kgsl busy") == (25, 25) and counters["kgsl busy"]["track"].endswith("(1s)") and \
        "awake" in counters.notes


@pytest.mark.measures
@pytest.mark.sanitized
def test_an_adreno_whose_totals_stand_still(adreno):
    adreno.file(KGSL + "gpu_clock_stats", "5 5 5 ")
    adreno.file(KGSL + "gpubusy", lambda seconds: f" {900000 + int(seconds * 2)} 1000000")
    counters = adreno.run(seconds=2.5)
    assert counters["kgsl busy"]["last"] == about(90) and "power scaling is off" in counters.notes


def event_format(name, **offsets):
    fields = "".join(f"\tfield:u64 {field};\toffset:{offset};\tsize:8;\tsigned:0;\n" for field, offset in offsets.items())
    return f"name: {name}\nID: 0\nformat:\n\tfield:short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n{fields}\nprint fmt: \"\""


def trace_batches(machine, formats):
    calls = {"queued": "tee", "submitted": "vmsplice", "retired": "splice"}
    machine.tracefs({f"kgsl/adreno_cmdbatch_{name}": (calls[name], text) for name, text in formats.items()})
    machine.file(KGSL + "gpubusy", "0 0")
    program = machine.kit.compile(machine.kit.folder / "batches", ROOT / "tests/mocks/batches.c")
    return machine.kit.json("tracks,slices,summary", "--plugins", "gpu_counters", *machine.roots, program, who="root")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("system call tracepoints")
def test_adreno_batches(machine):
    result = trace_batches(machine, {"queued": event_format("queued", id=16), "submitted": event_format("submitted", ticks=24),
                                     "retired": event_format("retired", id=16, start=32, retire=40)})
    rows = result.by("tracks", "track")
    for context, count, ms in ((5, 40, 2), (9, 10, 7)):
        row = rows[f"batches of context {context}"]
        assert (row["role"], row["count"], row["mean_ns"], row["max_ns"]) == ("gpu.work", count, ms * MS, ms * MS)
        assert row["per_second"] == pytest.approx(count * SECOND / result.summary["duration_ns"], rel=0.01)
    starts = [int(start) - result.summary["start_monotonic_ns"] for start in re.findall(r"batch \d (\d+)", result.err)]
    errors = sorted(abs(row["start_ns"] - start) for row, start in zip(result.rows("slices"), starts, strict=True))
    assert errors[40] < MS and "left out" in result.notes("tracks")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("files, clock", [
    ({"class/misc/mali0/device/utilization": "{}", "class/misc/mali0/device/cur_freq": 848000}, 848e6),
    ({"kernel/gpu/gpu_busy": "{}%", "kernel/gpu/gpu_clock": 572000, "kernel/gpu/gpu_tmu": "45.0"}, 572e6),
    ({"kernel/ged/hal/gpu_utilization": "{} 0 9", "kernel/ged/hal/current_freqency": "3 900000"}, 9e8),
    ({"class/devfreq/gpufreq/gpu_scene_aware/utilisation": "{}", "class/devfreq/gpufreq/cur_freq": 6 * 10**8}, 6e8),
    ({"class/devfreq/fb000000.gpu-mali/load": "{}@300000000Hz", "class/devfreq/fb000000.gpu-mali/cur_freq": 3 * 10**8}, 3e8),
], ids=["Pixel", "Exynos", "MediaTek", "Kirin", "Rockchip"])
def test_mali(machine, files, clock):
    for name, text in files.items():
        machine.file("sys/" + name, steps(str(text).format(15), str(text).format(65), each=0.25))
    counters = machine.run(seconds=0.6)
    assert counters.span("mali busy") == (15, 65) and counters.span("mali clock") == (clock, clock)
    assert [row["max"] for row in counters.all("mali temperature")] == [45] * ("kernel/gpu/gpu_tmu" in files)

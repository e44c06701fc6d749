"""The plugin system, with the real kernel and with mock sensors."""
import os
import re
from pathlib import Path

import pytest
from harness import SECOND
from machine_mock import FIFO, Counters, steps

MIB = 1 << 20


def use(kit, what, mib):
    return Counters(kit.json("counters", "--plugins", "system", kit.workload("resources"), what, mib, who="user"))


@pytest.mark.measures
@pytest.mark.sanitized
def test_loopback_traffic(kit):
    counters = use(kit, "network", 300)
    assert [counters["lo " + way]["total"] for way in ("sent", "received")] == [pytest.approx(300 * MIB, rel=0.05)] * 2


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("a disk")
def test_disk_writes(kit):
    os.sync()
    counters = use(kit, "disk", 200)
    assert counters["written to storage"]["total"] == pytest.approx(200 * MIB, rel=0.05)
    disks = [row["total"] for row in counters.rows if row["track"].endswith(" written")]
    assert max(disks) == pytest.approx(200 * MIB, rel=0.05)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("a disk")
def test_a_parent_is_not_charged_with_its_childs_writes(kit):
    counters = Counters(kit.json("counters", "--plugins", "system", "sh", "-c",
                                 f"{kit.workload('resources')} disk 20; sleep 0.6"))
    written = {row["comm"]: row["total"] for row in counters.all("written to storage")}
    assert written["sh"] == 0 and written["resources"] >= 20 * MIB


@pytest.mark.measures
@pytest.mark.sanitized
def test_allocated_memory(kit):
    counters = use(kit, "memory", 400)
    assert counters["resident memory"]["max"] == pytest.approx(400 * MIB, rel=0.05)
    assert counters["page faults"]["total"] == pytest.approx(400 * MIB / os.sysconf("SC_PAGESIZE"), rel=0.05)
    whole = int(re.search(r"\d+", Path("/proc/meminfo").read_text())[0]) * 1024
    assert counters["memory used"]["mean"] + counters["memory available"]["mean"] == pytest.approx(whole, rel=0.01)


def test_the_machines_memory_and_a_processes_resident_memory(kit):
    target = kit.start_target(kit.workload("shares"), 600)
    counters = Counters(kit.watch("counters", target.pid, "--plugins", "system"))
    whole = int(re.search(r"\d+", Path("/proc/meminfo").read_text())[0]) * 1024
    resident = int(Path(f"/proc/{target.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    assert counters["memory used"]["last"] + counters["memory available"]["last"] == pytest.approx(whole, rel=1e-5)
    assert counters["resident memory"]["last"] == pytest.approx(resident, abs=MIB)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("root")
def test_throttling_under_a_real_quota(kit, cgroup, steal):
    result = kit.json("counters,findings,summary", "--duration", 2, *cgroup[1], kit.workload("shares"), 60, who="root")
    counters, top = Counters(result), result.rows("findings")[0]
    (throttled,) = [row for row in counters.rows if row["role"] == "cgroup.throttled"]
    # The quota counts CPU time, so it lasts longer while time is stolen.
    assert 0.6 * SECOND - steal.ns / 2 < throttled["mean"] < 0.8 * SECOND and throttled["track"].endswith(kit.folder.name)
    findings = result.by("findings", "kind")
    assert "quota of 0.3 CPUs" in findings["throttled"]["text"] and "runnable" not in findings and top["kind"] == "throttled"
    assert "throttled" not in kit.json("findings", kit.workload("shares"), 0.5).by("findings", "kind")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.light
@pytest.mark.parametrize("version", [1, 2])
def test_the_tightest_limits_of_either_version(machine, version):
    for pid, path in zip(machine.targets, ("/", "/pod/app")):
        machine.file(f"proc/{pid}/cgroup", f"0::{path}" if version == 2 else f"3:cpuset:/\n2:cpu,cpuacct:{path}\n1:memory:{path}")
    for folder, quota, limit in (("pod", 150000, None), ("pod/app", None, 512 * MIB)):
        if version == 2:
            files = {"cpu.max": f"{quota or 'max'} 100000", "memory.max": limit or "max", "memory.current": 100 * MIB,
                     "cpu.stat": lambda seconds: f"nr_throttled 4\nthrottled_usec {int(seconds * 4e5)}"}
        else:
            files = {"cpu.cfs_quota_us": quota or -1, "cpu.cfs_period_us": 100000, "memory.usage_in_bytes": 100 * MIB,
                     "memory.limit_in_bytes": limit or 9223372036854771712,
                     "cpu.stat": lambda seconds: f"nr_throttled 4\nthrottled_time {int(seconds * 4e8)}"}
        for name, text in files.items():
            machine.file(f"sys/fs/cgroup/{name.split('.')[0] if version == 1 else '.'}/{folder}/{name}", text)
    counters = machine.run(plugins="system")
    counters.assert_steady({"CPU quota of /pod": 150, "memory limit of /pod/app": 512 * MIB, "memory of /pod/app": 100 * MIB})
    assert counters["throttled time of /pod"]["mean"] == pytest.approx(0.4 * SECOND, rel=0.1)


def test_a_cgroup_outside_our_namespace_does_not_get_our_limits(machine):
    for pid in machine.targets:
        machine.file(f"proc/{pid}/cgroup", "0::/../other")
    machine.file("sys/fs/cgroup/cpu.max", "50000 100000")
    assert not [row for row in machine.run(plugins="system", seconds=0.4).rows if "quota" in row["track"]]


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.light
def test_cpu_use_pressure_and_totals_that_wrap(machine):
    def ticks(seconds):
        busy, idle = 1000 + int(seconds * 250), 1000 + int(seconds * 750)
        return f"cpu  {busy} 0 0 {idle} 0 0 0 0\ncpu0 {busy} 0 0 1000 0 0 0 0\ncpu1 0 0 0 {idle} 0 0 0 0\nintr 5"
    machine.files("proc/", stat=ticks, pressure__io=lambda seconds: f"some avg10=0.00 total={int(seconds * 2e5)}\nfull total=0",
                  net__dev=lambda seconds: f"a\nb\n  eth0:{(2**32 - 500000 + int(seconds * 1e6)) % 2**32} 0 0 0 0 0 0 0 9")
    counters = machine.run(plugins="system", seconds=2.3)
    assert [counters[name]["mean"] for name in ("CPU use", "cpu0 use", "cpu1 use")] == pytest.approx([25, 100, 0], abs=2)
    assert counters["io pressure"]["mean"] == pytest.approx(0.2 * SECOND, rel=0.1)
    assert 0.5e6 < counters["eth0 received"]["min"] <= counters["eth0 received"]["max"] < 1.5e6


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.light
def test_sensors(machine):
    machine.files("sys/class/", thermal__thermal_zone0__type="cpu", thermal__thermal_zone0__temp=steps(41500, 66000, each=1),
                  thermal__thermal_zone1__type="broken", thermal__thermal_zone1__temp=-274000,
                  hwmon__hwmon1__name="drivetemp", hwmon__hwmon1__temp1_input=FIFO, power_supply__usb__type="USB",
                  remoteproc__remoteproc0__name="cdsp", remoteproc__remoteproc0__state=steps("offline", "running", each=1),
                  devfreq__npu__cur_freq=10**9)
    machine.files("sys/class/power_supply/battery/", type="Battery", status="Discharging", voltage_now=4000000,
                  current_now=-500000, capacity=81, temp=312)
    machine.files("sys/class/power_supply/mouse/", type="Battery", scope="Device", capacity=40)
    machine.files("sys/class/powercap/intel-rapl:0/", name="package-0", max_energy_range_uj=10**11,
                  energy_uj=lambda seconds: int(10**11 + (seconds - 1) * 20e6) % 10**11)
    counters = machine.run(plugins="system", seconds=2.7)
    counters.assert_steady({"battery drain": 2, "battery charge": 81, "battery temperature": 31.2, "npu clock": 1e9})
    assert counters.span("cpu zone0") == (41.5, 66) and counters.span("cdsp running") == (0, 1)
    assert counters.span("package-0 power 0") == pytest.approx((20, 20), rel=0.15)
    assert not counters.all("mouse charge")
    assert counters.is_unknown("broken zone1") and "'broken zone1' gave an impossible" in counters.notes


@pytest.mark.measures
def test_among_many_idle_processes_each_keeps_its_figures_and_a_late_rise_is_not_spread_out(kit):
    script = "for i in $(seq 40); do sleep 2 & done; sleep 1.5; for i in $(seq 20); do /bin/true; done; wait"
    kit.record("--set", "system.poll=50", "sh", "-c", script)
    sleepers = [row for row in kit.report("processes").rows("processes") if row["command"] == "sleep 2"]
    assert len(sleepers) == 40 and all(row["resident"] > 100_000 for row in sleepers)
    quiet = kit.report("counters", "--from", "0.7s", "--to", "1.3s")
    rows = [row for row in quiet.rows("counters") if row["track"] == "page faults"]
    assert len(rows) >= 41 and all(row["max"] == 0 for row in rows)

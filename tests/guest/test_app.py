"""--app, with mocks of run-as, pm and the zygote."""
import pytest
from guest import LANETOP

GAME = "com.example.game"


def start_app_later(guest, run):
    assert b"aiting for " + GAME.encode() in run.stderr.readline()
    return guest.start_script(f"exec {guest.workload('zygote')} 10001 {GAME}", "root")


@pytest.mark.measures
@pytest.mark.parametrize("who", ["shell", "root"])
def test_it_waits_for_the_app_and_follows_its_processes(guest, who):
    run = guest.start_lanetop("record", "--app", GAME, "-o", f"a {who}'s.data", who=who)
    guest.finish(start_app_later(guest, run))
    assert guest.finish(run).status == 0
    result = guest.run("report", "-i", f"a {who}'s.data", "--format", "json", "--view", "summary,hotspots", who=who)
    functions = result.by("hotspots", "symbol")
    assert functions["draw_frames"]["samples"] > functions["upload_saves"]["samples"] > 200
    assert "another_apps_work" not in functions and result.summary["processes"] == 2
    assert guest.shell(f"ls /data/data/{GAME}/code_cache || :").split() in ([], ["lanetop"])


@pytest.mark.measures
def test_a_signal_reaches_the_copy_in_the_app(guest):
    run = guest.start_script(f"echo $$; exec {LANETOP} record --app {GAME} -o ended.data")
    pid = int(run.stdout.readline())
    app = start_app_later(guest, run)
    guest.shell(f"sleep 1; kill {pid}")
    assert guest.finish(run).status == 0
    guest.finish(app)
    result = guest.run("report", "-i", "ended.data", "--format", "json", "--view", "summary")
    assert 0 < result.summary["samples"] < 2500 and "cut short" not in result.notes("summary")


@pytest.mark.parametrize("who, package, words", [
    ("shell", "com.example.absent", ["no app", "pm list packages"]),
    ("root", "com.example.absent", ["no app", "pm list packages"]),
    ("shell", "com.example.store", ["not debuggable", "android:debuggable", "adb root"]),
])
def test_an_app_that_is_missing_or_not_debuggable(guest, who, package, words):
    guest.run("record", "--app", package, who=who).assert_refused(1, package, *words)


def test_the_shell_reads_the_counters_that_the_app_may_not(guest):
    """An Adreno's files are put where only the shell's user can reach them, as are the machine's own counters."""
    gpu = "/sys/class/kgsl/kgsl-3d0"
    guest.shell(f"busybox mount -t tmpfs -o mode=750,gid=2000 none /sys/class; mkdir -p {gpu} /sys/class/thermal/thermal_zone0; "
                f"cd {gpu}; echo 585000000 >gpuclk; echo Adreno640 >gpu_model; echo 1 4 >gpubusy; "
                "cd ../../thermal/thermal_zone0; echo skin >type; echo 41000 >temp; chmod -R a+rX /sys/class/*; "
                "chown 0:2000 /proc/meminfo; chmod 440 /proc/meminfo")
    try:
        assert guest.finish(guest.start_script(f"run-as {GAME} cat /proc/meminfo || run-as {GAME} ls {gpu}")).status == 1
        run = guest.start_lanetop("--format", "json", "--view", "counters", "--plugins", "system,gpu_counters", "--app", GAME,
                                  "--duration", 300)
        guest.finish(start_app_later(guest, run))
        result = guest.finish(run).expect()
    finally:
        guest.shell("busybox umount /sys/class; chmod 444 /proc/meminfo")
    highest = dict(result.values("counters", "track max"))
    assert {585e6, 41} <= set(highest.values()) and highest["memory used"] > 0, highest

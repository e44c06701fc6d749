"""lanetop-adb, with the real adb and adbd."""
import json
import os
import shlex
import signal
import socket
import struct
import subprocess
import threading

import pytest
from guest import LANETOP, WORK
from harness import BUILD, SECOND, Terminal, wait_for
from recipes import Recipe

ADB = BUILD / "lanetop-adb"


@pytest.fixture
def shell_user(guest, tmp_path):
    """Starts lanetop-adb in an empty folder, for the device on which we are uid 2000."""
    def start(*arguments, **env):
        return guest.start(ADB, *map(str, arguments), cwd=tmp_path, start_new_session=True,
                           env={**guest.env, "ANDROID_SERIAL": guest.serials["shell"], **env})
    return start


def report_here(path, view):
    table = json.loads(subprocess.check_output([BUILD / "lanetop", "report", "-i", path, "--format", "json", "--view", view]))
    assert "cut short" not in " ".join(table["notes"])
    return table


def hotspots_here(path):
    return {row["symbol"]: row for row in report_here(path, "hotspots")["rows"] if row["symbol"] != "[unsampled]"}


def assert_refused(result, *words):
    assert result.status and not result.out and result.err.count("\n") == 1, result.err
    assert result.err.startswith("lanetop-adb: ") and all(word in result.err for word in words), result.err


def test_the_live_screen_takes_keys_and_its_recording_comes_back(guest):
    terminal = Terminal(guest)
    command = [ADB, "-s", guest.serials["shell"], "-o", "live.data", guest.workload("shares"), 2]
    terminal.start_shell(f"stty -g >modes-before; echo shell-text; {shlex.join(map(str, command))}; echo $? >status; "
                         "exec sleep 300")
    try:
        terminal.wait(r"ENDED[\s\S]*sixty")
        assert "█" in terminal.lane("shares") and "\x1b[3" in terminal.text("-e")
        terminal.resize(120, 36)
        terminal.wait(r"^.{118}")
        terminal.keys("?")
        terminal.wait("Start here")
        terminal.keys("q")
        terminal.wait("ENDED")
        terminal.keys("q")
        assert terminal.status() == 0
        terminal.assert_restored()
    finally:
        terminal.close()
    assert guest.shell("stat -c %u live.data") == "2000\n" and (guest.folder / "live.data").stat().st_mode & 0o777 == 0o600
    functions = hotspots_here(guest.folder / "live.data")
    # An emulated CPU misses timer interrupts while the host is busy, so the count of samples says little. The states do not.
    assert functions["sixty"]["total"] > functions["thirty"]["total"] > functions["ten"]["total"] > 0
    assert report_here(guest.folder / "live.data", "summary")["rows"][0]["cpu_ns"] > 0.97 * 2 * SECOND


def test_the_linux_console(guest):
    guest.shell(f"TERM=linux {LANETOP} {guest.workload('shares')} 0.3 <>/dev/tty1 >&0 2>&0 & echo $! >console.pid")
    try:
        wait_for(lambda: all(word in guest.shell("cat /dev/vcs1") for word in ("ENDED", "sixty", "####")), "the console")
    finally:
        guest.shell("kill $(cat console.pid)")


def test_arguments_arrive_as_typed(guest, shell_user):
    words = ["", "two  words", "it's", '"', "$HOME", "`id`", "$(id)", "a;b", "*", "\\", "line\n\n", "-s", "é", "'\\''", "~",
             "\udcff"]
    result = shell_user("record", "-o", "/dev/null", "--", "sh", "-c", 'for word; do print -rn -- "[$word]"; done; exit 7',
                        "sh", *words)
    out, _ = result.communicate()
    assert (os.fsdecode(out), result.returncode) == ("".join(f"[{word}]" for word in words), 7)


def test_nothing_of_ours_is_in_the_commands_environment(guest, shell_user):
    assert "lanetop" not in guest.finish(shell_user("record", "-o", "/dev/null", "env")).out.replace("_=" + LANETOP, "").lower()


def test_it_pushes_only_what_the_device_lacks(guest, shell_user):
    assert guest.finish(shell_user("--version")).err == ""
    guest.shell("echo lanetop 0.0.1 arm64 0 >lanetop/VERSION; chown -R 0 lanetop")
    assert "pushing" in guest.finish(shell_user("--version")).err
    assert guest.finish(shell_user("--version")).err == ""


def test_ctrl_c_ends_a_recording_and_an_older_one_is_kept(guest, shell_user, tmp_path):
    (tmp_path / "it's mine.data").write_text("older")
    run = shell_user("record", "-o", f"{WORK}/it's mine.data", "sh", "-c", f"{guest.workload('shares')} 0.5; echo; sleep 100")
    run.stdout.readline()
    os.killpg(run.pid, signal.SIGINT)
    assert "pulled" in guest.finish(run).err
    assert next(iter(hotspots_here(tmp_path / "it's mine.data"))) == "sixty"
    assert (tmp_path / "it's mine.data.old").read_text() == "older"


def test_when_the_link_drops_the_recording_is_finished(guest, tmp_path):
    client = guest.start("adb", "-s", guest.serials["shell"], "shell", "-tt",
                         f"cd {WORK}; exec {LANETOP} -o dropped.data {guest.workload('shares')} 100", stdin=subprocess.PIPE,
                         env={**guest.env, "TERM": "xterm"})
    seen = b""
    while b"sixty" not in seen:
        seen += client.stdout.read1()
        assert client.poll() is None, seen
    client.kill()
    guest.finish(client)
    wait_for(lambda: not guest.shell("pidof lanetop shares || :").strip(), "lanetop to end")
    guest.adb("-s", guest.serials["shell"], "pull", f"{WORK}/dropped.data", tmp_path)
    assert next(iter(hotspots_here(tmp_path / "dropped.data"))) == "sixty"


def test_an_apps_recording_comes_back(guest, shell_user, tmp_path):
    app = guest.start_script(f"FOREVER=1 exec {guest.workload('zygote')} 10001 com.example.game", "root")
    try:
        guest.finish(shell_user("record", "--app", "com.example.game", "--duration", 1)).expect()
    finally:
        guest.shell("kill $(pidof com.example.game)")
        guest.finish(app)
    assert "draw_frames" in hotspots_here(tmp_path / "lanetop.data")


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_gpu_layers_are_turned_on_and_off(guest, shell_user, is_killed):
    def state():
        return guest.shell("for file in setting.*; do echo ${file#setting.}=$(cat $file); done; "
                           "ls /data/data/com.example.game/*.so 2>/dev/null || :").split()
    guest.shell("settings put global gpu_debug_app com.example.other", "shell")
    run = shell_user("--gpu-layers", "record", "--app", "com.example.game")
    assert b"start it now" in run.stderr.readline() and b"aiting for" in run.stderr.readline()
    assert state() == ["enable_gpu_debug_layers=1", "gpu_debug_app=com.example.game", "gpu_debug_layers=VK_LAYER_LANETOP_frames",
                       "gpu_debug_layers_gles=libVkLayer_lanetop.so", "/data/data/com.example.game/libVkLayer_lanetop.so"]
    assert guest.shell("cat am.log") == "force-stop com.example.game\n"
    os.killpg(run.pid, signal.SIGKILL if is_killed else signal.SIGINT)
    guest.finish(run)
    if is_killed:
        wait_for(lambda: not guest.shell("pidof lanetop || :").strip(), "lanetop to end")
        guest.finish(shell_user("--version")).expect()
    assert state() == ["gpu_debug_app=com.example.other"]


def test_gpu_layers_need_a_debuggable_app(guest, shell_user):
    assert_refused(guest.finish(shell_user("--gpu-layers", "--app", "com.example.store")), "not debuggable")
    assert_refused(guest.finish(shell_user("--gpu-layers", "--app", "a;b")), "needs --app")


def test_the_recipe_for_an_app(kit, guest, shell_user, tmp_path):
    recipe = Recipe("What is hot in this app")
    assert recipe.next("make") == ["dist"]
    for words in ("task-clock", "recorded"):
        run = shell_user(*recipe.next("lanetop-adb"))
        while b"aiting for" not in (line := run.stderr.readline() or run.stdout.readline()):
            assert line
        guest.finish(guest.start_script(f"exec {guest.workload('zygote')} 10001 com.example.game", "root"))
        result = guest.finish(run)
        assert result.status == 0 and words in result.out + result.err
    report = [word.replace("libgame.so", "zygote") for word in recipe.next()]
    assert b"draw_frames" in subprocess.check_output([BUILD / "lanetop", *report], cwd=tmp_path)
    subprocess.run([BUILD / "lanetop", *recipe.next()], cwd=tmp_path, check=True)
    recipe.shows_page(kit, tmp_path / "report.html", 900)


def test_several_devices_or_the_wrong_serial(guest, shell_user):
    assert_refused(guest.finish(shell_user("doctor", ANDROID_SERIAL="")), "several", "-s", *guest.serials.values())
    assert_refused(guest.finish(shell_user("-s", "absent", "doctor")), "absent", "adb devices")
    assert "as user 0" in guest.finish(shell_user("-s", guest.serials["root"], "doctor")).out


def test_the_wrong_architecture(guest, shell_user, tmp_path):
    (tmp_path / "VERSION").write_text("lanetop 1.0.0 x86_64 0\n")
    assert_refused(guest.finish(shell_user("doctor", LANETOP_DIST=str(tmp_path))), "arm64", "make dist")
    guest.shell("cd /system/bin; mv uname real; echo echo armv7l >uname; chmod 755 uname")
    try:
        assert_refused(guest.finish(shell_user("doctor")), "armv7l", "arm64")
    finally:
        guest.shell("cd /system/bin; mv real uname")


def demand_a_key(listener):
    """A mock of a phone whose owner has not answered the dialog."""
    with listener.accept()[0] as connection, connection.makefile("rb") as stream:
        while len(header := stream.read(24)) == 24:
            command, kind, _, size = struct.unpack("<4sIII", header[:16])
            stream.read(size)
            if (command, kind) != (b"AUTH", 3):
                connection.sendall(struct.pack("<4sIIII4s", b"AUTH", 1, 0, 20, 0,
                                               bytes(~byte & 255 for byte in b"AUTH")) + bytes(20))


def test_no_device_and_an_unauthorised_one(guest):
    def run(*command):
        return guest.finish(guest.start(*command, env={**guest.env, "ANDROID_ADB_SERVER_PORT": "8000"}))
    with socket.create_server(("127.0.0.1", 8001)) as listener:
        try:
            assert_refused(run(ADB, "doctor"), "no device", "USB debugging")
            threading.Thread(target=demand_a_key, args=[listener], daemon=True).start()
            run("adb", "connect", "127.0.0.1:8001")
            assert_refused(run(ADB, "doctor"), "not authorised", "allow USB debugging")
        finally:
            run("adb", "kill-server")

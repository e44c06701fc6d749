"""GNU screen, a slow connection, and a connection that drops."""
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import AS_NOBODY, BUSY_CELL, DAEMONS, ROOT, has_ended, wait_for
from requirements import require


@pytest.mark.needs("screen")
def test_inside_gnu_screen(kit, terminal):
    command = shlex.join(map(str, [kit.lanetop, kit.workload("shares"), 0.2]))
    terminal.start_shell(f"SCREENDIR=$PWD/screens screen -U -c /dev/null sh -c '{command}; echo $? >status'; exec sleep 300")
    terminal.wait(r"ENDED[\s\S]*sixty")
    assert re.search(BUSY_CELL, terminal.lane("shares")) and "│" in terminal.text()
    terminal.keys("q")
    assert terminal.status() == 0


@pytest.mark.measures
@pytest.mark.sanitized
def test_a_slow_link_gets_fewer_redraws_and_no_backlog(kit, terminal):
    command = [sys.executable, ROOT / "tests/e2e/slow_link.py", 6000, kit.lanetop, "--interval", 20,
               kit.installed / "lanetop-demo"]
    terminal.start_shell(shlex.join(map(str, command)) + "; echo $? >status; exec cat >typed", (120, 36))
    terminal.wait("worker-1")
    time.sleep(4)
    terminal.keys("?")
    terminal.wait("Start here")
    terminal.keys("q", "q")
    assert terminal.status() == 0
    link = json.loads((kit.folder / "link.json").read_text())
    assert 1 <= link["most_updates"] <= 2 and link["most_bytes"] < 16000
    assert "[0n" not in terminal.text()


@pytest.fixture
def ssh(kit):
    """The words that run a command through a real sshd, which runs as nobody and has a password file of its own."""
    require("sshd", "mount namespaces")
    folder = kit.folder / "ssh"
    folder.mkdir()
    for path in [DAEMONS / "usr/sbin/sshd", *DAEMONS.rglob("libwrap.so.?")]:
        shutil.copy(path, folder)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    os.chown(folder / "host", 65534, 65534)
    (folder / "passwd").write_text(f"engineer:*:65534:65534::{kit.folder}:/bin/bash\n")
    (folder / "group").write_text("engineer:*:65534:\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = kit.start("unshare", "--mount", "sh", "-c",
                       'mount --bind ssh/passwd /etc/passwd && mount --bind ssh/group /etc/group && exec "$@"', "sh", *AS_NOBODY,
                       "env", f"LD_LIBRARY_PATH={folder}", folder / "sshd", "-De", "-f", "/dev/null", "-h", folder / "host",
                       f"-oListenAddress=127.0.0.1:{port}", f"-oAuthorizedKeysFile={folder}/user.pub", "-oStrictModes=no",
                       "-oPidFile=none", "-oPasswordAuthentication=no", "-oAcceptEnv=LANG ASAN_OPTIONS", who="root")
    assert b"listening" in server.stderr.readline()
    return f"ssh -t -F none -p {port} -i {folder}/user -oUserKnownHostsFile={folder}/known -oStrictHostKeyChecking=no " \
           "-oSendEnv=LANG -oSendEnv=ASAN_OPTIONS engineer@127.0.0.1"


def processes_in(folder):
    """The name of each process whose working folder is this one and whose program is from the test's copy, by pid."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").samefile(folder) and folder.parent.name in (process / "exe").readlink().parts:
                found[int(process.name)] = (process / "comm").read_text().strip()
        except OSError:
            pass
    return {pid: name for pid, name in found.items() if name != "sshd"}


@pytest.mark.slow
@pytest.mark.parametrize("shell", ["none", "interactive"])
@pytest.mark.parametrize("command, shown", [("", "sixty"), ("record", r"\d{3} samples")])
def test_when_the_connection_drops_the_recording_is_finished(kit, terminal, ssh, command, shown, shell):
    line = f"{kit.lanetop} {command} -o run.data {kit.workload('shares')} 100"
    terminal.start_shell(f"{ssh} {line if shell == 'none' else ''}; exec sleep 300")
    if shell == "interactive":
        terminal.wait(r"\$$")
        terminal.type(line + "\r")
    terminal.wait(shown)
    if not command:
        terminal.keys("?")
        terminal.wait("Start here")
    running = processes_in(kit.folder)
    assert {"lanetop", "shares"} <= set(running.values())
    os.kill(terminal.pid(), signal.SIGKILL)
    wait_for(lambda: all(map(has_ended, running)), lambda: processes_in(kit.folder))
    result = kit.report("summary,hotspots", "-i", "run.data")
    assert result.rows("hotspots")[0]["symbol"] == "sixty" and "cut short" not in result.notes("summary")


@pytest.mark.slow
def test_record_under_nohup_goes_on(kit, terminal, ssh):
    terminal.start_shell(f"{ssh} nohup {kit.lanetop} record -o run.data {kit.workload('shares')} 2; exec sleep 300")
    wait_for(lambda: "shares" in processes_in(kit.folder).values(), "the command")
    running = processes_in(kit.folder)
    os.kill(terminal.pid(), signal.SIGKILL)
    wait_for(lambda: all(map(has_ended, running)), "the end")
    assert kit.report("summary", "-i", "run.data").summary["samples"] > 1500

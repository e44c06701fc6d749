"""Profileable apps, and the list of apps. Android's pm, simpleperf, simpleperf_app_runner and perfetto are mocks."""
import json
import os
import signal
import subprocess

import pytest
from guest import WORK
from harness import BUILD, Terminal, wait_for
from joined_files import samples, trace

ADB = BUILD / "lanetop-adb"
SHOP = "com.example.shop"


@pytest.fixture
def phone(guest, tmp_path):
    for name, data in {"simpleperf": samples(), "perfetto": trace()}.items():
        (tmp_path / f"{name}.prepared").write_bytes(data)
        guest.push(tmp_path / f"{name}.prepared")
    guest.shell("mkdir -p /properties /data/misc/perfetto-traces; chmod 777 /properties /data/misc/perfetto-traces; "
                "rm -f /properties/*.called")
    yield guest
    assert not guest.shell(f"ls /data/misc/perfetto-traces; ls {WORK}/*.samples 2>/dev/null; rm -f /properties/*.called")


def start(phone, folder, *arguments):
    return phone.start(ADB, "-s", phone.serials["shell"], *map(str, arguments), cwd=folder, start_new_session=True)


def test_ctrl_c_ends_both_tools_and_one_recording_comes_back(phone, tmp_path):
    run = start(phone, tmp_path, "record", "--app", SHOP)
    wait_for(lambda: phone.shell("cat /properties/*.called; exit 0").count("waiting") == 2, "the two tools")
    os.killpg(run.pid, signal.SIGINT)
    assert "pulled" in phone.finish(run).expect().err
    called = phone.shell("cat /properties/*.called")
    assert f'atrace_apps: "{SHOP}"' in called and f"record --app {SHOP} " in called
    report = [BUILD / "lanetop", "report", "--format", "json", "--view", "summary", "--pids", "10"]
    (summary,) = json.loads(subprocess.check_output(report, cwd=tmp_path))["rows"]
    assert (summary["samples"], summary["threads"]) == (5, 3)


def test_without_a_trace_the_samples_are_still_reported(phone, tmp_path):
    phone.shell("rm perfetto.prepared")
    result = phone.json("hotspots", "--app", SHOP, "--duration", "250ms")
    assert [row for row in result.values("hotspots", "symbol samples") if row[1]] == [("main", 3), ("draw", 2)]
    assert "Perfetto has recorded nothing (perfetto: the mock has nothing to record)" in result.err
    assert "--duration 0.250" in phone.shell("cat /properties/simpleperf.called")


def test_what_cannot_be_done_is_refused_with_the_reason(phone):
    phone.run("stat", "--app", SHOP).assert_refused(1, "only profileable", "record --app")
    phone.shell("rm simpleperf.prepared")
    result = phone.run("record", "--app", SHOP, "-o", "nothing.data")
    assert result.status == 1 and "Simpleperf has recorded nothing (simpleperf: the mock" in result.err


def test_without_a_target_the_apps_are_listed(phone):
    result = phone.run("record")
    assert result.status == 2 and "nothing to profile" in result.err
    assert [line.split()[1:] for line in result.err.splitlines() if "com." in line] == \
        [["debuggable", "com.example.game"], ["profileable", SHOP]]


def test_an_app_is_chosen_from_the_list_and_its_recording_opens(phone):
    terminal = Terminal(phone)
    terminal.start_shell(f"{ADB} -s {phone.serials['shell']} --duration 1; echo $? >status; exec sleep 300")
    (phone.folder / "status").unlink(missing_ok=True)
    try:
        terminal.wait(rf"2 +profileable +{SHOP}\nType")
        terminal.keys("7", "Enter", "2", "Enter")
        terminal.wait(rf"FILE[\s\S]*{SHOP}")
        terminal.keys("q")
        assert terminal.status() == 0
    finally:
        terminal.close()

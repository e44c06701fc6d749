"""lanetop-adb with a mock of hdc."""
import os
import signal

import pytest
from harness import BUILD, ROOT
from test_adb import assert_refused, hotspots_here


@pytest.fixture
def start(guest, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/hdc").symlink_to(ROOT / "tests/mocks/hdc")

    def start(*arguments, targets="PHONE1"):
        env = {**guest.env, "PATH": f"{tmp_path}/bin:{guest.env['PATH']}", "GUEST": guest.serials["shell"], "TARGETS": targets}
        return guest.start(BUILD / "lanetop-adb", "--hdc", *map(str, arguments), cwd=tmp_path, env=env, start_new_session=True)
    return start


def test_the_folder_the_arguments_and_the_exit_status_get_through(guest, start):
    guest.shell("echo lanetop 0.0.1 arm64 0 >lanetop/VERSION")
    before = guest.shell("ls")
    words = ["", "two  words", "it's", '"', "$HOME", "a;b"]
    result = guest.finish(start("record", "-o", "/dev/null", "sh", "-c", 'for word; do print -rn -- "[$word]"; done; exit 7',
                                "sh", *words))
    assert result.status == 7 and "pushing" in result.err and "".join(f"[{word}]" for word in words) in result.out
    assert guest.shell("ls") == before


def test_ctrl_c_ends_a_recording_which_comes_back(guest, start, tmp_path):
    run = start("-s", "PHONE2", "record", "-o", "it's mine.data", "sh", "-c",
                f"{guest.workload('shares')} 0.5; echo ready; sleep 100",
                targets="PHONE1\nPHONE2")
    while b"ready" not in (line := run.stdout.readline()):
        assert line
    os.killpg(run.pid, signal.SIGINT)
    assert "pulled" in guest.finish(run).err
    assert next(iter(hotspots_here(tmp_path / "it's mine.data"))) == "sixty"


@pytest.mark.parametrize("targets, words", [("", ["no device", "hdc list targets"]), ("A\nB", ["several", "A B", "-s"]),
                                            ("A\tUnauthorized", ["not authorised"]),
                                            ("[Fail]Connect server failed", ["hdc kill"])])
def test_no_usable_device(guest, start, targets, words):
    assert_refused(guest.finish(start("doctor", targets=targets)), *words)

"""INI files, presets, and the commands config, list and doctor."""
import configparser
import re

import pytest

CLEAN = """[lanetop]
preset = mine
memory_limit = 64M
mouse = no
[preset.mine]
plugins = thread_states, cpu_sampler
cpu_sampler.frequency = 499
[cpu_sampler]
call_graph = fp
[keys]
zoom_in = i F8 Ctrl-K
"""


def settings(kit, *flags):
    result = kit.run("config", *flags)
    assert result.status == 0, result.err
    parser = configparser.ConfigParser()
    parser.read_string(result.out)
    return parser


def config_of(kit, content):
    (kit.folder / "a.ini").write_bytes(content if isinstance(content, bytes) else content.encode())
    return kit.run("config", "--config", "a.ini")


def each_value(template):
    return re.sub(r"= (.*)", lambda found: template % found[1], CLEAN)


VARIANTS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "no-break spaces": CLEAN.replace(" ", "\xa0", 12),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "upper case": CLEAN.upper().replace("= I ", "= i "),
    "double quotes": each_value('= "%s"'),
    "single quotes and comments": each_value("= '%s' ; why"),
    "comments": each_value("= %s # why; really").replace("]\n", "] ; section\n"),
    "long comments": "; " + "x = y " * 5000 + "\n" + each_value("= %s ; " + "long " * 1000),
    "long values": CLEAN.replace("thread_states,", "thread_states, " * 500).replace(" =", " " * 500 + "="),
    "indented": CLEAN.replace("\n", "\n  \t").replace("[keys]", "[ keys ]"),
    "colons, no last newline": CLEAN.replace(" = ", ":").rstrip(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_written_otherwise_gives_the_same_settings(kit, variant):
    clean = config_of(kit, CLEAN).out
    assert all(line in clean for line in ("frequency = 499", "memory_limit = 64M", "zoom_in = i F8 Ctrl-K"))
    other = config_of(kit, VARIANTS[variant])
    assert (other.err, other.out) == ("", clean)


def test_printed_settings_read_back(kit):
    printed = config_of(kit, CLEAN + 'meters = "# ;"\n').out
    assert config_of(kit, printed).out == printed


@pytest.mark.parametrize("content, words", [
    ("[lanetop]\n\nmemory_limt = 1G\n", ["a.ini:3", "'memory_limit'"]),
    ("[cpu_sampler]\r\nfrequncy = 5\r\n", ["a.ini:2", "'frequency'"]),
    (";" + "x" * 999 + "\n[cpu_smapler]\nfrequency = 5\n", ["a.ini:3", "'cpu_sampler'"]),
    ("[cpu_sampler]\nfrequency = fast\n", ["a.ini:2", "from 1 to 100000"]),
    ("[preset.x]\ncpu_sampler.cal_graph = fp\n", ["a.ini:2", "'call_graph'"]),
    ("[lanetop]\npreset = lihgt\n", ["a.ini:2", "'light'"]),
    ("[lanetop]\nplugins = thread_state\n", ["a.ini:2", "'thread_states'"]),
    ("[keys]\nzoomin = w\n", ["a.ini:2", "'zoom_in'"]),
    ("[keys]\nzoom_in = Hyper-X\n", ["a.ini:2", "Hyper-X"]),
    ("preset = light\n", ["a.ini:1", "no section"]),
    ("[lanetop\npreset = light\n", ["a.ini:1", "section heading"]),
    ("[lanetop]\njust words\n", ["a.ini:2", "key = value"]),
    ('[lanetop]\npreset = "light\n', ["a.ini:2", "quote"]),
    (b"[lanetop]\n\0", ["a.ini", "NUL"]),
])
def test_a_mistake_names_its_place(kit, content, words):
    config_of(kit, content).assert_refused(2, *words)


def test_later_layers_win(kit):
    def frequency(*flags):
        return settings(kit, *flags)["cpu_sampler"]["frequency"]

    assert frequency() == "997"
    users = kit.folder / ".config/lanetop/lanetop.ini"
    users.parent.mkdir(parents=True)
    users.write_text("[cpu_sampler]\nfrequency = 100\n[preset.fast]\nplugins = cpu_sampler\ncpu_sampler.frequency = 9000\n")
    (kit.folder / "b.ini").write_text("[cpu_sampler]\nfrequency = 200\n")
    assert frequency() == "100" and frequency("--config", "b.ini") == "200"
    assert frequency("--set", "cpu_sampler.frequency=300", "--config", "b.ini") == "300"
    assert frequency("--preset", "fast") == "9000" and frequency("-f", 400, "--preset", "fast") == "400"
    kit.env["XDG_CONFIG_HOME"] = str(kit.folder / "elsewhere")
    assert frequency() == "997"


@pytest.mark.needs("mount namespaces")
def test_the_systems_file_is_the_first_layer(kit):
    (kit.folder / "etc").mkdir()
    (kit.folder / "etc/lanetop.ini").write_text("[lanetop]\npreset = light\nmemory_limit = 32M\n")
    script = f"mount --bind etc /etc && exec {kit.lanetop} config --set memory_limit=48M"
    out = kit.finish(kit.start("unshare", "--mount", "sh", "-c", script, who="root")).out
    assert "call_graph = none" in out and "memory_limit = 48M" in out


def test_presets_choose_plugins(kit):
    assert settings(kit, "--plugins", "-cpu_sampler")["lanetop"]["plugins"] == "thread_states, locks, gpu_counters, system"
    assert settings(kit, "--poll", 7)["thread_states"]["poll"] == "7"
    (kit.folder / "a.ini").write_text("[lanetop]\npreset = quiet\n[preset.quiet]\nplugins = thread_states\n")
    result = kit.json("summary,threads", "--config", "a.ini", "sleep", 0.1)
    assert result.summary["samples"] is None and result.rows("threads")[0]["sleeping_ns"]
    result = kit.json("summary,threads", "--preset", "hotspots", kit.workload("shares"), 0.2)
    assert result.summary["samples"] and result.rows("threads")[0]["sleeping_ns"] is None


def test_list(kit):
    result = kit.run("list", "--format", "json")
    assert {"cpu_sampler", "thread_states"} <= set(result.by("plugins", "name"))
    assert {"profile", "light", "hotspots"} <= set(result.by("presets", "name"))
    assert {"summary", "hotspots", "threads", "cpus", "slices", "counters"} <= set(result.by("views", "name"))
    assert {"cpu-clock", "page-faults"} <= set(result.by("events", "name"))
    assert "seccomp" in kit.run("list", "events", who="refused").out


@pytest.mark.parametrize("who, patterns", [
    ("root", ["^yes +perf events", "^yes +tracepoints", "exact, with wakers"]),
    ("user", ["^yes +perf events", "^NO +tracepoints.*\n.*sudo"]),
    ("refused", ["^NO +perf events.*\n.*seccomp", "polling /proc"]),
])
def test_doctor(kit, who, patterns):
    result = kit.run("doctor", who=who)
    assert result.status == 0 and all(re.search(pattern, result.out, re.MULTILINE) for pattern in patterns), result.out


@pytest.mark.needs("mount namespaces")
def test_doctor_leaves_no_mount_behind(kit):
    """The test has its own mount namespace, since perf mounts tracefs for the whole machine when other tests run it."""
    script = f"umount /sys/kernel/tracing; cat /proc/mounts >before; {kit.lanetop} doctor; cmp before /proc/mounts"
    assert re.search("^yes +tracepoints", kit.finish(kit.start("unshare", "--mount", "sh", "-c", script)).expect().out,
                     re.MULTILINE)

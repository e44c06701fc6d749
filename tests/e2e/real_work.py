"""Debian's own programs doing real work, and what perf says of them."""
import os
import re
import shlex
from collections import Counter
from pathlib import Path

from harness import NATIVE_ONLY, ROOT
from servers import Redis

PROGRAMS = ["xz", "sqlite3", "python3"]


def command_for(name, folder, scale=1):
    if name == "xz":
        (folder / "data").write_bytes(Path(os.path.realpath("/usr/bin/python3")).read_bytes()[:3_000_000])
        return ["xz", "-kf"] + ["data"] * scale
    if name == "cc1":
        body = "{ int t = 0; for (int i = 0; i < n; i++) t += p[i] %% 4 ? t ^ i : p[i] * %d; return t; }"
        (folder / "big.c").write_text("".join(f"int f{i}(int *p, int n) {body % i}\n" for i in range(250 * scale)))
        return ["gcc", "-O2", "-S", "big.c"]
    if name == "sqlite3":
        return ["sqlite3", ":memory:", "create table t as with recursive n(i) as (select 1 union all select i + 1 from n"
                f" limit {1_200_000 * scale}) select i, hex(i * 7919 % 1000003) h from n; create index x on t(h);"
                " select count(distinct substr(h, 1, 6)) from t"]
    return ["/usr/bin/python3", "-c", f"import json, zlib\nfor i in range({round(30 * scale)}):\n"
            " s = json.dumps([{'k': str(n * n)} for n in range(20000)]); json.loads(s); zlib.compress(s.encode())"]


def recording_sizes(kit, name, scale=1, flags=NATIVE_ONLY):
    """The bytes of our recording and of perf's."""
    command = command_for(name, kit.folder, scale)
    assert kit.run("record", "--preset", "hotspots", *flags, "--", *command).status == 0
    perf = ["perf", "record", "--no-bpf-event", "-N", "-z", "--call-graph", "dwarf", "-e", "cpu-clock", "-F", 997,
            "-o", "perf.data", "--"]
    assert kit.finish(kit.start(*perf, *command)).status == 0
    return [(kit.folder / file).stat().st_size for file in ("lanetop.data", "perf.data")]


def module_shares(kit, name):
    """Each module's share, by lanetop and by perf. Both watch the same run, since two runs differ more than the tools do."""
    command = ["sh", "-c", "echo $$ >pid; exec " + shlex.join(command_for(name, kit.folder))]
    perf = ["perf", "record", "--no-bpf-event", "-N", "-e", "cpu-clock", "-F", 4001, "-o", "perf.data", "--"]
    flags = ["--format", "json", "--sort", "dso", "-f", 3001, *NATIVE_ONLY]
    result = kit.finish(kit.start(*perf, kit.lanetop, *flags, *command))
    rows = [row for row in result.rows("hotspots") if row["samples"]]
    ours = {row["dso"]: 100 * row["samples"] / sum(row["samples"] for row in rows) for row in rows}

    pid = (kit.folder / "pid").read_text().strip()
    report = kit.finish(kit.start("perf", "script", "--pid", pid, "-F", "ip,dso")).out
    modules = [Path(path).name.replace(".kallsyms", "") for path in re.findall(r"\((.*)\)$", report, re.MULTILINE)]
    return ours, {module: 100 * modules.count(module) / len(modules) for module in set(modules)}, result


def whole_share(kit, name):
    """The percentage of stacks that reach their root."""
    if name == "redis-server":
        redis = Redis(kit)
        server = kit.start(*redis.command())
        redis.wait_until_ready()
        redis.start_client("redis-benchmark", "-q", "-l", "-n", 20000, "-P", 8, "-t", "set,get,lpush,zadd,lrange_100")
        target = ["-p", server.pid, "--duration", 2]
    elif name == "node":
        target = ["node", ROOT / "tests/workloads/work.js", 2000]
    else:
        # About 0.6% of cc1's stacks are deeper than the part that is copied. It takes many samples to tell that from 1%.
        # Python is sampled at a third of the rate.
        target = command_for(name, kit.folder, {"cc1": 4, "python3": 3}.get(name, 1))
    summary = kit.json("summary", *target).summary
    for process in kit.started:
        process.kill()
    assert summary["samples"] > 300
    return 100 - 100 * summary["truncated_samples"] / summary["samples"]


def perf_record(kit, *arguments, output="perf.data", who="any"):
    return kit.finish(kit.start("perf", "record", "--no-bpf-event", "-N", "-o", output, *arguments, who=who)).expect()


def function_shares(kit):
    """Each function's share in perf.data, by lanetop and by perf.

    Where there is no symbol, perf gives the sample's address, and lanetop gives the start of the function that contains it.
    """
    ours = Counter()
    for row in kit.report("hotspots", "-i", "perf.data", "--no-inline", "--no-demangle", "-n").rows("hotspots"):
        ours[row["dso"], row["symbol"]] += row["self_pct"]
    starts = sorted((dso, int(name.split("+0x")[1], 16), name) for dso, name in ours if "+0x" in name)
    report = kit.finish(kit.start("perf", "report", "--stdio", "--no-inline", "--no-demangle", "--no-children", "-g", "none",
                                  "--sort", "dso,sym", "-F", "period,dso,sym", "-t", "|")).out
    rows = re.findall(r"^ *(\d+) *\|(\S+) *\|\[.\] (\S+)", report, re.MULTILINE)
    theirs = Counter()
    for period, dso, name in rows:
        if name.startswith("0x"):
            address = int(name, 16) + link_bias(dso)
            name = ([name] + [held for other, start, held in starts if other == dso and start <= address])[-1]
        theirs[dso.replace(".kallsyms", ""), name.split("@@")[0]] += 100 * int(period) / sum(int(row[0]) for row in rows)
    # Where a function has several names, each tool may pick another.
    for key in set(ours) ^ set(theirs):
        shares = ours if key in ours else theirs
        shares[key[0], "(by another name)"] += shares.pop(key)
    return ours, theirs


def link_bias(dso):
    """perf's addresses are offsets in the file, and gcc's programs are not position independent."""
    return 0x400000 if dso == "cc1" or dso.startswith("x86_64-linux-gnu-gcc") else 0

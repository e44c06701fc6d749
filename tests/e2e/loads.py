"""Programs under a steady load. Each has the `pid` to attach to, and `rate`, which measures its throughput for some time."""
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from servers import Nginx, Postgresql, Redis

# A client and its server run at very different speeds on one CPU and on two, so each is given its own.
SERVER_CPU, CLIENT_CPU = ["taskset", "-c", 0], ["taskset", "-c", 1]
LONGEST_SECONDS = 3600


class Load:
    """A subclass has `progress`, which gives the work done so far and the time in seconds."""

    def rate(self, seconds):
        first, start = self.progress()
        time.sleep(seconds)
        last, end = self.progress()
        return (last - first) / (end - start)


class Pgbench(Load):
    """The standard transaction with four clients. Commits do not wait for the disk, whose speed varies too much."""

    def __init__(self, kit):
        self.kit, self.server, self.psql = kit, Postgresql(kit), None
        self.pid = kit.start(*self.server.command("-F")).pid
        self.server.wait_until_ready()
        kit.finish(self.server.start_client("pgbench", "-i", "-q")).expect()
        self.server.start_client("pgbench", "-n", "-c", 4, "-T", LONGEST_SECONDS)

    def progress(self):
        self.psql = self.psql or self.kit.start(*self.server.client("psql", "-At"), stdin=subprocess.PIPE, bufsize=0)
        self.psql.stdin.write(b"select txid_current(), extract(epoch from clock_timestamp());\n")
        return [float(word) for word in self.psql.stdout.readline().split(b"|")]


class RedisBenchmark(Load):
    """Four connections that each send one command at a time."""

    def __init__(self, kit):
        self.kit, self.server = kit, Redis(kit)
        self.pid = kit.start(*SERVER_CPU, *self.server.command()).pid
        self.server.wait_until_ready()
        kit.start(*CLIENT_CPU, *self.server.client("redis-benchmark", "-q", "-l", "-c", 4, "-t", "get"),
                  stdout=subprocess.DEVNULL)

    def progress(self):
        result = self.kit.finish(self.kit.start(*self.server.client("redis-cli", "info", "stats"))).expect()
        return int(re.search(r"total_commands_processed:(\d+)", result.out)[1]), time.monotonic()


class Wrk(Load):
    """Four connections that fetch a page of 1 KB from nginx."""

    def __init__(self, kit):
        server = Nginx(kit, b"x" * 1024, "access_log off;")
        self.pid = kit.start(*SERVER_CPU, *server.command()).pid
        server.wait_until_ready()
        self.client = kit.start(*CLIENT_CPU, "wrk", "-t", 1, "-c", 4, "-d", LONGEST_SECONDS, f"http://{server.address}/")

    def progress(self):
        """wrk sends each request with one call of write."""
        return int(re.search(r"syscw: (\d+)", Path(f"/proc/{self.client.pid}/io").read_text())[1]), time.monotonic()


class Rounds(Load):
    """A mode of tests/workloads/rounds.c. It prints its count of rounds whenever it gets SIGUSR1."""

    def __init__(self, kit, mode, *prefix):
        self.process = kit.start(*prefix, kit.workload("rounds"), mode)
        self.pid = int(self.process.stdout.readline())

    def progress(self):
        os.kill(self.pid, signal.SIGUSR1)
        return [float(word) for word in self.process.stdout.readline().split()]

"""Programs under a steady load. Each has the `pid` to attach to, and `rate`, which measures its throughput for some time."""
import os
import re
import signal
import time

from servers import Nginx, Postgresql, Redis

# A client and its server run at very different speeds on one CPU and on two, so each is given its own.
SERVER_CPU, CLIENT_CPU = ["taskset", "-c", 0], ["taskset", "-c", 1]


class Load:
    def reset(self):
        """Undoes whatever would slow down later measurements."""


class Pgbench(Load):
    """The standard transaction with four clients. Commits do not wait for the disk, whose speed varies too much."""

    def __init__(self, kit):
        self.kit, self.server = kit, Postgresql(kit)
        self.pid = kit.start(*self.server.command("-F")).pid
        self.server.wait_until_ready()
        self.reset()

    def reset(self):
        """The tables grow with each transaction."""
        self.kit.finish(self.server.start_client("pgbench", "-i", "-q")).expect()

    def start(self, seconds):
        return self.server.start_client("pgbench", "-n", "-c", 4, "-T", seconds)

    def rate(self, seconds):
        result = self.kit.finish(self.start(seconds)).expect()
        return float(re.search(r"tps = ([\d.]+)", result.out)[1])


class RedisBenchmark(Load):
    """Four connections that each send one command at a time."""

    def __init__(self, kit):
        self.kit, self.server = kit, Redis(kit)
        self.pid = kit.start(*SERVER_CPU, *self.server.command()).pid
        self.server.wait_until_ready()

    def commands(self):
        result = self.kit.finish(self.kit.start(*self.server.client("redis-cli", "info", "stats"))).expect()
        return int(re.search(r"total_commands_processed:(\d+)", result.out)[1]), time.monotonic()

    def rate(self, seconds):
        client = self.kit.start(*CLIENT_CPU, *self.server.client("redis-benchmark", "-q", "-l", "-c", 4, "-t", "get"))
        first, start = self.commands()
        time.sleep(seconds)
        last, end = self.commands()
        client.kill()
        client.wait()
        return (last - first) / (end - start)


class Wrk(Load):
    """Four connections that fetch a page of 1 KB from nginx."""

    def __init__(self, kit):
        self.kit, self.server = kit, Nginx(kit, b"x" * 1024, "access_log off;")
        self.pid = kit.start(*SERVER_CPU, *self.server.command()).pid
        self.server.wait_until_ready()

    def rate(self, seconds):
        client = self.kit.start(*CLIENT_CPU, "wrk", "-t", 1, "-c", 4, "-d", seconds, f"http://{self.server.address}/")
        result = self.kit.finish(client)
        return float(re.search(r"Requests/sec: *([\d.]+)", result.expect().out)[1])


class Rounds(Load):
    """A mode of tests/workloads/rounds.c. It prints its count of rounds whenever it gets SIGUSR1."""

    def __init__(self, kit, mode, *prefix):
        self.process = kit.start(*prefix, kit.workload("rounds"), mode)
        self.pid = int(self.process.stdout.readline())

    def rounds(self):
        os.kill(self.pid, signal.SIGUSR1)
        return [float(word) for word in self.process.stdout.readline().split()]

    def rate(self, seconds):
        first, start = self.rounds()
        time.sleep(seconds)
        last, end = self.rounds()
        return (last - first) / (end - start)

"""Builds a recording from a story, so that a test knows every figure in it exactly.

    run = Recording(length=100)
    main = run.process("shop", pid=7).main
    main.runs(60, "main;parse").waits(30, "io", "/stock.db", "main;libc.so.6`read").runs(10, "main;print")
    kit.open(run).report("hotspots")

All times here are in milliseconds. Each thread has a clock, `now`, which its methods advance. A running thread is sampled
once in every millisecond, so a function's samples equal its milliseconds.

A stack is written from the root to the leaf, with semicolons between the frames, or as a list of frames. A frame is in the
process's own program unless it is written as module`function. The root [truncated] marks a stack that is not whole.
"""
import base64
import collections
import contextlib
import itertools
import math

import recording_format
from harness import MS

GROUP, LEVEL, TOTAL, SLICES, SAMPLES, INSTANTS = range(1, 7)
ACTIVE, RUNNING, RUNNABLE, SLEEPING, BLOCKED, UNKNOWN = range(6)
LOST_SAMPLES, LOST_EVENTS, NOT_COLLECTED = range(3)
CONTINUES, BORROWED, RELEASED, DEADLOCKED, LATE_LABEL = 1, 8, 16, 32, 64
FOREVER = 2 ** 63 - 1
PRIORITY = 120

# A frame at a chosen place in a real file, for the views that read debug information.
Frame = collections.namedtuple("Frame", "function path offset build_id role", defaults=[None, "", 0])
RUNTIME, SOURCE = 1, 2  # the roles of a module


def ns(ms):
    return round(ms * MS)


class Numbering(dict):
    """Gives each new key the next id, from 1."""

    def __missing__(self, key):
        return self.setdefault(key, len(self) + 1)


class Recording:
    """`plugins` are the plugins that ran. Further keyword arguments are facts."""

    def __init__(self, length, cpus=2, plugins=("cpu_sampler", "thread_states", "locks"), **facts):
        self.length, self.plugins = length, plugins
        self.facts = {"target": "./program", "date": "2020-01-02T03:04:05Z", "start_monotonic_ns": 5_000_000_000,
                      "host": "testhost", "cpus": cpus, "exit_status": 0, **facts}
        self.strings, self.modules, self.locations, self.nodes = Numbering(), Numbering(), Numbering(), Numbering()
        self.tracks, self.tasks, self.locks, self.gaps, self.notes = {}, [], [], [], []
        # A plugin announces itself with a track that belongs to no task.
        if "cpu_sampler" in plugins:
            self.samples()
        for cpu in range(cpus if "thread_states" in plugins else 0):
            self.cpu_lane(cpu)
        for plugin, name, role in (("locks", "waits", "wait"), ("markers", "markers", "marker"), ("frames", "frames", "frame"),
                                   ("syscalls", "system calls", "syscall")):
            if plugin in plugins:
                self.track(SLICES, name, role, plugin=plugin)

    def string(self, text):
        return self.strings[text] if text else 0

    def track(self, kind, name, role="", unit="", plugin="example", task=None, parent=None, cpu=-1, address=0):
        """Returns the track with these properties, which is made when it is first asked for."""
        key = (kind, name, role, unit, plugin, task, parent, cpu, address)
        return self.tracks.setdefault(key, Track(self, len(self.tracks) + 1, *key))

    def samples(self, event="cpu-clock", task=None):
        return self.track(SAMPLES, event, "cpu.sample", "ns" if event.endswith("clock") else "events", "cpu_sampler", task)

    def cpu_lane(self, cpu):
        return self.track(SLICES, f"cpu{cpu}", "cpu.run", plugin="thread_states", cpu=cpu)

    def level(self, name, values, role="", unit="", **more):
        """A counter. `values` maps each time to the value from then on, or to None if the value is not known."""
        return self.track(LEVEL, name, role, unit, **more).steps(values)

    def total(self, name, rates, role="", unit="", **more):
        """A running total. `rates` maps each time to the growth per second from then on."""
        return self.track(TOTAL, name, role, unit, **more).steps(rates)

    def counts(self, counts, missed=None, **place):
        """What pmu_counters counted of each event, evenly over the run. `missed` has the share of the time that each missed."""
        per_second = 1000 / self.length
        self.total("enabled", {0: 1e9}, "count.enabled", "ns", plugin="pmu_counters", **place)
        for event, count in counts.items():
            self.total(event, {0: count * per_second}, "count", "ns" if event.endswith("clock") else "events",
                       plugin="pmu_counters", **place)
        for event, share in (missed or {}).items():
            self.total(event, {0: share * 1e9}, "count.missed", "ns", plugin="pmu_counters", **place)

    def metric(self, name, formula, unit=""):
        return self.track(LEVEL, name, "= " + formula, unit, "pmu_counters")

    def gap(self, kind, start, end, count=0, plugin=""):
        self.gaps.append((len(self.gaps) + 1, kind, self.string(plugin), 0, ns(start), ns(end), count))

    def note(self, text, role=""):
        self.notes.append((self.string(role), self.string(text)))

    def process(self, name, pid, start=0):
        return Process(self, name, pid, start)

    def stack(self, frames, program):
        node = 0
        for frame in frames.split(";") if isinstance(frames, str) else frames or []:
            if isinstance(frame, str):
                module, _, function = frame.rpartition("`")
                # No machine has these files, so nothing but the recording can name the frames.
                frame = Frame(function, module if module.startswith("[") else f"/usr/lib/recorded/{module}" if module else
                              f"/recorded/{program}")
            node = self.nodes[node, 0 if frame.function == "[truncated]" else self.locations[frame]]
        return node

    def data(self, chunk_length=None):
        """The bytes of the file. With `chunk_length`, each chunk of rows covers that much time."""
        for lock in self.locks:
            lock.fill_track()
        text = self.string
        definitions = {
            "locations": [(id, self.modules[frame.path, frame.build_id, frame.role], frame.offset or 16 * id)
                          for frame, id in self.locations.items()],
            "modules": [(id, text(path), text(build_id), -path.startswith("["), role)
                        for (path, build_id, role), id in self.modules.items()],
            "names": [(id, text(frame.function)) for frame, id in self.locations.items()],
            "nodes": [(id, parent, location) for (parent, location), id in self.nodes.items()],
            "tasks": [definition for task in self.tasks for definition in task.definitions()],
            "tracks": [track.definition() for track in self.tracks.values()],
            "facts": [(text(key), text(str(value))) for key, value in self.facts.items() if value is not None],
            "gaps": self.gaps, "notes": self.notes}
        rows = [row for track in self.tracks.values() for row in track.rows()]
        return recording_format.write(ns(self.length), rows, chunk_length and ns(chunk_length), **definitions,
                                      strings=[(id, text) for text, id in self.strings.items()])


class Track:
    def __init__(self, recording, id, kind, name, role, unit, plugin, task, parent, cpu, address):
        self.recording, self.id, self.kind, self.task = recording, id, kind, task
        self.parent, self.cpu, self.address, self.texts = parent, cpu, address, (plugin, name, role, unit)
        self.estimated = 0  # a bit for each state whose time is an estimate
        self.added, self.ends = [], set()

    def add(self, time, state=ACTIVE, flags=0, value=math.nan, label="", stack=0, tid=0, cpu=-1, address=0, arguments=None):
        self.added.append((self.id, ns(time), state, flags, value, self.recording.string(label), stack, tid, cpu, address,
                           arguments))
        return self

    def slice(self, start, end, label="", **columns):
        self.ends.add(ns(end))
        return self.add(start, label=label, **columns)

    def steps(self, values):
        for time, value in values.items():
            self.add(time, *[UNKNOWN] if value is None else [ACTIVE, 0, value])
        return self

    def rows(self):
        """Where a slice ends and no other begins, a row says that nothing is known from there on."""
        endings = [(self.id, end, UNKNOWN, 0, math.nan, 0, 0, 0, -1, 0, None)
                   for end in self.ends - {row[1] for row in self.added}]
        return sorted(self.added + endings, key=lambda row: row[1])

    def definition(self):
        return (self.id, self.kind, self.parent.id if self.parent else 0, self.task.id if self.task else 0, self.cpu,
                self.estimated, *map(self.recording.string, self.texts), self.address)


class Task:
    def __init__(self, recording, process, name, tid, start):
        self.recording, self.process, self.name, self.tid, self.start, self.end = recording, process, name, tid, start, None
        self.former_names, self.exec_time = [], 0
        recording.tasks.append(self)
        self.id = len(recording.tasks)

    def definitions(self):
        return [(self.id, self.process.id, self.process.pid, self.tid, ns(self.start),
                 FOREVER if self.end is None else ns(self.end), name, ns(time))
                for name, time in [*self.former_names, (self.name, self.exec_time)]]


class Process(Task):
    """`main` is its first thread."""

    def __init__(self, recording, name, pid, start):
        self.pid = pid
        super().__init__(recording, self, name, 0, start)
        self.tids = itertools.count(pid)
        self.main = self.thread(name, start)

    def thread(self, name, start=0):
        """The threads of a process get the ids that follow its pid."""
        return Thread(self.recording, self, name, next(self.tids), start)

    def lock(self, name, address, kind="mutex"):
        self.recording.locks.append(Lock(self, name, address, kind))
        return self.recording.locks[-1]

    def details(self, time=0, cpu=0, **arguments):
        """The arguments are parent, nice, user and command. `cpu` is the CPU time that the process had used by then."""
        self.recording.track(SLICES, "process", "process", plugin="lanetop", task=self).add(time, arguments=arguments)
        return self.polled(time, cpu)

    def polled(self, time, cpu, state=ACTIVE, call=""):
        self.recording.track(SLICES, "process.polls", "process.polls", plugin="lanetop", task=self).add(
            time, state, value=ns(cpu), label=call)
        return self

    def opens(self, time, fd, name):
        self.recording.track(SLICES, f"fd {fd}", "descriptor", plugin="syscalls", task=self, address=fd).add(time, label=name)
        return self

    def surface(self, name="Frames"):
        return Surface(self, name)

    def snapshot(self, time, frame, parts):
        """Each part is its kind, a dict of its fields, and optionally its content."""
        track = self.recording.track(INSTANTS, "snapshots", "frame.snapshot", plugin="frames", task=self)
        ending = {"frame": frame, "omitted_draws": 0, "omitted_contents": 0, "renderer": "none"}
        for kind, fields, *contents in [("begin", {}), *parts, ("end", ending)]:
            track.add(time, label="\t".join([kind, *(f"{key}={value}" for key, value in fields.items())]))
            for content in contents:
                track.add(time, label="bytes\t" + base64.b64encode(content).decode())


class Thread(Task):
    """The methods that take a length append that much to the thread's story, and return the thread."""

    def __init__(self, recording, process, name, tid, start):
        super().__init__(recording, process, name, tid, start)
        self.now, self.last_state, self.marker_tracks, self.marker_depth = start, None, [], 0

    @property
    def states(self):
        return self.recording.track(SLICES, "state", "thread.state", plugin="thread_states", task=self)

    def stack(self, frames):
        return self.recording.stack(frames, self.process.name)

    def spend(self, length, state, cpu=-1, woken_by=None):
        if "thread_states" in self.recording.plugins:
            places = [(self.states, {"value": PRIORITY, "tid": woken_by.tid if woken_by else 0})]
            places += [(self.recording.cpu_lane(cpu), {"tid": self.tid})] if state == RUNNING else []
            for track, columns in places:
                if self.last_state == (state, cpu):  # the slice before goes on
                    track.ends = track.ends - {ns(self.now)} | {ns(self.now + length)}
                else:
                    track.slice(self.now, self.now + length, state=state, cpu=cpu, **columns)
        self.now, self.last_state = self.now + length, (state, cpu)
        return self

    def runs(self, length, stack=None, cpu=0, **events):
        """Without a stack, there are no samples. `events` gives the weight that another event has in each millisecond."""
        for event, weight in {"cpu-clock": MS, **events}.items() if stack and "cpu_sampler" in self.recording.plugins else ():
            track, node = self.recording.samples(event, self), self.stack(stack)
            for step in range(length):
                track.add(self.now + step + 0.5, value=weight, stack=node, cpu=cpu)
        return self.spend(length, RUNNING, cpu)

    def is_runnable(self, length, woken_by=None):
        return self.spend(length, RUNNABLE, woken_by=woken_by)

    def sleeps(self, length):
        return self.spend(length, SLEEPING)

    def is_blocked(self, length):
        return self.spend(length, BLOCKED)

    def is_unknown(self, length):
        self.now, self.last_state = self.now + length, None
        return self

    def waits(self, length, kind, name, stack, state=SLEEPING, **columns):
        self.recording.track(SLICES, kind, "wait", plugin="locks", task=self).slice(
            self.now, self.now + length, name, stack=self.stack(stack), **columns)
        return self.spend(length, state)

    def waits_for(self, lock, length, stack, deadlocked_by=None):
        lock.waits.append((self.now, self.now + length, deadlocked_by))
        columns = {"flags": DEADLOCKED, "tid": deadlocked_by.tid} if deadlocked_by else {}
        return self.waits(length, lock.kind, lock.name, stack, address=lock.address, **columns)

    def unlocks(self, lock, stack):
        """The waiting since the lock's last release is blamed on this thread and stack."""
        lock.releases[self.now] = {"flags": RELEASED, "tid": self.tid, "stack": self.stack(stack)}
        return self

    def calls(self, length, name, stack=None, error=None, fd=None, state=RUNNING):
        """A system call."""
        self.recording.track(SLICES, "System calls", "syscall", plugin="syscalls", task=self).slice(
            self.now, self.now + length, name, stack=self.stack(stack), value=error or math.nan,
            address=0 if fd is None else fd + 1)
        return self.spend(length, state, 0 if state == RUNNING else -1)

    def execs(self, name):
        self.former_names.append((self.name, self.exec_time))
        self.name, self.exec_time, self.process.name = name, self.now, name
        return self

    def ends(self):
        self.end = self.now
        return self

    @contextlib.contextmanager
    def marker(self, name):
        depth, start, tracks = self.marker_depth, self.now, self.marker_tracks
        if depth == len(tracks):
            tracks.append(self.recording.track(SLICES, f"nested {depth}" if depth else "Markers", "marker", plugin="markers",
                                               task=self, parent=tracks[0] if depth else None, address=depth))
        self.marker_depth += 1
        yield
        self.marker_depth -= 1
        tracks[depth].slice(start, self.now, name)

    def instant(self, name):
        self.recording.track(INSTANTS, "Instants", "marker", plugin="markers", task=self).add(self.now, label=name)
        return self


class Lock:
    """Its track, which counts the waiters, is worked out from the threads' waits and releases."""

    def __init__(self, process, name, address, kind):
        self.process, self.name, self.address, self.kind, self.waits, self.releases = process, name, address, kind, [], {}

    def fill_track(self):
        track = self.process.recording.track(SLICES, self.name, "lock", plugin="locks", task=self.process, address=self.address)
        track.added.clear()
        times = sorted({time for wait in self.waits for time in wait[:2]} | set(self.releases))
        for time in times:
            owners = [owner for start, end, owner in self.waits if start <= time < end]
            columns = {"label": self.name, "address": self.address, "value": len(owners)}
            if time in self.releases:
                track.add(time, **columns, **self.releases[time])
            elif owners:
                track.add(time, **columns, tid=owners[0].tid if owners[0] else 0)
            if not owners:
                track.add(time, UNKNOWN)


class Surface:
    """A window that shows rendered frames, which are numbered from 1."""

    def __init__(self, process, name):
        self.frames = process.recording.track(SLICES, name, "frame", plugin="frames", task=process)
        self.passes = process.recording.track(SLICES, "GPU passes", "frame.pass", plugin="frames", task=process,
                                              parent=self.frames)
        self.number = 0

    @contextlib.contextmanager
    def frame(self, thread, janky=False, passes=None):
        """The frame lasts for as long as the thread's clock advances. `passes` maps names to their lengths on the GPU."""
        start = time = thread.now
        self.number += 1
        yield
        self.frames.slice(start, thread.now, "janky" * janky, value=ns(thread.now - start), tid=thread.tid, address=self.number)
        for name, length in (passes or {}).items():
            self.passes.slice(time, time + length, name, value=ns(length), address=self.number)
            time += length

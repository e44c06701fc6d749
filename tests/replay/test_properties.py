"""Seeded random recordings, ranges and filters: each view equals a plain scan of the rows."""
import random
from collections import Counter

import pytest
from recording_format import write

END_NS = 10_000_000
STATES = {1: "running", 2: "runnable", 3: "sleeping", 4: "blocked"}
TIDS = [101, 102, 103]
FUNCTIONS = ["a", "b", "c", "d", "e"]


class Run:
    def __init__(self, generator):
        texts = ["state", "thread.state", "cpu-clock", "cpu.sample", "ns", "/gone/m", "level", "p", *FUNCTIONS]
        ids = {text: number + 1 for number, text in enumerate(texts)}
        self.stacks = {0: []}
        nodes = []
        for node in range(1, 60):
            nodes.append((node, generator.choice([0, *range(node)][-8:]), generator.randrange(len(FUNCTIONS)) + 1))
            self.stacks[node] = self.stacks[nodes[-1][1]] + [FUNCTIONS[nodes[-1][2] - 1]]

        def times():
            return sorted(generator.choices(range(0, END_NS, 100), k=generator.choice([1, 300, 9000])))
        self.states = {tid: [(time, generator.choice([*STATES, 5])) for time in sorted(set(times()))] for tid in TIDS}
        self.samples = {tid: [(time, generator.randrange(1, 60), generator.randrange(1, 999)) for time in times()]
                        for tid in TIDS}
        self.levels = [(time, generator.randrange(1000)) for time in sorted(set(times()))]
        tracks, rows = [(1, 2, 0, 0, -1, 0, ids["p"], ids["level"], 0, 0, 0)], \
            [(1, time, 0, 0, value, 0, 0, 0, -1, 0) for time, value in self.levels]
        for task, tid in enumerate(TIDS, 2):
            tracks += [(2 * task, 4, 0, task, -1, 0, ids["p"], ids["state"], ids["thread.state"], 0, 0),
                       (2 * task + 1, 5, 0, task, -1, 0, ids["p"], ids["cpu-clock"], ids["cpu.sample"], ids["ns"], 0)]
            rows += [(2 * task, time, state, 0, 120, 0, 0, 0, 0, 0) for time, state in self.states[tid]]
            rows += [(2 * task + 1, time, 0, 0, weight, 0, stack, 0, 0, 0) for time, stack, weight in self.samples[tid]]
        self.data = write(END_NS, rows, strings=[(number, text) for text, number in ids.items()],
                          modules=[(1, ids["/gone/m"], 0, 0, 0)],
                          locations=[(n, 1, 16 * n) for n in range(1, 6)], nodes=nodes, tracks=tracks,
                          names=[(n, ids[name]) for n, name in enumerate(FUNCTIONS, 1)],
                          tasks=[(task, 1, 101, tid, 0, END_NS, "t", 0) for task, tid in enumerate([0, *TIDS], 1)])


def lengths(steps, start, end):
    ends = [time for time, _ in steps[1:]] + [END_NS]
    return [(value, min(until, end) - max(time, start)) for (time, value), until in zip(steps, ends)
            if time < end and until > start]


@pytest.mark.parametrize("seed", range(4))
def test_views_equal_a_scan(kit, seed):
    generator = random.Random(seed)
    run = Run(generator)
    (kit.folder / "lanetop.data").write_bytes(run.data)
    for _ in range(8):
        start, end = sorted(generator.sample(range(0, END_NS + 1, 50), 2))
        tids = generator.sample(TIDS, generator.randint(1, 3))
        focus = generator.choice([None, *FUNCTIONS])
        span = ["--from", f"{start}ns", "--to", f"{end}ns"]
        result = kit.report("threads,states,concurrency,hotspots,stacks,tree", *span, "--children", "--tids",
                            ",".join(map(str, tids)),
                            *(["--focus", focus] if focus else []))

        spent = Counter()
        for tid in tids:
            for state, ns in lengths(run.states[tid], start, end):
                spent[tid, STATES.get(state)] += ns * (state in STATES)
        assert +Counter({(row["tid"], state): row[state + "_ns"] or 0 for row in result.rows("threads")
                         for state in STATES.values()}) == +spent
        assert +Counter({(row["tid"], row["state"]): row["total_ns"] for row in result.rows("states")}) == +spent
        assert sum(row["threads"] * row["running_ns"] for row in result.rows("concurrency")) == \
            sum(spent[tid, "running"] for tid in tids)

        own, total, by_stack = Counter(), Counter(), Counter()
        for time, stack, weight in (sample for tid in tids for sample in run.samples[tid]):
            frames = run.stacks[stack]
            if start <= time < end and focus in [None, *frames]:
                own[frames[-1]] += weight
                total.update(dict.fromkeys(frames, weight))
                by_stack[";".join(frames)] += weight
        sampled = [row for row in result.rows("hotspots") if row["symbol"] != "[unsampled]"]
        assert {row["symbol"]: (row["self"], row["total"]) for row in sampled} == \
            {name: (own[name], total[name]) for name in total}
        assert {row["stack"]: row["self"] for row in result.rows("stacks") if row["samples"]} == by_stack
        assert sum(row["self"] for row in result.rows("tree") if row["samples"]) == sum(own.values())

        known = lengths(run.levels, start, end)
        for row in kit.report("counters", *span).rows("counters") if known else []:
            assert (row["min"], row["max"], row["last"]) == (min(known)[0], max(known)[0], known[-1][0])
            assert row["mean"] == pytest.approx(sum(value * ns for value, ns in known) / sum(ns for _, ns in known), rel=1e-4)

"""A CPU with hardware counters: its folders in sysfs, in a mount namespace, and tests/mocks/pmu.c."""
from harness import ROOT

GENERIC = {"cycles": (0, 0), "instructions": (0, 1), "cache-references": (0, 2), "cache-misses": (0, 3), "branches": (0, 4),
           "branch-misses": (0, 5), "stalled-cycles-frontend": (0, 7), "stalled-cycles-backend": (0, 8),
           "L1-dcache-loads": (3, 0), "L1-dcache-load-misses": (3, 0x10000), "LLC-loads": (3, 2), "LLC-load-misses": (3, 0x10002),
           "dTLB-loads": (3, 3), "dTLB-load-misses": (3, 0x10003)}


class Cpu:
    def __init__(self, kit):
        self.kit, self.lines = kit, []
        (kit.folder / "pmus").mkdir()
        library = kit.compile(kit.folder / "pmu.so", ROOT / "tests/mocks/pmu.c", "-shared", "-fPIC", "-D_GNU_SOURCE")
        kit.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
        kit.inside = ["unshare", "--mount", "sh", "-c",
                      f'mount --bind pmus /sys/bus/event_source/devices && LD_PRELOAD={library} exec "$@"', "sh"]

    def calls_itself(self, vendor, family):
        (self.kit.folder / "cpuinfo").write_text(f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: 2\n")
        self.kit.inside[4] = "mount --bind cpuinfo /proc/cpuinfo && " + self.kit.inside[4]

    def counts(self, kind, config, rate, share=1, cpu=-1):
        self.lines.append(f"{kind} {config} {cpu} {rate} {share}")
        self.kit.env["PMU"] = "\n".join(self.lines)

    def generic(self, rates, **options):
        for name, rate in rates.items():
            self.counts(*GENERIC[name], rate, **options)

    def pmu(self, name, kind, events=None, cpu=-1, **files):
        """`events` gives each name's code and rate."""
        files = {"type": kind, "format/event": "config:0-7,32-35", "format/umask": "config:8-15", "format/edge": "config:18",
                 "perf_event_mux_interval_ms": 4, **({"cpus": cpu} if cpu >= 0 else {}), **files}
        for event, (code, rate) in (events or {}).items():
            files[f"events/{event}"] = f"event={code & 255:#x},umask={code >> 8:#x}"
            self.counts(kind, code, rate, cpu=cpu)
        for path, text in files.items():
            (self.kit.folder / "pmus" / name / path).parent.mkdir(parents=True, exist_ok=True)
            (self.kit.folder / "pmus" / name / path).write_text(f"{text}\n")

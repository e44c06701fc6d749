"""An arm64 machine in QEMU that is laid out like a phone, and is reached only through adbd."""
import lzma
import re
import shlex
import shutil
import subprocess

from harness import BUILD, FAULT_SIGNALS, ROOT, Crash, Result, Stacks, wait_for

PACKAGES, BACKPORTS, QEMU = (ROOT / "build/guest" / name for name in ("packages", "backports", "qemu"))
WORK = "/data/local/tmp"
LANETOP = WORK + "/lanetop/lanetop"
ARM64, ARM32 = "aarch64-linux-gnu-", "arm-linux-gnueabihf-"
# A kernel that is stuck prints where, and ends the guest. The later tests then fail at once, without a timeout each.
KERNEL_OPTIONS = "console=ttyAMA0 quiet softlockup_panic=1 watchdog_thresh=30 panic=-1 cryptomgr.notests"
PORTS = {"root": 5555, "shell": 5556}


def copy_program(source, target, root, tree):
    """Also copies the libraries that the program needs, from `tree`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    dynamic = subprocess.run(["readelf", "-d", source], capture_output=True, text=True).stdout
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
        copy = root / "lib" / name
        if not copy.exists():
            folders = ("usr/lib/aarch64-linux-gnu/android", "usr/lib/aarch64-linux-gnu", "lib/aarch64-linux-gnu")
            copy_program(next(path for folder in folders if (path := tree / folder / name).exists()), copy, root, tree)


def make_root(root, kernel_tree):
    """Like a phone, the guest has no terminfo, locales, /etc or /tmp, and its tools are mksh and toybox."""
    copy_program(BACKPORTS / "usr/lib/android-sdk/platform-tools/adbd", root / "bin/adbd", root, BACKPORTS)
    for source, target in [("bin/mksh-static", "bin/sh"), ("bin/busybox", "bin/busybox"), ("usr/bin/setpriv", "bin/setpriv"),
                           ("bin/toybox", "system/bin/toybox")]:
        copy_program(PACKAGES / source, root / target, root, PACKAGES)
    (root / "system/bin/sh").symlink_to("/bin/sh")
    for tool in ("cat chmod chown chroot cmp cp env id kill ln ls mkdir mv pidof printf rm seq sleep sort stat taskset timeout "
                 "tar touch uname").split():
        (root / "system/bin" / tool).symlink_to("toybox")
    for name, script in {"getprop": 'cat "/properties/$1" 2>/dev/null; echo',
                         "setprop": '[ "$(busybox id -u)" -le 2000 ] && printf %s "$2" >"/properties/$1"',
                         "settings": f'file={WORK}/setting.$3; case $1 in get) cat $file 2>/dev/null || echo null ;; '
                                     'put) echo "$4" >$file ;; delete) rm -f $file ;; esac',
                         "am": f'echo "$@" >{WORK}/am.log',
                         "tr": 'exec busybox tr "$@"',
                         "pm": '[ "$1" != list ] || exec printf "package:com.example.%s\\n" store shop game\n'
                               '[ -d "/data/data/$2" ] && echo "package:/data/app/$2/base.apk"',
                         "simpleperf_app_runner": 'case $1 in *.game) echo debuggable ;; *.shop) echo profileable ;; '
                                                  '*) echo non_profileable ;; esac'}.items():
        (root / "system/bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (root / "system/bin" / name).chmod(0o755)
    subprocess.run([ARM64 + "gcc", "-D_GNU_SOURCE", "-o", root / "system/bin/run-as", ROOT / "tests/mocks/run_as.c"],
                   check=True)
    shutil.copy(ROOT / "tests/mocks/dumpsys", root / "system/bin")
    for name in ("simpleperf", "perfetto"):
        shutil.copy(ROOT / "tests/mocks/system_recorder", root / "system/bin" / name)
    shutil.copy(ROOT / "tests/guest/init", root)
    (root / "modules").mkdir()
    for order, name in enumerate(["virtio_ring", "virtio", "virtio_mmio", "failover", "net_failover", "virtio_net"]):
        for module in (kernel_tree / "lib/modules").glob(f"*/kernel/*/**/{name}.ko*"):
            data = module.read_bytes()
            (root / f"modules/{order}.ko").write_bytes(lzma.decompress(data) if module.suffix == ".xz" else data)
    for name in ("ld-linux-armhf.so.3", "libc.so.6", "libgcc_s.so.1"):
        found = subprocess.check_output([ARM32 + "gcc", f"-print-file-name={name}"], text=True).strip()
        (root / "lib/arm-linux-gnueabihf").mkdir(exist_ok=True)
        shutil.copy(found, root / ("lib" if name.startswith("ld") else "lib/arm-linux-gnueabihf"))
    subprocess.run(["chmod", "-R", "a+rX", root], check=True)


def start_qemu(*arguments):
    """QEMU is unpacked and not installed, so it is given its own loader, libraries and modules."""
    (loader,) = QEMU.glob("lib/*/ld-linux*")
    libraries = QEMU / "usr/lib" / loader.parent.name
    return subprocess.Popen([loader, "--library-path", f"{libraries}:{loader.parent}", QEMU / "usr/bin/qemu-system-aarch64",
                             *arguments], env={"QEMU_MODULE_DIR": libraries / "qemu"}, stdin=subprocess.DEVNULL)


class Guest:
    """`who` is "root" or "shell", which is uid 2000. The adb server at `server_port` knows no other device."""

    def __init__(self, folder, kernel_tree, cpu, server_port, *more):
        self.folder = folder
        self.serials = {who: f"127.0.0.1:{server_port + port}" for who, port in PORTS.items()}
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "TMPDIR": str(folder), "LANG": "C.UTF-8",
                    "ANDROID_ADB_SERVER_PORT": str(server_port), "ADB_MDNS": "0"}
        make_root(folder / "root", kernel_tree)
        subprocess.run("find . | cpio --quiet -o -H newc -R 0:0 >../root.cpio", shell=True, cwd=folder / "root", check=True)
        forwards = "".join(f",hostfwd=tcp:{self.serials[who]}-:{port}" for who, port in PORTS.items())
        self.qemu = start_qemu(
            "-M", "virt", "-cpu", cpu, "-smp", "2", "-m", "768", "-display", "none", "-monitor", "none",
            *more, "-serial", f"file:{folder}/console", "-no-reboot", "-netdev", "user,id=n,restrict=on" + forwards,
            "-device", "virtio-net-device,netdev=n", "-kernel", next((kernel_tree / "boot").glob("vmlinuz*")),
            "-initrd", folder / "root.cpio", "-append", KERNEL_OPTIONS)

    def console(self):
        path = self.folder / "console"
        return path.read_text(errors="replace") if path.exists() else ""

    def connect(self):
        wait_for(lambda: "guest is up" in self.console(), self.console, 120)
        for serial in self.serials.values():
            wait_for(lambda: self.adb("connect", serial) and self.adb("-s", serial, "get-state").status == 0, self.console, 60)
        pushed = self.finish(self.start(BUILD / "lanetop-adb", "-s", self.serials["shell"], "--version"))
        assert pushed.status == 0, pushed.err

    def close(self):
        self.start("adb", "kill-server").communicate()
        self.qemu.kill()
        self.qemu.wait()

    def start(self, *command, **options):
        return subprocess.Popen(command, **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                                            "env": self.env, "cwd": self.folder, **options})

    def finish(self, process):
        out, err = process.communicate(timeout=120)
        if self.qemu.poll() is not None:
            raise Crash(f"the guest has ended, and its console ends with:\n{self.console()[-3000:]}")
        # The guest's lanetop has no exit log, but adb passes on the status that the guest's shell gives.
        if process.returncode - 128 in FAULT_SIGNALS:
            raise Crash(f"a signal ended {process.args}\n{err.decode(errors='replace')}")
        return Result(process.returncode, out, err)

    def adb(self, *arguments):
        return self.finish(self.start("adb", *arguments))

    def start_script(self, script, who="shell"):
        return self.start("adb", "-s", self.serials[who], "shell", f"cd {WORK}; {script}")

    def shell(self, script, who="root"):
        return self.finish(self.start_script(script, who)).expect().out

    def push(self, path):
        assert self.adb("-s", self.serials["shell"], "push", path, WORK).status == 0
        return f"{WORK}/{path.name}"

    def workload(self, name, *flags, tools=ARM64):
        program = self.folder / re.sub(r"\W+", "_", name + tools[:3] + "".join(flags)) / name
        if not program.exists():
            program.parent.mkdir()
            subprocess.run([tools + "gcc", "-O2", "-fomit-frame-pointer", "-D_GNU_SOURCE", "-pthread", *flags, "-o", program,
                            ROOT / f"tests/workloads/{name}.c"], check=True)
            self.push(program.parent)
        return f"{WORK}/{program.parent.name}/{name}"

    def start_lanetop(self, *arguments, who="shell"):
        return self.start_script("exec " + shlex.join(map(str, [LANETOP, *arguments])), who)

    def run(self, *arguments, who="shell"):
        return self.finish(self.start_lanetop(*arguments, who=who))

    def json(self, views, *arguments, who="shell"):
        return self.run("--format", "json", "--view", views, *arguments, who=who).expect()

    def stacks(self, *arguments, who="shell"):
        return Stacks(self.json("stacks", "--preset", "hotspots", *arguments, who=who))

    def set_paranoid(self, level):
        self.shell(f"echo {level} >/proc/sys/kernel/perf_event_paranoid")

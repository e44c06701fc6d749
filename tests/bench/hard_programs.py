"""Programs whose stacks are hard to unwind. Each function prepares one, and returns a Job that works until it is stopped."""
import os
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

from harness import ROOT
from servers import Nginx, Postgresql

SOURCES = Path(__file__).parent / "programs"
UNPACKED = ROOT / "build/bench"
# `load` starts the clients of a server.
Job = namedtuple("Job", "command load", defaults=[lambda: None])


def unpacked(pattern):
    subprocess.run([Path(__file__).parent / "unpack"], check=True)
    return next(UNPACKED.glob(pattern))


def ffmpeg(kit):
    return Job(["ffmpeg", "-nostdin", "-loglevel", "error", "-f", "lavfi", "-i", "testsrc2=size=1280x720", "-c:v", "libx264",
                "-f", "null", "-"])


def chromium(kit):
    shutil.rmtree(kit.folder / "profile", ignore_errors=True)
    return Job(["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
                "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=profile", *["--no-sandbox"] * (os.geteuid() == 0),
                (SOURCES / "busy.html").as_uri()])


def openssl(kit):
    """The algorithms run side by side, so that even a short run has them all."""
    algorithms = "'-evp aes-256-gcm' '-evp chacha20-poly1305' sha1 sha256 sha512 md5 rsa2048 ecdsap256 ecdhx25519"
    return Job(["sh", "-c", f"trap 'kill $all; wait' INT; for algorithm in {algorithms}; do"
                " openssl speed -seconds 600 -bytes 16384 $algorithm & all=\"$all $!\"; done; wait"])


def zstd(kit):
    """zstd's benchmark compresses and decompresses in turn."""
    return Job(["zstd", "-q", "-b1", "-e19", "-i1", os.path.realpath("/usr/bin/python3")])


def openblas(kit):
    library = unpacked("usr/lib/*/openblas-pthread/libopenblas.so.0")
    kit.env.update({name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")})
    return Job([kit.compile(kit.folder / "matrices", "-O2", SOURCES / "matrices.c", library, f"-Wl,-rpath,{library.parent}",
                            f"-Wl,--disable-new-dtags,-rpath,{library.parents[1]}")])


def musl(kit):
    return Job([kit.compile(kit.folder / "library_calls", "-O2", "-static", "-fno-builtin", SOURCES / "library_calls.c",
                            compiler="musl-gcc")])


def cgo(kit):
    subprocess.run(["go", "build", "-o", kit.folder / "calls_c", SOURCES / "calls_c.go"], check=True)
    return Job([kit.folder / "calls_c"])


def postgresql(kit):
    server = Postgresql(kit)

    def load():
        server.wait_until_ready()
        kit.finish(server.start_client("pgbench", "-i")).expect()
        server.start_client("pgbench", "-c", 4, "-T", 600)
    return Job(server.command("-F"), load)


def nginx(kit):
    server = Nginx(kit, (SOURCES / "busy.html").read_bytes())

    def load():
        server.wait_until_ready()
        for encoding in ("gzip", "identity"):
            server.start_load(encoding)
    return Job(server.command(), load)


PROGRAMS = {job.__name__: job for job in (ffmpeg, chromium, openssl, zstd, openblas, musl, cgo, postgresql, nginx)}

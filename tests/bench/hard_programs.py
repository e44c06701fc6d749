"""Programs whose stacks are hard to unwind. Each function prepares one, and returns a Job that works until it is stopped."""
import os
import shutil
import socket
import subprocess
from collections import namedtuple
from pathlib import Path

from harness import ROOT, wait_for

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
    """The server refuses to run as root, and another user may be unable to read the build folder, so this runs a copy."""
    tools = kit.folder / unpacked("usr/lib/postgresql/*/bin").relative_to(UNPACKED)
    if not tools.exists():
        for part in ("usr/lib/postgresql", "usr/share/postgresql"):
            shutil.copytree(UNPACKED / part, kit.folder / part, symlinks=True)
        for library in UNPACKED.glob("usr/lib/*/*.so*"):
            shutil.copy(library, kit.folder / "usr/lib")
        kit.env["LD_LIBRARY_PATH"] = str(kit.folder / "usr/lib")
        kit.finish(kit.start(tools / "initdb", "--no-sync", "-A", "trust", "-U", "bench", "data", who="user")).expect()
    address = ["-h", kit.folder, "-U", "bench"]

    def load():
        wait_for(lambda: kit.finish(kit.start(tools / "pg_isready", *address)).status == 0, "PostgreSQL")
        kit.finish(kit.start(tools / "pgbench", *address, "-i", "postgres")).expect()
        kit.start(tools / "pgbench", *address, "-c", 4, "-T", 600, "postgres")
    return Job([*kit.prefix("user"), tools / "postgres", "-D", "data", "-k", kit.folder, "-c", "listen_addresses=", "-F"], load)


def nginx(kit):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shutil.copy(SOURCES / "busy.html", kit.folder / "index.html")
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (kit.folder / "nginx.conf").write_text(
        f"daemon off; pid nginx.pid; events {{}} http {{ {folders} access_log access.log; gzip on;"
        f" server {{ listen 127.0.0.1:{port}; root .; }} }}")

    def load():
        # nginx writes this file once it has bound the port.
        wait_for((kit.folder / "nginx.pid").exists, "nginx")
        for encoding in ("gzip", "identity"):
            kit.start("wrk", "-t", 1, "-c", 4, "-d", 600, "-H", f"Accept-Encoding: {encoding}", f"http://127.0.0.1:{port}/")
    return Job([unpacked("usr/sbin/nginx"), "-p", kit.folder, "-c", "nginx.conf", "-e", "stderr"], load)


PROGRAMS = {job.__name__: job for job in (ffmpeg, chromium, openssl, zstd, openblas, musl, cgo, postgresql, nginx)}

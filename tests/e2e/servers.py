"""Debian's servers, from the packages that tests/unpack-daemons unpacks. Each listens only on a socket or port of its own."""
import shutil
import socket
import subprocess

from harness import DAEMONS, wait_for


def readable_copy(kit):
    """An ordinary user may be unable to read the build folder, so the servers run from a copy that all tests share."""
    copy = kit.installed / "daemons"
    if not copy.exists():
        for part in ("usr/lib/postgresql", "usr/share/postgresql"):
            shutil.copytree(DAEMONS / part, copy / part, symlinks=True)
        for file in [*DAEMONS.glob("usr/lib/*/*.so*"), *DAEMONS.glob("usr/bin/redis-*"), DAEMONS / "usr/sbin/nginx"]:
            shutil.copy(file, copy)
        subprocess.run(["chmod", "-R", "a+rX", copy], check=True)
    kit.env["LD_LIBRARY_PATH"] = str(copy)
    return copy


class Postgresql:
    """The server refuses to run as root, so its command becomes an ordinary user."""

    def __init__(self, kit):
        self.kit = kit
        self.tools = next(readable_copy(kit).glob("usr/lib/postgresql/*/bin"))
        self.address = ["-h", kit.folder, "-U", "bench"]
        if not (kit.folder / "data").exists():
            kit.finish(kit.start(self.tools / "initdb", "--no-sync", "-A", "trust", "-U", "bench", "data", who="user")).expect()

    def command(self, *options, as_root=True):
        return [*self.kit.prefix("user") * as_root, self.tools / "postgres", "-D", "data", "-k", self.kit.folder,
                "-c", "listen_addresses=", *options]

    def client(self, tool, *arguments):
        return [self.tools / tool, *self.address, *arguments, "postgres"]

    def start_client(self, tool, *arguments):
        return self.kit.start(*self.client(tool, *arguments))

    def wait_until_ready(self):
        wait_for(lambda: self.kit.finish(self.kit.start(self.tools / "pg_isready", *self.address)).status == 0, "PostgreSQL")


class Redis:
    def __init__(self, kit):
        self.kit, self.tools = kit, readable_copy(kit)
        (kit.folder / "socket").unlink(missing_ok=True)

    def command(self):
        return [self.tools / "redis-server", "--port", 0, "--unixsocket", "socket", "--save", "", "--enable-debug-command", "yes"]

    def client(self, tool, *arguments):
        return [self.tools / tool, "-s", "socket", *arguments]

    def start_client(self, tool, *arguments):
        return self.kit.start(*self.client(tool, *arguments), stdout=subprocess.DEVNULL)

    def wait_until_ready(self):
        wait_for((self.kit.folder / "socket").exists, "Redis")


class Nginx:
    """Serves one page, compressed if the client accepts that. `options` go into its section `server`."""

    def __init__(self, kit, page, options=""):
        self.kit, self.program = kit, readable_copy(kit) / "nginx"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.address = "127.0.0.1:%d" % probe.getsockname()[1]
        (kit.folder / "index.html").write_bytes(page)
        (kit.folder / "nginx.pid").unlink(missing_ok=True)
        folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (kit.folder / "nginx.conf").write_text(
            f"daemon off; pid nginx.pid; events {{}} http {{ {folders} access_log access.log; gzip on;"
            f" server {{ listen {self.address}; root .; {options} }} }}")

    def command(self):
        return [self.program, "-p", self.kit.folder, "-c", "nginx.conf", "-e", "stderr"]

    def start_load(self, encoding):
        return self.kit.start("wrk", "-t", 1, "-c", 4, "-d", 600, "-H", f"Accept-Encoding: {encoding}", f"http://{self.address}/")

    def wait_until_ready(self):
        """nginx writes this file once it has bound the port."""
        wait_for((self.kit.folder / "nginx.pid").exists, "nginx")

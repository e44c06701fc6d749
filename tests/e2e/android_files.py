"""Files laid out as Android's build lays them out."""
import lzma
import struct
import subprocess
import zipfile

from harness import ROOT

ALIGNMENT = 16384


def game_library(path, *flags, tools="", entry="update"):
    subprocess.run([tools + "gcc", "-O2", "-fomit-frame-pointer", "-shared", "-fPIC", "-nostdlib", f"-Wl,-e,{entry}", *flags,
                    "-o", path, ROOT / "tests/workloads/game.c"], check=True)
    return path


def apk(path, libraries):
    """Stores each on a page boundary, as zipalign does, and returns their offsets."""
    offsets = {}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("classes.dex", b"dex" * 5000, zipfile.ZIP_DEFLATED)
        for name, library in libraries.items():
            entry = zipfile.ZipInfo(name)
            start = archive.fp.tell() + 30 + len(name) + 4
            entry.extra = struct.pack("<HH", 0xd935, -start % ALIGNMENT) + bytes(-start % ALIGNMENT)
            archive.writestr(entry, library.read_bytes())
            offsets[name] = start + -start % ALIGNMENT
    return offsets


def oat_file(path, tools=""):
    """One symbol covers all the code. The methods' names and unwind tables are in .gnu_debugdata."""
    debug = path.with_suffix(".debug")
    game_library(path, "-DJAVA", "-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                 "-Wl,--defsym=oatexec=ADDR(.text)", tools=tools, entry="com.example.Game.update")
    subprocess.run([tools + "objcopy", "--only-keep-debug", "-R", ".debug_[!f]*", path, debug], check=True)
    debug.write_bytes(lzma.compress(debug.read_bytes()))
    subprocess.run([tools + "objcopy", "--strip-all", f"--add-section=.gnu_debugdata={debug}", path], check=True)
    debug.unlink()
    return path

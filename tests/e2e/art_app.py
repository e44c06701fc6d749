"""Makes the files that tests/workloads/art_app.c runs: a dex file, and what ART's JIT would make of some methods."""
import hashlib
import lzma
import re
import struct
import subprocess
import zlib

import pytest

CLASSES = ["Lcom/example/Game;", "Lcom/example/Physics$Body;"]
COMPILED = {"draw": ("com.example.Game.onDraw", 0), "step": ("com.example.Physics$Body.step", 1),
            "load": ("com.example.Level.load", 2), "save": ("void com.example.Level.save(int, long)", 2)}
OUTER = "com.example.Game.onCreate;on_create;com.example.Game.onDraw;draw;"
# v0 = 2000; do switch (v0) {} while (--v0); The interpreter calls a C++ function for the switch.
LOOP = [0x0013, 2000, 0x002b, 8, 0, 0x00d8, 0xff00, 0x0039, 0xfffb, 0x000e, 0x0100, 0, 0, 0]


def leb128(*numbers):
    return b"".join(bytes([number]) if number < 128 else bytes([number & 127 | 128]) + leb128(number >> 7) for number in numbers)


def code_item(units, is_compact):
    """Gives what comes before the item, and the item. In the compact form, a count from 2048 on needs the first."""
    body = struct.pack(f"<{len(units)}H", *units)
    if is_compact:
        return struct.pack("<HH", 0, len(units) & ~2047), struct.pack("<HH", 5 << 12, len(units) % 2048 << 5 | 0x10) + body
    return b"", struct.pack("<4HII", 5, 0, 0, 0, 0, len(units)) + body


def dex_file(kind):
    """`kind` is "standard", "compact", or "contained" for the second file of a container. Also gives the code's offsets."""
    is_compact = kind == "compact"
    strings = sorted([*CLASSES, "Ljava/lang/Object;", "V", "field", "onCreate", "step"])
    head_bytes = {"standard": 0x70, "compact": 0x88, "contained": 0x78}[kind]
    before = 0x1000 if kind == "contained" else 0
    sizes = [(len(strings), 4), (4, 4), (1, 12), (1, 8), (2, 8), (2, 32)]
    starts = [before + head_bytes + sum(count * size for count, size in sizes[:i]) for i in range(7)]
    data_at, base = starts[6], 0 if is_compact else starts[6]
    data = bytearray(8 if is_compact else 0)

    def put(item, alignment=1, prefix=b""):
        data.extend(bytes(-len(data) % alignment) + prefix)
        data.extend(item)
        return base + len(data) - len(item)
    codes = [put(item, 4, prefix)
             for prefix, item in (code_item([0x000e], is_compact), code_item(LOOP + [0] * (2048 - len(LOOP)), is_compact))]
    texts = [put(leb128(len(text)) + text.encode() + b"\0") for text in strings]
    members = [put(leb128(0, 0, 1, 0, 0, 9, codes[0])), put(leb128(1, 0, 1, 0, 0, 9, 1, 9, codes[1]))]
    parts = [(0, 1, 0), *((number + 1, sizes[number][0], starts[number]) for number in range(6)),
             (0x2001, 2, codes[0]), (0x2002, len(texts), texts[0]), (0x2000, 2, members[0])]
    map_at = put(b"", 4)
    put(struct.pack("<I", len(parts) + 1) + b"".join(struct.pack("<3I", *part) for part in [*parts, (0x1000, 1, map_at)]))
    tables = struct.pack(f"<{len(texts)}I4I3I", *texts, 0, 1, 2, 3, 3, 3, 0) + \
        struct.pack("<HHI", 1, 0, strings.index("field")) + \
        b"".join(struct.pack("<HHI", number, 0, strings.index(name)) for number, name in enumerate(["onCreate", "step"])) + \
        b"".join(struct.pack("<4Ii3I", number, 1, 2, 0, -1, 0, members[number], 0) for number in range(2))
    size = data_at - before + (0 if is_compact else len(data))
    rest = struct.pack("<6I", size, head_bytes, 0x12345678, 0, 0, map_at) + \
        b"".join(struct.pack("<II", count, start) for (count, _), start in zip(sizes, starts)) + \
        struct.pack("<II", len(data), data_at)
    rest += (struct.pack("<II", before + size, before) if before else bytes(head_bytes - 0x70)) + tables + data
    signed = hashlib.sha1(rest).digest() + rest
    magic = {"standard": b"dex\n035\0", "compact": b"cdex001\0", "contained": b"dex\n041\0"}[kind]
    return magic + struct.pack("<I", zlib.adler32(signed)) + signed, [code - base + data_at - before for code in codes]


def write_files(folder, kind="standard", tools=""):
    """An entry of the JIT has no code, only a symbol and a .debug_frame. A packed one has those compressed."""
    def run(tool, *arguments):
        subprocess.run([tools + tool, *arguments], cwd=folder, check=True)
    folder.mkdir(exist_ok=True)
    dex, codes = dex_file(kind)
    (folder / "classes.dex").write_bytes(dex)
    (folder / "code_items").write_bytes(struct.pack("<II", *codes))
    for name, (symbol, page) in COMPILED.items():
        # QEMU 7.2 returns into the code that an address had before, so there two methods at one address get the same code.
        room_bytes = 100 * (page + 1) if tools else 16 * len(symbol)
        (folder / "method.c").write_text(f"void method(void (*call)(void)) {{ volatile char room[{room_bytes}]; "
                                         "call(); room[0] = 0; }")
        run("gcc", "-O2", "-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer", "-nostdlib",
            "-fno-stack-protector", "-static", "-Wl,--build-id=none,-emethod", f"-Wl,-Ttext={0x48000000 + page * 0x1000:#x}",
            "-o", "linked", "method.c")
        run("objcopy", "-O", "binary", "-j", ".text", "linked", f"{name}.code")
        run("objcopy", "--only-keep-debug", f"--redefine-sym=method={symbol}", "linked", f"{name}.elf")
        (folder / "packed").write_bytes(lzma.compress((folder / f"{name}.elf").read_bytes(), preset=0))
        run("objcopy", "--strip-all", "--add-section=.gnu_debugdata=packed", f"{name}.elf", f"{name}.packed")


def assert_stacks(stacks, least):
    """Each of the four things takes the same time, and the two forms of Physics$Body.step are one function."""
    outer = re.escape(OUTER)
    stacks.assert_all("interpreted", "main;" + outer + "interpreted(;.*)?", least)
    stacks.assert_all("native_work",
                      "main;" + outer + r"com.example.(Physics\$Body.step|Level.load|Level.save);native_work(;.*)?")
    counts = [stacks.count(frames) for frames in (r"interpreted;(interpret_step;)?com.example.Physics\$Body.step",
                                                  r"com.example.Physics\$Body.step;native_work", "com.example.Level.load",
                                                  "com.example.Level.save")]
    assert counts == pytest.approx([sum(counts) / 4] * 4, rel=0.25), stacks.rows

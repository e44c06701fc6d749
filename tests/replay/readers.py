"""Reads and checks the files that lanetop exports."""
import struct
import subprocess
import zlib

from harness import DAEMONS


def check_metrics(text):
    """Has Prometheus's own tool check the text, so the test needs "promtool". Returns the value of each series."""
    subprocess.run([DAEMONS / "usr/bin/promtool", "check", "metrics"], input=text.encode(), check=True)
    series = [line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#"]
    assert text.endswith("# EOF\n") and text.count("# EOF") == 1 and len(dict(series)) == len(series)
    return {name: float(value) for name, value in series}


def read_png(path):
    """The rows of an 8-bit RGBA image, from the top. Each pixel is a tuple."""
    data = path.read_bytes()
    chunks, at = {}, 8
    while at < len(data):
        (size,) = struct.unpack_from(">I", data, at)
        assert struct.unpack_from(">I", data, at + 8 + size)[0] == zlib.crc32(data[at + 4:at + 8 + size])
        chunks[data[at + 4:at + 8]] = data[at + 8:at + 8 + size]
        at += 12 + size
    width, height, *rest = struct.unpack(">II5B", chunks[b"IHDR"])
    rows = zlib.decompress(chunks[b"IDAT"])
    assert rest == [8, 6, 0, 0, 0] and data[:8] == b"\x89PNG\r\n\x1a\n"
    return [[tuple(rows[y * (4 * width + 1) + 1 + 4 * x:][:4]) for x in range(width)] for y in range(height)]

"""Reads and checks the files that lanetop exports."""
import subprocess

from PIL import Image

from harness import DAEMONS


def check_metrics(text):
    """Has Prometheus's own tool check the text, so the test needs "promtool". Returns the value of each series."""
    subprocess.run([DAEMONS / "usr/bin/promtool", "check", "metrics"], input=text.encode(), check=True)
    series = [line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#"]
    assert text.endswith("# EOF\n") and text.count("# EOF") == 1 and len(dict(series)) == len(series)
    return {name: float(value) for name, value in series}


def read_png(path):
    """The rows of an 8-bit RGBA image, from the top. Each pixel is a tuple."""
    with Image.open(path) as image:
        assert (image.format, image.mode) == ("PNG", "RGBA")
        data, step = image.tobytes(), 4 * image.width
    return [[tuple(data[at:at + 4]) for at in range(start, start + step, 4)] for start in range(0, len(data), step)]

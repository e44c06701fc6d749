"""Draws a tmux pane as a picture. Pipe the output of `tmux capture-pane -e -p` into this script.

Usage: render.py OUT.png [light]. It needs python3-pil and fonts-dejavu-core.
"""
import re
import sys
from dataclasses import dataclass, replace
from typing import Optional

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
INK, PAPER = ((30, 30, 30), (253, 253, 250)) if sys.argv[2:] == ["light"] else ((215, 215, 215), (18, 18, 20))
SHADES = {"░": 0.25, "▒": 0.5, "▓": 0.75}
WIDTH, HEIGHT, MARGIN = 9, 19, 8
BASIC = [(0, 0, 0), (205, 60, 60), (70, 180, 90), (205, 180, 50),
         (70, 110, 220), (190, 90, 190), (50, 180, 190), (215, 215, 215)]


@dataclass(frozen=True)
class Style:
    ink: Optional[Colour] = None
    paper: Optional[Colour] = None
    bold: bool = False
    reverse: bool = False
    underline: bool = False


def colour_of(index: int) -> Colour:
    if index < 16:
        return BASIC[index % 8]
    if index >= 232:
        grey = 8 + 10 * (index - 232)
        return grey, grey, grey
    red, green, blue = (55 + 40 * n if n else 0 for n in ((index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6))
    return red, green, blue


def take_colour(codes: list[int]) -> Colour:
    """Removes the rest of an extended colour code, which gives either an index or three parts."""
    return colour_of(codes.pop(0)) if codes.pop(0) == 5 else (codes.pop(0), codes.pop(0), codes.pop(0))


def restyle(style: Style, codes: list[int]) -> Style:
    flags = {1: "bold", 4: "underline", 7: "reverse", 22: "bold", 24: "underline", 27: "reverse"}
    while codes:
        code = codes.pop(0)
        if code == 0:
            style = Style()
        elif code in flags:
            style = replace(style, **{flags[code]: code < 20})
        elif 30 <= code <= 49:
            colour = None if code % 10 == 9 else take_colour(codes) if code % 10 == 8 else colour_of(code % 10)
            style = replace(style, ink=colour) if code < 40 else replace(style, paper=colour)
    return style


def parse(text: str) -> list[list[tuple[str, Style]]]:
    style, lines = Style(), []
    for line in text.rstrip("\n").split("\n"):
        lines.append([])
        for codes, character in re.findall(r"\x1b\[([0-9;]*)m|(.)", line):
            if character:
                lines[-1].append((character, style))
            else:
                style = restyle(style, [int(code or 0) for code in codes.split(";")])
    return lines


def render(lines: list[list[tuple[str, Style]]]) -> Image.Image:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ("", "-Bold")]
    size = (max(map(len, lines)) * WIDTH + 2 * MARGIN, len(lines) * HEIGHT + 2 * MARGIN)
    picture = Image.new("RGB", size, PAPER)
    pen = ImageDraw.Draw(picture)
    for row, line in enumerate(lines):
        for column, (character, style) in enumerate(line):
            x, y = MARGIN + column * WIDTH, MARGIN + row * HEIGHT
            ink, paper = style.ink or INK, style.paper or PAPER
            if style.reverse:
                ink, paper = paper, ink
            pen.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), paper)
            if "▁" <= character <= "█":
                eighths = ord(character) - ord("▁") + 1
                pen.rectangle((x, y + HEIGHT - HEIGHT * eighths // 8, x + WIDTH - 1, y + HEIGHT - 1), ink)
            elif character in SHADES:
                blend = tuple(round(back + SHADES[character] * (front - back)) for front, back in zip(ink, paper))
                pen.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), blend)
            else:
                pen.text((x, y), character, ink, fonts[style.bold])
            if style.underline:
                pen.line((x, y + HEIGHT - 2, x + WIDTH, y + HEIGHT - 2), ink)
    return picture


if __name__ == "__main__":
    render(parse(sys.stdin.buffer.read().decode())).quantize(256, Image.Quantize.MAXCOVERAGE).save(sys.argv[1], optimize=True)

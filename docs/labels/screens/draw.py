"""Draws the recordings that the questions beside it are about: python draw.py FOLDER

It needs ffmpeg, Debian's fonts-dejavu, -liberation, -open-sans and -crosextra-carlito, and in FOLDER
movie-hello.mp4 from forensics-samples-files, whose presenter becomes an inset.
"""

import itertools
import json
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE, SECONDS = (1920, 1080), 10  # of each slide and each command
ENCODE = "ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s 1920x1080 -r 1 -i - -c:v libx264 -preset veryfast"
QUALITY = "-crf 28 -g 8 -pix_fmt yuv420p"

Fields = dict[str, Any]


def font(name: str, pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{name}.ttf", pixels)


def side_by_side(draw: ImageDraw.ImageDraw, theme: Fields, content: Fields, pixels: int) -> None:
    body = font(theme["font"], pixels)
    for at, item in enumerate(content.get("menu", [])):
        draw.text((700 + at * 220, 12), item, theme["fg"], font(theme["font"], 20))
    for at, column in enumerate(content.get("columns", [])):
        for row, line in enumerate(column):
            draw.text((160 + at * 850, 250 + row * pixels * 2.1), line, theme["fg" if row else "head"], body)
    for at, (figure, name) in enumerate(content.get("tiles", [])):
        draw.text((380 + at * 580, 400), figure, theme["fg"], font(theme["font"], 40), anchor="ma")
        draw.text((380 + at * 580, 470), name, theme["fg"], body, anchor="ma")


def slide(theme: Fields, content: Fields, number: int) -> Image.Image:
    picture = Image.new("RGB", SIZE, theme["bg"])
    if theme.get("gradient"):
        picture = Image.fromarray((picture * np.linspace(1, 0.6, SIZE[1])[:, None, None]).astype(np.uint8))
    draw, pixels, top = ImageDraw.Draw(picture), content.get("px", theme["px"]), 250
    if theme.get("bar"):
        draw.rectangle((0, 0, SIZE[0], 170), theme["bar"])
    draw.text((110, 60), content["title"], theme["head"], font(theme["font"], 56))
    body = font(theme["font"], pixels)
    for line in content.get("lines", []):
        left = 220 if line.startswith(" ") else 160
        dot = (left - 40, top + pixels * 0.45, left - 40 + pixels * 0.3, top + pixels * 0.75)
        draw.ellipse(dot, theme["fg"])
        for part in textwrap.wrap(line.strip(), 80):
            draw.text((left, top), part, theme["fg"], body)
            top += pixels * 1.3
        top += pixels * 0.8
    side_by_side(draw, theme, content, pixels)
    for name, *cells in content.get("table", []):
        draw.text((160, top), name, theme["fg"], body)
        for column, cell in enumerate(cells, 1):
            draw.text((480 + column * 250, top), cell, theme["fg"], body, anchor="ra")
        top += pixels * 2.2
        draw.line((150, top - pixels / 2, 500 + 250 * len(cells), top - pixels / 2), "#999")
    for left, text in ((110, theme["footer"]), (1800, str(number))):
        draw.text((left, 1020), text, "#888", font(theme["font"], 20))
    return picture


def terminal(theme: Fields, rows: list[str], has_caret: bool) -> Image.Image:
    picture, pixels = Image.new("RGB", SIZE, theme["bg"]), theme["px"]
    draw, body, height = ImageDraw.Draw(picture), font(theme["font"], pixels), round(pixels * 1.35)
    draw.rectangle((0, 0, SIZE[0], 40), "#444")
    draw.text((860, 8), theme["window"], "#ddd", font("DejaVuSans", 18))
    for top, row in zip(itertools.count(56, height), rows[-theme["rows"] :]):
        is_red = any(word in row.lower() for word in ("error", "fatal", "fail"))
        draw.text((16, top), row, theme["red" if is_red else "fg"], body)
    if has_caret:
        left = 16 + body.getlength(row)
        draw.rectangle((left, top, left + pixels * 0.6, top + height - 3), theme["fg"])
    return picture


def pictures(recording: Fields) -> Iterator[Image.Image]:
    """One a second. A slide may gain a line every two, and a command is typed in three."""
    theme, rows = recording["theme"], []
    for number, content in enumerate(recording.get("slides", []), 1):
        for second in range(SECONDS):
            built = {"lines": content["lines"][: 1 + second // 2]} if content.get("build") else {}
            yield slide(theme, content | built, number)
    for command, *output in recording.get("commands", []):
        done = [*rows, theme["prompt"] + command, *output]
        for second in range(SECONDS):
            typing = [*rows, theme["prompt"] + command[: len(command) * (second + 1) // 3]]
            yield terminal(theme, typing if second < 3 else [*done, theme["prompt"]], second % 2 == 0)
        rows = done


def main(folder: Path) -> None:
    with av.open(folder / "movie-hello.mp4") as hello:
        frames = itertools.islice(hello.decode(video=0), 0, None, 17)
        faces = [frame.to_image().crop((114, 84, 366, 272)).resize((378, 282)) for frame in frames]
    for name, recording in json.loads(Path(__file__).with_name("scenes.json").read_bytes()).items():
        command = [*ENCODE.split(), *QUALITY.split(), folder / f"{name}.mp4"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
            for picture, face in zip(pictures(recording), itertools.cycle(faces)):
                if recording["theme"].get("inset"):
                    picture.paste(face, (1520, 700))
                ffmpeg.stdin.write(picture.tobytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))

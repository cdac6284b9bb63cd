"""A recording as an animation or a contact sheet. Needs Pillow, from the `render` extra."""

import io
import math

from PIL import Image

from gestured.tools.drawing.frames import SIZE, Painter
from gestured.tools.drawing.storyboard import Clip, Storyboard
from gestured.tools.labels import Label

MAX_ANIMATION_STEPS = 750
"""Pillow holds every frame of an animation until it has written the last."""

SHEET_COLUMNS, SHEET_GAP = 4, 6


def animation(clip: Clip, labels: list[Label] | None, image_format: str, speed: float) -> bytes:
    """Every step, on a loop."""
    board = Storyboard(clip, labels, MAX_ANIMATION_STEPS)
    painter = Painter(board, clip.reader.model)
    frames = (
        painter.frame(*shot).quantize(method=Image.Quantize.FASTOCTREE)
        for shot in clip.shots(set(range(len(board.times_us))))
    )
    frame_ms = round(clip.reader.model.spec.step_us / 1000 / speed)
    return _encode(next(frames), image_format, save_all=True, append_images=frames, duration=frame_ms, loop=0)


def contact_sheet(clip: Clip, labels: list[Label] | None, image_format: str, count: int) -> bytes:
    """The `count` steps most worth a look, in rows."""
    board = Storyboard(clip, labels)
    painter = Painter(board, clip.reader.model)
    chosen = board.highlights(count)
    columns = min(len(chosen), SHEET_COLUMNS)
    width, height = (side + SHEET_GAP for side in SIZE)
    size = (columns * width - SHEET_GAP, math.ceil(len(chosen) / columns) * height - SHEET_GAP)
    sheet = Image.new("RGB", size, "white")
    for place, shot in enumerate(clip.shots(chosen)):
        row, column = divmod(place, columns)
        sheet.paste(painter.frame(*shot), (column * width, row * height))
    return _encode(sheet, image_format)


def _encode(image: Image.Image, image_format: str, **options: object) -> bytes:
    encoded = io.BytesIO()
    image.save(encoded, image_format, **options)
    return encoded.getvalue()

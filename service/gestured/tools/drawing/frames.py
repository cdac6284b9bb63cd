"""Draws one step: its events and hands, its scores, and its place among the labels and gestures."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gestured.decisions.trigger import DOUBLE_PINCH, PINCH
from gestured.events import SENSOR_SIDE
from gestured.recognition.models.model import Model
from gestured.recognition.step import HandReading, Step
from gestured.recognition.surface import Bytes
from gestured.tools.drawing.storyboard import Storyboard
from gestured.tools.labels import Label

PANEL_WIDTH, TIMELINE_HEIGHT, PAD = 200, 32, 12
SIZE = (SENSOR_SIDE + PANEL_WIDTH, SENSOR_SIDE + TIMELINE_HEIGHT)
LINGER_US = 400_000
"""How long a label stays in the caption after its end, and a gesture after it was sent."""

BACKGROUND, TRACK, DIM, TEXT = "#161b24", "#2c3442", "#8d99ab", "#eef2f7"
SCORE, GOOD, BAD = "#5aa9ff", "#4cd68a", "#ff6b6b"
HANDS = ("#ffd24a", "#e58cff")
"""The colours of each hand's box and bars, in the order in which the hands were found."""
_DARKER_AND_BRIGHTER = np.array([[40, 110, 230], [255, 240, 220]], np.float32) / 255

_LEFT, _RIGHT = SENSOR_SIDE + PAD, SIZE[0] - PAD
_BARS_TOP, _BARS_BOTTOM, _BAR_PITCH = 44, 256, 34


class Painter:
    def __init__(self, board: Storyboard, model: Model) -> None:
        self._board = board
        self._manifest = model.manifest
        self._threshold = board.threshold
        # The square root lifts the older events, which the surface's own values leave nearly black.
        brightness = 255 * np.sqrt(model.spec.values / np.float32(255))
        every_pair = np.arange(1 << 16, dtype=np.uint16).view(np.uint8).reshape(-1, 2)
        self._colours = np.minimum(brightness[every_pair] @ _DARKER_AND_BRIGHTER, 255).astype(np.uint8)
        self._font, self._large_font = ImageFont.load_default(13), ImageFont.load_default(19)
        self._blank = Image.new("RGB", SIZE, BACKGROUND)
        self._draw_timeline(ImageDraw.Draw(self._blank))

    def frame(self, step: Step, plane: Bytes) -> Image.Image:
        hands = sorted(step.hands, key=lambda hand: hand.track)
        image = self._blank.copy()
        image.paste(self._picture(plane, hands))
        draw = ImageDraw.Draw(image)
        draw.text((_LEFT, 10), f"{step.t_us / 1e6:.2f} s", TEXT, self._large_font)
        self._draw_scores(draw, hands)
        self._draw_captions(draw, step.t_us)
        x = self._timeline_x(step.t_us)
        draw.line((x, SENSOR_SIDE + 2, x, SIZE[1] - 3), TEXT)
        return image

    def _picture(self, plane: Bytes, hands: Sequence[HandReading]) -> Image.Image:
        picture = Image.fromarray(self._colours.take(plane.view(np.uint16)[..., 0], axis=0))
        for hand, colour in zip(hands, cycle(HANDS)):
            x, y, side = hand.box
            corners = (x - side / 2, y - side / 2, x + side / 2, y + side / 2)
            ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=2)
        return picture

    def _draw_scores(self, draw: ImageDraw.ImageDraw, hands: Sequence[HandReading]) -> None:
        published = self._manifest.published
        scores = [dict(zip(self._manifest.classes, hand.scores.tolist(), strict=True)) for hand in hands]
        others = [name for name in self._manifest.classes if name not in published and hands]
        likeliest = sorted(others, key=lambda name: max(each[name] for each in scores))[-1:]
        pitch = min(_BAR_PITCH, (_BARS_BOTTOM - _BARS_TOP) // (len(published) + 2))
        sides = ", ".join(hand.hand for hand in hands) or "no"
        self._draw_row(draw, _BARS_TOP, f"{sides} hand", DIM, [hand.presence for hand in hands])
        for row, name in enumerate([*published, *likeliest], 1):
            y = _BARS_TOP + row * pitch
            values = [each[name] for each in scores]
            pairs = name == PINCH and DOUBLE_PINCH in published
            sums = [each[PINCH] + each[DOUBLE_PINCH] for each in scores if pairs]
            self._draw_row(draw, y, name, TEXT if name in published else DIM, values, sums)
            if name in published:
                x = _bar_x(self._threshold)
                draw.line((x, y + 15, x, y + 27), TEXT)

    def _draw_row(
        self,
        draw: ImageDraw.ImageDraw,
        y: int,
        title: str,
        colour: str,
        values: Sequence[float],
        sums: Sequence[float] = (),
    ) -> None:
        """A bar for each hand, over a grey one for the sum that the trigger watches."""
        draw.text((_LEFT, y), title, colour, self._font)
        draw.text((_RIGHT, y), f"{max(values, default=0):.2f}", DIM, self._font, anchor="ra")
        _bars(draw, y, [1], [TRACK])
        _bars(draw, y, sums, [DIM])
        _bars(draw, y, values, HANDS)

    def _draw_captions(self, draw: ImageDraw.ImageDraw, t_us: int) -> None:
        board = self._board
        labels = [label for label in board.labels or [] if label.start_us <= t_us <= label.end_us + LINGER_US]
        if labels:
            label = max(labels, key=lambda label: (label in board.missed, label.start_us))
            verdict = "missed" if label in board.missed else "label"
            draw.text((_LEFT, 264), f"{verdict}: {label.gesture}", self._label_colour(label), self._font)
        if sent := [gesture for gesture in board.gestures if 0 <= t_us - gesture.t_us <= LINGER_US]:
            name, sent_us = sent[-1].gesture, sent[-1].t_us
            verdict = "false" if (name, sent_us) in board.false else "sent"
            draw.text((_LEFT, 286), f"{verdict}: {name}", self._sent_colour(name, sent_us), self._large_font)

    def _draw_timeline(self, draw: ImageDraw.ImageDraw) -> None:
        """Labels as bars, and under them gestures as dots."""
        board, y = self._board, SENSOR_SIDE + 7
        draw.rectangle((PAD, y, _RIGHT, y + 7), TRACK)
        for label in board.labels or []:
            if label.end_us >= board.span.start_us and label.start_us <= board.span.end_us:
                left, right = self._timeline_x(label.start_us), self._timeline_x(label.end_us)
                draw.rectangle((left, y, right, y + 7), self._label_colour(label))
        for gesture in board.gestures:
            if gesture.t_us in board.span:
                x = self._timeline_x(gesture.t_us)
                draw.ellipse((x - 3, y + 12, x + 3, y + 18), self._sent_colour(gesture.gesture, gesture.t_us))

    def _timeline_x(self, t_us: int) -> int:
        span = self._board.span
        return round(float(np.interp(t_us, (span.start_us, span.end_us), (PAD, _RIGHT))))

    def _label_colour(self, label: Label) -> str:
        return BAD if label in self._board.missed else GOOD

    def _sent_colour(self, name: str, t_us: int) -> str:
        return BAD if (name, t_us) in self._board.false else SCORE if self._board.labels is None else GOOD


def _bars(draw: ImageDraw.ImageDraw, y: int, shares: Sequence[float], colours: Sequence[str]) -> None:
    """They divide the height of one bar among them."""
    for place, (share, colour) in enumerate(zip(shares, cycle(colours))):
        top, bottom = (y + 18 + 8 * edge // len(shares) for edge in (place, place + 1))
        if (right := _bar_x(share)) > _LEFT:
            draw.rectangle((_LEFT, top, right, max(bottom - 1, top)), colour)


def _bar_x(share: float) -> int:
    return _LEFT + round(min(share, 1) * (_RIGHT - _LEFT))

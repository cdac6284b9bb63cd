import json
from types import SimpleNamespace

import numpy as np
from PIL import ImageColor

from gestured.decisions.trigger import Gesture
from gestured.recognition.step import Step
from gestured.tools.drawing.frames import HANDS, Painter
from gestured.tools.replay import TimeRange
from gestured.tools.reports.trace import trace_line
from tests.scripts import CLASSES, MANIFEST, reading

TWO_HANDS = Step(80_000, (reading(".", track=7), reading("L", hand="left", track=3, presence=0.8)))


def test_a_trace_lists_every_hand_and_leads_with_the_one_that_gestured():
    def traced(step, *decisions):
        return json.loads(trace_line("a.raw", step, decisions, CLASSES))

    line = traced(TWO_HANDS, Gesture("swipe_left", 0.9, "left", 80_000))
    assert [hand["track"] for hand in line["hands"]] == [7, 3]
    assert (line["hand"], line["box"]["x"], line["scores"]["swipe_left"]) == ("left", 60, 0.9)
    assert traced(TWO_HANDS)["hand"] == "right"
    still = traced(Step(80_000, (), still=True))
    assert (still["presence"], still["box"], still["hand"], set(still["scores"].values())) == (
        0,
        None,
        None,
        {0},
    )


def test_a_drawing_boxes_every_hand_in_its_own_colour():
    board = SimpleNamespace(labels=None, gestures=[], threshold=0.65, span=TimeRange(0, 160_000))
    model = SimpleNamespace(manifest=MANIFEST, spec=SimpleNamespace(values=np.zeros(256, np.uint8)))
    picture = np.array(Painter(board, model).frame(TWO_HANDS, np.zeros((320, 320, 2), np.uint8)))[:320, :320]
    for colour, x in zip(HANDS, (60, 220), strict=True):
        assert np.argwhere((picture == ImageColor.getrgb(colour)).all(axis=2)).mean(axis=0).tolist() == [
            160,
            x,
        ]

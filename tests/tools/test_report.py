from gestured import Gesture
from gestured.tools.labels import Label
from gestured.tools.reports import figures as report
from gestured.tools.scoring import score_recording

NAMES = ("swipe_left", "pinch")
SCORE = score_recording(
    [Gesture("pinch", 0.9, "left", t_us) for t_us in (1_500_000, 9_000_000)],
    [Label("pinch", 1_000_000, 1_200_000), Label("pinch", 4_000_000, 4_200_000)],
    60_000_000,
    "a.raw",
)


def test_json_lists_every_gesture_and_every_error():
    assert report.as_json(SCORE, NAMES) == {
        "gestures": {
            "swipe_left": {"tp": 0, "fp": 0, "fn": 0, "precision": 0, "recall": 0, "f1": 0},
            "pinch": {"tp": 1, "fp": 1, "fn": 1, "precision": 0.5, "recall": 0.5, "f1": 0.5},
        },
        "macro_f1": 0.5,
        "false_per_hour": 60,
        "duration_us": 60_000_000,
        "delay_us": {"median": 300_000, "max": 300_000},
        "misses": [{"file": "a.raw", "gesture": "pinch", "start_us": 4_000_000, "end_us": 4_200_000}],
        "false_gestures": [{"file": "a.raw", "gesture": "pinch", "t_us": 9_000_000}],
    }

"""What the model made of a step, as a line of JSON."""

import json
from collections.abc import Sequence

from gestured.decisions.recognizer import Step


def trace_line(file: str, step: Step, classes: Sequence[str]) -> str:
    reading = step.reading
    box = reading.box and {name: round(value, 1) for name, value in reading.box._asdict().items()}
    scores = zip(classes, reading.scores.tolist(), strict=True)
    fields = {
        "file": file,
        "t_us": step.t_us,
        "presence": round(reading.presence, 4),
        "box": box,
        "hand": reading.hand if box else None,
        "scores": {name: round(score, 4) for name, score in scores},
        "gestures": [gesture.gesture for gesture in step.gestures],
    }
    return json.dumps(fields) + "\n"

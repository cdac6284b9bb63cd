"""What the page shows at the end of a trial."""

from dataclasses import asdict
from typing import Any

from gestured.decisions.trigger import Gesture
from gestured.server.runtime.reload import load_reader
from gestured.server.trials.trial import Trial
from gestured.settings import Settings
from gestured.sources.raw import RawRecording
from gestured.tools.replay import replay_decisions
from gestured.tools.scoring import Counts, Score, score_recording


def trial_result(trial: Trial, settings: Settings) -> dict[str, Any]:
    """The saved file is replayed, so that these are the figures that `gestured score` gives."""
    score = Score()
    if path := trial.files.path:
        recording = RawRecording(path)
        steps = replay_decisions(recording, load_reader(settings), settings.subscription())
        gestures = [each for _, decisions in steps for each in decisions if isinstance(each, Gesture)]
        score = score_recording(gestures, trial.labels, recording.end_us)
    return {
        "type": "result",
        "file": path and str(path),
        "done": len(trial.labels),
        "total": len(trial.prompts),
        "interruption": trial.interruption,
        "gestures": {name: _figures(counts) for name, counts in score.gestures.items()},
        "macro_f1": score.macro_f1,
        "idle_s": len(trial.idle_us) / 1e6,
        "false_while_idle": sum(each.t_us in trial.idle_us for each in score.false_gestures),
    }


def _figures(counts: Counts) -> dict[str, float]:
    return asdict(counts) | {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}

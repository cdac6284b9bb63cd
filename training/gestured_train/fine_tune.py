"""Tunes a bundle on a folder of recordings, and keeps the result only if held-out wearers gain by it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gestured.errors import GesturedError
from gestured.recognition.models.bundle import Bundle, read_bundle
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.tools.reports.figures import as_json
from gestured.tools.scoring import Score
from gestured_train.tuning.clips import Clip, gesture_count, gesturing_wearers, hold_out, read_clips, shortage
from gestured_train.tuning.traces import trace
from gestured_train.tuning.tuner import Tuner
from gestured_train.tuning.verdict import compare_on


@dataclass(frozen=True)
class Tuning:
    hold_out: float
    anchor: float
    updates: int
    seed: int


@dataclass(frozen=True)
class Tuned:
    bundle: Bundle
    """The starting one, unchanged, unless the verdict is a gain."""
    figures: dict[str, Any]
    warnings: list[str]


def fine_tune(
    folder: Path, model: Path, settings: Tuning, format: str | None = None, workers: int = 1
) -> Tuned:
    reader, start = HandReader(Model.load(model, "cpu")), read_bundle(model)
    manifest, tuner = start.manifest, Tuner(start, settings.anchor, settings.seed)
    learnt, held = hold_out(read_clips(folder, reader, format), settings.hold_out, settings.seed)
    record: dict[str, Any] = {
        "from": {"name": manifest.name, "sha256": manifest.sha256},
        "settings": asdict(settings),
        "learnt_from": _counts(learnt),
        "held_out": _counts(held),
    }
    if reason := shortage(learnt, held):
        return Tuned(start, {"verdict": "too little to tell", "reason": reason} | record, [])

    with TemporaryDirectory(prefix="gestured-tuning-") as scratch:
        traces = trace(learnt, start, Path(scratch) / "crops")
        if not traces.windows:
            raise GesturedError(
                f"{folder}: the model follows no hand through any label that it would learn from. "
                "Look at the recordings with `gestured render`"
            )
        tuned = tuner.learn(traces, settings.updates, Path(scratch), workers)
    comparison = compare_on(held, start, tuned)
    (verdict, reason), (before, after) = comparison.verdict(), comparison.scores
    record["held_out"]["seconds"] = before.duration_us / 1e6
    record = {"verdict": verdict, "reason": reason} | record
    record |= {"before": _figures(before, manifest.published), "after": _figures(after, manifest.published)}
    record["errors"] = {"mended": comparison.mended, "made": comparison.broken, "luck": comparison.luck}
    # The manifest travels with the model, so it names none of the user's files or wearers.
    private = {
        "errors_by_wearer": {
            name: {"before": old, "after": new} for name, (old, new) in comparison.errors.items()
        },
        "held_out_files": [str(clip.recording.path) for clip in held],
    }
    warnings = _warnings(learnt, held, len(traces.windows), manifest.published)
    return Tuned(_with_history(tuned, record) if verdict == "gain" else start, record | private, warnings)


def _with_history(bundle: Bundle, record: dict[str, Any]) -> Bundle:
    manifest = bundle.manifest
    recipe = manifest.recipe | {"tuned": [*manifest.recipe.get("tuned", []), record]}
    name = manifest.name.removesuffix("-tuned") + "-tuned"
    return replace(bundle, manifest=manifest.model_copy(update={"name": name, "recipe": recipe}))


def _warnings(
    learnt: Sequence[Clip], held: Sequence[Clip], placed: int, published: Sequence[str]
) -> list[str]:
    recordings = {clip.recording.path: clip.recording for clip in (*learnt, *held)}
    warnings = [f"{path}: {recording.damage}" for path, recording in recordings.items() if recording.damage]
    if len(gesturing_wearers([*learnt, *held])) == 1:
        warnings.append(
            "these recordings were taken to be one wearer's, so the figures hold for that wearer alone. "
            "If they are of several, give each a subfolder"
        )
    tested = {label.gesture for clip in held for label in clip.labels}
    if absent := [name for name in published if name not in tested]:
        warnings.append(f"no {', '.join(absent)} was held out, so a loss there would not show")
    if not any(clip.idle_us for clip in held):
        warnings.append("no idle time was held out, so false gestures in daily life were not measured")
    if (unplaced := 1 - placed / gesture_count(learnt)) > 0.05:
        warnings.append(
            f"no hand was followed through {unplaced:.0%} of the labels, which tuning cannot mend"
        )
    return warnings


def _counts(clips: Sequence[Clip]) -> dict[str, float]:
    wearers = len({clip.wearer for clip in clips})
    return {"wearers": wearers, "recordings": len(clips), "gestures": gesture_count(clips)}


def _figures(score: Score, published: Sequence[str]) -> dict[str, Any]:
    return {
        "macro_f1": score.macro_f1,
        "false_gestures": len(score.false_gestures),
        "false_per_hour": score.false_per_hour,
        "gestures": as_json(score, published)["gestures"],
    }

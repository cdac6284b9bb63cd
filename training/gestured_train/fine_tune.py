"""Tunes a bundle on a folder of recordings, and measures the change on some that it holds out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gestured.decisions.recognizer import Recognizer
from gestured.errors import GesturedError
from gestured.recognition.models.bundle import Bundle, read_bundle
from gestured.recognition.models.model import Model
from gestured.tools.reports.figures import as_json
from gestured.tools.scoring import Score
from gestured_train.learning.traces import passing_features_through
from gestured_train.tuning.adapt import Adapter
from gestured_train.tuning.clips import Clip, hold_out, read_clips
from gestured_train.tuning.lessons import MIN_PRESENCE, trace_clip


@dataclass(frozen=True)
class Tuning:
    hold_out: float
    anchor: float
    updates: int
    seed: int


@dataclass(frozen=True)
class Tuned:
    bundle: Bundle
    figures: dict[str, Any]
    warnings: list[str]


def fine_tune(folder: Path, model: Path, settings: Tuning, format: str | None = None) -> Tuned:
    """Both scores are the real recognizer's, on clips that the tuning never read."""
    recognizer, bundle = Recognizer(Model.load(model, "cpu")), read_bundle(model)
    adapter, clips = Adapter(bundle), read_clips(folder, recognizer, format)
    learnt, held = hold_out(clips, settings.hold_out, settings.seed)

    tracer = Recognizer(passing_features_through(bundle))
    lessons = [
        trace_clip(clip, tracer, flipped) for clip in tqdm(learnt, "features") for flipped in (False, True)
    ]
    if not any(
        (each.traces.seen & (each.traces.truth["presence"] >= MIN_PRESENCE)).any()
        for hands in lessons
        for each in hands
    ):
        raise GesturedError(
            f"{folder}: the model finds no hand in the recordings that it would learn from. "
            "Look at them with `gestured render`"
        )
    unseen = adapter.learn(lessons, settings.updates, settings.anchor, settings.seed)
    tuned = adapter.bundle()

    before, after = _score(held, recognizer, "before"), _score(held, Recognizer(Model(tuned, "cpu")), "after")
    record = {
        "from": {"name": bundle.manifest.name, "sha256": bundle.manifest.sha256},
        "settings": asdict(settings),
        "learnt_from": _counts(learnt),
        "held_out": _counts(held) | {"seconds": before.duration_us / 1e6},
        "before": _figures(before, bundle.manifest.published),
        "after": _figures(after, bundle.manifest.published),
    }
    # The manifest travels with the model, so it names none of the user's files.
    recipe = bundle.manifest.recipe | {"tuned": [*bundle.manifest.recipe.get("tuned", []), record]}
    name = bundle.manifest.name.removesuffix("-tuned") + "-tuned"
    tuned = replace(tuned, manifest=bundle.manifest.model_copy(update={"name": name, "recipe": recipe}))

    warnings = [f"{clip.recording.path}: {clip.recording.damage}" for clip in clips if clip.recording.damage]
    labelled = {label.gesture for clip in learnt for label in clip.labels}
    if absent := [name for name in bundle.manifest.published if name not in labelled]:
        warnings.append(f"no {', '.join(absent)} was learnt from, so the tuned model may miss more of those")
    if unseen:
        share = unseen / sum(len(hands[0].labels) for hands in lessons)
        warnings.append(f"no hand was found during {share:.0%} of the labels, which tuning cannot mend")
    if after.macro_f1 < before.macro_f1:
        warnings.append("the held-out F1 fell: keep the old model, raise --anchor, or record more")
    return Tuned(tuned, record | {"held_out_files": [str(clip.recording.path) for clip in held]}, warnings)


def _score(clips: Sequence[Clip], recognizer: Recognizer, title: str) -> Score:
    return sum((clip.score(recognizer) for clip in tqdm(clips, title)), Score())


def _counts(clips: Sequence[Clip]) -> dict[str, float]:
    return {"recordings": len(clips), "gestures": sum(len(clip.labels) for clip in clips)}


def _figures(score: Score, published: Sequence[str]) -> dict[str, Any]:
    """Where no gesture was made, there is no F1."""
    return {
        "macro_f1": score.macro_f1 if score.hits or score.misses else None,
        "false_gestures": len(score.false_gestures),
        "false_per_hour": score.false_per_hour,
        "gestures": as_json(score, published)["gestures"],
    }

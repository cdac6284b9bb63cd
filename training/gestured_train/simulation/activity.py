"""What a hand does over an episode: a chain of gestures, rests and hard negatives, each checked."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np

from gestured_train.simulation import Activity, fidgets, gestures, handling, studies
from gestured_train.simulation.contact import measured_strokes, pair_closures, pinched
from gestured_train.simulation.geometry import Array, log_uniform, pick, wander
from gestured_train.simulation.hand import MIDDLE
from gestured_train.simulation.performer import FRAME_S, FRAME_US, REST, UNKNOWN, Performer, Script, Span
from gestured_train.simulation.things import Grip, phone

Move = Callable[[Performer], None]

_REDRAWS = 6
_FIRST_STROKE_US = 240_000
_FIDGETS: dict[Move, float] = {
    fidgets.change_pose: 2.5,
    fidgets.near_miss: 2,
    fidgets.touch_other_finger: 3,
    fidgets.clench: 2,
    fidgets.move_one_digit: 1.5,
    fidgets.turn_over: 1.8,
    fidgets.move_arm: 1.8,
    fidgets.stir_fingers: 1.2,
    fidgets.point: 0.8,
    fidgets.count: 0.4,
    fidgets.leave: 0.6,
    partial(handling.use_thing, briefly=True): 0.7,
}
_HOUSEWORK: dict[Move, float] = {
    handling.use_thing: 10,
    handling.work_bare_handed: 2.5,
    fidgets.point: 1,
    fidgets.change_pose: 0.7,
    fidgets.leave: 0.4,
}


@dataclass(frozen=True)
class Performance:
    """Arrays have a row for each frame. `arm` holds offsets from the stance."""

    poses: Array
    arm: Array
    closed: Array
    on_track: Array
    spans: list[Span]
    strokes: list[Span]
    grips: list[tuple[Grip, Span]]
    moves: list[Span]


def _moves(performer: Performer, activity: Activity) -> dict[Move, float]:
    idle = _FIDGETS | ({fidgets.stir_thumb: 6} if performer.track else {})
    if activity == "gesturing":
        kinds = [kind for kind in gestures.GESTURES.values() if performer.swipes or not kind.needs_track]
        meant = {kind.perform: kind.weight for kind in kinds} | {gestures.tap_briefly: 0.22}
        scale = 3.3 * sum(idle.values()) / sum(meant.values())
        return idle | {move: weight * scale for move, weight in meant.items()}
    if activity == "chained":
        scale = 0.15 * sum(studies.CHAINED.values()) / sum(idle.values())
        return studies.CHAINED | {move: weight * scale for move, weight in idle.items()}
    tables: dict[Activity, dict[Move, float]] = {
        "tapping": {gestures.tap: 1},
        "holding": {gestures.held_pinch: 1},
        "prompted": studies.PROMPTED,
        "handling": _HOUSEWORK,
        "typing": {fidgets.type_keys: 1},
        "scrolling": {fidgets.scroll: 1},
    }
    return tables.get(activity, idle)


def perform(performer: Performer, activity: Activity, duration_us: int) -> Performance:
    """Chain moves with rests between them, and join the chain part of the way through.

    A move is drawn again unless the fingertips meet exactly when it means them to.
    """
    rng, hand, moves = performer.rng, performer.hand, _moves(performer, activity)
    lead_in_us = int(rng.integers(0, 300 if activity == "handling" else 160)) * FRAME_US
    times = np.arange((lead_in_us + duration_us) // FRAME_US + 1) * FRAME_S
    tremor = wander(rng, times, 0.2, 2, 30).reshape(-1, 5, 6) * log_uniform(rng, 0.001, 0.009)
    tremor[:, MIDDLE:] *= rng.uniform(1, 3)
    script = _begin(performer, activity, lead_in_us + duration_us)
    while performer.now_us < lead_in_us + duration_us:
        move, first = pick(rng, moves), performer.now_us // FRAME_US
        for attempt in range(_REDRAWS + 1):
            trial = copy(performer)
            trial.script = Script([performer.pose[None]], [script.on_track[-1][-1:]])
            if attempt < _REDRAWS:
                move(trial)
            fidgets.rest(trial)
            poses = np.concatenate(trial.script.poses)
            gaps = hand.gap(poses + tremor.take(first + np.arange(len(poses)), axis=0, mode="clip"))
            on_track = np.concatenate(trial.script.on_track)
            closures = (stroke.end_us for stroke in reversed(script.strokes) if stroke.name == "pinch")
            strokes = measured_strokes(
                gaps, on_track, trial.script.strokes, performer.now_us, next(closures, -1_000_000)
            )
            if strokes is not None:
                break
        name = _name_of(move) if attempt < _REDRAWS else REST
        trial.script.moves.append(Span(name, performer.now_us, trial.now_us))
        performer = trial
        trial.script.strokes = strokes or []
        del trial.script.poses[0], trial.script.on_track[0]
        for field, entries in vars(trial.script).items():
            getattr(script, field).extend(entries)
    return _excerpt(performer, script, tremor, lead_in_us, duration_us)


def _name_of(move: Move) -> str:
    return (move.func if isinstance(move, partial) else move).__name__.replace("_", " ").strip()


def _begin(performer: Performer, activity: Activity, end_us: int) -> Script:
    """The first pose: at rest, round a phone, or pinched already."""
    rng, script = performer.rng, performer.script
    was_pinched = activity in ("gesturing", "fidgeting") and rng.random() < 0.06
    if activity == "scrolling":
        grip = phone(rng, performer.hand)
        performer.pose, performer.along = grip.pose, None
        script.grips.append((grip, Span(UNKNOWN, 0, end_us)))
    elif was_pinched:
        performer.pose, performer.along = performer.pinch.closed, None
    script.poses.append(performer.pose[None])
    script.on_track.append(np.array([performer.along is not None]))
    performer.hold(rng.uniform(0.25, 1.8 if was_pinched else 0.4))
    if was_pinched:
        opening = np.linspace(0, 1, rng.integers(14, 45))[:, None, None] ** 1.3
        performer.play("pinch_return", performer.pose + (performer.pinch.opened - performer.pose) * opening)
    return script


def _excerpt(
    performer: Performer, script: Script, tremor: Array, start_us: int, duration_us: int
) -> Performance:
    """The part of a script from about `start_us`, with no stroke cut in two at either end."""
    for stroke in reversed(script.strokes):
        if stroke.start_us - _FIRST_STROKE_US < start_us <= stroke.end_us:
            start_us = stroke.start_us - _FIRST_STROKE_US
    end_us = still_us = start_us + duration_us
    poses = np.concatenate(script.poses)[: len(tremor)] + tremor
    on_track = np.concatenate(script.on_track)[: len(tremor)]
    for stroke in script.strokes:
        if stroke.start_us < end_us < stroke.end_us:
            still_us = stroke.start_us
            poses[still_us // FRAME_US :] = poses[still_us // FRAME_US]
            on_track[still_us // FRAME_US :] = on_track[still_us // FRAME_US]
    steps = np.zeros((len(poses), 8))
    for first, changes in script.arm_steps:
        steps[first : first + len(changes)] += changes[: max(len(steps) - first, 0)]

    def shifted(span: Span) -> Span:
        return Span(span.name, max(span.start_us - start_us, 0), min(span.end_us, end_us) - start_us)

    strokes = [shifted(stroke) for stroke in script.strokes if start_us < stroke.end_us <= end_us]
    doubles = {gesture.end_us for gesture in pair_closures(strokes) if gesture.name == "double_pinch"}
    seconds = {stroke.start_us for stroke in strokes if stroke.end_us in doubles}
    spans = [shifted(span) for span in script.spans if span.end_us > start_us and span.start_us < still_us]
    spans = [span._replace(name="double_pinch") if span.start_us in seconds else span for span in spans]
    if spans and spans[0].name in gestures.GESTURES:
        spans[0] = spans[0]._replace(name=REST)
    if still_us < end_us:
        spans.append(shifted(Span(REST, still_us, end_us)))
    grips = [(grip, shifted(span)) for grip, span in script.grips if span.end_us > start_us]
    moves = [shifted(move) for move in script.moves if move.end_us > start_us and move.start_us < end_us]
    closed = pinched(performer.hand.gap(poses), on_track)
    frames = slice(start_us // FRAME_US, end_us // FRAME_US + 1)
    arm = np.cumsum(steps, axis=0)
    return Performance(
        poses[frames], arm[frames], closed[frames], on_track[frames], spans, strokes, grips, moves
    )

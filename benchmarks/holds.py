"""How well pinches are held, dragged and released, on simulated wearers and through the real model.

    python -m benchmarks.holds [--episodes N] [--hold SECONDS] [--model BUNDLE] [--record FILE.raw]

A hold is a closure of at least half a second, with the hand in view throughout. A drag's error is the
distance, at each step of a hold, between the last `dx` and `dy` sent and where the palm's centre really is
in the image. `--hold` makes every hold so long. `--record` also writes a recording to drive an app with: the
demo, whose double pinch wakes it, and then the first episodes.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from benchmarks.table import Row, print_table
from gestured import read_raw
from gestured.assets import DEMO_RECORDING
from gestured.decisions.decider import Decider
from gestured.protocol import PinchMessage, Subscription
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.sources.raw_writer import RawWriter

SEED, SECONDS = 13, 10
SHORTEST_HOLD_US = 500_000
EARLY_US, LATE_US = 160_000, 400_000
"""A `down` so near the closure belongs to it. An end more than the first before the opening is early."""

PROMPT_RELEASE_MS = 240
RECORDED_EPISODES, GAP_US = 4, 2_000_000


@dataclass(frozen=True)
class Truth:
    """One hand, with a row for each frame."""

    frame_us: int
    closed: Any
    centre: Any
    palm_px: Any
    in_view: Any

    def holds(self) -> Iterator[tuple[int, int]]:
        """When each closes and opens. One that the episode's start or end cuts is left out."""
        edges = np.flatnonzero(np.diff(self.closed.astype(int), prepend=0, append=0)).reshape(-1, 2)
        for start, end in edges.tolist():
            start_us, end_us = start * self.frame_us, end * self.frame_us
            whole = start > 0 and end + LATE_US // self.frame_us < len(self.closed)
            if whole and end_us - start_us >= SHORTEST_HOLD_US and self.in_view[start:end].all():
                yield start_us, end_us

    def drag(self, from_us: int, to_us: int) -> Any:
        start, end = from_us // self.frame_us, to_us // self.frame_us
        return (self.centre[end] - self.centre[start]) * (1, -1) / self.palm_px[start]


@dataclass
class Figures:
    holds: int = 0
    cut_short: int = 0
    not_released: int = 0
    press_delays_ms: list[float] = field(default_factory=list)
    release_delays_ms: list[float] = field(default_factory=list)
    errors: list[Any] = field(default_factory=list)
    jitters: list[float] = field(default_factory=list)
    drags: list[float] = field(default_factory=list)

    def add(self, truth: Truth, messages: Sequence[PinchMessage], step_us: int) -> None:
        presses = list(_presses(messages))
        for start_us, end_us in truth.holds():
            self.holds += 1
            near = [each for each in presses if -EARLY_US <= each[0].t_us - start_us <= LATE_US]
            if not near:
                continue
            press = max(near, key=lambda each: each[-1].t_us)
            down, end = press[0], press[-1]
            self.press_delays_ms.append((down.t_us - start_us) / 1000)
            if end.t_us < end_us - EARLY_US:
                self.cut_short += 1
            elif end.phase == "up":
                self.release_delays_ms.append((end.t_us - end_us) / 1000)
            else:
                self.not_released += 1
            errors = []
            for t_us in range(down.t_us + step_us, min(end.t_us, end_us), step_us):
                sent = [each for each in press if each.t_us <= t_us][-1]
                self.drags.append(float(np.hypot(*(real := truth.drag(down.t_us, t_us)))))
                errors.append((sent.dx, sent.dy) - real)
            self.errors += errors
            self.jitters += [float(np.hypot(*(b - a))) for a, b in pairwise(errors)]

    def rows(self) -> Iterator[Row]:
        pressed, errors = len(self.press_delays_ms), np.abs(np.reshape(self.errors, (-1, 2)))
        yield Row("Holds that gave a `down`", f"{pressed} of {self.holds}")
        yield Row("Of those, cut short", f"{self.cut_short} of {pressed}")
        yield Row("Of those, ended by a late `cancel` and not by `up`", f"{self.not_released} of {pressed}")
        prompt = sum(delay <= PROMPT_RELEASE_MS for delay in self.release_delays_ms)
        yield Row(f"Of those, released within {PROMPT_RELEASE_MS} ms", f"{prompt} of {pressed}")
        yield _spread("From the closure to `down`", self.press_delays_ms, "{:.0f} ms")
        yield _spread("From the opening to `up`", self.release_delays_ms, "{:.0f} ms")
        yield _spread("Real distance from the start", self.drags, "{:.2f} palms")
        yield _spread("Error of `dx`", errors[:, 0], "{:.2f} palms")
        yield _spread("Error of `dy`", errors[:, 1], "{:.2f} palms")
        yield _spread("Change of the error from step to step", self.jitters, "{:.2f} palms")


def _presses(messages: Sequence[PinchMessage]) -> Iterator[list[PinchMessage]]:
    """Either side's, since a hand may be taken for the other."""
    under_way: dict[str, list[PinchMessage]] = {}
    for message in messages:
        under_way.setdefault(message.hand, []).append(message)
        if message.phase in ("up", "cancel"):
            yield under_way.pop(message.hand)


def _spread(measure: str, values: Any, form: str) -> Row:
    if not len(values):
        return Row(measure, "none to measure")
    median, high = (form.format(each) for each in np.quantile(values, (0.5, 0.95)))
    return Row(measure, f"median {median}, 95th percentile {high}")


def _record(path: Path, episodes: Sequence[Sequence[Any]]) -> None:
    with RawWriter(path, comments={"simulated_by": "gestured-train"}) as writer:
        start_us = 0
        for chunks in (list(read_raw(DEMO_RECORDING)), *episodes):
            events = np.concatenate(chunks)
            events["t"] += start_us
            writer.write(events)
            start_us = (int(events["t"].max()) // GAP_US + 2) * GAP_US


def main() -> None:
    from gestured_train.simulation.episode import Episode
    from gestured_train.simulation.performer import FRAME_US
    from gestured_train.simulation.settings import World

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--episodes", type=int, default=60)
    parser.add_argument("--hold", type=float)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--record", type=Path)
    options = parser.parse_args()

    model, figures, recorded = Model.load(options.model, "cpu"), Figures(), []
    world = World(hold_s=(options.hold, options.hold)) if options.hold else World()
    seconds = max(SECONDS, 3 * (options.hold or 0))
    for number in tqdm(range(options.episodes), "episodes", disable=None):
        episode: Any = Episode(world, [SEED, number], seconds, "holding")
        reader, decider = HandReader(model), Decider(model.manifest, Subscription(events=("pinch",)))
        chunks = list(episode.events())
        steps = [*(step for events in chunks for step in reader.steps(events)), *reader.last_steps()]
        messages = [each for step in steps for each in decider.update(step) if isinstance(each, PinchMessage)]
        hand = episode.hands[0]
        truth = Truth(FRAME_US, episode.closed, hand.centre, hand.palm_px, hand.in_view)
        figures.add(truth, messages, model.manifest.step_us)
        if options.record and number < RECORDED_EPISODES:
            recorded.append(chunks)
    print_table(figures.rows())
    if options.record:
        _record(options.record, recorded)


if __name__ == "__main__":
    main()

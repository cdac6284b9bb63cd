"""A report's pictures. Each says on its face that it is of simulated wearers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from gestured_train.evaluation.episodes import EpisodeResult
from gestured_train.evaluation.figures import Figures, delays_ms
from gestured_train.simulation.gestures import CLASSES, GESTURES

POINTS_PER_CLASS = 150
_FEWEST_POINTS = 4


def draw_plots(
    folder: Path, figures: Figures, gesturing: Sequence[EpisodeResult], idle: Sequence[EpisodeResult]
) -> None:
    with _plot(folder / "confusion.png", "class of each step, as a share of its row", 7) as axes:
        _confusion(axes, figures["confusion"])
    with _plot(folder / "conditions.png", "macro F1 by condition, with gestures made", 6.5) as axes:
        _conditions(axes, figures)
    with _plot(folder / "thresholds.png", "misses against false gestures, by threshold") as axes:
        _thresholds(axes, figures)
    with _plot(folder / "delay.png", "delay of swipes and immediate pinches") as axes:
        _delays(axes, delays_ms(gesturing))
    with _plot(folder / "embeddings.png", "t-SNE of stage 5's step embeddings", 6) as axes:
        _embeddings(axes, [*gesturing, *idle])


@contextmanager
def _plot(path: Path, title: str, height: float = 5) -> Iterator[Axes]:
    figure = Figure(figsize=(8, height), layout="constrained")
    figure.suptitle(f"Simulated: {title}")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    yield axes
    figure.savefig(path, dpi=100)


def _say(axes: Axes, text: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center")


def _confusion(axes: Axes, confusion: Figures) -> None:
    names, steps = confusion["classes"], np.array(confusion["steps"])
    totals = steps.sum(axis=1)
    shares = steps / np.maximum(totals, 1)[:, None]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        if share >= 0.005:
            colour = "white" if share > 0.5 else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
    axes.set_yticks(range(len(names)), [f"{name} ({n:,})" for name, n in zip(names, totals, strict=True)])
    axes.set(xlabel="Predicted", ylabel="True (steps)")


def _conditions(axes: Axes, figures: Figures) -> None:
    rows = sorted(figures["conditions"].items(), key=lambda item: item[1]["macro_f1"], reverse=True)
    bars = axes.barh(
        [f"{name} ({row['gestures']:,})" for name, row in rows],
        [row["macro_f1"] for _, row in rows],
        color=["C3" if name == figures["worst_condition"] else "C0" for name, _ in rows],
    )
    axes.bar_label(bars, fmt="%.3f", padding=3, fontsize=9)
    axes.set(xlim=(0, 1.08), xlabel=f"Macro F1 (all wearers: {figures['macro_f1']:.3f}; the worst is red)")


def _thresholds(axes: Axes, figures: Figures) -> None:
    sweep = figures["sweep"]
    rates = np.array([row["per_hour"] for row in sweep])
    low, high = np.transpose([row["per_hour_95_interval"] for row in sweep])
    missed = [100 * row["misses"] / max(row["gestures"], 1) for row in sweep]
    axes.errorbar(rates, missed, xerr=[rates - low, high - rates], marker="o", ecolor="0.75", markersize=4)
    for number, (row, point) in enumerate(zip(sweep, zip(rates, missed, strict=True), strict=True)):
        is_default = row["threshold"] == figures["threshold"]
        if is_default:
            axes.plot(*point, "o", color="C3", zorder=3, label=f"The model's threshold, {row['threshold']:g}")
        if is_default or number % 3 == 0:
            axes.annotate(f"{row['threshold']:g}", point, (5, 5), textcoords="offset points", fontsize=9)
    axes.set_xscale("symlog", linthresh=1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(0, 1.5 * high.max())
    axes.set_ylim(0, 1.1 * max(*missed, 1))
    axes.set_xlabel(f"False gestures an hour in {sweep[0]['hours']:.3g} idle hours, with 95% intervals")
    axes.set_ylabel(f"Missed, % of {sweep[0]['gestures']:,} gestures")
    axes.grid(alpha=0.3)
    axes.legend()


def _delays(axes: Axes, delays: dict[str, list[float]]) -> None:
    if not delays:
        _say(axes, "No gesture was recognised")
        return
    for name, each in delays.items():
        axes.ecdf(each, label=f"{name}: median {np.median(each):.0f} ms of {len(each):,}")
    axes.set(xlabel="Sensor time from the stroke's end, ms", ylabel="Share of hits decided by then")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")


def _embeddings(axes: Axes, results: Sequence[EpisodeResult]) -> None:
    vectors = defaultdict(list)
    for result in results:
        for name, vector in result.embeddings.items():
            vectors[name].append(vector)
    kept = [(name, vector) for name in CLASSES for vector in vectors[name][:POINTS_PER_CLASS]]
    if len({tuple(vector) for _, vector in kept}) < _FEWEST_POINTS:
        _say(axes, "The model followed a hand for too few steps")
        return
    names, samples = map(np.array, zip(*kept, strict=True))
    perplexity = min(30, (len(samples) - 1) / 3)
    points = TSNE(perplexity=perplexity, init="random", random_state=0).fit_transform(samples)
    for number, name in enumerate(CLASSES):
        if len(own := points[names == name]):
            marker = "o" if name in GESTURES else "x"
            axes.scatter(
                own[:, 0], own[:, 1], s=14, color=f"C{number}", marker=marker, linewidths=0.8, label=name
            )
    axes.set(xticks=[], yticks=[], xlabel="Classes as the crop shows them: a left hand is mirrored")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)

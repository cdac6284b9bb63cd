"""A report's figures as a page of Markdown, around its plots."""

from collections.abc import Iterable, Sequence

from tabulate import tabulate

from gestured_train.evaluation.causes import FITTING_PALMS, FITTING_RATIO
from gestured_train.evaluation.conditions import DIM_LUX, STEADY_PX_S
from gestured_train.evaluation.figures import Figures

_RATE_COLUMNS = ("Idle hours", "False gestures", "An hour", "95% interval")


def as_markdown(figures: Figures) -> str:
    model = figures["model"]
    blocks = [
        f"# The model `{model['name']}` on simulated wearers",
        "**Every figure here is simulated. None comes from a real wearer or camera.** The bundle ran "
        f"through the real recognizer at a threshold of {figures['threshold']:g}, on {figures['wearers']} "
        f"gesturing wearers ({figures['hours']:.3g} hours) and {figures['idle']['hours']:.3g} idle hours. "
        f"Its seed is {model['seed']}; `report.json` has its files' hashes.",
        _summary(figures),
        *_gestures(figures),
        *_conditions(figures),
        *_false_gestures(figures),
        *_causes(figures["causes"], list(figures["gestures"])),
        *_delay(figures),
        "## Steps",
        "The likeliest class of each step, over both sets. A step in which no hand was found is predicted "
        "`untracked`, and a stroke counts once, as its class if a step within 240 ms says so.",
        "![Confusion matrix](confusion.png)",
        "![t-SNE of stage 4's features](embeddings.png)",
        *_against_float(figures["int8_against_float"]),
        *_size(figures["size"]),
    ]
    return "\n\n".join(blocks) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return tabulate(list(rows), header, "github", disable_numparse=True)


def _measured(value: object, form: str) -> str:
    return "not measured" if value is None else form.format(value)


def _rate(row: Figures) -> list[str]:
    interval = "{:.1f} to {:.1f}".format(*row["per_hour_95_interval"])
    return [f"{row['hours']:.3g}", str(row["false_gestures"]), f"{row['per_hour']:.1f}", interval]


def _summary(figures: Figures) -> str:
    worst, against, size = figures["worst_condition"], figures["int8_against_float"], figures["size"]
    worst_f1 = worst and figures["conditions"][worst]["macro_f1"]
    rows = {
        "Macro F1": "{:.3f} (95% interval {:.3f} to {:.3f})".format(
            figures["macro_f1"], *figures["macro_f1_95_interval"]
        ),
        "Macro F1 in the worst condition": _measured(worst_f1, f"{{:.3f}} ({worst})"),
        "False gestures an idle hour": "{2} ({1} in {0} hours; 95% interval {3})".format(
            *_rate(figures["idle"])
        ),
        "Of those, gestures that reach a subscriber woken by a double pinch": figures["idle"]["after_wake"],
        "Closures found in tapping at 3 to 5 a second": _measured(
            figures["tapping"], "{0[share]:.1%} ({0[found]} of {0[closures]}, with {0[false]} false)"
        ),
        "Steps with presence over 0.5 in rooms with no hand": _measured(
            figures["rooms"], "{0[share_present]:.1%} (in {0[rooms]} rooms)"
        ),
        "`hand` correct": _measured(figures["hand_correct"], "{:.1%}"),
        "Median delay": _measured(figures["median_delay_ms"], "{:.0f} ms"),
        "Change in macro F1 from quantising": _measured(against and against["difference"], "{:+.3f}"),
        "Size": f"{size['parameters']:,} parameters, {size['mflops']:.1f} MFLOPs a step",
    }
    return table(("Measure", "Simulated"), rows.items())


def _gestures(figures: Figures) -> list[str]:
    rows = (
        [name, row["tp"] + row["fn"], row["tp"], row["fp"], row["fn"]]
        + [f"{row[ratio]:.3f}" for ratio in ("precision", "recall", "f1")]
        for name, row in figures["gestures"].items()
    )
    header = ("Gesture", "Made", "Hits", "False", "Misses", "Precision", "Recall", "F1")
    return ["## Gestures", table(header, rows)]


def _conditions(figures: Figures) -> list[str]:
    ranked = figures["conditions"].items()
    rows = ((name, row["wearers"], row["gestures"], f"{row['macro_f1']:.3f}") for name, row in ranked)
    return [
        "## Conditions",
        f"Dim is under {DIM_LUX} lux. A steady hand moves under {STEADY_PX_S} pixels a second. "
        "The opening is the gap between the fingertips before a pinch. A fist from the thumb's side opens by "
        "under 6 cm.",
        "![Macro F1 by condition](conditions.png)",
        table(("Condition", "Wearers", "Gestures", "Macro F1"), rows),
    ]


def _false_gestures(figures: Figures) -> list[str]:
    idle = figures["idle"]
    swept = (
        (
            f"{row['threshold']:g}",
            f"{row['macro_f1']:.3f}",
            f"{row['misses']} of {row['gestures']}",
            *_rate(row),
        )
        for row in figures["sweep"]
    )
    return [
        "## False gestures",
        f"A moving hand is in view for {idle['share_with_moving_hand']:.0%} of the idle time. "
        "Intervals are exact Poisson ones, which take false gestures to be independent.",
        table(
            ("Activity", *_RATE_COLUMNS), ((name, *_rate(row)) for name, row in idle["by_activity"].items())
        ),
        "![Misses against false gestures an hour](thresholds.png)",
        table(("Threshold", "Macro F1", "Misses", *_RATE_COLUMNS), swept),
    ]


def _causes(causes: Figures, gestures: Sequence[str]) -> list[str]:
    def by_gesture(title: str, key: str) -> str:
        rows = (
            (cause, sum(counts.values()), *(counts.get(name, 0) for name in gestures))
            for cause, counts in causes[key].items()
        )
        return table((title, "All", *gestures), rows)

    return [
        "## Causes of errors",
        "A miss is put down to the first stage that failed, on its stroke or else on one just before it. "
        f"A hand is followed if, in most steps of a stroke, a crop is within {FITTING_PALMS} palm lengths of "
        f"it and {FITTING_RATIO} times its size.",
        by_gesture("Missed, as", "misses"),
        "A false gesture is put down to the simulator's move that the hand was making or resting from, or "
        "else to what the crop held. One from a pinch or a swipe is a real gesture that was misread.",
        by_gesture("False while gesturing, from", "false_while_gesturing"),
        by_gesture("False while idle, from", "false_while_idle"),
    ]


def _delay(figures: Figures) -> list[str]:
    rows = (
        (name, row["count"], f"{row['median']:.0f}", f"{row['p90']:.0f}")
        for name, row in figures["delay_ms"].items()
    )
    return [
        "## Delay",
        "Sensor time from a stroke's end to its swipe or immediate pinch, without the time to compute it. "
        "A negative delay is a decision before the stroke has quite ended.",
        "![Delay](delay.png)",
        table(("Gesture", "Hits", "Median, ms", "90th percentile, ms"), rows),
    ]


def _against_float(against: Figures | None) -> list[str]:
    if against is None:
        return [
            "## int8 against float",
            "Not measured: it needs the run that made this bundle.",
        ]
    rows = (
        (name, f"{f1:.3f}", f"{against['float'].get(name, 0):.3f}") for name, f1 in against["int8"].items()
    )
    return [
        "## int8 against float",
        f"F1 on the same events of {against['wearers']} wearers. The float model is the same one as it "
        "was before quantisation-aware training.",
        table(("Gesture", "int8", "Float"), rows),
    ]


def _size(size: Figures) -> list[str]:
    parts = size["parts"] | {"all": size}
    rows = ((name, f"{part['parameters']:,}", f"{part['mflops']:.2f}") for name, part in parts.items())
    return [
        "## Size",
        "Convolutions and dense layers, for a step in which every stage runs. A multiply-add is two FLOPs.",
        table(("Part", "Parameters", "MFLOPs"), rows),
    ]

"""A report as text. The long lists come first, so that the totals stay on the screen."""

from collections.abc import Sequence

from tabulate import tabulate

from gestured.tools.reports.figures import Report, labelled_f1

Row = Sequence[object]

_EXCUSES = {
    "before_start": "labelled before the recording's start",
    "after_end": "labelled after the recording's end",
    "woke": "woke the subscriber, and so was not sent",
    "asleep": "the subscriber was asleep",
}


def as_text(report: Report) -> str:
    sections = [_errors(report), _confusions(report), _folders(report), _gestures(report), _totals(report)]
    sections.append(_sweep(report, report["model"]))
    if rival := report.get("compared"):
        sections += [_sweep(rival, _rival_title(rival)), _changes(rival), _comparison(report, rival)]
    return "\n\n".join(filter(None, sections))


def _errors(report: Report) -> str:
    misses = [(*_when("missed", miss, "start_us"), _clue(miss)) for miss in report["misses"]]
    false = [(*_when("false", false, "t_us"), "") for false in report["false_gestures"]]
    return _table(misses + false, "<<><<")


def _changes(rival: Report) -> str:
    rows = [_when(kind, miss, "start_us") for kind in ("gained", "lost") for miss in rival[kind]]
    for kind, key in (("newly false", "new_false"), ("no longer false", "gone_false")):
        rows += [_when(kind, false, "t_us") for false in rival[key]]
    return _table(rows, "<<><")


def _when(kind: str, outcome: Report, key: str) -> Row:
    return kind, outcome["gesture"], f"{outcome[key] / 1e6:.2f} s", outcome["file"]


def _clue(miss: Report) -> str:
    if miss["excuse"]:
        return _EXCUSES[miss["excuse"]]
    if miss["detected_as"]:
        return f"taken for {miss['detected_as']}"
    return f"peak score {miss['peak_score']:.2f}, hand {miss['peak_presence']:.2f}"


def _confusions(report: Report) -> str:
    rows = [(each["labelled"], each["detected"], each["count"]) for each in report["confusions"]]
    return _table([("labelled", "taken for", "times"), *rows], "<<") if rows else ""


def _folders(report: Report) -> str:
    if len(report["folders"]) < 2:
        return ""
    names = [*report["gestures"], "merged_pinch", "macro_f1"]

    def row(title: str, f1: dict[str, float], rate: str = "") -> Row:
        return title, *(_figure(f1.get(name)) for name in names), rate

    return _table(
        [
            ("F1 by folder", *names[:-2], "merged pinch", "macro", "false/h"),
            *(row(name, labelled_f1(each), _rate(each)) for name, each in report["folders"].items()),
            *(row(name, f1) for name, f1 in report["across_folders"].items()),
        ]
    )


def _gestures(report: Report) -> str:
    rows: list[Row] = [("gesture", "hit", "false", "missed", "precision", "recall", "F1")]
    for name, counts in _named_counts(report).items():
        tp, fp, fn = counts["tp"], counts["fp"], counts["fn"]
        ratios = _figure(counts["precision"], tp + fp), _figure(counts["recall"], tp + fn)
        rows.append((name, tp, fp, fn, *ratios, _figure(_f1(counts))))
    return _table(rows)


def _totals(report: Report) -> str:
    tally = f"{len(report['false_gestures'])} in {report['duration_us'] / 1e6:.1f} s"
    rows = [
        ("model", f"{report['model']}, at threshold {report['threshold']:g}"),
        ("macro F1", _figure(_macro_f1(report))),
        ("false an hour", f"{_rate(report)} ({tally})"),
    ]
    if wake := report.get("wake"):
        rows.append(("wakes", f"{wake['labelled']} by a labelled {wake['gesture']}, {wake['false']} false"))
    if delay := report["delay_us"]:
        median_ms, max_ms = delay["median"] / 1000, delay["max"] / 1000
        rows.append(("delay", f"median {median_ms:.0f} ms, at most {max_ms:.0f} ms after the stroke's end"))
    return _table(rows, "<<")


def _sweep(report: Report, title: str) -> str:
    if "sweep" not in report:
        return ""
    rows: list[Row] = [("threshold", "hit", "false", "missed", "macro F1", "false/h", "")]
    for each in report["sweep"]:
        sums = (sum(counts[key] for counts in each["gestures"].values()) for key in ("tp", "fp", "fn"))
        mark = f"<- {title}" if each["threshold"] == report["threshold"] else ""
        rows.append((f"{each['threshold']:.2f}", *sums, _figure(_macro_f1(each)), _rate(each), mark))
    return _table(rows)


def _comparison(report: Report, rival: Report) -> str:
    ours, theirs = _headlines(report), _headlines(rival)
    rows: list[Row] = [("", report["model"], _rival_title(rival), "change")]
    for name in ours | theirs:
        before, after = ours.get(name), theirs.get(name)
        digits = 3 if "F1" in name else 1
        cells = ("-" if value is None else f"{value:.{digits}f}" for value in (before, after))
        change = "-" if before is None or after is None else f"{after - before:+.{digits}f}"
        rows.append((name, *cells, change))
    return _table(rows)


def _rival_title(rival: Report) -> str:
    return f"compared: {rival['model']}"


def _headlines(report: Report) -> dict[str, float | None]:
    return {f"{name} F1": _f1(counts) for name, counts in _named_counts(report).items()} | {
        "macro F1": _macro_f1(report),
        "false an hour": report["false_per_hour"],
        "median delay, ms": report["delay_us"] and report["delay_us"]["median"] / 1000,
    }


def _named_counts(report: Report) -> Report:
    return {**report["gestures"], "merged pinch": report["merged_pinch"]}


def _f1(counts: Report) -> float | None:
    return counts["f1"] if counts["tp"] + counts["fp"] + counts["fn"] else None


def _macro_f1(summary: Report) -> float | None:
    counted = any(_f1(counts) is not None for counts in summary["gestures"].values())
    return summary["macro_f1"] if counted else None


def _rate(summary: Report) -> str:
    return f"{summary['false_per_hour']:.1f}"


def _figure(ratio: float | None, cases: int = 1) -> str:
    return f"{ratio:.3f}" if cases and ratio is not None else "-"


def _table(rows: Sequence[Row], aligns: str = "<") -> str:
    """Columns that `aligns` does not reach are aligned right."""
    if not rows:
        return ""
    sides = ["left" if align == "<" else "right" for align in aligns.ljust(len(rows[0]), ">")]
    return tabulate(rows, tablefmt="plain", colalign=sides, disable_numparse=True)

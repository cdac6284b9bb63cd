"""How far a figure might be from what endless wearers would give."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from gestured.tools.scoring import Counts, Score

_RESAMPLINGS = 2000


def f1_interval(scores: Sequence[Score], names: Sequence[str]) -> list[float]:
    """The 95% interval of these gestures' mean F1, from one score for each wearer.

    It resamples whole wearers, since one wearer's gestures succeed and fail together.
    """
    counts = np.array([[astuple(score.gestures.get(name, Counts())) for name in names] for score in scores])
    draws = np.random.default_rng(0).multinomial(len(scores), [1 / len(scores)] * len(scores), _RESAMPLINGS)
    hits, false, missed = np.einsum("dw,wgc->cdg", draws, counts)
    means = (2 * hits / np.maximum(2 * hits + false + missed, 1)).mean(axis=1)
    return [float(each) for each in np.quantile(means, (0.025, 0.975))]

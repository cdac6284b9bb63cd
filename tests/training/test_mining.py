import pytest
import torch

from gestured_train.data.truth import NO_STROKE
from gestured_train.designs.tracked.mining import hardest


@pytest.mark.parametrize(("fires_at", "is_false"), [(3, True), (4, False), (5, False), (7, False), (8, True)])
def test_a_run_is_mined_only_if_it_fires_when_no_stroke_allows_it(fires_at, is_false):
    strokes, firing = torch.full((13, 8), NO_STROKE), torch.zeros(12, 8)
    strokes[5, 7], firing[fires_at, 7], firing[0, 5] = 0, 0.9, 0.3
    kept = hardest({"stroke": strokes, "firing": firing, "number": torch.arange(8)[None]}, 5)
    assert sorted(kept["number"][0].tolist()) == [0, 1, 2, 3, 7 if is_false else 5]

"""Opens a bundle, and checks that it runs."""

from pathlib import Path
from typing import Self

import numpy as np

from gestured.assets import find_model
from gestured.errors import ModelError
from gestured.recognition.models.bundle import read_bundle
from gestured.recognition.models.designs import new_design
from gestured.recognition.models.networks import Networks
from gestured.recognition.stopwatch import Stopwatch
from gestured.recognition.surface import Surface


class Model(Networks):
    @classmethod
    def load(cls, folder: str | Path | None = None, provider: str = "auto") -> Self:
        """Load the bundle in `folder`, or a shipped one by name, and check that its parts fit together."""
        folder = find_model(folder)
        bundle = read_bundle(folder)
        try:
            model = cls(bundle, provider)
            scores = (
                new_design(model).try_each_stage(Surface(model.spec).planes, np.zeros(0, np.uint32)).scores
            )
            if scores.shape != (len(model.manifest.classes),) or not np.isfinite(scores).all():
                raise ValueError("its last layer does not give one finite score for each class")
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"the model in {folder} does not run ({error}). Export it again") from error
        model.stopwatch = Stopwatch()
        return model

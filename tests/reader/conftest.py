from types import SimpleNamespace

import pytest

from gestured.recognition import reader
from gestured.recognition.surface import SurfaceSpec


class Witness:
    """In place of a model's design. As a step's hands it gives copies of what it was shown."""

    def __init__(self, model):
        self.model = model

    def read(self, planes, events, weight):
        return (
            SimpleNamespace(planes=[plane.copy() for plane in planes], events=events.copy(), weight=weight),
        )

    def skip(self):
        self.model.skips += 1


@pytest.fixture(scope="module")
def new_reader():
    def new_reader(spec=None, **options):
        manifest = SimpleNamespace(name="witness", memory_steps=4)
        return reader.HandReader(
            SimpleNamespace(spec=spec or SurfaceSpec(), manifest=manifest, skips=0), **options
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "new_design", Witness)
        yield new_reader

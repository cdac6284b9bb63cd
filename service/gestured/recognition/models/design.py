"""What every design does: read the steps of one stream in turn, and give each hand's scores."""

from abc import ABC, abstractmethod

from gestured.recognition.models.bundle import BOX_GRAPH, LOCATOR_GRAPH
from gestured.recognition.models.networks import Networks
from gestured.recognition.packing import Packed
from gestured.recognition.step import Floats, HandReading
from gestured.recognition.stopwatch import Stage
from gestured.recognition.surface import Bytes, downsample, stack


class Design(ABC):
    def __init__(self, networks: Networks) -> None:
        self._networks, self._manifest = networks, networks.manifest
        self._coarse: list[Bytes | None] = [None] * networks.spec.depth

    def read(self, planes: list[Bytes], events: Packed, weight: float = 1.0) -> tuple[HandReading, ...]:
        """`events` are the step's own, timed from its start. Each stands for `weight` of the sensor's."""
        self._networks.stopwatch.start()
        self._coarse = [None, *self._coarse[:-1]]
        return self._read(planes, events, weight)

    def skip(self) -> None:
        """Pass over a step in which nothing moves."""
        self._coarse = [None, *self._coarse[:-1]]

    @abstractmethod
    def try_each_stage(self, planes: list[Bytes], events: Packed) -> HandReading:
        """Run every stage once, with a crop in the middle of the sensor."""

    @abstractmethod
    def _read(self, planes: list[Bytes], events: Packed, weight: float) -> tuple[HandReading, ...]: ...

    def _locator_features(self, planes: list[Bytes]) -> Bytes:
        """Stages 1 and 2. A plane is downsampled once, when the locator first needs it."""
        networks, known = self._networks, zip(self._coarse, planes, strict=True)
        self._coarse[:] = coarse = [downsample(plane) if small is None else small for small, plane in known]
        image = stack(coarse, networks.spec)
        networks.stopwatch.lap(Stage.DOWNSAMPLE)
        [features] = networks.graphs[LOCATOR_GRAPH].run({"image": image[None]})
        networks.stopwatch.lap(Stage.LOCATOR)
        return features

    def _locate(self, planes: list[Bytes]) -> Floats:
        """Stages 1 to 3: the locator's grid."""
        grid: Floats = self._networks.graphs[BOX_GRAPH].run({"features": self._locator_features(planes)})[0][
            0
        ]
        return grid


def edges_as_axes(top: complex, left: complex) -> tuple[float, float, float, float]:
    return top.real, top.imag, left.real, left.imag

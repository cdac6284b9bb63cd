"""Which class runs a bundle. A new design is one subclass of `Design`, and one row here."""

from gestured.recognition.models.design import Design
from gestured.recognition.models.format1.designs import Format1Helios, Format1Tracked
from gestured.recognition.models.helios import HeliosDesign
from gestured.recognition.models.networks import Networks
from gestured.recognition.models.tracked import TrackedDesign

DESIGNS: dict[tuple[int, str], type[Design]] = {
    (2, "tracked"): TrackedDesign,
    (2, "helios"): HeliosDesign,
    (1, "tracked"): Format1Tracked,
    (1, "helios"): Format1Helios,
}
"""By format version and the manifest's `design`."""


def new_design(networks: Networks) -> Design:
    """The model's design, ready for a new stream."""
    return DESIGNS[networks.manifest.format_version, networks.manifest.design](networks)

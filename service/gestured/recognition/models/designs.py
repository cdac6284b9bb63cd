"""Which class runs a model."""

from gestured.recognition.models.model import Model
from gestured.recognition.models.stages import Design


def new_design(model: Model) -> Design:
    """The model's design, ready for a new stream."""
    return Design(model)

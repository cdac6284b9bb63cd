"""A folder for each design. A new one is a subclass of `Network`, and one row here."""

from collections.abc import Callable
from typing import Literal

import torch

from gestured.recognition.models.bundle import DesignName
from gestured_train.designs.helios.locator import DenseLocator
from gestured_train.designs.helios.network import HeliosNetwork
from gestured_train.designs.locator.network import Locator
from gestured_train.designs.tracked.network import TrackedNetwork
from gestured_train.learning.network import Network
from gestured_train.recipe import Recipe

Part = Literal["locator", "features"]
"""A recipe's table for stages 2 and 3, and for stages 4 and 5."""

DESIGNS: dict[DesignName, dict[Part, Callable[[Recipe], Network]]] = {
    "tracked": {"locator": Locator, "features": TrackedNetwork},
    "helios": {"locator": DenseLocator, "features": HeliosNetwork},
}


def new_network(recipe: Recipe, part: Part) -> Network:
    """With the seeded weights that training starts from."""
    torch.manual_seed(recipe.seed)
    return DESIGNS[recipe.design][part](recipe)

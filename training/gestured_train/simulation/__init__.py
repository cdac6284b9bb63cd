"""A head-worn event camera watching a rigged hand: hand, motion, scene, render and sensor."""

from typing import Literal

Activity = Literal[
    "gesturing",
    "tapping",
    "holding",
    "fidgeting",
    "handling",
    "typing",
    "scrolling",
    "absent",
    "chained",
    "prompted",
]
"""What a wearer does in an episode. It is here so that the command line can list it without numba."""

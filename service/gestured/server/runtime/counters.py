"""What the pipeline counts as it goes."""

from dataclasses import dataclass


@dataclass(slots=True)
class Counters:
    """Written by the pipeline's thread, and read from any.

    A step is skipped when the scene is still, and dropped when it is read too late.
    """

    events: int = 0
    steps_run: int = 0
    steps_skipped: int = 0
    steps_dropped: int = 0
    reconnects: int = 0
    lag_s: float = 0.0

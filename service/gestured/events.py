"""The event array that every source yields and the recognizer takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gestured.errors import GesturedError

EVENT_DTYPE = np.dtype([("x", "<u2"), ("y", "<u2"), ("p", "<i2"), ("t", "<i8")], align=True)
"""Laid out as OpenEB's `EventCD`. `p` is 1 for brighter and 0 for darker; `t` is in microseconds."""

Events = NDArray[Any]

SENSOR_SIDE = 320
"""The GenX320's width and height in pixels."""


class EventsError(GesturedError):
    """An array does not hold events."""


def as_events(array: Any) -> Events:
    """Any structured array with the four fields, as kernels take it. It is copied only if it must be."""
    if type(array) is np.ndarray and array.dtype is EVENT_DTYPE and array.ndim == 1 and array.flags.carray:
        return array
    names = array.dtype.names if isinstance(array, np.ndarray) and array.ndim == 1 else None
    if not set(names or ()).issuperset("xypt"):
        raise EventsError("events must be a flat structured numpy array with the fields x, y, p and t")
    if array.dtype == EVENT_DTYPE and array.flags.carray:
        return np.asarray(array).view(EVENT_DTYPE)
    if array["t"].dtype.kind not in "iu":
        raise EventsError(
            f"the events' t is {array['t'].dtype}; give whole microseconds as integers, "
            "such as (seconds * 1e6).round().astype('int64')"
        )
    events = np.zeros(len(array), EVENT_DTYPE)
    for field in "xypt":
        with np.errstate(invalid="ignore"):
            events[field] = array[field]
        if len(changed := array[field][events[field] != array[field]]):
            raise EventsError(f"an event has {field} = {changed[0]}, which no sensor gives; correct it")
    return events

"""Clients for apps. They wait for the daemon, follow it across restarts, and end when a recording does.

>>> for message in gestures("swipe_left", "pinch"):  # doctest: +SKIP
...     print(message.gesture)
"""

from gestured.client.address import DEFAULT_URL, ClientError
from gestured.client.injection import inject
from gestured.client.subscription import async_gestures, async_messages, gestures, messages
from gestured.protocol import (
    GestureMessage,
    HandMessage,
    HelloMessage,
    Message,
    PinchMessage,
    StatusMessage,
    WakeMessage,
)

__all__ = [
    "DEFAULT_URL",
    "ClientError",
    "GestureMessage",
    "HandMessage",
    "HelloMessage",
    "Message",
    "PinchMessage",
    "StatusMessage",
    "WakeMessage",
    "async_gestures",
    "async_messages",
    "gestures",
    "inject",
    "messages",
]

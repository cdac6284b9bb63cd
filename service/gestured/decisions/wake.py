"""Keeps a subscriber asleep until its wake gesture, and puts it back to sleep after a quiet time."""

from gestured.protocol import WakeMessage


class Wake:
    """With no `gesture`, it is always awake."""

    def __init__(self, gesture: str | None, awake_s: float, step_us: int) -> None:
        self.gesture = gesture
        self.awake = gesture is None
        self._step_us = step_us
        self._awake_us = -(-round(awake_s * 1e6) // step_us) * step_us
        self._now_us = self._until_us = 0
        self.woke_us: int | None = None

    def advance(self, t_us: int, *, held: bool = False) -> list[WakeMessage]:
        """Time has come to `t_us`. If the clock went back, the time that was left still is."""
        if t_us < self._now_us:
            self._until_us, self.woke_us = self._until_us - (self._now_us - t_us), None
        self._now_us = t_us
        return self.sleep(self._until_us) if t_us > self._until_us and not held else []

    def sleep_if_due(self) -> list[WakeMessage]:
        return self.sleep(self._now_us) if self._now_us >= self._until_us else []

    def stay_awake(self) -> None:
        self._until_us = self._now_us + self._awake_us

    def stay_for_a_step(self) -> None:
        self._until_us = max(self._until_us, self._now_us + self._step_us)

    def rouse(self, t_us: int, *, injected: bool) -> WakeMessage:
        self.awake, self.woke_us = True, t_us
        self.stay_awake()
        return WakeMessage(awake=True, t_us=t_us, injected=injected or None)

    def sleep(self, t_us: int) -> list[WakeMessage]:
        if self.gesture is None or not self.awake:
            return []
        self.awake = False
        return [WakeMessage(awake=False, t_us=t_us)]

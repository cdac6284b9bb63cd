"""Plays made-up gestures, holds and hands to the subscribers. It runs on the event loop."""

import asyncio
from dataclasses import dataclass

from gestured.decisions.dispatcher import Dispatcher
from gestured.decisions.trigger import DOUBLE_PINCH, PINCH, Gesture
from gestured.errors import GesturedError
from gestured.protocol import LONGEST_HOLD_S, Phase, PinchMessage
from gestured.recognition.step import Hand, Step
from gestured.server.runtime.daemon import Daemon


@dataclass
class _Press:
    timer: asyncio.TimerHandle
    dx: float = 0.0
    dy: float = 0.0


class Injector:
    """Each method returns how many subscribers were sent something."""

    def __init__(self, daemon: Daemon) -> None:
        self._hub, self._pipeline = daemon.hub, daemon.pipeline
        self._presses: dict[Hand, _Press] = {}
        self._clock: asyncio.Task[None] | None = None

    def gesture(self, name: str, hand: Hand, confidence: float) -> int:
        closures = {PINCH: 1, DOUBLE_PINCH: 2}.get(name, 0)
        if closures and (press := self._presses.pop(hand, None)):
            press.timer.cancel()
        return self._send(hand, (name, confidence), ["down", "up"] * closures)

    def press(self, hand: Hand, confidence: float) -> int:
        """Like a real one, it is a `pinch` too, and is cancelled after the longest hold."""
        if earlier := self._presses.get(hand):
            earlier.timer.cancel()
        timer = asyncio.get_running_loop().call_later(LONGEST_HOLD_S, self.follow, hand, "cancel")
        self._presses[hand] = _Press(timer)
        return self._send(hand, (PINCH, confidence), ["down"])

    def follow(self, hand: Hand, phase: Phase, dx: float | None = None, dy: float | None = None) -> int:
        """A `move`, `up` or `cancel` of the press. Without `dx` or `dy`, it stays where it is."""
        if (press := self._presses.get(hand)) is None:
            raise GesturedError(f"no injected pinch of the {hand} hand is down. Send the phase down first")
        press.dx, press.dy = press.dx if dx is None else dx, press.dy if dy is None else dy
        if phase != "move":
            self._presses.pop(hand).timer.cancel()
        return self._send(hand, None, [phase], press.dx, press.dy)

    async def hold(self, hand: Hand, confidence: float, seconds: float, dx: float, dy: float) -> int:
        """Press, drag at an even pace, and release. A later injection of that hand's pinch takes over."""
        sent, press = self.press(hand, confidence), self._presses[hand]
        moves = max(round(seconds / self._step_s), 1)
        loop = asyncio.get_running_loop()
        start_s = loop.time()
        for share in (move / moves for move in range(1, moves + 1)):
            await asyncio.sleep(start_s + share * seconds - loop.time())
            if self._presses.get(hand) is not press:
                return sent
            if dx or dy:
                self.follow(hand, "move", round(share * dx, 3), round(share * dy, 3))
        self.follow(hand, "up")
        return sent

    def show_hand(self, hand: Hand, present: bool) -> int:
        return self._hub.publish(lambda dispatcher: dispatcher.inject_hand(hand, present), injected=True)

    @property
    def _step_s(self) -> float:
        return self._hub.dispatcher.manifest.step_us / 1e6

    def _send(
        self,
        hand: Hand,
        gesture: tuple[str, float] | None,
        phases: list[Phase],
        dx: float = 0.0,
        dy: float = 0.0,
    ) -> int:
        def inject(dispatcher: Dispatcher) -> None:
            t_us = dispatcher.t_us
            dispatcher.inject(
                Gesture(*gesture, hand, t_us) if gesture else None,
                [
                    PinchMessage(phase=each, hand=hand, dx=dx, dy=dy, t_us=t_us, injected=True)
                    for each in phases
                ],
            )

        sent = self._hub.publish(inject, injected=True)
        if self._clock is None or self._clock.done():
            self._clock = asyncio.create_task(self._keep_time())
        return sent

    async def _keep_time(self) -> None:
        """With no source, sensor time stands still, and a subscriber that was woken would never sleep."""

        def tick(dispatcher: Dispatcher) -> None:
            if not self._pipeline.stepping:
                dispatcher.update(Step(dispatcher.t_us + dispatcher.manifest.step_us, (), still=True))

        sessions = self._hub.subscribers
        while not self._pipeline.stepping and any(each.wake.gesture and each.wake.awake for each in sessions):
            await asyncio.sleep(self._step_s)
            self._hub.publish(tick)

"""The camera on the real pipeline, with a virtual clock."""

import asyncio

import pytest

from gestured.decisions.dispatcher import Dispatcher
from gestured.protocol import Subscription
from gestured.recognition.reader import HandReader
from gestured.server.runtime.heartbeat import Stopped
from gestured.server.runtime.hub import Hub
from gestured.server.runtime.pipeline import Pipeline
from gestured.sources.camera import CameraSource
from gestured.sources.camera_settings import CameraSettings


class Rig:
    """Stands in for the clients."""

    def __init__(self, clock, model, **settings):
        self.clock, self.statuses, self.gestures = clock, [], []
        self.listening = True
        hub = Hub(Dispatcher(model.manifest, Subscription()), max_clients=1)
        hub.observers.append(lambda gesture, *_: self.gestures.append(gesture))
        hub.announce = self.announce
        self.settings = CameraSettings(**settings)
        self.pipeline = Pipeline(
            CameraSource(self.settings), HandReader(model), hub, wait_for_subscriber=False
        )
        self.pipeline.pulse, self.pipeline.present = clock, self.present
        self.counters = self.pipeline.counters

    def present(self, within_s=0.0):
        if within_s and not self.listening:
            self.clock.sleep(within_s)
        return self.listening

    def listen(self, time_s, listening):
        self.clock.at(time_s, lambda: setattr(self, "listening", listening))

    def announce(self, status):
        self.statuses.append((status.source, status.detail, self.clock.time_s))

    def run(self, seconds):
        self.clock.end_s = seconds
        with pytest.raises(Stopped):
            asyncio.run(self.pipeline.run())
        self.events_read = self.counters.events
        self.states = [state for state, *_ in self.statuses]
        self.names = [gesture.gesture for gesture in self.gestures]
        return self

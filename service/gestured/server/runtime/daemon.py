"""The daemon's parts joined together, and what it can say of its own state."""

from typing import Literal

from pydantic import BaseModel

from gestured import __version__
from gestured.decisions.dispatcher import Dispatcher
from gestured.decisions.trigger import Gesture
from gestured.protocol import HandChoice, SourceState, Text
from gestured.recognition.reader import HandReader
from gestured.server.runtime.hub import Hub
from gestured.server.runtime.metrics import Metrics, ModelMetrics, PipelineMetrics
from gestured.server.runtime.pipeline import Pipeline
from gestured.settings import Settings
from gestured.sources.source import Source

Medium = Literal["camera", "recording", "video", "webcam"]


class Report(BaseModel):
    """The body of `/v1/status`."""

    version: str
    healthy: bool
    source: SourceState
    detail: str
    model: str
    provider: str
    fallback: Text | None
    gestures: tuple[str, ...]
    threshold: float
    pairing_ms: int
    hand: HandChoice
    clients: int
    claimed: tuple[str, ...]
    reload_error: Text | None


class Daemon:
    def __init__(
        self,
        settings: Settings,
        source: Source,
        reader: HandReader,
        *,
        medium: Medium = "camera",
        wait_for_subscriber: bool = False,
    ) -> None:
        manifest = reader.model.manifest
        self.settings, self.medium = settings, medium
        self.reload_error: str | None = None
        self.hub = hub = Hub(Dispatcher(manifest, settings.subscription()), settings.max_clients)
        self.pipeline = Pipeline(source, reader, hub, wait_for_subscriber=wait_for_subscriber)
        self.metrics = metrics = Metrics()
        metrics.registry.register(ModelMetrics(lambda: self.pipeline.reader.model))
        metrics.registry.register(PipelineMetrics(self.pipeline.counters, lambda: hub.slow_clients))
        metrics.clients.set_function(lambda: len(hub.subscribers))
        metrics.reload_failed.set_function(lambda: self.reload_error is not None)
        metrics.healthy.set_function(lambda: self.why_unhealthy() is None)
        metrics.ready.set_function(lambda: self.why_unready() is None)
        metrics.expect(manifest.published)
        hub.observers.append(self._count)

    def adopt(self, settings: Settings, reader: HandReader) -> None:
        """Go on with these, and with the same clients. Call it on the event loop."""
        manifest, defaults, running = reader.model.manifest, settings.subscription(), self.pipeline.reader
        reader.model.stopwatch = running.model.stopwatch
        self.settings = settings
        self.metrics.expect(manifest.published)
        self.pipeline.reload(reader, settings.camera)
        if reader is not running or defaults != self.hub.dispatcher.defaults:
            under_way = self.pipeline.stepping
            self.hub.publish(
                lambda each: each.reconfigure(manifest, defaults, each.t_us if under_way else None)
            )

    def describe_model(self) -> str:
        report = self.report()
        why = f", as {report.fallback}" if report.fallback else ""
        return f"model {report.model} runs on {report.provider}{why}"

    def why_unhealthy(self) -> str | None:
        return None if self.pipeline.pulse.alive else "the pipeline has stopped or is stuck"

    def why_unready(self) -> str | None:
        status = self.hub.status
        return self.why_unhealthy() if status.source in ("streaming", "standby") else status.detail

    def report(self) -> Report:
        model, hub = self.pipeline.reader.model, self.hub
        return Report(
            version=__version__,
            healthy=self.why_unhealthy() is None,
            source=hub.status.source,
            detail=hub.status.detail,
            model=model.manifest.name,
            provider=model.provider,
            fallback=model.fallback.detail if model.fallback else None,
            gestures=model.manifest.published,
            threshold=hub.own_session.threshold,
            pairing_ms=hub.own_session.pairing_ms,
            hand=hub.own_session.hand,
            clients=len(hub.subscribers),
            claimed=hub.dispatcher.claimed,
            reload_error=self.reload_error,
        )

    def _count(self, gesture: Gesture, _unix_ms: int, injected: bool) -> None:
        if not injected:
            self.metrics.gestures.labels(gesture.gesture).inc()

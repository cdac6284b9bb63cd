"""The daemon's parts joined together, and what it can say of its own state."""

from pydantic import BaseModel

from gestured import __version__
from gestured.decisions.recognizer import Recognizer
from gestured.protocol import SourceState
from gestured.server.runtime.hub import Hub
from gestured.server.runtime.metrics import Metrics, ModelMetrics, PipelineMetrics
from gestured.server.runtime.pipeline import Pipeline
from gestured.settings import Settings
from gestured.sources.source import Source


class Report(BaseModel):
    """The body of `/v1/status`."""

    version: str
    healthy: bool
    source: SourceState
    detail: str
    model: str
    provider: str
    fallback: str | None
    gestures: tuple[str, ...]
    threshold: float
    pairing_ms: int
    clients: int
    reload_error: str | None


class Daemon:
    def __init__(
        self, settings: Settings, source: Source, recognizer: Recognizer, *, wait_for_subscriber: bool = False
    ) -> None:
        manifest = recognizer.model.manifest
        self.settings = settings
        self.reload_error: str | None = None
        self.metrics = metrics = Metrics()
        self.hub = Hub(manifest.name, manifest.published, settings.max_clients, metrics)
        self.pipeline = Pipeline(
            source, recognizer, self.hub, metrics, wait_for_subscriber=wait_for_subscriber
        )
        metrics.registry.register(ModelMetrics(lambda: self.pipeline.recognizer.model))
        metrics.registry.register(PipelineMetrics(self.pipeline.counters))
        metrics.reload_failed.set_function(lambda: self.reload_error is not None)
        metrics.healthy.set_function(lambda: self.why_unhealthy() is None)
        metrics.ready.set_function(lambda: self.why_unready() is None)
        metrics.expect(manifest.published)

    def adopt(self, settings: Settings, recognizer: Recognizer) -> None:
        """Go on with these, and with the same clients. Call it on the event loop."""
        manifest = recognizer.model.manifest
        recognizer.model.stopwatch = self.pipeline.recognizer.model.stopwatch
        self.settings = settings
        self.hub.model, self.hub.gestures = manifest.name, manifest.published
        self.metrics.expect(manifest.published)
        self.pipeline.reload(recognizer, settings.camera)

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
        recognizer = self.pipeline.recognizer
        fallback = recognizer.model.fallback
        return Report(
            version=__version__,
            healthy=self.why_unhealthy() is None,
            source=self.hub.status.source,
            detail=self.hub.status.detail,
            model=self.hub.model,
            provider=recognizer.model.provider,
            fallback=fallback.detail if fallback else None,
            gestures=self.hub.gestures,
            threshold=recognizer.threshold,
            pairing_ms=self.settings.pairing_ms,
            clients=len(self.hub.subscribers),
            reload_error=self.reload_error,
        )

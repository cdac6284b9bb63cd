"""The daemon's parts joined together, and what it can say of its own state."""

from pydantic import BaseModel

from gestured import __version__
from gestured.recognition.recognizer import Recognizer
from gestured.server.hub import Hub
from gestured.server.messages import SourceState
from gestured.server.metrics import Metrics
from gestured.server.pipeline import Pipeline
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
    gestures: tuple[str, ...]
    threshold: float
    pairing_ms: int
    clients: int


class Daemon:
    def __init__(
        self, settings: Settings, source: Source, recognizer: Recognizer, *, wait_for_subscriber: bool = False
    ) -> None:
        manifest = recognizer.model.manifest
        self.settings = settings
        self.metrics = metrics = Metrics()
        self.hub = Hub(manifest.name, manifest.published, settings.max_clients, metrics)
        self.pipeline = Pipeline(
            source, recognizer, self.hub, metrics, wait_for_subscriber=wait_for_subscriber
        )
        metrics.model.info({"model": manifest.name, "provider": recognizer.model.provider})
        metrics.healthy.set_function(lambda: self.why_unhealthy() is None)
        metrics.ready.set_function(lambda: self.why_unready() is None)
        for gesture in manifest.published:
            metrics.gestures.labels(gesture)

    def why_unhealthy(self) -> str | None:
        return None if self.pipeline.pulse.alive else "the pipeline has stopped or is stuck"

    def why_unready(self) -> str | None:
        status = self.hub.status
        return self.why_unhealthy() if status.source in ("streaming", "standby") else status.detail

    def report(self) -> Report:
        recognizer = self.pipeline.recognizer
        return Report(
            version=__version__,
            healthy=self.why_unhealthy() is None,
            source=self.hub.status.source,
            detail=self.hub.status.detail,
            model=self.hub.model,
            provider=recognizer.model.provider,
            gestures=self.hub.gestures,
            threshold=recognizer.threshold,
            pairing_ms=self.settings.pairing_ms,
            clients=len(self.hub.subscribers),
        )

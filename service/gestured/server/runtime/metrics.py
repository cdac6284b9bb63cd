"""The daemon's Prometheus metrics, in a registry of their own."""

from collections.abc import Callable, Iterable, Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Metric,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    InfoMetricFamily,
    SummaryMetricFamily,
)
from prometheus_client.registry import Collector

from gestured.recognition.models.model import Model
from gestured.recognition.stopwatch import STAGES
from gestured.server.runtime.counters import Counters


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(namespace="gestured", registry=registry)
        self.healthy = Gauge("gestured_healthy", "1 while the pipeline's loop is alive", registry=registry)
        self.ready = Gauge("gestured_ready", "1 while a source is open", registry=registry)
        self.gestures = Counter("gestured_gestures", "Gestures recognised", ["gesture"], registry=registry)
        self.clients = Gauge("gestured_clients", "WebSocket subscribers", registry=registry)
        self.refusals = Counter("gestured_refusals", "Requests refused", ["cause"], registry=registry)
        self.reloads = Counter("gestured_reloads", "Reloads", ["outcome"], registry=registry)
        self.reload_failed = Gauge("gestured_reload_failed", "1 if the last reload failed", registry=registry)

    def expect(self, gestures: Iterable[str]) -> None:
        """Start these counts at 0, since a rate misses the first of a series that appears with it."""
        for gesture in gestures:
            self.gestures.labels(gesture)


class PipelineMetrics(Collector):
    def __init__(self, counters: Counters, slow_clients: Callable[[], int]) -> None:
        self._counters, self._slow_clients = counters, slow_clients

    def collect(self) -> Iterator[Metric]:
        counters = self._counters
        yield CounterMetricFamily(
            "gestured_slow_clients_closed", "Subscribers closed for not reading", self._slow_clients()
        )
        yield CounterMetricFamily("gestured_events", "Sensor events read", counters.events)
        yield CounterMetricFamily(
            "gestured_steps", "Steps of sensor time completed", counters.steps_run + counters.steps_skipped
        )
        yield CounterMetricFamily("gestured_steps_run", "Steps that the model read", counters.steps_run)
        yield CounterMetricFamily("gestured_steps_skipped", "Steps of a still scene", counters.steps_skipped)
        yield CounterMetricFamily(
            "gestured_steps_dropped", "Steps read too late to use", counters.steps_dropped
        )
        yield CounterMetricFamily("gestured_reconnects", "Times a lost camera came back", counters.reconnects)
        yield GaugeMetricFamily(
            "gestured_lag_seconds", "How long the last events read had waited", counters.lag_s
        )


class ModelMetrics(Collector):
    """Reads the model in use when scraped, which costs the pipeline nothing."""

    def __init__(self, current_model: Callable[[], Model]) -> None:
        self._current_model = current_model

    def collect(self) -> Iterator[Metric]:
        model = self._current_model()
        names = {"model": model.manifest.name, "provider": model.provider}
        yield InfoMetricFamily("gestured_model", "The model and the provider that runs it", names)
        fallback = GaugeMetricFamily(
            "gestured_provider_fallback",
            "1 while auto is on the CPU, by what became of the NPU",
            labels=["cause"],
        )
        for cause in ("absent", "failed"):
            fallback.add_metric([cause], model.fallback is not None and model.fallback.cause == cause)
        yield fallback
        stages = SummaryMetricFamily("gestured_stage_seconds", "Time in each stage", labels=["stage"])
        for stage, runs, seconds in zip(STAGES, model.stopwatch.runs, model.stopwatch.seconds, strict=True):
            stages.add_metric([stage], runs, seconds)
        yield stages

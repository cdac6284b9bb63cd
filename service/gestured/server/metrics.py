"""The daemon's Prometheus metrics, in a registry of their own."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Info


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.model = Info("gestured_model", "The model and the provider that runs it", registry=registry)
        self.healthy = Gauge("gestured_healthy", "1 while the pipeline's loop is alive", registry=registry)
        self.ready = Gauge("gestured_ready", "1 while a source is open", registry=registry)
        self.events = Counter("gestured_events", "Sensor events read", registry=registry)
        self.steps = Counter("gestured_steps", "Steps of sensor time completed", registry=registry)
        self.gestures = Counter("gestured_gestures", "Gestures recognised", ["gesture"], registry=registry)
        self.clients = Gauge("gestured_clients", "WebSocket subscribers", registry=registry)
        self.slow_clients = Counter(
            "gestured_slow_clients_closed", "Subscribers closed for not reading", registry=registry
        )

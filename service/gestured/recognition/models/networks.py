"""A bundle's graphs, loaded where they are to run."""

from gestured.recognition.models.bundle import FEATURE_GRAPH, LOCATOR_GRAPH, Bundle
from gestured.recognition.models.providers import Fallback, Graph
from gestured.recognition.stopwatch import Stopwatch

_INT8_GRAPHS = (LOCATOR_GRAPH, FEATURE_GRAPH)


class Networks:
    """It keeps no state between steps, so any number of streams can share one."""

    def __init__(self, bundle: Bundle, provider: str = "auto") -> None:
        self.manifest = bundle.manifest
        self.spec = bundle.manifest.surface
        self.stopwatch = Stopwatch()
        self.layers = bundle.layers
        self.graphs = {
            name: Graph(graph, provider if name in _INT8_GRAPHS else "cpu")
            for name, graph in bundle.graphs.items()
        }

    @property
    def provider(self) -> str:
        """Where stages 2 and 4 really run: `cpu+qnn` if only one of them has fallen back."""
        return "+".join(sorted({self.graphs[name].provider for name in _INT8_GRAPHS}))

    @property
    def fallback(self) -> Fallback | None:
        return self.graphs[LOCATOR_GRAPH].fallback or self.graphs[FEATURE_GRAPH].fallback

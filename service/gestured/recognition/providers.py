"""ONNX Runtime sessions for stages 2 and 4. Nothing else in the runtime imports ONNX Runtime."""

import os

# Telemetry can be stopped only before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as ort

from gestured.errors import ModelError
from gestured.recognition.surface import Bytes


class Graph:
    """An int8 graph from one uint8 NHWC image to its uint8 features."""

    def __init__(self, onnx_bytes: bytes, provider: str) -> None:
        if provider not in ("auto", "cpu"):
            raise ModelError(f"the provider {provider!r} is not in this build. Use 'auto' or 'cpu'")
        options = ort.SessionOptions()
        # With more than one thread, the pool spins between steps.
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        self._session = ort.InferenceSession(onnx_bytes, options, providers=["CPUExecutionProvider"])
        self.provider = "cpu"

    def __call__(self, image: Bytes) -> Bytes:
        features: Bytes = self._session.run(["features"], {"image": image[None]})[0][0]
        return features

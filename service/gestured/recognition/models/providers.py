"""ONNX Runtime sessions for a model's graphs. Nothing else in the runtime imports ONNX Runtime."""

import ctypes
import io
import logging
import os
import platform
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

# Telemetry can be stopped only before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as ort
from numpy.typing import NDArray

from gestured.errors import ModelError

PROVIDERS = ("auto", "cpu", "qnn", "qnn-emulator")

EMULATED_TARGETS = {
    "Snapdragon 8 Gen 1": {"soc_model": "36", "htp_arch": "69"},
    "Snapdragon XR2 Gen 2": {"soc_model": "53", "htp_arch": "69"},
    "QCS6490": {"soc_model": "93", "htp_arch": "68"},
}
"""Numbers, because QNN silently takes a name for a generic chip."""

DEVICES = Path("/dev")

MIN_RETRY_RUNS, MAX_RETRY_RUNS = 64, 4096
"""`auto` tries the NPU again after this many runs on the CPU: at first 5 s of movement, at most 5.5 min."""

_ERRORS, _ONLY_FATAL = 3, 4
_LOGGED = re.compile(r"^.*\[[EF]:onnxruntime:[^\]]*\] (.*?)(?:\x1b\[m)?$\n?", re.MULTILINE)

log = logging.getLogger(__name__)


class ProviderError(ModelError):
    """The provider that was asked for by name cannot run a graph."""


class NpuUnavailable(ProviderError):
    """The NPU's device or backend is not there, or has failed. Unlike a bad model, that can pass."""


class _Absent(Exception):
    """This machine has nothing for QNN to run on."""


class _NoDevice(_Absent):
    """It may yet appear."""


class _Refused(Exception):
    """QNN works, but does not take the graph."""


@dataclass(frozen=True, slots=True)
class Fallback:
    """Why `auto` is on the CPU."""

    cause: Literal["absent", "failed"]
    detail: str


class Graph:
    """An ONNX graph: int8 on any provider, or float on `cpu`. `inputs` has each input's name and shape.

    `provider` is where it really runs. While the NPU is absent or fails, `auto` runs on the CPU, sets
    `fallback`, and tries the NPU again now and then. `target` is the chip that `qnn-emulator` compiles for.
    """

    def __init__(self, onnx_bytes: bytes, provider: str, target: str = "Snapdragon 8 Gen 1") -> None:
        if provider not in PROVIDERS:
            raise ModelError(f"there is no provider {provider!r}. Use one of {', '.join(PROVIDERS)}")
        self.provider = "qnn" if provider == "auto" else provider
        self.fallback: Fallback | None = None
        self._spare = onnx_bytes if provider == "auto" else None
        self._retry_after_runs, self._runs_to_retry = MIN_RETRY_RUNS, 0
        if provider == "cpu":
            self.session = _cpu_session(onnx_bytes)
        else:
            try:
                emulated = provider == "qnn-emulator"
                self.session = _emulator_session(onnx_bytes, target) if emulated else _npu_session(onnx_bytes)
            except Exception as error:
                self._leave_qnn(error)
        self.inputs: dict[str, tuple[int, ...]] = {
            each.name: tuple(each.shape) for each in self.session.get_inputs()
        }
        self._outputs = [each.name for each in self.session.get_outputs()]

    def run(self, inputs: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """The outputs, in the graph's order. Every array has its batch axis."""
        if self._runs_to_retry:
            self._count_down_to_npu()
        try:
            outputs: list[NDArray[Any]] = self.session.run(self._outputs, inputs)
        except Exception as error:
            if self.provider == "cpu":
                raise
            self._leave_qnn(error)
            return self.run(inputs)
        return outputs

    def _count_down_to_npu(self) -> None:
        self._runs_to_retry -= 1
        if self._runs_to_retry or self._spare is None:
            return
        try:
            self.session = _npu_session(self._spare)
        except Exception as error:
            self._leave_qnn(error)
        else:
            self.provider, self.fallback = "qnn", None
            log.info("the Hexagon NPU works, so a graph moves to it")

    def _leave_qnn(self, error: Exception) -> None:
        detail = " ".join(str(error).split()).rstrip(".")
        may_pass = isinstance(error, _NoDevice) or not isinstance(error, _Absent | _Refused)
        if self._spare is None:
            raise (NpuUnavailable if may_pass and self.provider == "qnn" else ProviderError)(
                f"the provider {self.provider!r} cannot run: {detail}. "
                "Mend that, or use the provider 'auto' or 'cpu'"
            ) from error
        if self.provider != "cpu":
            self.session, self.provider = _cpu_session(self._spare), "cpu"
        if may_pass:
            self._runs_to_retry = self._retry_after_runs
            self._retry_after_runs = min(2 * self._retry_after_runs, MAX_RETRY_RUNS)
        before, self.fallback = (
            self.fallback,
            Fallback("absent" if isinstance(error, _Absent) else "failed", detail),
        )
        if self.fallback.cause == "failed" and self.fallback != before:
            log.warning("the Hexagon NPU failed, so a graph falls back to the CPU: %s", detail)


def _options() -> Any:
    options = ort.SessionOptions()
    # With more than one thread, the pool spins between steps.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    # What fails is raised, so ONNX Runtime's own coloured lines would only repeat it.
    options.log_severity_level = _ONLY_FATAL
    return options


def _cpu_session(onnx_bytes: bytes) -> Any:
    return ort.InferenceSession(onnx_bytes, _options(), ["CPUExecutionProvider"], enable_fallback=False)


def _is_arm64() -> bool:
    return platform.machine().lower() in ("aarch64", "arm64")


def _npu_session(onnx_bytes: bytes) -> Any:
    # Elsewhere the plugin only emulates, and is not worth its memory to ask.
    if not _is_arm64():
        raise _Absent(f"this {platform.machine()} machine has no Hexagon NPU")
    if not _npu_devices() and any(DEVICES.glob("fastrpc-cdsp*")):
        # The plugin looks for the device only when it is registered, which may have been too early.
        ort.unregister_execution_provider_library(_plugin().get_ep_name())
        _plugin.cache_clear()
    if not (devices := _npu_devices()):
        raise _NoDevice("QNN finds no Hexagon NPU, for which Linux needs /dev/fastrpc-cdsp")
    return _qnn_session(onnx_bytes, devices, {})


def _emulator_session(onnx_bytes: bytes, target: str) -> Any:
    if _is_arm64():
        raise _Absent("the Hexagon emulator runs only on x86_64")
    # It prints a greeting from native code, where `replay --json` must hold only gestures.
    with _diverted(1, io.StringIO()):
        return _qnn_session(onnx_bytes, _qnn_devices(), EMULATED_TARGETS[target])


def _qnn_session(onnx_bytes: bytes, devices: list[Any], target: dict[str, str]) -> Any:
    """A strict session: by default ONNX Runtime runs on the CPU, unannounced, whatever QNN refuses."""
    options = _options()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    backend = {"backend_path": _plugin().get_qnn_htp_path(), "htp_performance_mode": "low_power_saver"}
    options.add_provider_for_devices(devices, backend | target)
    # A backend that does not load is only logged. What is raised then blames the graph's nodes.
    options.log_severity_level = _ERRORS
    written = io.StringIO()
    try:
        with _diverted(2, written):
            return ort.InferenceSession(onnx_bytes, options, enable_fallback=False)
    except Exception as error:
        logged = _LOGGED.findall(written.getvalue())
        if causes := [line for line in logged if "SetupBackend" in line]:
            raise RuntimeError(f"its backend does not start: {causes[0]}") from error
        if re.search("CPU EP|INVALID_GRAPH|INVALID_PROTOBUF", str(error)):
            raise _Refused(f"it does not take the model: {error}") from error
        raise RuntimeError(logged[0] if logged else error) from error
    finally:
        sys.stderr.write(_LOGGED.sub("", written.getvalue()))


def _npu_devices() -> list[Any]:
    return [each for each in _qnn_devices() if each.device.type == ort.OrtHardwareDeviceType.NPU]


def _qnn_devices() -> list[Any]:
    name = _plugin().get_ep_name()
    return [each for each in ort.get_ep_devices() if each.ep_name == name]


@cache
def _plugin() -> Any:
    try:
        import onnxruntime_qnn as qnn
    except ImportError:
        raise _Absent("onnxruntime-qnn is not installed (it comes with gestured's `qnn` extra)") from None
    ort.register_execution_provider_library(qnn.get_ep_name(), qnn.get_library_path())
    return qnn


@contextmanager
def _diverted(descriptor: int, written: io.StringIO) -> Iterator[None]:
    """Keep what anything writes to this descriptor."""
    # C buffers what it prints to a pipe or a file, and would write it after the descriptor is back.
    flush = ctypes.CDLL(None).fflush
    flush(None)
    with tempfile.TemporaryFile("w+", errors="replace") as file:
        kept = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            yield
        finally:
            flush(None)
            os.dup2(kept, descriptor)
            os.close(kept)
            file.seek(0)
            written.write(file.read())

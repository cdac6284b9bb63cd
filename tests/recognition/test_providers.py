"""The shipped graphs on Qualcomm's emulator, and `auto` on a board whose NPU is that emulator."""

import json
import platform
import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from gestured import Recognizer, read_raw
from gestured.assets import DEFAULT_MODEL, DEMO_RECORDING
from gestured.errors import ModelError
from gestured.recognition.models import providers
from gestured.recognition.models.bundle import FEATURE_GRAPH, LOCATOR_GRAPH
from gestured.recognition.models.model import Model
from gestured.recognition.models.providers import (
    EMULATED_TARGETS,
    MIN_RETRY_RUNS,
    Graph,
    NpuUnavailable,
    ProviderError,
)

needs_emulator = pytest.mark.skipif(
    platform.machine() != "x86_64" or not find_spec("onnxruntime_qnn"),
    reason="the Hexagon emulator needs x86_64 and the qnn extra",
)


@pytest.fixture(params=[LOCATOR_GRAPH, FEATURE_GRAPH])
def shipped(request):
    return (DEFAULT_MODEL / request.param).read_bytes()


@pytest.fixture
def locator():
    return (DEFAULT_MODEL / LOCATOR_GRAPH).read_bytes()


def inputs_for(graph, density=0.1):
    rng = np.random.default_rng(0)
    return {
        name: rng.integers(256, size=shape, dtype=np.uint8) * (rng.random(shape) < density)
        for name, shape in graph.inputs.items()
    }


def steps_apart(outputs, others):
    """For each output."""
    return [np.abs(one.astype(int) - other) for one, other in zip(outputs, others, strict=True)]


def gestures_of(model):
    recognizer = Recognizer(model)
    return [
        each for events in read_raw(DEMO_RECORDING) for each in recognizer.feed(events)
    ] + recognizer.flush()


def providers_over(graph, runs):
    inputs = {name: np.zeros(shape, np.uint8) for name, shape in graph.inputs.items()}
    return [graph.run(inputs) and graph.provider for _ in range(runs)]


def break_npu(graph, monkeypatch):
    def restart(*_):
        raise RuntimeError("the DSP restarted")

    monkeypatch.setattr(graph.session, "run", restart)


@pytest.fixture
def board(monkeypatch):
    """An arm64 machine whose device has type NPU. Returns the options that QNN was given."""
    asked, add = [], providers.ort.SessionOptions.add_provider_for_devices
    emulator = providers._qnn_devices()
    npu = SimpleNamespace(device=SimpleNamespace(type=providers.ort.OrtHardwareDeviceType.NPU))

    def add_emulator(options, devices, settings):
        assert devices == [npu]
        asked.append(settings)
        add(options, emulator, settings | EMULATED_TARGETS["QCS6490"])

    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(providers, "_qnn_devices", lambda: [*emulator, npu])
    monkeypatch.setattr(providers.ort.SessionOptions, "add_provider_for_devices", add_emulator)
    return asked


@pytest.fixture
def refused_by_qnn():
    """A graph with one operator that only the CPU has."""
    text = """<ir_version: 8, opset_import: ["": 17]>
    g (uint8[1,2,2,2] image) => (uint8[1,2,2] features) {
        real = Cast<to=1>(image)
        determinant = Det(real)
        features = Cast<to=2>(determinant)
    }"""
    return onnx.parser.parse_model(text).SerializeToString()


@needs_emulator
@pytest.mark.parametrize("target", EMULATED_TARGETS)
def test_each_target_takes_every_node_and_agrees_with_the_cpu(shipped, target):
    graph = Graph(shipped, "qnn-emulator", target)
    (part,) = graph.session.get_provider_graph_assignment_info()
    convolutions = [node for node in onnx.load_from_string(shipped).graph.node if node.op_type == "Conv"]
    assert part.ep_name == "QNNExecutionProvider"
    assert [node.op_type for node in part.get_nodes()].count("Conv") == len(convolutions)
    inputs = inputs_for(graph)
    for apart in steps_apart(graph.run(inputs), Graph(shipped, "cpu").run(inputs)):
        assert apart.mean() < 1.5
        assert apart.max() <= 16


@needs_emulator
def test_a_recording_gives_the_gestures_of_the_cpu_and_stdout_holds_nothing_else(run_gestured):
    result = run_gestured("replay", "--json", "--provider", "qnn-emulator", DEMO_RECORDING)
    emulated = [json.loads(line) for line in result.stdout.splitlines()]
    model = Model.load(provider="cpu")
    expected = gestures_of(model)
    assert expected
    assert [each["gesture"] for each in emulated] == [each.gesture for each in expected]
    assert [each["t_us"] for each in emulated] == pytest.approx(
        [each.t_us for each in expected], abs=model.manifest.step_us
    )
    assert result.stderr == ""


@needs_emulator
def test_a_refused_node_is_an_error_and_not_a_quiet_cpu_session(refused_by_qnn):
    with pytest.raises(ProviderError, match=r"qnn-emulator.*not all nodes"):
        Graph(refused_by_qnn, "qnn-emulator")


def test_no_pair_of_products_can_saturate_on_avx2_without_vnni(shipped):
    constants = map(numpy_helper.to_array, onnx.load_from_string(shipped).graph.initializer)
    largest = max(np.abs(each.astype(int)).max() for each in constants if each.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_the_cpu_agrees_with_plain_arithmetic_on_a_dense_image(shipped):
    graph = Graph(shipped, "cpu")
    inputs = inputs_for(graph, density=1)
    reference = onnx.version_converter.convert_version(onnx.load_from_string(shipped), 21)
    exact = ReferenceEvaluator(reference).run(None, inputs)
    assert max(apart.max() for apart in steps_apart(graph.run(inputs), exact)) <= 3


@pytest.mark.parametrize(("kind", "dtype"), [("uint8", np.uint8), ("float", np.float32)])
def test_inputs_go_by_name_and_outputs_come_in_the_graphs_order(kind, dtype):
    text = f"""<ir_version: 8, opset_import: ["": 17]>
    g ({kind}[1,2] crop, {kind}[1,1] state) => ({kind}[1,3] z, {kind}[1,1] a) {{
        a = Identity(state)
        z = Concat<axis=1>(state, crop)
    }}"""
    graph = Graph(onnx.parser.parse_model(text).SerializeToString(), "cpu")
    assert graph.inputs == {"crop": (1, 2), "state": (1, 1)}
    outputs = graph.run({"state": np.array([[7]], dtype), "crop": np.array([[1, 2]], dtype)})
    assert [each.tolist() for each in outputs] == [[[7, 1, 2]], [[7]]]


def test_auto_never_loads_the_emulator():
    script = (
        "import platform, sys; platform.machine = lambda: 'x86_64'; import gestured;"
        "model = gestured.Recognizer().model;"
        "print(model.provider, model.fallback.cause, 'onnxruntime_qnn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "cpu absent False\n"


@needs_emulator
@pytest.mark.parametrize(("machine", "cause"), [("x86_64", "no Hexagon NPU"), ("aarch64", "fastrpc-cdsp")])
def test_without_an_npu_auto_says_why_and_qnn_fails(locator, monkeypatch, machine, cause):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    graph = Graph(locator, "auto")
    assert (graph.provider, graph.fallback.cause, cause in graph.fallback.detail) == ("cpu", "absent", True)
    with pytest.raises(ProviderError, match=cause):
        Graph(locator, "qnn")


def test_a_missing_extra_is_named(locator, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(providers, "_plugin", providers._plugin.__wrapped__)
    monkeypatch.setitem(sys.modules, "onnxruntime_qnn", None)
    assert "`qnn` extra" in Graph(locator, "auto").fallback.detail


def test_an_unknown_provider_is_refused_with_the_choices(locator):
    with pytest.raises(ModelError, match=r"'gpu'.*qnn-emulator"):
        Graph(locator, "gpu")


@needs_emulator
class TestOnABoard:
    def test_auto_takes_the_npu_in_a_low_power_mode(self, board, locator):
        graph = Graph(locator, "auto")
        assert (graph.provider, graph.fallback) == ("qnn", None)
        assert board[0]["htp_performance_mode"] == "low_power_saver"
        assert "soc_model" not in board[0]

    def test_the_emulator_is_not_passed_off_for_the_npu(self, board, locator):
        with pytest.raises(ProviderError, match="only on x86_64"):
            Graph(locator, "qnn-emulator")

    def test_auto_falls_back_from_a_refused_graph_and_qnn_does_not(self, board, refused_by_qnn, caplog):
        graph = Graph(refused_by_qnn, "auto")
        assert (graph.provider, graph.fallback.cause) == ("cpu", "failed")
        assert "falls back to the CPU" in caplog.text
        for _ in range(2 * MIN_RETRY_RUNS):
            graph.run({"image": np.zeros((1, 2, 2, 2), np.uint8)})
        assert len(board) == 1
        with pytest.raises(ProviderError, match="does not take the model") as raised:
            Graph(refused_by_qnn, "qnn")
        assert not isinstance(raised.value, NpuUnavailable)

    def test_a_backend_that_does_not_load_is_the_cause_given(self, board, locator, monkeypatch, capfd):
        monkeypatch.setattr(providers._plugin(), "get_qnn_htp_path", lambda: "/absent/libQnnHtp.so")
        with pytest.raises(NpuUnavailable, match=r"backend does not start.*libQnnHtp.so: cannot open"):
            Graph(locator, "qnn")
        assert capfd.readouterr() == ("", "")

    def test_auto_moves_to_an_npu_that_appears_late(self, board, locator, monkeypatch):
        with monkeypatch.context() as early:
            early.setattr(providers, "_qnn_devices", list)
            with pytest.raises(NpuUnavailable):
                Graph(locator, "qnn")
            graph = Graph(locator, "auto")
            assert providers_over(graph, MIN_RETRY_RUNS) == ["cpu"] * MIN_RETRY_RUNS
        assert providers_over(graph, 2 * MIN_RETRY_RUNS) == ["cpu"] * (2 * MIN_RETRY_RUNS - 1) + ["qnn"]
        assert graph.fallback is None

    def test_auto_returns_to_the_npu_after_the_dsp_restarts(self, board, locator, monkeypatch):
        break_npu(graph := Graph(locator, "auto"), monkeypatch)
        assert providers_over(graph, MIN_RETRY_RUNS) == ["cpu"] * (MIN_RETRY_RUNS - 1) + ["qnn"]

    def test_auto_loses_no_step_when_the_npu_fails(self, board, monkeypatch, caplog):
        monkeypatch.setattr(providers, "MIN_RETRY_RUNS", 10**6)
        model = Model.load()
        break_npu(model.graphs[LOCATOR_GRAPH], monkeypatch)
        providers_over(model.graphs[LOCATOR_GRAPH], 1)
        assert model.provider == "cpu+qnn"
        break_npu(model.graphs[FEATURE_GRAPH], monkeypatch)
        assert gestures_of(model) == gestures_of(Model.load(provider="cpu"))
        assert (model.provider, model.fallback.detail) == ("cpu", "the DSP restarted")
        assert len(caplog.records) == 2

    def test_qnn_fails_with_the_npu(self, board, locator, monkeypatch):
        graph = Graph(locator, "qnn")
        break_npu(graph, monkeypatch)
        with pytest.raises(ProviderError, match="the DSP restarted"):
            graph.run(inputs_for(graph))

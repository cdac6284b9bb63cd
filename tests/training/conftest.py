import subprocess
import sys

import pytest


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """These networks are too small to gain by more."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)
        yield


@pytest.fixture(scope="session")
def gestured_train():
    """Run the command to its end, as a process of its own."""

    def run(*arguments):
        command = [sys.executable, "-m", "gestured_train", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def in_process(capsys):
    """The command without a second import of PyTorch: its exit code, output and errors."""
    from gestured_train.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def smoke(tmp_path_factory, gestured_train):
    """The smoke recipe's finished run."""
    from gestured_train.recipe import load_recipe
    from gestured_train.run import Run

    folder = tmp_path_factory.mktemp("smoke")
    result = gestured_train("train", "--recipe", "smoke", "--run", folder, "--workers", 2)
    assert result.returncode == 0, result.stderr
    return Run(load_recipe("smoke"), folder)


@pytest.fixture(scope="session")
def smoke_with_bias(smoke):
    """The smoke model, with something added to the logits of its gestures."""
    from dataclasses import replace

    import onnx

    from gestured.recognition.models.bundle import HEAD_GRAPH, read_bundle, write_bundle

    def write(folder, change):
        bundle = read_bundle(smoke.bundle)
        head = onnx.load_from_string(bundle.graphs[HEAD_GRAPH])
        [bias] = (each for each in head.graph.initializer if each.name == "head.dense.bias")
        values = onnx.numpy_helper.to_array(bias).copy()
        values[: len(bundle.manifest.published)] += change
        bias.CopyFrom(onnx.numpy_helper.from_array(values, bias.name))
        write_bundle(folder, replace(bundle, graphs=bundle.graphs | {HEAD_GRAPH: head.SerializeToString()}))
        return folder

    return write


@pytest.fixture(scope="session")
def check_same_shard():
    """A kernel that was just compiled may round unlike its cached copy, which moves a few events by 1 us."""
    import numpy as np

    from gestured.recognition.packing import TIME_SHIFT

    def arrays(folder):
        [file] = folder.glob("*.npz")
        found = dict(np.load(file))
        if (folder / "events.npy").exists():
            cells = 1 << TIME_SHIFT
            found["events"] = np.bincount(np.load(folder / "events.npy") % cells, minlength=cells)
        return {name: values.astype(complex) for name, values in found.items()}

    def check(one, other):
        ours, theirs = arrays(one), arrays(other)
        assert ours.keys() == theirs.keys()
        for name, values in ours.items():
            assert np.abs(values - theirs[name]).sum() <= 1e-4 * np.abs(values).sum(), name

    return check

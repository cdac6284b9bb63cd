"""Ray and torchrun, each with two processes on the loopback."""

import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

from gestured.recognition.models.model import Model
from gestured_train.learning.fit import fit
from gestured_train.learning.process_group import ALONE, join_group
from gestured_train.recipe import Schedule, load_recipe
from gestured_train.run import TRAINING_SETS, Run

SCHEDULE = Schedule(updates=6, learning_rate=0.1, batch=8)


@pytest.fixture
def recipe(tmp_path):
    """The smoke recipe, cut down further."""
    (path := tmp_path / "tiny.toml").write_text("""
        extends = "smoke"
        locator.in_float.updates = 10
        features.in_float.updates = 4
        features.quantised.updates = 2
        [data]
        patches = { per_shard = 1, seconds = 1 }
        frames = { per_shard = 1, seconds = 1, activities = { gesturing = 1 } }
    """)
    return path


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    rendezvous = ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *rendezvous, *arguments]
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    environment = os.environ | {"GLOO_SOCKET_IFNAME": loopback, "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.skipif(not find_spec("ray"), reason="needs the `cluster` extra")
def test_two_ray_workers_give_the_same_shards_as_one_process(recipe, tmp_path, check_same_shard):
    options = ["--recipe", recipe, "--run", "two", "--ray", "local", "--workers", "2"]
    command = [sys.executable, "-m", "gestured_train", "simulate", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    alone = Run(load_recipe(str(recipe)), tmp_path / "one")
    for purpose in TRAINING_SETS:
        for shard in alone.simulate(purpose):
            check_same_shard(shard, tmp_path / "two" / shard.relative_to(alone.folder))


def test_torchrun_writes_one_bundle_that_runs(recipe, tmp_path):
    printed = torchrun(
        "-m", "--", "gestured_train", "train", "--recipe", recipe, "--run", tmp_path, "--no-report"
    )
    assert printed.splitlines() == [str(tmp_path / "bundle")]
    assert Model.load(tmp_path / "bundle", "cpu").manifest.name == "smoke"
    assert not (tmp_path / "report").exists()


class Line(torch.nn.Linear):
    def forward(self, batch, progress):
        return {"error": (super().forward(batch["points"][:, :3]) - batch["points"][:, 3:]).square().mean()}


def fit_a_line(checkpoint, group, ranks):
    """Each rank has points of its own."""
    torch.manual_seed(0)
    network, points, draws = Line(3, 1), torch.randn(2, 4, 4)[ranks].flatten(0, 1), []

    def batches(rng, count, progress):
        assert count == len(points)
        draws.append(int(rng.integers(1 << 30)))
        yield {"points": points}

    fit(network, batches, SCHEDULE, checkpoint, 0, group)
    return network.state_dict(), draws


def test_two_processes_learn_as_one_does_from_both_halves_of_each_batch(tmp_path):
    torchrun(__file__, tmp_path)
    (first, first_draws), (second, second_draws) = (torch.load(tmp_path / f"rank{rank}") for rank in (0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    torch.testing.assert_close(first, fit_a_line(tmp_path / "alone.pt", ALONE, [0, 1])[0])
    assert not set(first_draws) & set(second_draws)


if __name__ == "__main__":
    with join_group() as group:
        folder = Path(sys.argv[1])
        torch.save(fit_a_line(folder / "group.pt", group, [group.rank]), folder / f"rank{group.rank}")

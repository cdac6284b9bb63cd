"""Runs shards on Ray. Every node needs this package, and the run's folder at the same path."""

import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import cast
from unittest.mock import patch

from tqdm import tqdm

from gestured.errors import GesturedError

LOCAL = "local"
"""In place of an address: a cluster on this machine's loopback, which ends with the command."""


def map_on_ray[Result](
    address: str, workers: int, folder: Path, title: str, work: Callable[[int], Result], shards: Sequence[int]
) -> list[Result]:
    """One task of one core for each shard. `workers` sizes a local cluster; any other is used whole."""
    _connect(address, workers)
    import ray

    folder.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=folder, prefix=".shared-") as witness:
        task = ray.remote(num_cpus=1)(_in_shared_folder)
        results = [task.remote(Path(witness.name), work, shard) for shard in shards]
        try:
            return [cast("Result", ray.get(result)) for result in tqdm(results, title)]
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error


def _in_shared_folder(witness: Path, work: Callable[[int], object], shard: int) -> object:
    if not witness.exists():
        raise GesturedError(
            f"a Ray worker cannot see {witness.parent}: give --run a folder that all nodes share"
        )
    return work(shard)


def _connect(address: str, workers: int) -> None:
    if not find_spec("ray"):
        raise GesturedError("--ray needs Ray: install gestured with its `cluster` extra")
    # Ray reads these as it is imported, and its processes inherit them.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == LOCAL:
        # Despite its name, this keeps Ray on the loopback on Linux too. Ray would otherwise listen on
        # the network, and learn its own address from the route to a public one.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    if ray.is_initialized():
        return
    if address != LOCAL:
        try:
            ray.init(address, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise GesturedError(
                f"no Ray cluster at {address!r} ({error}): give HOST:PORT, or {LOCAL}"
            ) from error
        return
    if ray._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise GesturedError("Ray was imported too early to be kept on the loopback: let gestured import it")
    # With the dashboard and usage statistics both off, Ray still starts the dashboard's process, and that
    # asks the clouds' metadata addresses where it runs. So does a node that counts a TPU.
    with patch("ray._private.node.Node.start_api_server"):
        ray.init(
            LOCAL,
            num_cpus=workers,
            num_gpus=0,
            resources={"TPU": 0},
            object_store_memory=100 << 20,
            include_dashboard=False,
            log_to_driver=False,
        )

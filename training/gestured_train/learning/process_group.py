"""The processes that train one network together under `torchrun`, and the device that each uses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from gestured.errors import GesturedError

_PATIENCE = timedelta(hours=24)
"""One process may wait for another to simulate its whole share."""


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among them. The first keeps the checkpoints."""

    rank: int = 0
    size: int = 1
    device: str = "cpu"

    def share(self, batch: int) -> int:
        """This process's part of a batch. Batch norm needs two samples."""
        return max(-(-batch // self.size), 2)

    def wait(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def shared(self, network: nn.Module) -> nn.Module:
        """The network, with its gradients averaged over the processes."""
        return DistributedDataParallel(network) if self.size > 1 else network


ALONE = ProcessGroup()


@contextmanager
def join_group() -> Iterator[ProcessGroup]:
    """The group that `torchrun` started, or else this process alone. Each takes a GPU if there are any."""
    rank, local_rank = (int(os.environ.get(name, 0)) for name in ("RANK", "LOCAL_RANK"))
    gpus = torch.cuda.device_count()
    group = ProcessGroup(rank, int(os.environ.get("WORLD_SIZE", 1)), f"cuda:{local_rank}" if gpus else "cpu")
    if gpus:
        if local_rank >= gpus:
            raise GesturedError(
                f"this machine has {gpus} GPUs: give torchrun --nproc-per-node {gpus} or fewer"
            )
        torch.cuda.set_device(local_rank)
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")
    if group.size == 1:
        yield group
        return
    distributed.init_process_group("nccl" if gpus else "gloo", timeout=_PATIENCE)
    try:
        yield group
        group.wait()
    finally:
        distributed.destroy_process_group()

"""The processes that train one network together under `torchrun`, and the device that each uses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed, nn

from gestured.errors import GesturedError

_PATIENCE = timedelta(hours=24)
"""One process may wait for another to simulate its whole share."""


@dataclass(frozen=True)
class Team:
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

    @contextmanager
    def first_goes_first(self) -> Iterator[None]:
        """The others enter once the first has left, and find its work in the run's folder."""
        if self.rank:
            self.wait()
        yield
        if not self.rank:
            self.wait()

    @torch.no_grad()
    def average(self, network: nn.Module) -> None:
        """Give every process the mean gradients, batch norm statistics and activation ranges."""
        if self.size == 1:
            return
        tensors = [weight.grad for weight in network.parameters() if weight.grad is not None]
        tensors += [buffer for buffer in network.buffers() if buffer.is_floating_point()]
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        distributed.all_reduce(flat)
        for tensor, total in zip(tensors, torch.split(flat, [each.numel() for each in tensors]), strict=True):
            tensor.copy_(total.view(tensor.shape) / self.size)


ALONE = Team()


@contextmanager
def join_team() -> Iterator[Team]:
    """The team that `torchrun` started, or else this process alone. Each takes a GPU if there are any."""
    rank, local_rank = (int(os.environ.get(name, 0)) for name in ("RANK", "LOCAL_RANK"))
    gpus = torch.cuda.device_count()
    team = Team(rank, int(os.environ.get("WORLD_SIZE", 1)), f"cuda:{local_rank}" if gpus else "cpu")
    if gpus:
        if local_rank >= gpus:
            raise GesturedError(
                f"this machine has {gpus} GPUs: give torchrun --nproc-per-node {gpus} or fewer"
            )
        torch.cuda.set_device(local_rank)
    if team.size == 1:
        yield team
        return
    distributed.init_process_group("nccl" if gpus else "gloo", timeout=_PATIENCE)
    try:
        yield team
        team.wait()
    finally:
        distributed.destroy_process_group()

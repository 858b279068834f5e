"""Data-parallel training under torchrun. Each process takes its own steps, and all apply the mean gradient."""

import torch
from torch import distributed, nn

from core.jobs.running import is_parallel


class Team:
    """Outside torchrun it has one member, and does nothing."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        if is_parallel() and not distributed.is_initialized():
            if device.type == "cuda":
                torch.cuda.set_device(device)
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        self.rank = distributed.get_rank() if is_parallel() else 0
        self.size = distributed.get_world_size() if is_parallel() else 1

    def share[Value](self, steps: list[Value]) -> list[Value]:
        """All take equally many, so the first few may be taken twice."""
        rounded_up = len(steps) + -len(steps) % self.size
        return [steps[number % len(steps)] for number in range(self.rank, rounded_up, self.size)]

    def leaders[Value](self, value: Value) -> Value:
        """The first member's value, so that all decide alike."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def any(self, said: bool) -> bool:
        if self.size == 1:
            return said
        votes = torch.tensor(int(said), device=self.device)
        distributed.all_reduce(votes)
        return bool(votes)

    def average_gradients(self, model: nn.Module) -> None:
        if self.size == 1:
            return
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        flat = torch.cat([(torch.zeros_like(w) if w.grad is None else w.grad.to_dense()).flatten() for w in weights])
        distributed.all_reduce(flat)
        for weight, mean in zip(weights, flat.div_(self.size).split([weight.numel() for weight in weights])):
            weight.grad = mean.view_as(weight)

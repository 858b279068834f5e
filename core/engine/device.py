"""Choosing where and in what precision to compute."""

import os
from typing import NamedTuple

import numpy as np
import torch

from core.config.settings import Settings
from core.domain.errors import BagwiseError
from core.jobs.running import is_parallel


class Hardware(NamedTuple):
    device: torch.device
    dtype: torch.dtype
    """For the encoder's heavy products. Weights, gradients and losses stay in float32."""

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return f"{self.device} ({torch.cuda.get_device_name(self.device)})"
        return "cpu"

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")


def choose_hardware(settings: Settings) -> Hardware:
    """CUDA when present, and bfloat16 only where the processor computes it natively."""
    gpus = torch.cuda.device_count() if settings.device != "cpu" and torch.cuda.is_available() else 0
    best = "cuda" if gpus else "cpu"
    device = torch.device(best if settings.device == "auto" else settings.device)
    if device.type == "cuda" and device.index is None and is_parallel():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    if device.type == "cuda" and (device.index or 0) >= gpus:
        raise BagwiseError(f"The device {device} is not available: torch finds {gpus} GPUs. Use the device cpu.")
    if settings.precision != "auto":
        reduced = settings.precision == "bfloat16"
    elif device.type == "cuda":
        reduced = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        reduced = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return Hardware(device, torch.bfloat16 if reduced else torch.float32)


def limit_kernel_caches() -> None:
    """For a transformer on a CPU: nearly every batch has a new shape, and each kept kernel costs memory."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    phrases = "allocate memory", "not enough memory"
    return isinstance(error, RuntimeError) and any(phrase in str(error) for phrase in phrases)

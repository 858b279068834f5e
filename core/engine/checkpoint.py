"""A run's weights and training state, as safetensors and JSON. Nothing is pickled."""

from pathlib import Path

import torch
from msgspec import DecodeError, json
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from core.domain.errors import FileError
from core.engine.clustering import Clustering
from core.engine.device import Hardware
from core.engine.encoders import ENCODERS
from core.engine.model import Model
from core.engine.training import Position, Trainer
from core.store.runs import STATE, WEIGHTS, Run, damaged

CLUSTERS = "clusters.safetensors"
POSITION = "training.json"


def save(folder: Path, trainer: Trainer, clusterings: list[Clustering], finished: bool) -> None:
    """A pretrained model's training state is three times its size, and of no use once its schedule has ended."""

    def write(name: str, tensors: dict[str, Tensor]) -> None:
        try:
            save_file({key: tensor.contiguous() for key, tensor in tensors.items()}, folder / name)
        except SafetensorError as error:
            raise FileError(folder / name, f"cannot be written ({error})") from None

    write(WEIGHTS, trainer.model.state_dict())
    if not (finished and trainer.model.encoder.pretrained):
        write(STATE, trainer.checkpoint)
    if clusterings:
        write(CLUSTERS, {name: torch.stack(votes) for name, votes in zip(Clustering._fields, zip(*clusterings))})
    trainer.model.encoder.save(folder)
    (folder / POSITION).write_bytes(json.encode(trainer.position))


def _read(path: Path, hardware: Hardware) -> dict[str, Tensor]:
    try:
        return {name: tensor.to(hardware.device, copy=True) for name, tensor in load_file(path).items()}
    except (OSError, SafetensorError) as error:
        raise FileError(path, damaged(error)) from None


def load_model(run: Run, hardware: Hardware) -> Model:
    run.require_model()
    run.verify("")
    settings = run.info.settings
    weights = _read(run.folder / WEIGHTS, hardware)
    own = {name.removeprefix("encoder."): tensor for name, tensor in weights.items()}
    try:
        encoder = ENCODERS[settings.encoder].load(run.folder, own, settings, hardware)
        model = Model(encoder, len(run.relations), settings, hardware)
        model.load_state_dict(weights)
    except (OSError, KeyError, DecodeError) as error:
        raise FileError(run.folder, damaged(error)) from None
    encoder.pretrained = run.info.pretrained
    return model


def load_clusterings(run: Run, hardware: Hardware) -> list[Clustering]:
    if CLUSTERS not in run.info.checksums:
        return []
    tensors = _read(run.folder / CLUSTERS, hardware)
    return [Clustering(*vote) for vote in zip(*(tensors[name] for name in Clustering._fields))]


def restore(run: Run, trainer: Trainer) -> None:
    """Put the trainer where the run stood after its last whole epoch."""
    hardware = trainer.model.hardware
    position = json.decode((run.folder / POSITION).read_bytes(), type=Position)
    trainer.resume(position, _read(run.folder / STATE, hardware), _read(run.folder / WEIGHTS, hardware))

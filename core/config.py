"""Model presets and training settings. Needs no torch, so the window can list them."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from core.errors import BagwiseError


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that decides a run's weights, given the data. docs/models.md explains each."""

    encoder: Literal["cnn", "pcnn"] = "pcnn"
    aggregator: Literal["one", "ave", "att"] = "att"
    objective: Literal["bag", "dcre"] = "bag"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    device: Annotated[str, Meta(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    epochs: Annotated[int, Meta(ge=1, le=10_000)] = 40
    patience: Annotated[int, Meta(ge=1)] = 6
    batch_size: Annotated[int, Meta(ge=1)] = 128
    learning_rate: Annotated[float, Meta(gt=0, le=10)] = 3e-3
    weight_decay: Annotated[float, Meta(ge=0, le=10)] = 0.3
    dropout: Annotated[float, Meta(ge=0, le=0.95)] = 0.7
    dev_share: Annotated[float, Meta(ge=0, le=0.5)] = 0.1
    overlap: Literal["auto", "drop", "keep"] = "auto"
    decided_weight: Annotated[float, Meta(ge=0, le=100)] = 1.0
    soft_weight: Annotated[float, Meta(ge=0, le=100)] = 1.0

    vectors: str = ""
    word_size: Annotated[int, Meta(ge=2, le=2048)] = 50
    min_count: Annotated[int, Meta(ge=1)] = 2
    position_size: Annotated[int, Meta(ge=1, le=256)] = 5
    filters: Annotated[int, Meta(ge=1, le=8192)] = 230
    window: Literal[1, 3, 5, 7] = 3
    activation: Literal["relu", "tanh"] = "relu"
    max_length: Annotated[int, Meta(ge=8, le=1024)] = 128

    noise_threshold: Annotated[float, Meta(ge=0, le=1)] = 0.1
    relabel_weight: Annotated[float, Meta(ge=0, le=100)] = 0.6
    clusters: Annotated[int, Meta(ge=0, le=1000)] = 0
    cluster_votes: Annotated[int, Meta(ge=1, le=25)] = 1
    cluster_learning_rate: Annotated[float, Meta(gt=0, le=10)] = 0.004
    map_sample: Annotated[int, Meta(ge=0, le=50_000)] = 2000


class Preset(Struct, frozen=True):
    summary: str
    settings: Settings


PRESETS = {
    "dcre": Preset(
        "Detects noisy sentences, relabels them by deep clustering, and learns from both kinds.",
        Settings(aggregator="one", objective="dcre"),
    ),
    "pcnn-att": Preset("Piecewise CNN with attention over a bag's sentences.", Settings()),
    "pcnn-one": Preset("Piecewise CNN that trusts a bag's best sentence.", Settings(aggregator="one")),
    "pcnn-ave": Preset("Piecewise CNN that averages a bag's sentences.", Settings(aggregator="ave")),
    "cnn-att": Preset("CNN with attention over a bag's sentences.", Settings("cnn", "att")),
    "cnn-one": Preset("CNN that trusts a bag's best sentence.", Settings("cnn", "one")),
    "cnn-ave": Preset("CNN that averages a bag's sentences.", Settings("cnn", "ave")),
}


def preset(model: str) -> Settings:
    if model not in PRESETS:
        raise BagwiseError(f"There is no model {model!r}. Choose one of: {', '.join(PRESETS)}.")
    return PRESETS[model].settings


def with_changes(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """`settings` with validated changes. Values may be text, as typed after `--set`."""
    values = msgspec.structs.asdict(settings)
    for name, value in changes.items():
        if name not in values:
            known = get_close_matches(name, values, n=1) or list(values)
            raise BagwiseError(f"There is no setting {name!r}. Try: {', '.join(known)}.")
        try:
            settings = msgspec.convert({**values, name: value}, Settings, strict=False)
        except msgspec.ValidationError as error:
            raise BagwiseError(f"{name}={value} is not allowed: {str(error).split(' - at ')[0]}.") from None
        values = msgspec.structs.asdict(settings)
    return settings


def parse_assignments(assignments: list[str]) -> dict[str, str]:
    """Split `KEY=VALUE` texts."""
    changes = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise BagwiseError(f"Write a setting as KEY=VALUE, not {assignment!r}.")
        changes[name.strip()] = value.strip()
    return changes

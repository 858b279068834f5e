"""Training settings. Needs no torch, so the window can list them."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from core.domain.errors import BagwiseError

Share = Annotated[float, Meta(ge=0, le=0.95)]
Size = Annotated[int, Meta(ge=2, le=4096)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that decides a run's weights, given the data. docs/settings.md explains each.

    A stored run lacks the settings that came after it, so a new one's default must leave older models as they are.
    """

    encoder: str = "pcnn"
    aggregator: str = "att"
    objective: str = "bag"
    classes: Literal["all", "two"] = "all"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    device: Annotated[str, Meta(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    epochs: Annotated[int, Meta(ge=1, le=10_000)] = 40
    patience: Annotated[int, Meta(ge=1)] = 6
    batch_size: Annotated[int, Meta(ge=1)] = 128
    learning_rate: Annotated[float, Meta(gt=0, le=10)] = 3e-3
    weight_decay: Annotated[float, Meta(ge=0, le=10)] = 0.3
    dropout: Share = 0.7
    warmup: Share = 0.0
    clip: Annotated[float, Meta(ge=0, le=1000)] = 0.0
    averaging: Annotated[float, Meta(ge=0, le=100)] = 0.0
    adversarial: Annotated[float, Meta(ge=0, le=100)] = 0.0
    negative_weight: Annotated[float, Meta(gt=0, le=100)] = 1.0
    bag_size: Annotated[int, Meta(ge=0)] = 0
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
    mask_entities: bool = False
    lexical: bool = False
    word_dropout: Share = 0.0
    word_rate: Annotated[float, Meta(ge=0, le=100)] = 1.0

    hidden_size: Size = 200
    context_size: Size = 100
    cell: Literal["gru", "lstm"] = "lstm"
    tag_size: Annotated[int, Meta(ge=0, le=256)] = 0
    layers: Annotated[int, Meta(ge=1, le=16)] = 2
    prune: Annotated[int, Meta(ge=-1, le=99)] = 1
    pooling_penalty: Annotated[float, Meta(ge=0, le=1)] = 0.0
    heads: Annotated[int, Meta(ge=1, le=16)] = 3
    attention: Literal["none", "word", "summary", "position", "both"] = "none"
    aliases: str = ""
    types: str = ""

    pretrained: str = ""
    pretrained_rate: Annotated[float, Meta(ge=0, le=1)] = 5e-5
    language_weight: Annotated[float, Meta(ge=0, le=100)] = 0.5

    ways: Annotated[int, Meta(ge=2, le=100)] = 5
    shots: Annotated[int, Meta(ge=1, le=100)] = 2
    episodes: Annotated[int, Meta(ge=1, le=100_000)] = 50

    noise_threshold: Annotated[float, Meta(ge=0, le=1)] = 0.1
    relabel_weight: Annotated[float, Meta(ge=0, le=100)] = 0.6
    clusters: Annotated[int, Meta(ge=0, le=1000)] = 0
    cluster_votes: Annotated[int, Meta(ge=1, le=25)] = 1
    cluster_learning_rate: Annotated[float, Meta(gt=0, le=10)] = 0.004
    map_sample: Annotated[int, Meta(ge=0, le=50_000)] = 2000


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

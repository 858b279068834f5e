"""What an encoder, an aggregator or an objective declares of itself, which is known without loading torch.

Each entry point of those three groups names one such declaration. Code asks for a trait, never for a model's name.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from core.config import plugins
from core.config.settings import Settings
from core.domain.errors import BagwiseError

type Changes = Mapping[str, Any]
"""Values of settings, by name."""

WORD_DEFAULTS = frozendict(
    {
        "epochs": 20,
        "patience": 4,
        "batch_size": 50,
        "learning_rate": 2e-3,
        "weight_decay": 0.01,
        "dropout": 0.5,
        "clip": 5,
        "averaging": 1,
        "word_dropout": 0.05,
        "position_size": 16,
        "bag_size": 32,
    }
)
"""What suits most encoders that read word vectors."""


class Preset(NamedTuple):
    """A model that can be chosen by name."""

    summary: str
    changes: Changes = frozendict()
    """Without an aggregator, it reads sentences alone where they were labelled so, and else attends over bags."""
    place: int = 0
    """Orders the list of models, in which Bagwise's own come first."""


class Traits(Struct, frozen=True, kw_only=True):
    implementation: str
    """The class, as `package.module:Class`. Only the worker imports it."""
    defaults: Changes = {}
    presets: Mapping[str, Preset] = {}
    """The models that it brings. Each of them uses it, without saying so in its changes."""
    check: Callable[[Settings], str | None] | None = None
    """Returns why it cannot train with these settings, if it cannot."""

    def __post_init__(self) -> None:
        if ":" not in self.implementation:
            raise ValueError(f"implementation must be written package.module:Class, not {self.implementation!r}")
        if not isinstance(self.defaults, Mapping):
            raise TypeError("defaults must map the names of settings to their values")
        for name, preset in self.presets.items():
            if not (isinstance(name, str) and isinstance(preset, Preset) and isinstance(preset.changes, Mapping)):
                raise TypeError("presets must map each model's name to a Preset(summary, changes)")


class EncoderTraits(Traits, frozen=True, kw_only=True):
    """An encoder without presets is a model of its own name."""

    defaults: Changes = WORD_DEFAULTS
    by_sentence: Changes = {}
    """More defaults, for a corpus that was labelled sentence by sentence."""
    by_typed_sentence: Changes = {}
    """Still more, if that corpus's entities have types."""
    pace: int = 2000
    """Sentences a second in training, on a typical processor."""
    parses: bool = False
    """It needs dependency trees."""
    prunes: bool = False
    """It keeps the part of the tree that the `prune` setting says."""
    uses_side_information: bool = False
    """It needs entity types, and takes the `types` and `aliases` files."""
    reads_documents: bool = False
    pretrained: tuple[str, str] | None = None
    """The default model on a CPU, and on a GPU."""


class AggregatorTraits(Traits, frozen=True, kw_only=True):
    splits_bags: bool = False
    """Each sentence trains alone, with its bag's label."""
    attends_alike: bool = False
    """Its attention is the same for every relation."""


class ObjectiveTraits(Traits, frozen=True, kw_only=True):
    detects_noise: bool = False
    """As DCRE does: a sentence's attention is its logit, by which it is valid or noisy. Its runs have a map."""
    few_shot: bool = False
    """It trains on episodes, is scored on relations set aside, and keeps each sentence's vector."""
    needs_single_sentences: bool = False
    """It trains only with aggregator=sentence and classes=all."""
    aggregator: str | None = None
    """A class, as `package.module:Class`, that takes the place of the `aggregator` setting's."""


class Declared[T: Traits](Mapping[str, T]):
    """A group's declarations by name, found at first use."""

    def __init__(self, setting: str, group: str, kind: type[T]) -> None:
        self.setting = setting
        self.group = group
        self._kind = kind

    def __getitem__(self, name: str) -> T:
        return plugins.load(self.group, self._kind)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(plugins.load(self.group, self._kind))

    def __len__(self) -> int:
        return len(plugins.load(self.group, self._kind))

    def require(self, name: str) -> T:
        if name not in self:
            refusal = f"There is no {self.setting} {name!r}. Choose one of: {', '.join(self)}."
            raise BagwiseError(plugins.failure_of(self.group, name) or refusal)
        return self[name]


ENCODER_TRAITS = Declared("encoder", plugins.ENCODERS, EncoderTraits)
AGGREGATOR_TRAITS = Declared("aggregator", plugins.AGGREGATORS, AggregatorTraits)
OBJECTIVE_TRAITS = Declared("objective", plugins.OBJECTIVES, ObjectiveTraits)
PARTS: tuple[Declared[Any], ...] = (ENCODER_TRAITS, AGGREGATOR_TRAITS, OBJECTIVE_TRAITS)

_ABSENT = ":"


class ModelTraits(NamedTuple):
    encoder: EncoderTraits
    aggregator: AggregatorTraits
    objective: ObjectiveTraits


def traits_of(settings: Settings) -> ModelTraits:
    """A part whose plug-in is missing has no special trait, so its runs are shown as any other's."""
    return ModelTraits(
        ENCODER_TRAITS.get(settings.encoder) or EncoderTraits(implementation=_ABSENT),
        AGGREGATOR_TRAITS.get(settings.aggregator) or AggregatorTraits(implementation=_ABSENT),
        OBJECTIVE_TRAITS.get(settings.objective) or ObjectiveTraits(implementation=_ABSENT),
    )


def missing_plugin(settings: Settings) -> str | None:
    """Why this model cannot be built here, as a sentence, if it cannot."""
    for part in PARTS:
        name = getattr(settings, part.setting)
        if name not in part:
            absent = f"The {part.setting} {name!r} is not installed. Install the plug-in, or the Bagwise, that has it."
            return plugins.failure_of(part.group, name) or absent
    return None


def check_settings(settings: Settings) -> None:
    """Refuse settings that name a missing part, or that one of the model's parts cannot train with."""
    missing = missing_plugin(settings)
    if missing:
        raise BagwiseError(missing)
    traits = traits_of(settings)
    has_single_sentences = traits.aggregator.splits_bags and settings.classes == "all"
    if traits.objective.needs_single_sentences and not has_single_sentences:
        raise BagwiseError(f"The objective {settings.objective} needs aggregator=sentence and classes=all.")
    for part in traits:
        refusal = part.check(settings) if part.check else None
        if refusal:
            raise BagwiseError(refusal)

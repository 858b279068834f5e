"""The named models, gathered from what the plug-ins declare, and their settings for each kind of corpus."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from core.config import plugins
from core.config.settings import Settings, with_changes
from core.config.traits import AGGREGATOR_TRAITS, ENCODER_TRAITS, OBJECTIVE_TRAITS, PARTS, Changes, Preset
from core.domain.errors import BagwiseError


class _Offer(NamedTuple):
    """A model, and the plug-in that brings it."""

    name: str
    preset: Preset
    group: str
    plugin: str

    def place_in_list(self) -> tuple[bool, int]:
        return not plugins.is_own(self.group, self.plugin), self.preset.place


def _offers() -> Iterator[_Offer]:
    for part in PARTS:
        for plugin, traits in part.items():
            presets = traits.presets
            if part is ENCODER_TRAITS and not presets:
                presets = {plugin: Preset(f"The {plugin} encoder.")}
            for name, declared in presets.items():
                changes = {part.setting: plugin, **declared.changes}
                yield _Offer(name, declared._replace(changes=changes), part.group, plugin)


def _gather() -> dict[str, Preset]:
    presets: dict[str, Preset] = {}
    for offer in sorted(_offers(), key=_Offer.place_in_list):
        if offer.name in presets:
            plugins.reject(offer.group, offer.plugin, f"there is already a model {offer.name!r}")
        else:
            presets[offer.name] = offer.preset
    return presets


class _Presets(Mapping[str, Preset]):
    """Gathered when asked for, so that importing this module scans no packages."""

    def __getitem__(self, name: str) -> Preset:
        return _gather()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_gather())

    def __len__(self) -> int:
        return len(_gather())


PRESETS: Mapping[str, Preset] = _Presets()


def preset(model: str, changes: Changes = frozendict(), by_sentence: bool = False, typed: bool = False) -> Settings:
    """A model's settings. Changing its encoder, aggregator or objective brings that one's defaults along."""
    if model not in PRESETS:
        refusal = f"There is no model {model!r}. Choose one of: {', '.join(PRESETS)}."
        raise BagwiseError(" ".join([refusal, *plugins.failures(part.group for part in PARTS)]))
    chosen = {**PRESETS[model].changes, **changes}
    encoder = ENCODER_TRAITS.require(with_changes(Settings(), chosen).encoder)
    suited: dict[str, Any] = {}
    if by_sentence:
        suited = {**encoder.by_sentence, "aggregator": "sentence"}
        if typed:
            suited.update(encoder.by_typed_sentence)
    settings = with_changes(Settings(), {**encoder.defaults, **suited, **chosen})
    aggregator = AGGREGATOR_TRAITS.require(settings.aggregator)
    objective = OBJECTIVE_TRAITS.require(settings.objective)
    return with_changes(settings, {**aggregator.defaults, **objective.defaults, **chosen})

"""What the author of a plug-in needs; see docs/plugins.md.

Each name is imported when it is first used. Those from `core.engine` load torch, so they belong in the module that
holds a network, and not in the one that declares it.
"""

lazy from core.config.settings import Settings
lazy from core.config.traits import AggregatorTraits, EncoderTraits, ObjectiveTraits, Preset
lazy from core.domain.errors import BadRow, BagwiseError
lazy from core.domain.records import NA, Mention, Row, Sentence
lazy from core.engine.aggregators import Aggregator, Readings
lazy from core.engine.encoding.base import Encoder
lazy from core.engine.encoding.worded import Encoded, Graphs, WordEncoder
lazy from core.engine.objectives.bags import BagObjective, Stage
lazy from core.engine.ops import Segments
lazy from core.formats.format import Format, Layout, having
lazy from core.formats.json_file import shaped
lazy from core.formats.writing import ListWriter, Writer
lazy from core.suspects.signals.base import Signal

__all__ = [
    "NA",
    "Aggregator",
    "AggregatorTraits",
    "BadRow",
    "BagObjective",
    "BagwiseError",
    "Encoded",
    "Encoder",
    "EncoderTraits",
    "Format",
    "Graphs",
    "Layout",
    "ListWriter",
    "Mention",
    "ObjectiveTraits",
    "Preset",
    "Readings",
    "Row",
    "Segments",
    "Sentence",
    "Settings",
    "Signal",
    "Stage",
    "WordEncoder",
    "Writer",
    "having",
    "shaped",
]

"""What a model learns from, by the name that the `objective` setting uses."""

from core.engine.objectives.bags import BagObjective
from core.engine.objectives.dcre import DCRE
from core.engine.objectives.multilabel import MultiLabel
from core.engine.objectives.prototypes import Prototypes

OBJECTIVES: dict[str, type[BagObjective]] = {
    "bag": BagObjective,
    "dcre": DCRE,
    "multilabel": MultiLabel,
    "proto": Prototypes,
}

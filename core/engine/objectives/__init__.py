"""What a model learns from. core/config/models.py declares them."""

from core.config.traits import OBJECTIVE_TRAITS
from core.engine.implementations import Implementations
from core.engine.objectives.bags import BagObjective

OBJECTIVES = Implementations[BagObjective](OBJECTIVE_TRAITS, BagObjective)
"""By the name that the `objective` setting uses."""

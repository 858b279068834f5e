"""A module for each family of encoders. core/config/models.py declares them."""

from typing import Any

from core.config.traits import ENCODER_TRAITS
from core.engine.encoding.base import Encoder
from core.engine.implementations import Implementations

ENCODERS = Implementations[Encoder[Any]](ENCODER_TRAITS, Encoder)
"""By the name that the `encoder` setting uses."""

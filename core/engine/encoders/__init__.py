"""Sentence encoders, one to a module, by the name that the `encoder` setting uses."""

from typing import Any

from core.engine.encoders.base import Encoder
from core.engine.encoders.cnn import CNN, PCNN

ENCODERS: dict[str, type[Encoder[Any]]] = {"cnn": CNN, "pcnn": PCNN}

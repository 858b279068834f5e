"""What the encoder declares of itself. The window imports this module, so it must not import torch."""

from bagwise.plugins import EncoderTraits, Preset

ENCODER = EncoderTraits(
    implementation="bagwise_example.mean_network:Mean",
    pace=20_000,
    presets={"mean": Preset("The mean of the words' states.")},
)

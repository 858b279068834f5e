"""An encoder: one layer over each word, then the mean of the sentence."""

from bagwise.plugins import Encoded, Graphs, Segments, WordEncoder
from torch import nn


class Mean(WordEncoder):
    evidence_method = "size of the word's state"

    def build(self, inputs: int) -> int:
        self.layer = nn.Linear(inputs, self.settings.hidden_size)
        return self.settings.hidden_size

    def encode(self, batch: Graphs, explaining: bool) -> Encoded:
        states = self.layer(self.embed(batch)).relu().float()  # a row for each token
        sentences = Segments.of(batch.sizes, self.hardware)
        means = sentences.sum(states) / sentences.sizes[:, None]
        return Encoded(means, shares=states.norm(dim=1, keepdim=True))

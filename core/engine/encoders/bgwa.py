"""A BiGRU with word attention (Zhou et al. 2016; Jat et al. 2018)."""

from core.engine.encoding.layers import Recurrent, WordAttention
from core.engine.encoding.worded import Encoded, Graphs, WordEncoder
from core.engine.ops import Segments


class BGWA(WordEncoder):
    evidence_method = "word attention"
    tokens_per_batch = 16_000

    def build(self, inputs: int) -> int:
        self.context = Recurrent(inputs, self.settings, self.hardware)
        self.attention = WordAttention(self.context.size)
        return self.context.size

    def encode(self, batch: Graphs, explaining: bool) -> Encoded:
        states = self.context(self.embed(batch), batch.sizes)
        vectors, weights = self.attention(states, Segments.of(batch.sizes, self.hardware))
        return Encoded(self.dropout(vectors), weights)

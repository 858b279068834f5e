"""Sentence encoders, by the name that the `encoder` setting uses."""

from typing import Any

from core.engine.encoders.aggcn import AGGCN, ContextualAGGCN
from core.engine.encoders.base import Encoder
from core.engine.encoders.bert import BertCLS, BertEntity
from core.engine.encoders.bgwa import BGWA
from core.engine.encoders.cnn import CNN, PCNN
from core.engine.encoders.document import DocumentEncoder
from core.engine.encoders.gcn import GCN, ContextualGCN
from core.engine.encoders.gpt import GPT
from core.engine.encoders.graph_lstm import GraphStateLSTM
from core.engine.encoders.reside import RESIDE

ENCODERS: dict[str, type[Encoder[Any]]] = {
    "cnn": CNN,
    "pcnn": PCNN,
    "bgwa": BGWA,
    "reside": RESIDE,
    "gcn": GCN,
    "c-gcn": ContextualGCN,
    "aggcn": AGGCN,
    "c-aggcn": ContextualAGGCN,
    "gs-lstm": GraphStateLSTM,
    "bert-cls": BertCLS,
    "bert-entity": BertEntity,
    "gpt": GPT,
    "document": DocumentEncoder,
}

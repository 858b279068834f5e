"""The named models, and the defaults that suit each encoder and each kind of corpus."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, NamedTuple

from core.config.settings import Settings, with_changes
from core.domain.errors import BagwiseError

Changes = Mapping[str, Any]
NONE: Changes = {}


class Traits(NamedTuple):
    """What is known of an encoder without loading it."""

    pace: int
    """Sentences a second in training, on a typical processor."""
    defaults: Changes = NONE
    by_sentence: Changes = NONE
    """More defaults, for a corpus that was labelled sentence by sentence."""
    parses: bool = False
    pretrained: tuple[str, str] | None = None
    """The default model on a CPU, and on a GPU."""


_WORDS = {"epochs": 20, "patience": 4, "batch_size": 50, "learning_rate": 2e-3, "weight_decay": 0.01, "dropout": 0.5}
_WORDS |= {"clip": 5, "averaging": 1, "word_dropout": 0.05, "position_size": 16, "bag_size": 32}
_RECURRENT = _WORDS | {"cell": "gru", "context_size": 96, "max_length": 100, "epochs": 12, "patience": 3}
_TREES = _WORDS | {"tag_size": 10, "max_length": 1024, "pooling_penalty": 0.002, "epochs": 40, "patience": 6}
_TREES |= {"word_rate": 0.4, "dropout": 0.3, "layers": 1, "hidden_size": 300, "context_size": 128, "position_size": 10}
_GUIDED = _TREES | {"prune": -1, "hidden_size": 96, "epochs": 30}
_GRAPH = _WORDS | {"layers": 5, "hidden_size": 96, "max_length": 1024, "dropout": 0.3, "batch_size": 32, "epochs": 8}
_GRAPH |= {"patience": 3}
_TUNED = {"epochs": 3, "batch_size": 32, "learning_rate": 5e-4, "weight_decay": 0.01, "dropout": 0.1}
_TUNED |= {"warmup": 0.1, "clip": 1, "bag_size": 4}
_LEXICAL = {"lexical": True, "batch_size": 50, "position_size": 25, "filters": 400, "averaging": 1, "dropout": 0.25}
_LEXICAL |= {"word_rate": 0.6, "weight_decay": 0.01, "window": 5, "adversarial": 3, "negative_weight": 0.5}
_NAMED = {"lexical": True, "adversarial": 3, "negative_weight": 0.5, "dropout": 0.2, "word_rate": 0.6}
_BERT = "sentence-transformers/all-MiniLM-L12-v2", "google-bert/bert-base-uncased"

ENCODER_TRAITS = {
    "cnn": Traits(12_000, by_sentence=_LEXICAL),
    "pcnn": Traits(12_000, by_sentence=_LEXICAL),
    "bgwa": Traits(1500, _RECURRENT),
    "reside": Traits(1200, _RECURRENT, parses=True),
    "gcn": Traits(5000, _TREES, _NAMED, parses=True),
    "c-gcn": Traits(2500, _TREES, _NAMED, parses=True),
    "aggcn": Traits(900, _GUIDED, _NAMED, parses=True),
    "c-aggcn": Traits(750, _GUIDED, _NAMED, parses=True),
    "gs-lstm": Traits(1200, _GRAPH, parses=True),
    "bert-cls": Traits(80, _TUNED, pretrained=_BERT),
    "bert-entity": Traits(80, _TUNED, pretrained=_BERT),
    "gpt": Traits(
        18,
        _TUNED | {"batch_size": 16, "dropout": 0.2, "pretrained_rate": 6.25e-5, "warmup": 0.02},
        pretrained=("distilbert/distilgpt2", "openai-community/openai-gpt"),
    ),
    "document": Traits(20_000, _WORDS | {"batch_size": 800, "context_size": 128, "hidden_size": 128, "dropout": 0.3}),
}


class Preset(NamedTuple):
    summary: str
    changes: Changes
    """Without an aggregator, it reads sentences alone where they were labelled so, and else attends over bags."""


def _convolution(encoder: str, aggregator: str, summary: str) -> Preset:
    return Preset(f"{'Piecewise ' * (encoder == 'pcnn')}CNN {summary}.", {"encoder": encoder, "aggregator": aggregator})


PRESETS = {
    "dcre": Preset(
        "Detects noisy sentences, relabels them by deep clustering, and learns from both kinds.",
        {"encoder": "pcnn", "aggregator": "one", "objective": "dcre"},
    ),
    **{
        f"{encoder}-{aggregator}": _convolution(encoder, aggregator, summary)
        for encoder in ("pcnn", "cnn")
        for aggregator, summary in (
            ("att", "with attention over a bag's sentences"),
            ("one", "that trusts a bag's best sentence"),
            ("ave", "that averages a bag's sentences"),
        )
    },
    "bgwa": Preset("BiGRU with attention over words and sentences.", {"encoder": "bgwa", "aggregator": "query"}),
    "reside": Preset(
        "BiGRU and a syntactic GCN, with relation aliases and entity types.",
        {"encoder": "reside", "aggregator": "query"},
    ),
    "distre": Preset(
        "GPT with selective attention and a language-model loss.", {"encoder": "gpt", "aggregator": "att"}
    ),
    "bert-entity": Preset("A pretrained encoder, read at the entity markers.", {"encoder": "bert-entity"}),
    "bert-cls": Preset("A pretrained encoder, read at its first token.", {"encoder": "bert-cls"}),
    "gcn": Preset("Graph convolution over the pruned dependency tree.", {"encoder": "gcn"}),
    "c-gcn": Preset("A BiLSTM, then graph convolution over the pruned tree.", {"encoder": "c-gcn"}),
    "aggcn": Preset("Dense graph convolution that learns soft edges.", {"encoder": "aggcn"}),
    "c-aggcn": Preset("A BiLSTM, then dense graph convolution that learns soft edges.", {"encoder": "c-aggcn"}),
    "gs-lstm": Preset("Graph state LSTM, for two or three entities across sentences.", {"encoder": "gs-lstm"}),
    "gs-lstm-att": Preset("Graph state LSTM with word attention.", {"encoder": "gs-lstm", "attention": "word"}),
    "gs-lstm-pa": Preset(
        "Graph state LSTM with position-aware attention.", {"encoder": "gs-lstm", "attention": "both"}
    ),
    "proto": Preset(
        "Prototypical network: learns to recognise a relation from a few examples.",
        {"encoder": "bert-entity", "aggregator": "sentence", "objective": "proto"},
    ),
    "doc-bilstm": Preset(
        "BiLSTM over whole documents, with several mentions for each entity.",
        {"encoder": "document", "aggregator": "sentence", "objective": "multilabel"},
    ),
}

# An encoder's module that has no row above is a model of its own name, with the defaults for word vectors.
for _module in iter_modules([str(Path(__file__).parent.parent / "engine" / "encoders")]):
    if (_name := _module.name.replace("_", "-")) not in ENCODER_TRAITS:
        ENCODER_TRAITS[_name], PRESETS[_name] = (
            Traits(2000, _WORDS),
            Preset(f"The {_name} encoder.", {"encoder": _name}),
        )


def preset(model: str, changes: Changes = NONE, by_sentence: bool = False, typed: bool = False) -> Settings:
    """A model's settings. Changing its encoder brings that encoder's defaults along."""
    if model not in PRESETS:
        raise BagwiseError(f"There is no model {model!r}. Choose one of: {', '.join(PRESETS)}.")
    chosen = {**PRESETS[model].changes, **changes}
    if not (traits := ENCODER_TRAITS.get(encoder := with_changes(Settings(), chosen).encoder)):
        raise BagwiseError(f"There is no encoder {encoder!r}. Choose one of: {', '.join(ENCODER_TRAITS)}.")
    suited = {**traits.by_sentence, "aggregator": "sentence"} if by_sentence else {}
    if by_sentence and typed and "gcn" in chosen["encoder"]:  # as is standard on TACRED
        suited["mask_entities"] = True
    return with_changes(Settings(), {**traits.defaults, **suited, **chosen})

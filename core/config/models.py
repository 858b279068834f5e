"""The declarations of Bagwise's own encoders, aggregators and objectives. pyproject.toml registers them."""

from msgspec.structs import replace

from core.config.settings import Settings
from core.config.traits import WORD_DEFAULTS, AggregatorTraits, EncoderTraits, ObjectiveTraits, Preset

# Convolutions. The defaults of `Settings` are theirs.

_LEXICAL = {
    "lexical": True,
    "batch_size": 50,
    "position_size": 25,
    "filters": 400,
    "averaging": 1,
    "dropout": 0.25,
    "word_rate": 0.6,
    "weight_decay": 0.01,
    "window": 5,
    "adversarial": 3,
    "negative_weight": 0.5,
}
PCNN = EncoderTraits(
    implementation="core.engine.encoders.cnn:PCNN",
    pace=12_000,
    defaults={},
    by_sentence=_LEXICAL,
    presets={
        "pcnn-att": Preset("Piecewise CNN with attention over a bag's sentences.", {"aggregator": "att"}, place=10),
        "pcnn-one": Preset("Piecewise CNN that trusts a bag's best sentence.", {"aggregator": "one"}, place=11),
        "pcnn-ave": Preset("Piecewise CNN that averages a bag's sentences.", {"aggregator": "ave"}, place=12),
    },
)
CNN = replace(
    PCNN,
    implementation="core.engine.encoders.cnn:CNN",
    presets={
        "cnn-att": Preset("CNN with attention over a bag's sentences.", {"aggregator": "att"}, place=13),
        "cnn-one": Preset("CNN that trusts a bag's best sentence.", {"aggregator": "one"}, place=14),
        "cnn-ave": Preset("CNN that averages a bag's sentences.", {"aggregator": "ave"}, place=15),
    },
)

# Recurrent networks.

_RECURRENT = {**WORD_DEFAULTS, "cell": "gru", "context_size": 96, "max_length": 100, "epochs": 12, "patience": 3}
BGWA = EncoderTraits(
    implementation="core.engine.encoders.bgwa:BGWA",
    pace=1500,
    defaults=_RECURRENT,
    presets={"bgwa": Preset("BiGRU with attention over words and sentences.", {"aggregator": "query"}, place=20)},
)
RESIDE = EncoderTraits(
    implementation="core.engine.encoders.reside:RESIDE",
    pace=1200,
    defaults=_RECURRENT,
    parses=True,
    uses_side_information=True,
    presets={
        "reside": Preset(
            "BiGRU and a syntactic GCN, with relation aliases and entity types.", {"aggregator": "query"}, place=21
        )
    },
)
DOCUMENT = EncoderTraits(
    implementation="core.engine.encoders.document:DocumentEncoder",
    pace=20_000,
    defaults={**WORD_DEFAULTS, "batch_size": 800, "context_size": 128, "hidden_size": 128, "dropout": 0.3},
    reads_documents=True,
    presets={
        "doc-bilstm": Preset(
            "BiLSTM over whole documents, with several mentions for each entity.",
            {"aggregator": "sentence", "objective": "multilabel"},
            place=70,
        )
    },
)

# Pretrained transformers.

_TUNED = {
    "epochs": 3,
    "batch_size": 32,
    "learning_rate": 5e-4,
    "weight_decay": 0.01,
    "dropout": 0.1,
    "warmup": 0.1,
    "clip": 1,
    "bag_size": 4,
}
GPT = EncoderTraits(
    implementation="core.engine.encoders.gpt:GPT",
    pace=18,
    defaults={**_TUNED, "batch_size": 16, "dropout": 0.2, "pretrained_rate": 6.25e-5, "warmup": 0.02},
    pretrained=("distilbert/distilgpt2", "openai-community/openai-gpt"),
    presets={
        "distre": Preset("GPT with selective attention and a language-model loss.", {"aggregator": "att"}, place=30)
    },
)
BERT_ENTITY = EncoderTraits(
    implementation="core.engine.encoders.bert_entity:BertEntity",
    pace=80,
    defaults=_TUNED,
    pretrained=("sentence-transformers/all-MiniLM-L12-v2", "google-bert/bert-base-uncased"),
    presets={"bert-entity": Preset("A pretrained encoder, read at the entity markers.", place=31)},
)
BERT_CLS = replace(
    BERT_ENTITY,
    implementation="core.engine.encoders.bert_entity:BertCLS",
    presets={"bert-cls": Preset("A pretrained encoder, read at its first token.", place=32)},
)

# Networks over dependency trees.


def _check_dense_layers(settings: Settings) -> str | None:
    if settings.hidden_size % 4 or settings.hidden_size % settings.heads:
        return f"{settings.encoder} needs a hidden_size that 4 and heads ({settings.heads}) both divide."
    return None


GCN = EncoderTraits(
    implementation="core.engine.encoders.gcn:GCN",
    pace=5000,
    defaults={
        **WORD_DEFAULTS,
        "tag_size": 10,
        "max_length": 1024,
        "pooling_penalty": 0.002,
        "epochs": 40,
        "patience": 6,
        "word_rate": 0.4,
        "dropout": 0.3,
        "layers": 1,
        "hidden_size": 300,
        "context_size": 128,
        "position_size": 10,
    },
    by_sentence={"lexical": True, "adversarial": 3, "negative_weight": 0.5, "dropout": 0.2, "word_rate": 0.6},
    by_typed_sentence={"mask_entities": True},  # as is standard on TACRED
    parses=True,
    prunes=True,
    presets={"gcn": Preset("Graph convolution over the pruned dependency tree.", place=40)},
)
C_GCN = replace(
    GCN,
    implementation="core.engine.encoders.gcn:ContextualGCN",
    pace=2500,
    presets={"c-gcn": Preset("A BiLSTM, then graph convolution over the pruned tree.", place=41)},
)
AGGCN = replace(
    GCN,
    implementation="core.engine.encoders.aggcn:AGGCN",
    pace=900,
    defaults={**GCN.defaults, "prune": -1, "hidden_size": 96, "epochs": 30},
    check=_check_dense_layers,
    presets={"aggcn": Preset("Dense graph convolution that learns soft edges.", place=42)},
)
C_AGGCN = replace(
    AGGCN,
    implementation="core.engine.encoders.aggcn:ContextualAGGCN",
    pace=750,
    presets={"c-aggcn": Preset("A BiLSTM, then dense graph convolution that learns soft edges.", place=43)},
)
GS_LSTM = EncoderTraits(
    implementation="core.engine.encoders.gs_lstm:GraphStateLSTM",
    pace=1200,
    defaults={
        **WORD_DEFAULTS,
        "layers": 5,
        "hidden_size": 96,
        "max_length": 1024,
        "dropout": 0.3,
        "batch_size": 32,
        "epochs": 8,
        "patience": 3,
    },
    parses=True,
    presets={
        "gs-lstm": Preset("Graph state LSTM, for two or three entities across sentences.", place=50),
        "gs-lstm-att": Preset("Graph state LSTM with word attention.", {"attention": "word"}, place=51),
        "gs-lstm-pa": Preset("Graph state LSTM with position-aware attention.", {"attention": "both"}, place=52),
    },
)

# Aggregators.

AT_LEAST_ONE = AggregatorTraits(implementation="core.engine.aggregators:AtLeastOne")
AVERAGE = AggregatorTraits(implementation="core.engine.aggregators:Average")
ATTENTION = AggregatorTraits(implementation="core.engine.aggregators:Attention")
QUERY = AggregatorTraits(implementation="core.engine.aggregators:Query", attends_alike=True)
SENTENCE = AggregatorTraits(implementation="core.engine.aggregators:AtLeastOne", splits_bags=True)
"""Trains on bags of one, and scores a bag by its best sentence."""

# Objectives.

BAG = ObjectiveTraits(implementation="core.engine.objectives.bags:BagObjective")
DCRE = ObjectiveTraits(
    implementation="core.engine.objectives.dcre:DCRE",
    detects_noise=True,
    presets={
        "dcre": Preset(
            "Detects noisy sentences, relabels them by deep clustering, and learns from both kinds.",
            {"encoder": "pcnn", "aggregator": "one"},
            place=0,
        )
    },
)
PROTOTYPES = ObjectiveTraits(
    implementation="core.engine.objectives.prototypes:Prototypes",
    few_shot=True,
    needs_single_sentences=True,
    presets={
        "proto": Preset(
            "Prototypical network: learns to recognise a relation from a few examples.",
            {"encoder": "bert-entity", "aggregator": "sentence"},
            place=60,
        )
    },
)
MULTILABEL = ObjectiveTraits(
    implementation="core.engine.objectives.multilabel:MultiLabel",
    needs_single_sentences=True,
    aggregator="core.engine.aggregators:Independent",
)

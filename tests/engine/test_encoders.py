"""The graph, recurrent and pretrained encoders against their plain equations."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from benchmarks.plain import plain
from core.config.presets import preset
from core.domain.documents import make_document, pairs_of
from core.domain.records import Entity, Mention, Sentence, Tree
from core.engine.device import choose_hardware
from core.engine.encoders import ENCODERS
from core.engine.encoding.base import Start
from core.engine.encoding.subwords import NOWHERE, names_first, with_markers
from core.events import Reporter
from tests.engine.test_model import DEVICES

EXAMPLES = [
    ("once was born in once died in visited", (2, 0, 2, 3, 4, 2, 6, 7), (0, 4, 6)),
    ("born", (0,), (0, 0, 0)),
    ("died in was in", (0, 1, 0, -1), (3, 0, 2)),
    ("in was born", (2, 1, 2), (2, 0, 1)),  # a cycle
]
MODELS = ["bgwa", "reside", "gcn", "c-gcn", "aggcn", "c-aggcn", "gs-lstm", "gs-lstm-att", "gs-lstm-pa"]


def sentences(arity):
    for text, heads, places in EXAMPLES:
        words = text.split()
        starts = [len(" ".join([*words[:place], ""])) for place in places[:arity]]
        mentions = tuple(Mention(at, at + len(words[n]), "", "", f"T{n}") for at, n in zip(starts, places))
        yield Sentence(0, "", 0, "train", text, mentions, None, (), Tree(heads, tuple(words), "", tuple(words[::-1])))


def build(model, corpus, device="cpu", **changes):
    small = {"hidden_size": 24, "context_size": 5, "word_size": 6, "min_count": 1, "precision": "float32"}
    settings = preset(model, small | {"device": device} | changes)
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    kind = ENCODERS[settings.encoder]
    hardware = choose_hardware(settings)
    corpus = list(corpus)
    text = kind.read(corpus, settings)
    encoder = kind.create(
        text, Start(np.arange(len(corpus)), ("NA", "born in", "died"), settings, hardware, Reporter())
    )
    return encoder.to(hardware.device).eval(), encoder.prepare(text)


def agree(encoder, inputs):
    """Vectors and gradients equal the plain form's, and each vector is the same when its sentence is alone."""
    every = np.arange(len(inputs.sizes))
    reference = deepcopy(encoder).cpu()
    for module in encoder.modules():  # cuDNN takes gradients only in training
        module.training = isinstance(module, torch.nn.RNNBase)
    actual = encoder(inputs.batch(every)).cpu()
    expected = plain(reference, inputs.batch(every))[0]
    alone = torch.cat([encoder(inputs.batch(every[n : n + 1])) for n in every]).cpu()
    with torch.no_grad():
        explained = encoder.explain(inputs.batch(every)).vectors.cpu()
    torch.testing.assert_close([actual, alone, explained], [expected] * 3, atol=1e-4, rtol=1e-4)
    direction = torch.randn_like(expected)
    for vectors in (actual, expected):
        (vectors * direction).sum().backward()
    pairs = [(a.grad, b.grad) for a, b in zip(encoder.parameters(), reference.parameters()) if b.grad is not None]
    torch.testing.assert_close([a.to_dense().cpu() for a, _ in pairs], [b for _, b in pairs], atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("arity", [2, 3])
@pytest.mark.parametrize("model", MODELS)
def test_word_level_encoders_equal_their_plain_form(model, arity, device):
    agree(*build(model, sentences(arity), device, **({"layers": 2} if "gcn" in model else {})))


def test_both_directions_as_one_gru_give_what_each_gives_alone():
    encoder, inputs = build("bgwa", sentences(2))
    context = encoder.context
    tokens = encoder.embed(inputs.batch(np.arange(len(inputs.sizes))))
    apart = context(tokens, inputs.sizes)
    context.hardware = context.hardware._replace(dtype=torch.bfloat16)
    together = context(tokens, inputs.sizes)
    assert not torch.equal(together, apart)
    torch.testing.assert_close(together, apart, atol=0.02, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model", ["bert-cls", "bert-entity", "distre"])
def test_pretrained_encoders_equal_their_plain_form(model, device, tiny_entailment, tiny_gpt):
    agree(*build(model, sentences(2), device, pretrained=tiny_gpt if model == "distre" else tiny_entailment))


@pytest.mark.parametrize("device", DEVICES)
def test_the_document_encoder_equals_its_plain_form(device):
    entities = [Entity("a", "X", ((0, 2), (4, 5))), Entity("b", "Y", ((2, 3),)), Entity("c", "X", ((3, 4),))]
    both = [
        make_document("", [["a", "a", "b"], ["c", "a"]], entities, []),
        make_document("", [["x", "y", "z", "c", "c", "."]], entities[1:], []),
    ]
    corpus = (
        Sentence(0, "", 0, "", pair.text, pair.mentions, pair.token_lengths, (), document=each)
        for each in both
        for pair in pairs_of(each)
    )
    agree(*build("doc-bilstm", corpus, device))


def test_the_language_model_loss_is_next_subword_cross_entropy(tiny_gpt):
    encoder, inputs = build("distre", sentences(2), pretrained=tiny_gpt)
    encoder.training = True  # but not its layers, whose dropout stays off
    batch = inputs.batch(np.arange(4))
    torch.testing.assert_close(encoder.learn(batch)[1], plain(encoder, batch)[1])


def test_pruning_hides_far_words_from_a_gcn_and_says_so():
    vectors = []
    for text in ("once was born in once died in visited", "once was born in once died in once"):
        first, *rest = sentences(2)
        changed = Sentence(0, "", 0, "", text, first.mentions, None, (), first.tree)
        encoder, inputs = build("gcn", [first, changed, *rest])
        explanation = encoder.explain(inputs.batch(np.arange(2)))
        vectors += explanation.vectors
    assert explanation.syntax["kept"][:8].tolist() == [True] * 6 + [False] * 2
    assert explanation.amounts(None)[6:8].sum() == 0 < explanation.amounts(None)[:6].sum()
    torch.testing.assert_close(vectors[2], vectors[3])


def test_masking_hides_the_names_from_every_kind_of_encoder(tiny_entailment):
    def pair(first, second):
        mentions = Mention(0, 4, "", "", "PER"), Mention(8, 12, "", "", "LOC")
        return Sentence(0, "", 0, "", f"{first} in {second}", mentions, None, (), Tree((2, 0, 2), ("",) * 3, ""))

    for model, more in (("cnn-att", {}), ("c-gcn", {}), ("bert-entity", {"pretrained": tiny_entailment})):
        for masking in (True, False):
            encoder, inputs = build(model, [pair("born", "once"), pair("died", "born")], mask_entities=masking, **more)
            assert torch.allclose(*encoder(inputs.batch(np.arange(2))), atol=1e-6) == masking


def test_a_long_text_keeps_its_entities_and_its_special_tokens():
    sequence = (np.arange(100, 400), np.arange(300))
    entities = np.array([[290, 292], [5, 6]])
    ids, words = with_markers(sequence, entities, 13, ([1], [2]))
    assert ids.tolist() == [1, -3, 105, -4, 106, 107, 388, 389, -1, 390, 391, -2, 2]
    assert words[ids < 100].tolist() == [NOWHERE] * 6
    ids, _ = names_first(sequence, entities, 16)
    assert (len(ids), ids[:6].tolist(), ids[-1]) == (16, [-2, 390, 391, -3, 105, -4], -1)
    assert {105, 390, 391} <= set(ids[6:].tolist())
    touching, _ = with_markers((np.arange(2), np.arange(2)), np.array([[1, 2], [0, 1]]), 9, ([], []))
    assert touching.tolist() == [-3, 0, -4, -1, 1, -2]

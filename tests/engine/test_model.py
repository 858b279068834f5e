"""The packed engine against plain, slow versions of the equations."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from core.config.settings import Settings
from core.config.traits import ENCODER_TRAITS
from core.domain.records import Mention, Sentence
from core.engine.aggregators import Readings
from core.engine.clustering import Clustering, fit_clustering, generate, resample, sharpened
from core.engine.device import choose_hardware
from core.engine.encoders import ENCODERS
from core.engine.encoding.base import Start
from core.engine.encoding.features import kept_tokens
from core.engine.model import Model
from core.engine.ops import dropout
from core.engine.optimizer import LazyAdamW
from core.events import Reporter

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
EXAMPLES = [("a b c d e f g", 1, 4), ("a b", 0, 1), ("g", 0, 0), ("c c d a f b", 5, 2), ("e d c b a", 0, 4)]


def sentence(text, head, tail):
    return Sentence(0, "", 0, "train", text, tuple(Mention(2 * n, 2 * n + 1, "", "") for n in (head, tail)), None, ())


def build(device="cpu", **changes):
    settings = Settings(
        **{"device": device, "precision": "float32", "dropout": 0, "filters": 7, "min_count": 1} | changes
    )
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    kind = ENCODERS[settings.encoder]
    hardware = choose_hardware(settings)
    text = kind.read((sentence(*example) for example in EXAMPLES), settings)
    model = Model(kind.create(text, Start(np.arange(5), (), settings, hardware, Reporter())), 4, settings, hardware)
    return model, model.encoder.prepare(text)


def plain_vector(encoder, text, head, tail):
    place = torch.arange(len(text.split()), device=encoder.words.device)
    shift = encoder.settings.max_length
    words = encoder.words[[encoder.vocabulary.index(word) for word in text.split()]]
    inputs = torch.cat(
        [words, encoder.positions[0, place - head + shift], encoder.positions[1, place - tail + shift]], 1
    )
    features = F.conv1d(inputs.t()[None], encoder.weight.permute(1, 2, 0), encoder.bias, padding="same")[0].t()
    first, second = sorted((head, tail))
    pieces = (
        [features]
        if encoder.pieces == 1
        else [features[: first + 1], features[first + 1 : second + 1], features[second + 1 :]]
    )
    return torch.cat([encoder.activation(p.amax(0)) if len(p) else features.new_zeros(7) for p in pieces])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "changes", [{}, {"encoder": "cnn"}, {"activation": "tanh", "window": 5}, {"window": 1}], ids=str
)
def test_vectors_and_gradients_equal_a_plain_convolution_of_each_sentence_alone(device, changes):
    model, inputs = build(device, **changes)
    encoder = model.encoder
    batch = inputs.batch(np.arange(5))
    expected = torch.stack([plain_vector(encoder, *example) for example in EXAMPLES])
    torch.testing.assert_close(encoder.eval()(batch), expected, atol=1e-4, rtol=1e-4)
    actual = encoder.train()(batch)
    direction = torch.randn_like(expected)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    ours, plain = (torch.autograd.grad((v * direction).sum(), list(encoder.parameters())) for v in (actual, expected))
    torch.testing.assert_close([gradient.to_dense() for gradient in ours], list(plain), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
def test_reduced_precision_stays_close(device):
    exact, inputs = build(device)
    reduced, _ = build(device, precision="bfloat16")
    actual, expected = (model.readings(inputs, np.arange(5)).logits for model in (reduced, exact))
    torch.testing.assert_close(actual, expected, atol=0.02, rtol=0)
    assert not torch.equal(actual, expected)


def test_word_evidence_is_gradient_times_input():
    model, inputs = build()
    encoder = model.encoder.eval()
    direction = torch.randn(5, 1, 21)
    with torch.no_grad():
        explanation = encoder.explain(inputs.batch(np.arange(5)))
        owner = explanation.owner
        place = explanation.place
        amounts = explanation.amounts(direction).numpy()
    (gradient,) = torch.autograd.grad(plain_vector(encoder, *EXAMPLES[4]) @ direction[4, 0], encoder.words)
    expected = (gradient * encoder.words).sum(1)[[encoder.vocabulary.index(word) for word in "edcba"]]
    assert place[owner == 4].tolist() == [0, 1, 2, 3, 4]
    assert amounts[owner == 4, 0] == pytest.approx(expected.tolist(), abs=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["one", "ave", "att"])
def test_aggregators_equal_their_equations_on_unequal_bags(device, name):
    model, _ = build(device, aggregator=name)
    if name == "att":
        model.aggregator.diagonal.data.uniform_(0.5, 2)
    sizes = np.array([3, 1, 4])
    labels = torch.tensor([2, 0, 1], device=device)
    classify = model.classifier
    vectors = torch.randn(8, 21, device=device) * 3

    def bag_vector(bag, relation):
        if name == "one":
            return bag[classify(bag).softmax(1)[:, relation].argmax()]
        return (
            bag.mean(0)
            if name == "ave"
            else (bag * model.aggregator.diagonal @ classify.weight[relation]).softmax(0) @ bag
        )

    bags = vectors.split(sizes.tolist())
    readings = model.read(vectors)
    segments = model.segments(sizes)
    logits = torch.stack([classify(bag_vector(bag, label)) for bag, label in zip(bags, labels)])
    scores = torch.stack([torch.stack([classify(bag_vector(bag, r)).softmax(0)[r] for r in range(4)]) for bag in bags])
    torch.testing.assert_close(model.aggregator.train_logits(readings, segments, labels), logits, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(model.aggregator.scores(readings, segments), scores, atol=1e-5, rtol=1e-4)


def test_attention_survives_extreme_logits():
    model, _ = build()
    logits = torch.tensor([[1e4, -1e4, 0, 0], [-1e4, -1e4, 0, 0]])
    weights = model.attention(Readings(logits, logits), model.segments(np.array([2])))
    assert weights.t().tolist() == [[1, 0], [0.5, 0.5], [0.5, 0.5], [0.5, 0.5]]


def test_the_optimiser_equals_adamw_and_leaves_unused_words_alone():
    model, inputs = build()
    plain, _ = build()
    ours = LazyAdamW(model)
    reference = torch.optim.AdamW(plain.parameters(), 3e-3, weight_decay=0.3)
    before = model.encoder.words.detach().clone()
    for _ in range(3):
        for each in (model, plain):
            sum(part.square().sum() for part in each.read(each.encoder(inputs.batch(np.array([1]))))).backward()
        plain.encoder.words.grad = plain.encoder.words.grad.to_dense()
        ours.step()
        reference.step()
        reference.zero_grad()
    torch.testing.assert_close(model.encoder.weight, plain.encoder.weight)
    torch.testing.assert_close(model.encoder.words[2:4], plain.encoder.words[2:4])
    assert torch.equal(model.encoder.words[4:], before[4:])


def test_dropout_keeps_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(400, 501), 0.7)
    assert ((dropped == 0).float().mean().item(), dropped.mean().item()) == pytest.approx((0.7, 1), abs=0.02)


def test_truncation_keeps_both_entities():
    assert kept_tokens(100, np.array([[50, 52], [54, 55]]), 9).tolist() == list(range(48, 57))
    assert kept_tokens(100, np.array([[90, 91], [5, 6]]), 8).tolist() == [5, 6, 7, 8, 87, 88, 89, 90]


def test_clusters_are_named_by_their_valid_sentences_and_leave_the_classifier_alone():
    torch.manual_seed(0)
    classifier = torch.nn.Linear(3, 3)
    classifier.weight.data = torch.eye(3)
    groups = np.repeat(np.arange(3), 30)
    vectors = 8 * torch.eye(3)[groups] + 0.3 * torch.randn(90, 3)
    valid = np.where(np.arange(90) % 2, -1, np.array([2, 0, -1])[groups])
    clustering = fit_clustering(vectors, valid, 3, classifier, 0.004, np.random.default_rng(0))
    labels, confidence = generate([clustering], vectors)
    assert labels.tolist() == [2] * 30 + [0] * 30 + [-1] * 30
    assert confidence[:60].min() > 0.9
    assert torch.equal(classifier.weight, torch.eye(3))


def test_the_target_distribution_and_the_vote():
    q = torch.tensor([[0.8, 0.2], [0.6, 0.4]])
    assert sharpened(q)[0, 0].item() == pytest.approx((0.64 / 1.4) / (0.64 / 1.4 + 0.04 / 0.6))

    def voter(relation, other_centre):
        return Clustering(
            torch.eye(1), torch.zeros(1), torch.tensor([[0.0], [other_centre]]), torch.tensor([relation, 0])
        )

    labels, confidence = generate([voter(1, 9.0), voter(2, 1.0), voter(2, 2.0)], torch.zeros(1, 1))
    assert (labels[0], confidence[0]) == (2, pytest.approx((2 / 3 + 5 / 6) / 2))


def test_resampling_cuts_common_labels_and_repeats_rare_ones():
    labels = np.repeat([0, 1, 2], [3000, 100, 3])
    assert np.bincount(labels[resample(labels, np.random.default_rng(0))]).tolist() == [2000, 100, 50]


def test_lexical_features_are_the_entities_words_and_their_neighbours():
    model, inputs = build(lexical=True)
    encoder = model.encoder.eval()
    actual = encoder(inputs.batch(np.arange(5)))[4, 21:].view(6, -1)  # e d c b a, with e and a as entities
    e, d, b, a = (encoder.words[encoder.vocabulary.index(word)] for word in "edba")
    torch.testing.assert_close(actual, torch.stack([0 * e, e, d, b, a, 0 * a]))


def test_the_window_knows_every_encoder():
    assert set(ENCODER_TRAITS) == set(dict(ENCODERS))  # which imports each class

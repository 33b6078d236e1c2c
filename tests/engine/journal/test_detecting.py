"""What is made of the detector's boxes, which are scripted here. test_real_model.py runs the real one."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
import transformers

from longwatch.engine._backbones import normalize
from longwatch.engine._base import finish
from longwatch.engine._journal import (
    Looker,
    caption,
    check,
    checking,
    close_up_of,
    counting,
    decoded,
    detector,
    detectors_say,
    kind_of,
    number_of,
    plain_things,
    spots,
)
from longwatch.engine._journal.traits import trait_of
from longwatch.engine._model import choose_placement
from support.cards import noise
from support.inside import at_once, feed
from support.needs import needs_cuda

LEFT, MIDDLE, RIGHT = ((at, 0.3, at + 0.1, 0.7) for at in (0.1, 0.45, 0.8))


@pytest.fixture
def stream(journaling):
    return feed(journaling.open_stream(), 0, 1)


@pytest.fixture
def showing(stream):
    """A looker and a keyframe in which the detector sees these (thing, probability, zone)."""
    journal = stream._journal

    def showing(*boxes):
        rows = torch.tensor([[kind_of(thing).number, chance, *zone] for thing, chance, zone in boxes])
        journal.index.detector = SimpleNamespace(detect=lambda _: at_once(rows))
        [keyframe] = journal.keyframes
        keyframe.detections, keyframe.verdicts = None, {}
        return Looker(journal), keyframe

    with torch.inference_mode():
        yield showing


def test_words_name_a_kind_exactly_in_part_or_not_at_all():
    assert kind_of("a person") == kind_of("people") and kind_of("buses").is_exact
    assert kind_of("a woman") == kind_of("a person")._replace(is_exact=False)
    assert not kind_of("a red car").is_exact
    assert [kind_of(each) for each in ("a parcel", "a toy car", "the word CAT", "")] == [None] * 4


def test_a_count_leaves_out_doubles_doubts_and_other_things(showing):
    twin = (0.1, 0.31, 0.2, 0.7)
    boxes = [("a person", 0.99, LEFT), ("a person", 0.98, twin), ("a person", 0.97, MIDDLE)]
    scene = showing(*boxes, ("a dog", 0.96, RIGHT), ("a person", 0.5, RIGHT))
    assert finish(number_of(*scene, "people")) == 2
    two, three = (
        finish(checking._decided(*scene, each, trait_of(each))) for each in ("two people", "three people")
    )
    assert two > 0 > three


@pytest.mark.parametrize(("probability", "said", "number"), [(0.8, 2, 2), (0.8, 1, 1), (0.3, 2, 1)])
def test_the_referee_settles_whether_a_doubted_box_counts(showing, monkeypatch, probability, said, number):
    looker, keyframe = showing(("a person", 0.99, LEFT), ("a person", probability, RIGHT))
    looker.referee = SimpleNamespace(token_of=int)
    monkeypatch.setattr(looker, "referees_next_token", lambda *_: at_once(9 * torch.eye(10)[said]))
    assert finish(number_of(looker, keyframe, "people")) == number


@pytest.mark.parametrize(
    ("thing", "agreement", "probability", "is_there"),
    [
        ("a car", -1, 0.99, True),
        ("a car", 1, 0.1, False),
        ("a car", 3, 0.1, True),
        ("a car", -2, 0.99, True),
        ("a car", -2, 0.6, False),
        ("a car", -3, 0.99, False),
        ("a taxi", -1, 0.99, False),
        ("a person", -3, 0.99, True),
        ("a person", -3, 0.6, False),
    ],
)
def test_the_detector_tips_only_a_doubt(showing, monkeypatch, thing, agreement, probability, is_there):
    for module in (checking, plain_things):
        monkeypatch.setattr(module, "agreement", lambda *_: at_once(agreement))
    monkeypatch.setattr(plain_things, "_looked_at_again", lambda *_: at_once(1.0))
    monkeypatch.setattr(checking, "_look_closer", lambda *given: at_once(given[-1]))
    assert (finish(check(*showing((thing, probability, LEFT)), thing)) > 0) == is_there


@pytest.mark.parametrize(("odds", "is_there"), [(1.0, True), (-1.0, False)])
def test_an_animal_that_the_detector_misses_must_be_what_the_model_names(
    showing, monkeypatch, odds, is_there
):
    monkeypatch.setattr(checking, "agreement", lambda *_: at_once(3.0))
    monkeypatch.setattr(detectors_say, "odds_of_trait", lambda *_: at_once(odds))
    monkeypatch.setattr(checking, "_look_closer", lambda *given: at_once(given[-1]))
    assert (finish(check(*showing(("a chair", 0.99, LEFT)), "a dog")) > 0) == is_there


def test_an_animal_that_the_detector_takes_for_another_needs_more_than_a_yes(showing, monkeypatch):
    monkeypatch.setattr(checking, "agreement", lambda *_: at_once(2.5))
    cat = [("an animal", 0.99, LEFT), ("a cat", 0.99, LEFT)]
    assert finish(check(*showing(*cat), "a dog")) < 0 < finish(check(*showing(*cat), "a cat"))
    assert finish(check(*showing(*cat, ("a dog", 0.6, RIGHT)), "a dog")) > 0
    assert finish(check(*showing(*cat, ("a dog", 0.3, LEFT)), "a dog")) < 0


@pytest.mark.parametrize(("thing", "is_there"), [("a man", False), ("a woman", True)])
def test_a_small_person_is_a_man_or_a_woman_by_the_close_up(showing, monkeypatch, thing, is_there):
    def agreement(_, keyframe, asked):
        afar, close = {"a man": (1, -1), "a woman": (-1, 3), "a person": (3, 3)}[asked]
        return at_once(afar if keyframe.id >= 0 else close)

    monkeypatch.setattr(checking, "agreement", agreement)
    assert (finish(check(*showing(("a person", 0.99, LEFT)), thing)) > 0) == is_there


@pytest.mark.parametrize(("thing", "is_covered"), [("a man in red", True), ("a man hugging someone", False)])
def test_a_neighbour_is_covered_in_a_close_up_unless_it_takes_two(showing, thing, is_covered):
    looker, keyframe = showing(
        ("a person", 0.99, (0.3, 0.1, 0.5, 0.9)), ("a person", 0.99, (0.5, 0.1, 0.7, 0.9))
    )
    rgb = decoded(finish(close_up_of(looker, keyframe, thing, is_needed=True)).picture).astype(int)
    assert ((abs(rgb - 128) < 20).all(2).mean() > 0.15) == is_covered


def test_one_who_stands_apart_is_clearer_than_a_larger_one_behind_another(showing):
    boxes = [("a person", 0.99, zone) for zone in (LEFT, (0.5, 0.2, 0.7, 0.8), (0.5, 0.35, 0.75, 1))]
    looker, keyframe = showing(*boxes)
    apart, behind, _ = finish(spots(looker.journal.index, keyframe, kind_of("a person")))
    assert behind.area > apart.area and behind.clarity < apart.clarity


def test_a_doubted_box_in_a_crowd_gets_a_look(showing, monkeypatch):
    boxes = [("a person", 0.96 if at == 4 else 0.999, (at / 5, 0.3, at / 5 + 0.1, 0.7)) for at in range(5)]
    for odds, number in ((2.0, 5), (-2.0, 4)):
        monkeypatch.setattr(counting, "check", lambda *_, odds=odds: at_once(odds))
        assert finish(number_of(*showing(*boxes), "people")) == number


def test_a_close_up_is_of_the_best_match_unless_one_thing_is_large_enough(showing, monkeypatch):
    looker, keyframe = showing(("a person", 0.99, LEFT), ("a person", 0.98, RIGHT))
    finish(close_up_of(looker, keyframe, "a man with a hat"))
    left, right = looker._parts.values()
    for part in (left, right):
        monkeypatch.setattr(looker.journal.index, "sought", lambda _, part=part: at_once(part.vector))
        assert finish(close_up_of(looker, keyframe, "a man with a hat")) is part
    assert finish(close_up_of(looker, keyframe, "a dog")) is None
    assert finish(close_up_of(*showing(("a person", 0.99, (0.1, 0.1, 0.9, 0.9))), "a man")) is keyframe


@pytest.mark.parametrize(
    ("device", "tolerance"), [("cpu", 1e-3), pytest.param("cuda", 1e-2, marks=needs_cuda)]
)
def test_stepping_and_folding_leave_a_random_detectors_boxes_as_they_were(device, tolerance):
    names = dict(enumerate(["person", "car", "truck"]))
    resnet = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[16] * 4, depths=[1] * 4, out_features=["stage4"]
    )
    shape = {
        "d_model": 32,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 32,
        "decoder_ffn_dim": 32,
    }
    torch.manual_seed(0)
    stock = transformers.DetrForObjectDetection(
        transformers.DetrConfig(backbone_config=resnet, id2label=names, **shape)
    ).eval()
    for name, buffer in stock.named_buffers():
        if "normalization" in name:
            buffer.uniform_(0.5, 1.5)
    for parameter in stock.parameters():
        parameter.data.normal_(0, 0.2)
    stock.class_labels_classifier.bias.data[1] = 20  # a full car park
    rgb = noise(0, detector.EDGE, 64)
    with torch.inference_mode():
        image = normalize(torch.tensor(rgb).permute(2, 0, 1), torch.zeros(1), detector.IMAGENET_STATISTICS)
        centres, sizes = stock(image[None]).pred_boxes[0].split(2, 1)
    stepped = detector.Detector(stock.to(device))
    with torch.inference_mode():
        rows = finish(stepped.detect(rgb)).float()
    cars = rows[rows[:, 0] == kind_of("a car").number]
    expected = (centres + sizes / 2).clamp(0, 1)
    torch.testing.assert_close(cars[:, 4:].sort(0).values, expected.sort(0).values, atol=tolerance, rtol=0)


def test_a_missing_detector_is_a_warning(monkeypatch, caplog):
    monkeypatch.setattr(detector, "DETECTOR_MODEL", "./no-such-detector")
    assert detector.load_detector(choose_placement("cpu", "exact")) is None
    assert "There is no detector" in caplog.text


def test_those_who_fit_a_description_are_counted_one_by_one(showing, monkeypatch):
    verdicts = iter([2.0, -1.0, 0.5])
    monkeypatch.setattr(counting, "check", lambda *_: at_once(next(verdicts)))
    scene = showing(*(("a person", 0.99, zone) for zone in (LEFT, MIDDLE, RIGHT)))
    assert finish(counting.number_like(*scene, "a person sitting")) == 2
    assert finish(counting.number_like(*scene, "a dog sitting")) is None


@pytest.mark.parametrize(("phrase", "more"), [("a dog", " I also see a car."), ("a dog by two cars", "")])
def test_a_view_names_the_vehicle_that_its_sentence_left_out(stream, showing, monkeypatch, phrase, more):
    _, keyframe = showing(("a dog", 0.99, LEFT), ("a car", 0.99, RIGHT), ("a bus", 0.6, MIDDLE))
    keyframe.caption = f"{phrase}."
    monkeypatch.setattr("longwatch.engine._answer.view.check", lambda *_: at_once(2.0))
    assert stream.ask("What's in the driveway?").text == f"{phrase}.{more}"


@pytest.mark.parametrize(
    ("own", "named"), [([], "A bird's face."), ([("a horse", 0.99, LEFT)], "A horse's face.")]
)
def test_an_animal_too_near_to_be_known_is_the_one_just_seen(showing, monkeypatch, own, named):
    looker, keyframe = showing(*own)
    bird = torch.tensor([[kind_of("a bird").number, 0.99, *LEFT]])
    looker.journal.keyframes.insert(0, replace(keyframe, start=-2, end=-1, detections=bird))
    monkeypatch.setattr(Looker, "phrase", lambda *_: at_once("a horse's face"))
    monkeypatch.setattr("longwatch.engine._journal.captions.check", lambda *_: at_once(-2.0))
    assert finish(caption(looker, keyframe)) == named


@pytest.mark.parametrize(
    ("zone", "referees_odds", "is_believed"),
    [
        ((0.3, 0.2, 0.7, 0.8), -2, False),
        ((0.3, 0.2, 0.7, 0.8), 2, True),
        (LEFT, -2, True),
        ((0, 0, 0.4, 1), -2, True),
    ],
)
def test_a_large_figure_that_both_models_deny_is_no_person(
    showing, monkeypatch, zone, referees_odds, is_believed
):
    looker, keyframe = showing(("a person", 0.99, zone))
    looker.referee = object()
    monkeypatch.setattr(detectors_say, "referees_odds", lambda *_: at_once(referees_odds))
    assert (finish(detectors_say.detectors_say(looker, keyframe, "a person", -3)) > 3) == is_believed


@pytest.mark.parametrize(("boxes", "told"), [([], "Tall grass."), ([("a bird", 0.4, LEFT)], "A brown bird.")])
def test_an_animal_that_nothing_else_sees_is_left_out_of_a_caption(showing, monkeypatch, boxes, told):
    looker, keyframe = showing(*boxes)
    said = {"A photo of": "a brown bird", "The background is": "tall grass"}
    monkeypatch.setattr(Looker, "phrase", lambda *asked: at_once(said[asked[-1]]))
    monkeypatch.setattr("longwatch.engine._journal.captions.check", lambda *_: at_once(-1.0))
    assert finish(caption(looker, keyframe)) == told


@pytest.mark.parametrize("is_done", [False, True])
def test_a_crash_is_judged_as_an_act(showing, monkeypatch, is_done):
    odds = {"a car crashing": 2.0 if is_done else -2.0, "a crash": 3.0}
    monkeypatch.setattr(checking, "_judge", lambda _, keyframe, thing: at_once(odds[thing]))
    assert (finish(check(*showing(), "a crash")) > 0) == is_done

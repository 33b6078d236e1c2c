"""How the check weighs its models, traits and a closer look. Their readings are scripted."""

import math
import random
from collections import defaultdict

import pytest
import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import (
    Keyframe,
    Looker,
    agreement,
    check,
    checking,
    is_plain_in,
    opinions,
    plain_things,
)
from longwatch.engine._journal.common_things import COMMON_THINGS, rivals_of
from longwatch.engine._journal.traits import act_question, colour_of, head_of, trait_of
from longwatch.engine._wording import read_condition
from support.cards import noise
from support.families import save_family
from support.inside import at_once, feed


@pytest.mark.parametrize(
    ("thing", "head", "questions"),
    [
        ("a cat on the sofa", "a cat", []),
        ("a red shopping bag", "a red shopping bag", []),
        ("a man in a light grey shirt", "a man", []),
        ("a blonde woman in black", "a woman", []),
        ("a man raises a hand", "a man", []),
        ("a black man", "a man", []),
        ("an orange", "an orange", []),
        ("the word RED", "the word RED", []),
        ("a gate that is shut", "a gate", ["Is the gate open or closed?"]),
        ("a light that is off", "a light", ["Is the light on or off?"]),
        ("a small building", "a small building", []),
        ("three people", "a person", ["How many people are in this image?"]),
    ],
)
def test_the_parts_of_a_description(thing, head, questions):
    assert (head_of(thing), [trait.question] if (trait := trait_of(thing)) else []) == (head, questions)


def test_a_thing_is_no_rival_of_its_own_name_or_group():
    def rivals(thing):
        return {COMMON_THINGS[at] for at in rivals_of(thing)}

    assert "a cat" in rivals("a brown dog") and "a dog" not in rivals("a brown dog")
    assert not {"a cat", "a parrot", "a floor"} & rivals("an animal")


@pytest.fixture
def verdict(journaling, monkeypatch):
    """Given each thing's odds from afar and up close, the odds of any trait, and a referee's by question."""
    journal = feed(journaling.open_stream(), 0, 1)._journal

    @torch.inference_mode()
    def verdict(thing, afar, close=None, trait=0, gain=1, referee=None, score=None):
        def next_token(_, keyframe, question):
            odds = (afar if keyframe.id >= 0 else close)[question[9:-15]]
            return at_once(odds)

        def scores(_, keyframes, thing):
            return at_once([score if score is not None else 10 * gain])

        monkeypatch.setattr(Looker, "next_token", next_token)
        monkeypatch.setattr(Looker, "scores", scores)
        monkeypatch.setattr(journal.state.model.backbone, "odds_of_yes", float)
        monkeypatch.setattr(agreement, "_evidence", lambda *_: at_once(agreement.DOUBT))
        for module in (checking, plain_things):
            monkeypatch.setattr(module, "odds_of_trait", lambda *_: at_once(trait))
        monkeypatch.setattr(
            opinions, "_odds_of_yes", lambda _, seen, asked: at_once(referee(seen, asked[9:-1]))
        )
        journal.index.referee, journal.keyframes[0].verdicts = referee, {}
        return finish(check(Looker(journal), journal.keyframes[0], thing))

    return verdict


def test_a_wrong_colour_outweighs_a_yes_to_a_thing_that_the_referee_would_not_know(verdict):
    assert verdict("a red box", {"a red box": 3}, trait=2, referee=pytest.fail) > 3
    assert verdict("a blue box", {"a blue box": 3}, trait=-2, referee=pytest.fail) < -2


def test_the_colour_of_a_person_is_not_asked():
    assert colour_of("a black dog") and not colour_of("a black man") and not colour_of("a blonde woman")


def test_the_referee_outweighs_a_yes_and_a_doubt(verdict):
    assert verdict("a blue car", {"a blue car": 3}, gain=-1, referee=lambda *_: -3) < -1
    assert verdict("a man in shorts", {"a man in shorts": -1}, referee=lambda *_: 4) > 1


@pytest.mark.parametrize(
    ("thing", "question"),
    [
        ("a dog jumping up", "is the dog jumping up?"),
        ("a man in black lying on the floor", "is the man in black lying on the floor?"),
        ("a chair knocked over", "is the chair knocked over?"),
        ("a man with a shopping cart", None),
        ("a woman wearing running shoes", None),
        ("a tall building", None),
    ],
)
def test_an_act_is_asked_about_outright(thing, question):
    assert act_question(thing) == question


def test_being_sure_of_the_doer_does_not_settle_an_act(verdict, monkeypatch):
    monkeypatch.setattr(opinions, "_own_odds", lambda *_: at_once(0))
    assert verdict("a car skidding", {"a car skidding": 6}, referee=lambda *_: -1) < 0
    assert verdict("a car skidding", {"a car skidding": 6}, referee=lambda *_: 3) > 1


def test_what_someone_has_must_itself_be_seen(verdict):
    assert verdict("a man with a dog", {"a man with a dog": 3, "a dog": -4}, referee=lambda *_: 3) < 0
    assert verdict("a man with a dog", {"a man with a dog": 3, "a dog": 4}, referee=lambda *_: 3) > 2


def test_the_referee_has_half_the_say_in_a_state(verdict, monkeypatch):
    monkeypatch.setattr(checking, "odds_of_state", lambda *_: at_once(-3))
    assert verdict("a door that is open", {"a door": 4}, trait=1, referee=pytest.fail) == -1


def test_the_referee_must_see_the_head_of_a_description(verdict):
    odds = {"a man in grey": 3, "a man": -3}
    assert verdict("a man in grey", odds, referee=lambda _, thing: odds[thing]) < 0


@pytest.mark.parametrize(
    ("thing", "odds"),
    [
        ("the word RED", 1),
        ("a written word", 1),
        ("a fox", 3),
        ("a fox", -3),
        ("a dog in red", 6),
        ("a dog eating", -3),
    ],
)
def test_the_referee_is_spared_writing_and_what_is_clear(verdict, thing, odds):
    assert verdict(thing, {thing: odds}, referee=pytest.fail) == pytest.approx(odds)


def test_an_empty_sofa_is_no_cat_on_it(verdict):
    assert verdict("a cat on the sofa", {"a cat on the sofa": 2, "a cat": -4}) < -2


def test_half_of_a_description_is_not_enough(verdict):
    assert verdict("a cat eating", {"a cat eating": 0.5, "a cat": 3}) < 0


def test_or_and_without_are_worked_out_from_their_parts(verdict):
    odds = {"a van": -3, "a bus": 2, "a man": 3, "a hat": 4, "a bag": -3}
    assert verdict("a van or bus", odds) == 2
    assert verdict("a man without a hat", odds) < 0 < verdict("a man without a bag", odds)


def test_a_state_is_read_and_not_agreed_to(verdict):
    assert verdict("a door that is open", {"a door": 4}, trait=-1) == -1
    assert verdict("a gate that is open", {"a gate": -4}, trait=3) < -2


def test_a_doubt_is_settled_up_close_unless_the_index_sees_no_more_there(verdict):
    assert verdict("a cow", {"a cow": -1}, {"a cow": 3}) > 1
    assert verdict("a dog", {"a dog": 0.3}, {"a dog": -3}, gain=-1) < -1
    assert verdict("a hen", {"a hen": -1}, gain=-1) == -1


def test_a_plain_thing_in_doubt_is_scored_up_close_and_only_then_refereed(verdict):
    assert verdict("a ladder", {"a ladder": -1}, score=0.15, referee=pytest.fail) > 2
    assert verdict("a ladder", {"a ladder": -1}, score=0, referee=pytest.fail) < -2
    doubts = [
        verdict("a ladder", {"a ladder": -1}, score=0.06, referee=lambda *_, said=said: said)
        for said in (3, -3)
    ]
    assert doubts[0] > 1 and doubts[1] < -1
    assert verdict("a red bag", {"a red bag": 1}, trait=-3, score=0.08) < 0
    assert verdict("a red bag", {"a red bag": 1}, trait=3, score=0.08) > 2


def test_two_in_a_place_are_not_just_any_two(verdict):
    odds = {"a person": 4, "a person on the bench": -3}
    assert verdict("two people on the bench", odds, trait=3) < 0


@pytest.mark.parametrize("family", ["smolvlm", "llava", "qwen2_5", "qwen3"])
def test_a_second_question_about_a_keyframe_reads_as_a_first(
    make_engine, tiny_index, tiny_model, tmp_path, family
):
    model = tiny_model if family == "smolvlm" else save_family(family, tmp_path)
    journal = feed(make_engine(model, budget=1000, journal_mb=8).open_stream(), 0, 2)._journal
    looker, (first, second) = Looker(journal), journal.keyframes
    with torch.inference_mode():
        finish(looker.next_token(first, "Is there a very long question in this image?"))
        for keyframe in (first, second):
            fresh = finish(Looker(journal).next_token(keyframe, "Why?", "It"))
            torch.testing.assert_close(
                finish(looker.next_token(keyframe, "Why?", "It")), fresh, atol=2e-4, rtol=0
            )


@torch.inference_mode()
def test_regions_survive_packing(journaling):
    vectors = finish(journaling._index.picture(noise(0)))
    assert len(vectors) == 37 and not torch.allclose(vectors[1], vectors[-1])
    torch.testing.assert_close(
        Keyframe.of(0, noise(0), 0, vectors).unpacked_regions(), vectors, atol=0.005, rtol=0
    )


def test_the_check_ends_for_any_condition(verdict):
    rng = random.Random(0)
    text = "a the light red is off on two people without or with that are door open man standing and no"
    for _ in range(1500):
        thing = read_condition(" ".join(rng.choices(text.split(), k=rng.randint(1, 6)))).thing
        assert math.isfinite(verdict(thing, defaultdict(lambda: 2.0), trait=1)), thing


def test_a_state_is_not_judged_from_a_region():
    assert not finish(is_plain_in(None, None, "a door that is open", 0))

import random

import pytest

from longwatch.engine._wording import read_condition


@pytest.mark.parametrize(
    ("meaning", "typed"),
    [
        ("a dog in view", ["a dog", "Dogs!", "Can you tell me when a dog appears?", "watch for a dog"]),
        ("a person in view", ["Tell me when someone comes in", "Is anybody there?", "somone arrives"]),
        ("a van in view", ["let me know if a van pulls into the drive", "as soon as the van turns up"]),
        ("a cat on the sofa in view", ["Is there a cat on the sofa?", "my cat gets on the sofa"]),
        ("a man with a beard in view", ["when a man with a beard shows up"]),
        ("a parcel in view", ["someone leaves a parcel"]),
        ("a person lying on the floor in view", ["someone falls", "if someone is lying on the floor"]),
        ("two people in view", ["2 people are at the door"]),
        ("a door that is open", ["Is the door open?", "the door isn't shut", "someone leaves the door open"]),
        ("lights that are off", ["tell me when the lights go out"]),
        ("the parcel no longer in view", ["when the parcel is gone", "someone takes the parcel"]),
        ("the car no longer in view", ["the car leaves", "if my car drives off", "Has the car been stolen?"]),
        ("a parcel in view", ["a parcel was left", "a parcel is dropped off"]),
        (
            "a light that is off",
            ["the light goes out", "the light in the hall is not on", "someone turns the light off"],
        ),
        ("a person without a helmet in view", ["someone isn't wearing a helmet", "someone with no helmet"]),
        ("a person carrying a box in view", ["someone walks in carrying a box"]),
        ("three people in view", ["more than two people", "3 or more people are here"]),
        ("two red cars in view", ["at least two red cars"]),
        ("a kitchen sink that is empty", ["the kitchen sink is empty"]),
        ("a person without a helmet in view", ["warn me if someone has no helmet on"]),
        ("a man touching his face in view", ["he touches his face"]),
        ("a baby sleeping in view", ["if the baby falls asleep"]),
        ("the baby sleeping no longer in view", ["let me know when the baby wakes up"]),
        ("no car in view", ["the parking spot is free", "the driveway is empty"]),
        ("a person in view", ["someone is standing at the counter", "somebody stands by the door"]),
        ("a person sitting in view", ["someone sits at the desk"]),
        ("a bag in view", ["a bag left behind", "a bag is left in the hall"]),
        ("two people in view", ["more than one customer", "two visitors"]),
        ("a man with his hand on his chin in view", ["he has his hand on his chin"]),
        ("eyes that are closed", ["she has her eyes closed"]),
        ("a person wearing red in view", ["does anybody wear red?"]),
        ("the man smiling no longer in view", ["he stops smiling"]),
        ("a person in view", ["the room is occupied", "my table is in use"]),
        ("a hand in view", ["someone's hands come into view"]),
        ("a cup on the desk in view", ["somebody puts a cup down on the desk"]),
        ("no baby sleeping in view", ["the baby is not sleeping"]),
        ("fewer than three people in view", ["fewer than three people"]),
        ("a dog lying on the bed in view", ["the dog is lying on the bed"]),
        ("a green traffic light in view", ["the traffic light is green"]),
        ("rain in view", ["when it starts raining"]),
        ("smoke in view", ["smoke comes out of the oven"]),
        ("nobody in view", ["nobody is at the desk", "no one there", "the room is empty"]),
        (
            "no cat in view",
            [
                "no cats",
                "there aren't any cats",
                "Say when the lawn is clear of cats",
                "warn me when you can't see the cat",
                "the cat isn't here",
            ],
        ),
    ],
)
def test_what_a_condition_looks_for(meaning, typed):
    assert [(read_condition(each).meaning, read_condition(each).unseen) for each in typed] == [
        (meaning, ())
    ] * len(typed)


@pytest.mark.parametrize(
    ("typed", "thing", "cause"),
    [
        ("the dog barks", "a dog", "sounds"),
        ("a car goes faster than 30 mph", "a car", "speed"),
        ("someone stays for more than five minutes", "a person", "how long"),
        ("someone comes after 10 pm", "a person", "time of day"),
        ("the door is open for more than 5 minutes", "a door that is open", "how long"),
        ("more than eight people", "five people", "above five"),
        ("a person but not a dog", "a person", '"but not a dog"'),
        ("twelve cars", "five cars", "above five"),
        ("two people fighting", "two people", '"fighting"'),
        ("avísame cuando llegue alguien", "avísame cuando llegue alguien", "names no thing"),
        ("anything", "anything", "names no thing"),
        ("when Sarah gets home", "a person", "who someone is"),
    ],
)
def test_what_no_picture_shows_is_explained(typed, thing, cause):
    condition = read_condition(typed)
    assert condition.thing == thing and cause in condition.caveat(has_zone=True)


def test_a_place_that_is_not_checked_asks_for_a_zone():
    condition = read_condition("someone is at the gate")
    assert '"at the gate"' in condition.caveat(has_zone=False) and not condition.caveat(has_zone=True)


def test_any_words_give_a_thing():
    rng = random.Random(0)
    text = "tell me when no not the a is gone open someone leaves dog , ? two at on up 's 猫 {x} nobody"
    words = text.split()
    for _ in range(3000):
        typed = " ".join(rng.choices(words, k=rng.randint(1, 6)))
        assert read_condition(typed).thing.strip(), typed

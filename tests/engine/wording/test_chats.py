"""Who is meant, and what is asked, once a chat has gone on for some turns."""

import pytest

from longwatch.engine._wording import Clock, When, understand

A_MAN = ("When did the man come?", "At 0:23.")
A_VAN = ("Is there a van?", "Yes, I see a van now.")
A_CAKE = ("Was there a cake?", "Yes, from 0:00 to 0:40.")


def read(*turns):
    query = understand(turns[-1], turns[:-1], Clock(0, 600))
    return query.kind, [each.thing for each in query.subjects], query.prompt


@pytest.mark.parametrize("answer", ["No. I saw no man wearing a scarf.", "Yes, from 0:23 to 0:44."])
def test_a_claim_about_him_does_not_become_who_he_is(answer):
    assert read(A_MAN, ("Was he wearing a scarf?", answer), "When did he leave?")[1] == ["a man"]


def test_nor_does_a_claim_about_them():
    both = [
        ("Did a woman come?", "Yes, at 0:05."),
        A_MAN,
        ("Are they hugging?", "No, I see nobody hugging now."),
    ]
    assert read(*both, "Is either of them carrying a bag?")[1] == ["a person carrying a bag"]


def test_the_first_time_is_of_the_act_that_was_asked_about():
    assert read(("Did he wave?", "Yes, at 0:03 and 0:09."), "When was the first time?")[1] == ["a man waving"]


@pytest.mark.parametrize("question", ["Did anyone walk past behind me?", "Is there someone behind me?"])
def test_whoever_is_behind_the_asker_is_a_second_person(question):
    assert read(question)[1] == ["two people"]


def test_doing_that_is_the_act_and_not_a_thing():
    assert read(A_VAN, ("Did the man wave?", "Yes, at 0:03."), "When did he do that?")[1] == ["a man waving"]


@pytest.mark.parametrize(
    ("question", "sex"),
    [("Was the first person a lady?", "woman"), ("Was the first person with a woman?", None)],
)
def test_only_a_sex_that_is_put_to_the_test_gets_a_yes_or_no(question, sex):
    assert understand(question, [], Clock(0, 9)).supposed_sex == sex


def test_a_claim_is_what_it_then_means():
    claim = ("Was he wearing a scarf?", "Yes, from 0:23 to 0:44.")
    assert read(A_MAN, claim, "What colour was it?")[2] == "What colour was the scarf?"


@pytest.mark.parametrize(
    "between",
    [
        ("Did a nurse come?", "No. I saw no nurse."),
        ("Did anyone climb the wall?", "No. I saw nobody climbing the wall."),
        ("Was there a wheelbarrow?", "Yes, from 0:30 to 0:35."),
    ],
)
def test_he_is_no_thing_and_nobody_who_was_never_seen(between):
    assert read(A_MAN, between, "How long did he stay?")[1] == ["a man"]


def test_they_are_not_the_one_man_but_any_of_them_may_become_him():
    crowd = ("How many students are there?", "4 students now.")
    assert read(crowd, A_MAN, "What have they been doing?")[1] == ["a student"]
    hatted = ("Did any of them wear a hat?", "Yes, from 0:50 to 0:58.")
    assert read(A_MAN, hatted, "How long did he stay?")[1] == ["a person wearing a hat"]


def test_she_is_the_woman_among_several():
    both = ("Who is there?", "2 people: a man wearing a coat; a woman wearing a dress.")
    assert read(both, "Is she wearing glasses?")[1] == ["a woman wearing glasses"]
    assert read(both, A_MAN, "Were they both there at 0:10?")[:2] == ("at", ["two people"])


def test_a_time_is_not_left_to_the_kv_memory_for_want_of_a_subject():
    assert read("When did it go?")[:2] == ("unsure", [])


def test_she_is_still_the_cat_that_is_away():
    assert read(("Is the cat there?", "No, I see no cat now."), "When was she last here?")[1] == ["a cat"]


def test_where_it_was_is_not_who_it_is():
    sofa = ("Is the dog on the sofa?", "Yes, I see a dog on the sofa now.")
    assert read(sofa, "Did he jump on the bed?")[1] == ["a dog jumping on the bed"]
    assert read(sofa, "How long has he been there?")[1] == ["a dog on the sofa"]


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ((A_VAN, "colour?"), ("now", ["a van"], "What colour is the van?")),
        ((A_VAN, "and earlier?"), ("ever", ["a van"])),
        ((A_MAN, "gloves?"), ("ever", ["a man wearing gloves"])),
        ((A_MAN, "Holding what?"), ("detail", ["a man"], "What was he holding?")),
        ((A_CAKE, "just the once?"), ("count", ["a cake"])),
        ((A_CAKE, "Who took it?"), ("describe", ["a person with a cake"])),
        ((A_VAN, A_CAKE, "Back to the van, is it still there?"), ("now", ["a van"])),
        ((A_VAN, "The other day, did he come?"), ("ever", ["a man"])),
        ((A_MAN, A_CAKE, "And him?"), ("ever", ["a man"])),
        ((("What is she wearing?", "A dress."), "and him?"), ("now", ["a man"], "What is he wearing?")),
        ((("Who's that at 0:20?", "At 0:20: A man."), "What's he holding?"), ("at", ["a person"])),
        ((("What's on the shelf?", "A small, red vase."), "Did it fall?"), ("ever", ["a vase falling"])),
        ((("Is a man there?", "Yes, I see a man now."), "Anyone else?"), ("now", ["two people"])),
        ((A_MAN, "Was there a person at the other door?"), ("ever", ["a person"])),
        (
            (A_MAN, ("Was there a drawer?", "Yes, at 0:05."), "Still open?"),
            ("now", ["a drawer that is open"]),
        ),
        ((A_MAN, "walking a dog?"), ("ever", ["a man with a dog"])),
        ((A_MAN, "Was he running?"), ("ever", ["a man running"])),
        ((A_MAN, "What kind of tree was that?"), ("detail", ["a tree"])),
        (("How many visits were there?",), ("count", ["a person"])),
        ((A_MAN, "their hair colour?"), ("detail", ["a man"])),
        ((A_MAN, "Has there been any dancing?"), ("ever", ["a person dancing"])),
        ((("Did anyone leave?", "Yes. Last in view at 0:09."), "how many now?"), ("now", ["a person"])),
        (
            (A_VAN, ("Did anyone get out of it?", "No. I saw nobody in the van."), "Can you still see it?"),
            ("now", ["a van"]),
        ),
        ((A_MAN, "any lorries?"), ("ever", ["a lorry"])),
        ((A_MAN, "his boots, what colour"), ("detail", ["a man"], "What colour were his boots?")),
        ((A_MAN, "Has the driver left?"), ("ever", ["a driver"])),
        ((A_VAN, "Is anyone else there?"), ("now", ["a person"])),
    ],
)
def test_what_is_left_out_is_put_back(turns, expected):
    assert read(*turns)[: len(expected)] == expected


@pytest.mark.parametrize(
    ("question", "thing"),
    [
        ("Did anyone fall off a ladder?", "a person falling off a ladder"),
        ("Did the man push the woman?", "a man pushing the woman"),
        ("Was the chair knocked over?", "a chair knocked over"),
        ("Did anyone run across the yard?", "a person running"),
        ("Did the lights go out?", "a light that is off"),
        ("Did the man turn back?", "a man turning back"),
        ("Did anyone run off with the bin?", "a bin"),
        ("Did the man run off with the bin?", "a man with a bin"),
        ("Did he stand on one leg?", "a man standing on one leg"),
        ("Did she sit with her legs crossed?", "a woman sitting with her legs crossed"),
        ("Did I have my hand up by my face?", "a person with their hand up by their face"),
        ("Did she close her eyes?", "a woman with her eyes closed"),
        ("Did he make a fist?", "a man making a fist"),
        ("Did he get his phone out?", "a man with a phone"),
        ("Did the puppy paw at the door?", "a puppy pawing at the door"),
        ("Did a woman walk across the lawn?", "a woman on the lawn"),
        ("Did anyone move the bin?", "a bin moving"),
        ("Did anyone walk past a bench?", "a person"),
    ],
)
def test_an_act_is_not_taken_for_those_in_it(question, thing):
    assert read(question)[:2] == ("ever", [thing])


@pytest.mark.parametrize(
    ("question", "side"),
    [
        ("What is the man on the left holding?", "left"),
        ("Is the door on the right open?", "right"),
        ("Who is on the left?", "left"),
        ("What colour is the cup on the right shelf?", ""),
        ("What is the man on the left of the van holding?", ""),
    ],
)
def test_a_side_picks_one_out_only_if_it_is_the_pictures(question, side):
    assert understand(question, [], Clock(0, 600)).subjects[0].side == side


def test_what_was_only_asked_about_does_not_pass_to_the_next_question():
    hands = ("Did anyone put their hand up?", "No. I saw nobody raising their hand.")
    assert read(hands, "How many were in the room at 0:30?")[1] == ["a person"]
    dog = [
        ("Is my dog there?", "Yes, I see a dog now."),
        ("Has a person been with her?", "No. I saw nobody."),
    ]
    assert read(*dog, "When did she come?")[1] == ["a dog"]


@pytest.mark.parametrize(
    ("turns", "things"),
    [
        ((("Did someone leave a basket?", "Yes, at 0:05."), "Is it still there?"), ["a basket"]),
        ((("Did a cat come?", "Yes, at 0:05."), "Did the birds leave before it came?"), ["a bird", "a cat"]),
        ((A_MAN, "Did you see any person in there with it?"), ["a person"]),
        ((A_VAN, "The one with the beard, when did he go?"), ["a person with a beard"]),
        (("Was the bowl empty at 0:10?",), ["a bowl that is empty"]),
        (("When was the pallet collected?",), ["a pallet"]),
        (("How many times did I flash the card?",), ["a card"]),
        (("Did the man have a vest on when he came in?",), ["a man wearing a vest"]),
        (("Was anyone fighting with the man?",), ["a person fighting with the man"]),
        ((A_MAN, "Did the man and the dog leave?"), ["a man with a dog"]),
        ((("Is there a cat?", "No, I see no cat now."), "Are there any other animals?"), ["an animal"]),
        ((("Is there a cat?", "Yes, I see a cat now."), "Are there any other animals?"), ["two animals"]),
        ((("What is this?", "This is a photograph of a white dog."), "Is it there?"), ["a dog"]),
        (("Has anyone cycled through so far?",), ["a person with a bike"]),
        (("When did the hoodie guy leave?",), ["a man in a hoodie"]),
    ],
)
def test_what_is_sought_is_what_is_meant(turns, things):
    assert read(*turns)[1] == things


@pytest.mark.parametrize(
    ("message", "when"),
    [
        ("The alarm rang at 1:20. Who was in the room?", When(80, 80)),
        ("I came back at 2:00. Was anyone here while I was away?", When()),
        ("Was anyone there 20 seconds after the start?", When(20, 20)),
        ("Did anyone come in the second minute?", When(60, 120)),
        ("Was there a person 2 minutes ago?", When(480, 480)),
    ],
)
def test_a_time_is_read_from_around_the_question(message, when):
    assert understand(message, [], Clock(0, 600)).when == when


def test_the_other_one_is_on_the_other_side():
    first = ("What is the man on the left wearing?", "A coat.")
    assert understand("And the other one?", [first], Clock(0, 600)).subjects[0].side == "right"


def test_a_bare_how_many_is_of_what_was_answered():
    assert read(("What's on the shelf?", "A vase is on the shelf."), "how many?")[:2] == ("now", ["a vase"])


def test_the_whole_of_his_doings_is_not_the_act_that_was_denied():
    denied = ("Did he fall over?", "No. I saw no man falling over.")
    assert read(denied, "Tell me what he did from start to finish.")[:2] == ("doings", ["a man"])

import datetime
import math
import random

import pytest

from longwatch.engine._wording import Clock, NoWallClockError, When, understand

RECORDING = Clock(0, 600)
LIVE = Clock(0, 20 * 3600, datetime.datetime(2026, 6, 9, 20).timestamp())  # it is now 4 pm the next day


def at(hour, minute=0):
    return (4 + hour) * 3600 + minute * 60


@pytest.mark.parametrize(
    ("question", "kind", "things"),
    [
        ("What am I holding?", "now", ["a person"]),
        ("When did those two cut across the front lawn?", "when", ["two people on the lawn"]),
        ("Someone went by in a red coat. When did they show up?", "when", ["a person in a red coat"]),
        ("My son has a green hat on. How long did he stay?", "duration", ["a person wearing a green hat"]),
        ("Oh, there's the kitten! When did it come?", "when", ["a kitten"]),
        ("I need the number of men who came. How many were there?", "count", ["a man"]),
        ("is there a cat lol", "now", ["a cat"]),
        ("Summarise it. Keep it short.", "recap", []),
        ("Was there any collision between the van and the cyclist?", "match", []),
        ("Was there a second person with the courier at 0:40?", "at", ["two people"]),
        ("When did the dog stick its nose right up to the lens?", "when", ["a dog close to the camera"]),
        ("Did anyone walk on the grass near the camera?", "ever", ["a person on the grass"]),
        ("Was anyone near the door on the left at 0:02?", "at", ["a person"]),
        ("How many people sat in the back row?", "count", ["a person in the background"]),
        ("Did anyone come in the middle of the night?", "ever", ["a person"]),
        ("Did the dog stand on its back legs?", "ever", ["a dog standing"]),
        ("Is there a box sitting on the floor?", "now", ["a box on the floor"]),
        ("Did anybody get up out of their seat?", "ever", ["a person standing"]),
        ("Was anybody on their feet at 0:20?", "at", ["a person standing"]),
        ("When did the car come to a halt?", "when", ["a car standing still"]),
        ("Is she on her own?", "now", ["two people"]),
        ("What colour is its fur?", "now", ["an animal"]),
        ("Give me the rundown on the garage for my notes.", "recap", []),
        ("Did the cyclist come from the left or the right?", "way", ["a cyclist"]),
        ("Which way is the arrow pointing?", "now", ["an arrow"]),
        ("How long did it take the old man to cross?", "duration", ["an old man"]),
        ("How many times did someone walk down the hall?", "count", ["a person"]),
        ("How many cars entered the car park?", "count", ["a car"]),
        ("Who was first through the door?", "describe", ["a person"]),
        ("What colour was the wall behind the clock?", "detail", ["a clock"]),
        ("Go back to 0:55. Was anyone there?", "at", ["a person"]),
        ("Summarise the class", "recap", []),
        ("What happened to the cake?", "doings", ["a cake"]),
        ("How often did the dog change places?", "count", ["a dog moving"]),
        ("When did the hen hop over to the other branch?", "when", ["a hen moving"]),
        ("Did the presenter move to a new slide?", "ever", ["a presenter moving to a new slide"]),
        ("Was there an accident?", "ever", ["an accident"]),
        ("What happened to the lights?", "open", []),
        ("Did the vase get moved?", "ever", ["a vase moving"]),
        ("Has the ladder been moved from where it was this morning?", "ever", ["a ladder moving"]),
        ("Did the cat go over to drink?", "ever", ["a cat drinking"]),
        ("How many long buses turned here?", "count", ["a bus"]),
        ("Is the road empty?", "now", ["a vehicle or a person"]),
        ("Is the road empty of people?", "now", ["a person"]),
        ("Is she wearing a scarf at the moment?", "now", ["a woman wearing a scarf"]),
        ("How many people are on bikes?", "now", ["a person riding bikes"]),
        ("Did anyone walk past the pram that is standing on the porch?", "ever", ["a person"]),
        ("Which came first, the balloons or him dancing?", "compare", ["a balloon", "a man dancing"]),
        ("anyone at the door?", "now", ["a person"]),
        ("Is either of them holding a cup?", "now", ["a person holding a cup"]),
        ("Was a bus parked over there?", "ever", ["a bus"]),
        ("How long did the courier's visit last?", "duration", ["a courier"]),
        ("What does the clip show?", "recap", []),
        ("Was the microwave used at all?", "match", []),
        ("Did he sit or eat first?", "compare", ["a man sitting", "a man eating"]),
        ("What time did the timer show?", "detail", ["a timer"]),
        ("How does the baby look?", "now", ["a baby"]),
        ("How many chairs are there?", "now", ["a chair"]),
        ("What time is displayed on the clock?", "now", ["a clock"]),
        ("Could you check whether a police car went past.", "ever", ["a police car"]),
        ("any foxes last night", "ever", ["a fox"]),
        ("Was the dog ever on the bed?", "ever", ["a dog on the bed"]),
        ("Did anyone carry a box?", "ever", ["a person with a box"]),
        ("What\N{RIGHT SINGLE QUOTATION MARK}s been going on in the garden?", "recap", []),
        ("how long ago did the van leave", "when", ["a van"]),
        ("duration of the plumber's visit?", "duration", ["a plumber"]),
        ("number of buses that went past?", "count", ["a bus"]),
        ("did the red car arrive before or after the white one", "compare", ["a red car", "a white car"]),
        ("who followed the woman in the blue coat", "neighbour", ["a woman in a blue coat"]),
        ("What was the man with the cap wearing?", "detail", ["a man with a cap"]),
        ("What was the number plate of the red car?", "detail", ["a red car"]),
        ("Was the man at the door wearing glasses?", "detail", ["a man"]),
        ("Was the very first visitor a woman or a man?", "detail", ["a person"]),
        ("Did anyone come through with an umbrella?", "ever", ["a person with an umbrella"]),
        ("How many people have visited the table altogether?", "count", ["a person"]),
        ("I can't remember whether a taxi stopped, did it?", "ever", ["a taxi"]),
        ("When did the woman dressed in black arrive?", "when", ["a woman in black"]),
        ("Was the last person to come in a man or a woman?", "detail", ["a person"]),
        ("What kind of shoes did the man in the hat have on?", "detail", ["a man in a hat"]),
        ("Can you sum up the activity in the shop?", "recap", []),
        ("Did you see a sign with the word exit?", "ever", ["the word EXIT"]),
        ("Where did I put the phone?", "detail", ["a phone"]),
        ("wen did the dark haired woman leave", "when", ["a woman with dark hair"]),
        ("how meny ppl came thru", "count", ["a person"]),
        ("did somone come w/ a ladder", "ever", ["a person with a ladder"]),
        ("Was there a trough?", "ever", ["a trough"]),
        ("Did somebody walk a dog past?", "ever", ["a person with a dog"]),
        ("Did they have a child with them?", "ever", ["a person with a child"]),
        ("Was anyone not wearing a helmet?", "ever", ["a person without a helmet"]),
        ("Did the neighbour's cat jump on the table?", "ever", ["a cat jumping on the table"]),
        ("Was the man smiling?", "detail", ["a man"]),
        ("Is anybody standing up?", "now", ["a person standing"]),
        ("Is anybody standing at the door?", "now", ["a person"]),
        ("Did anyone walk on the grass?", "ever", ["a person on the grass"]),
        ("Did anyone open the fridge?", "ever", ["a fridge that is open"]),
        ("When did the lights go off?", "when", ["a light that is off"]),
        ("Is the lamp on the desk?", "now", ["a lamp on the desk"]),
        ("how many people have come in?", "count", ["a person"]),
        ("Who has come in?", "describe", ["a person"]),
        ("List the times a van arrived.", "when", ["a van"]),
        ("When did the plumber head off?", "when", ["a plumber"]),
        ("Have we had a fox in so far?", "ever", ["a fox"]),
        ("Has the rider got a helmet on?", "now", ["a rider wearing a helmet"]),
        ("The van was what colour?", "detail", ["a van"]),
        ("Were there ever 2 people together?", "ever", ["two people"]),
        ("Did two people come?", "count", ["a person"]),
        ("Did a van or a bus go by?", "ever", ["a van or a bus"]),
        ("I'm looking for a woman in black, have you seen her?", "ever", ["a woman in black"]),
        ("find the man with the red backpack", "when", ["a man with a red backpack"]),
        ("What animals came by?", "describe", ["an animal"]),
        ("Is the worker wearing a hard hat?", "now", ["a worker wearing a hard hat"]),
        ("Did someone ride by on a bike?", "ever", ["a person on a bike"]),
        ("How many different people have been here?", "count", ["a person"]),
        ("Did anyone put a hand in front of the camera?", "ever", ["a hand"]),
        ("Did he raise his hand?", "ever", ["a man raising his hand"]),
        ("How many squirrels raided the feeder?", "count", ["a squirrel raiding the feeder"]),
        ("Give me a timeline of who came in and when.", "describe", ["a person"]),
        ("Did anyone come? If so, when?", "ever", ["a person"]),
        ("When did the cleaner get here and when did she leave?", "duration", ["a cleaner"]),
        ("When did the dog start digging?", "when", ["a dog digging"]),
        ("When did the baby fall asleep?", "when", ["a baby sleeping"]),
        ("When did the player in red kick the ball?", "when", ["a player in red kicking the ball"]),
        ("When did he make up his mind?", "unsure", ["a man"]),
        ("Which did I do first, sit down or wave?", "compare", ["a person sitting", "a person waving"]),
        ("any smoke or fire", "ever", ["smoke or fire"]),
        ("what are the letters on the sign", "now", ["a sign"]),
        ("Did a fox get into the bin?", "ever", ["a fox in the bin"]),
        ("Did a fox get into the garden?", "ever", ["a fox"]),
        ("Did a courier leave a box?", "ever", ["a courier with a box"]),
        ("Did anyone have a torch?", "ever", ["a person with a torch"]),
        ("Who wasn't wearing a vest?", "describe", ["a person without a vest"]),
        ("Did my toddler get out of bed?", "ever", ["a toddler in the bed"]),
        ("Which came last: the car, the van or the bus?", "compare", ["a car", "a van", "a bus"]),
        ("How long after the van did the bike come?", "interval", ["a van", "a bike"]),
        ("What did the man put on the table?", "detail", ["a man"]),
        ("Was there a black and white cat?", "ever", ["a black and white cat"]),
        ("When did the man cross his arms?", "when", ["a man crossing his arms"]),
        ("When did he begin to run?", "when", ["a man running"]),
        ("How long was the TV on today?", "duration", ["a tv that is on"]),
        ("Who took my parcel?", "describe", ["a person with a parcel"]),
        ("When did my wife leave?", "when", ["a woman"]),
        ("Were there ever more than 3 people?", "ever", ["four people"]),
        ("Were the cat and dog ever there at the same time?", "ever", ["a cat with a dog"]),
        ("What did the driver take out of the boot?", "detail", ["a driver"]),
        ("Does the man at the desk have a beard?", "now", ["a man"]),
        ("Does anyone pay in cash?", "ever", ["a person paying in cash"]),
        ("Is the van that was blocking the gate still there?", "now", ["a van"]),
        ("Was the woman who brought the laptop there at 2:30?", "at", ["a woman with a laptop"]),
        ("Did any of the kids jump into the pool?", "ever", ["a child jumping into the pool"]),
        ("How far into the video does the jogger appear?", "when", ["a jogger"]),
        ("Find me the moment he drops the box.", "when", ["a man dropping the box"]),
        ("Including the driver, how many people came?", "count", ["a person"]),
        ("Has the chef got gloves on?", "now", ["a chef wearing gloves"]),
        ("Give me the gist of this cafe clip in two sentences.", "recap", []),
        ("Walk me through what the cook does from start to finish.", "doings", ["a cook"]),
        ("What colours have you seen?", "open", []),
        ("What is shown before the truck begins to move?", "neighbour", ["a truck moving"]),
        ("What is shown before the truck reverses?", "neighbour", ["a truck reversing"]),
        ("Who was the last one to use the room?", "describe", ["a person"]),
        ("Is somebody using the desk?", "now", ["a person"]),
        ("Was the last caller male or female?", "detail", ["a person"]),
        ("Was the person just before the nurse a man or a woman?", "neighbour", ["a nurse"]),
        (
            "Which of the men left first, the one in red or the one in blue?",
            "compare",
            ["a man in red", "a man in blue"],
        ),
        ("What was the boy holding while he waited?", "detail", ["a boy"]),
        ("How many foxes did you spot?", "count", ["a fox"]),
        ("Has anyone ridden past on a horse?", "ever", ["a person on a horse"]),
        ("Who paid first?", "describe", ["a person paying"]),
        (
            "Does the young man in the tracksuit ever sit down?",
            "ever",
            ["a young man in a tracksuit sitting"],
        ),
        ("Had the van already gone when the car arrived?", "compare", ["a van", "a car"]),
        ("How many of the visitors were men?", "count", ["a man"]),
        ("Did either horse lie down?", "ever", ["a horse lying"]),
        ("What did the dog do while I was out?", "doings", ["a dog"]),
        ("I need to know if the table was in use at 1:45.", "at", ["a person"]),
        ("Is the meeting room taken?", "now", ["a person"]),
        ("Is the parking bay occupied?", "now", ["a car"]),
        ("Was the printer being used at 3:10?", "at", ["a person using the printer"]),
        ("How long was the treadmill in use?", "duration", ["a person using the treadmill"]),
        ("When was the parcel taken?", "when", ["a parcel"]),
        (
            "After the man in the black jacket left, how long was it until the next person came?",
            "interval",
            ["a man in a black jacket", "a person"],
        ),
        (
            "Black T-shirt guy or grey shirt guy: which one came earlier?",
            "compare",
            ["a man with a black t-shirt", "a man with a grey shirt"],
        ),
        ("Where does it cut to the guy? Timestamp please.", "when", ["a man"]),
        ("How long does the title stay up?", "duration", ["a title"]),
        ("How long before the first car appears?", "when", ["a car"]),
        (
            "does anyone jump off the roof of that little building",
            "ever",
            ["a person jumping off the roof of the little building"],
        ),
        ("What was used to push the coin?", "detail", ["a coin"]),
        ("What was hanging on the wall behind me?", "detail", ["a person"]),
        ("What was lying on the floor earlier?", "detail", ["a floor"]),
        ("How long was her hand on her face?", "duration", ["a woman touching her face"]),
        ("How long were his eyes closed?", "duration", ["a man with eyes closed"]),
        ("When were his hands in his pockets?", "when", ["a man with hands in his pockets"]),
        ("Did she have her feet on the desk?", "ever", ["a woman with her feet on the desk"]),
    ],
)
def test_kind_and_subject(question, kind, things):
    query = understand(question, [], RECORDING)
    assert (query.kind, [each.thing for each in query.subjects]) == (kind, things)


@pytest.mark.parametrize(
    ("before", "question", "kind", "thing"),
    [
        ("How many people came?", "how many of them were women?", "count", "a woman"),
        ("How many vans passed?", "how many of those were white", "count", "a white van"),
        ("When did the first bus come?", "and the last", "when", "a bus"),
        ("Did a bus come?", "how many", "count", "a bus"),
        ("Is there a bus?", "how many", "now", "a bus"),
        ("Is there a bus?", "How many of them?", "now", "a bus"),
        ("Did a man come?", "any one wearing red?", "ever", "a person wearing red"),
        ("Is a man there?", "any one wearing red?", "now", "a person wearing red"),
        ("Did a man in blue come?", "did he sit down", "ever", "a man in blue sitting"),
        ("Did I touch my face?", "When did I do that?", "when", "a person touching their face"),
        ("Did the man wave?", "When did he leave?", "when", "a man"),
        ("Did anyone climb the fence?", "who?", "describe", "a person climbing the fence"),
        ("Was the woman wearing glasses?", "what about a hat", "ever", "a woman wearing a hat"),
        ("Was there a cyclist?", "with a helmet?", "ever", "a cyclist with a helmet"),
        ("Is the door open?", "when did it close", "when", "a door that is closed"),
        ("When did she start dancing?", "and when did she stop?", "when", "a woman dancing"),
        ("Has a van come?", "no, I mean a white one", "ever", "a white van"),
        ("Did a dog come?", "are you sure?", "ever", "a dog"),
    ],
)
def test_follow_ups(before, question, kind, thing):
    query = understand(question, [(before, "Yes.")], RECORDING)
    assert (query.kind, query.subjects[0].thing) == (kind, thing)


@pytest.mark.parametrize(
    ("question", "ordinal"),
    [("How long has she been standing there?", -1), ("How long has she been here in total?", None)],
)
def test_a_stay_that_goes_on_is_the_last(question, ordinal):
    (subject,) = understand(question, [], RECORDING).subjects
    assert (subject.thing, subject.ordinal) == ("a woman", ordinal)


@pytest.mark.parametrize(
    "question",
    [
        "Why is she laughing?",
        "Does the storm precede the rescue?",
        "how did the cat open the door",
        "What did the courier say?",
        "When he shouted, what did he do?",
        "What happens before the cards are shuffled?",
        "Does the betrayal occur after the reunion?",
        "Summarize the main theme of the video.",
        "What colour is the car?\nA. red\nB. blue",
        "A man stands on a hill. What was he wearing?\nA. a hat\nB. a cap",
        "Wann kam der Hund?",
        "犬は来ましたか",
    ],
)
def test_what_is_left_to_the_kv_memory(question):
    assert understand(question, [], RECORDING).kind == "open"


@pytest.mark.parametrize(
    ("clock", "words", "since", "until"),
    [
        (RECORDING, "at 0:48", 48, 48),
        (RECORDING, "at 1:02:03", 3723, 3723),
        (RECORDING, "two minutes ago", 480, 480),
        (RECORDING, "1 min 30 s ago", 510, 510),
        (RECORDING, "two minutes and five seconds ago", 475, 475),
        (RECORDING, "three and a half minutes ago", 390, 390),
        (RECORDING, "half a minute ago", 570, 570),
        (RECORDING, "at the 45 second mark", 45, 45),
        (RECORDING, "at forty-five seconds", 45, 45),
        (RECORDING, "at the very start", 0, 0),
        (RECORDING, "between 10 and 20 seconds", 10, 20),
        (RECORDING, "in the last minute", 540, 600),
        (RECORDING, "a minute and a half in", 90, 90),
        (RECORDING, "ten seconds before the end", 590, 590),
        (RECORDING, "in the second half", 300, math.inf),
        (RECORDING, "halfway through", 300, 300),
        (RECORDING, "in the final minute", 540, 600),
        (RECORDING, "in the opening shot", 0, 0),
        (LIVE, "at ten past nine", at(9, 10), at(9, 10)),
        (LIVE, "since eight", at(8), math.inf),
        (RECORDING, "before 1:00", -math.inf, 60),
        (RECORDING, "today", -math.inf, math.inf),
        (LIVE, "since 3 pm", at(15), math.inf),
        (LIVE, "at 9 pm", at(-3), at(-3)),
        (LIVE, "at 14:30", at(14, 30), at(14, 30)),
        (LIVE, "at 3:15", at(15, 15), at(15, 15)),
        (LIVE, "at 3 this morning", at(3), at(3)),
        (LIVE, "on tuesday", at(-24), at(0)),
        (LIVE, "at half past two", at(14, 30), at(14, 30)),
        (LIVE, "at noon", at(12), at(12)),
        (LIVE, "at five o'clock", at(5), at(5)),
        (LIVE, "between 2 and 5 pm", at(14), at(17)),
        (LIVE, "last night", at(-6), at(7)),
    ],
)
def test_times(clock, words, since, until):
    assert clock.extract(f"was a dog there {words}?") == ("was a dog there?", pytest.approx((since, until)))


def test_a_recording_has_no_time_of_day():
    with pytest.raises(NoWallClockError):
        understand("Has anyone come since 3 pm?", [], RECORDING)
    assert understand("Why did he say 3 pm?", [], RECORDING).kind == "open"


def test_no_jumble_of_words_is_an_error():
    rng = random.Random(0)
    text = (
        "who what which when where how many long times did was is the a he it one first last before after "
        "or and , dog man of with at since between 0:48 3 99:99 pm ago minutes half noon come leave any now "
        "to by in order 's two on open without find man's"
    )
    words = text.split()
    kinds = set()
    for _ in range(1200):
        asked = [
            " ".join(rng.choices(words, k=rng.randint(1, 7))) + rng.choice(["?", "", "\nA. x\nB. 0:03"])
            for _ in range(2)
        ]
        kinds.add(understand(asked[1], [(asked[0], "At 0:07.")], LIVE).kind)
    assert len(kinds) > 8


@pytest.mark.parametrize(
    ("question", "thing", "prompt"),
    [("What colour is it?", "a box", "What colour is the box?"), ("Is she still there?", "a woman", None)],
)
def test_it_is_what_the_last_answer_named(question, thing, prompt):
    query = understand(
        question, [("What is she holding?", "She is holding a yellow box of pens.")], RECORDING
    )
    assert (query.subjects[0].thing, query.prompt) == (thing, prompt)


@pytest.mark.parametrize(
    ("question", "kind", "thing"),
    [
        ("Is the shop empty?", "now", "a person"),
        ("Has everyone left?", "now", "a person"),
        ("Is the parking spot free?", "now", "a car"),
        ("Was the room empty at 2:10?", "at", "a person"),
        ("Was there a moment when the till was unattended?", "ever", "a person"),
        ("How long has my car been gone?", "duration", "a car"),
        ("How long was the baby out of the crib?", "duration", "a baby in the crib"),
        ("When was the baby awake?", "when", "a baby sleeping"),
    ],
)
def test_an_absence(question, kind, thing):
    query = understand(question, [], RECORDING)
    assert (query.kind, query.subjects[0].thing, query.asks_if_empty) == (kind, thing, True)


@pytest.mark.parametrize(
    "question", ["Is the stove on?", "Did I leave the cooker on?", "Is the baby asleep?"]
)
def test_a_thing_being_there_does_not_settle_its_state(question):
    query = understand(question, [], RECORDING)
    assert (query.kind, query.is_presence) == ("now", False)


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Was everyone seated at 0:30?", "at"),
        ("Are they all sitting?", "now"),
        ("Did everyone wave?", "everyone"),
    ],
)
def test_finding_one_does_not_settle_what_everyone_did(question, kind):
    query = understand(question, [], RECORDING)
    assert (query.kind, query.is_presence, query.is_about_a_known_thing) == (kind, False, True)


@pytest.mark.parametrize(
    ("question", "ordinal"),
    [("Was the second person to come in a woman?", 1), ("Was the first one in a man?", 0)],
)
def test_a_visitor_is_described_and_not_agreed_to_be_a_woman_or_a_man(question, ordinal):
    query = understand(question, [], RECORDING)
    assert (query.kind, query.asks_only_who) == ("detail", True)
    assert (query.subjects[0].thing, query.subjects[0].ordinal) == ("a person", ordinal)


@pytest.mark.parametrize(
    ("question", "topic", "when"),
    [
        ("Has anything been left on the table?", "new", When()),
        ("Is anything missing compared to 0:10?", "gone", When(since=10)),
        ("Compare 0:40 with the start.", "", When(0, 40)),
        ("What has changed in the last 5 seconds?", "", When(RECORDING.now - 5, RECORDING.now)),
    ],
)
def test_the_two_times_of_a_change(question, topic, when):
    query = understand(question, [], RECORDING)
    assert (query.kind, query.topic, query.when) == ("change", topic, when)


def test_seconds_after_minutes_need_no_unit():
    assert understand("Was anyone there at 2 min 15?", [], RECORDING).when == (135, 135)


@pytest.mark.parametrize(
    "question", ["Was the door open for two minutes?", "How many cars passed in 5 minutes?"]
)
def test_a_length_is_no_time(question):
    assert not understand(question, [], RECORDING).when.is_point


@pytest.mark.parametrize(
    ("question", "is_so"), [("What am I holding?", True), ("I wonder if there's a person?", False)]
)
def test_only_a_subject_is_the_asker(question, is_so):
    assert understand(question, [], RECORDING).is_about_the_asker == is_so


@pytest.mark.parametrize(
    ("question", "things"), [("How many are there?", ["a car"]), ("How many people are talking?", [])]
)
def test_a_count_is_of_what_was_asked_for(question, things):
    query = understand(question, [("Are there any cars?", "Yes.")], RECORDING)
    assert [each.thing for each in query.subjects] == things

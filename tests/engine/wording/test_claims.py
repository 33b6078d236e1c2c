import pytest

from longwatch.engine._wording import Clock, understand


def claims(question, history=()):
    subjects = understand(question, history, Clock(0, 600)).subjects
    return [each.claim and each.claim.question for each in subjects]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("When did the hamster hang from the lid?", ["is the hamster hanging from the lid"]),
        ("How long was the mug upside down in total?", ["is the mug upside down"]),
        ("How long were her arms folded?", ["are her arms folded"]),
        ("When did I first scratch my head?", ["is the person scratching their head"]),
        ("When did the baby start to crawl?", ["is the baby crawling"]),
        ("How long did he keep his hood up?", ["does he have his hood up"]),
        ("Did the cat ever sit on the printer?", ["is the cat sitting on the printer"]),
        ("Did the chef taste the soup before he chopped an onion?",
         ["is the chef tasting the soup", "is he chopping an onion"]),
        ("Which did the girl do first, clap or spin around?",
         ["is the girl clapping", "is the girl spinning around"]),
        ("Did the dog yawn before the van came?", ["is the dog yawning", None]),
        ("When did she slowly lift the lid?", ["is she lifting the lid"]),
        ("Has anyone ridden past the fountain?", ["is someone riding past the fountain"]),
        ("Did anyone come in a red coat?", [None]),
        ("When did the men bow for the second time?", ["are the men bowing"]),
        ("When did the man on the sofa wave?", [None]),
        ("How long did the man stay without moving?", [None]),
        ("Did the man wave or jump?", [None]),
        ("When did the man open the door?", [None]),
        ("Was anyone at the door?", [None]),
        ("When did the van come into view?", [None]),
        ("How long has the car been in the driveway?", [None]),
        ("When did the man stop waving?", [None]),
        ("How long was the woman talking?", [None]),
    ],
)  # fmt: skip
def test_what_is_said_of_a_subject_is_kept_in_the_askers_words(question, expected):
    assert claims(question) == expected


def test_a_later_question_does_not_inherit_a_claim():
    history = [("When did the hamster hang from the lid?", "At 0:12.")]
    assert claims("How long was it in view?", history) == [None]


def test_doing_that_is_no_claim():
    assert claims("When did he do that?", [("Did the man wave?", "Yes, at 0:12 and 0:40.")]) == [None]


def test_options_keep_a_question_from_being_reworded():
    assert not any(claims("When did the hamster hang from the lid?\nA. 0:10\nB. 0:20"))

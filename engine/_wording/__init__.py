"""What a question or a watch's condition asks for, from its English words: its kind, subject and time."""

from longwatch.engine._wording.choices import option_number
from longwatch.engine._wording.clock import Clock, NoWallClockError, When, say_length
from longwatch.engine._wording.conditions import Condition, read_condition
from longwatch.engine._wording.conversation import understand
from longwatch.engine._wording.directions import direction_in
from longwatch.engine._wording.parts import parts_of
from longwatch.engine._wording.present import is_about_the_present
from longwatch.engine._wording.query import Bounds, Kind, Measure, Query
from longwatch.engine._wording.readouts import TOLD, Readout, amount_in, read_readout
from longwatch.engine._wording.sentence import Sentence, asking_sentence, words_of
from longwatch.engine._wording.subjects import ANIMAL, CLOSE, MOVING, PERSON, STILL, Claim, Subject, as_thing
from longwatch.engine._wording.topics import REQUESTS, topic_of
from longwatch.engine._wording.words import (
    AMOUNTS,
    CLOTHES,
    HUES,
    INTERJECTION,
    PLACES,
    PRONOUNS,
    is_alive,
    is_someone,
    rewritten,
)

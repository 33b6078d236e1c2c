"""A question's way to its tokens."""

from longwatch.engine._answer.answer_stream import AnswerDraft, AnswerStream
from longwatch.engine._answer.decoding import check_question
from longwatch.engine._answer.from_words import find_words
from longwatch.engine._answer.scope import answer

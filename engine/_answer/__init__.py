"""A question's way to its tokens."""

from longwatch.engine._answer.answer_stream import AnswerDraft, AnswerStream
from longwatch.engine._answer.decoding import answer, check_question
from longwatch.engine._answer.dialogue import Question, check_text
from longwatch.engine._answer.reading import Reading

"""Text through the decoder, over a stream's memory or over one picture, without changing either."""

from longwatch.engine._reading.dialogue import Question, check_text, fit_dialogue, turn_tokens
from longwatch.engine._reading.evidence import MAX_EVIDENCE, MAX_QUERIES, evidence_layers, gather_evidence
from longwatch.engine._reading.generation import generate
from longwatch.engine._reading.reading import Reading
from longwatch.engine._reading.retrieval import Retrieval

"""Learned readers of questions and of watches' conditions, small enough to ship with their weights."""

from longwatch.engine._wording.tagger.labels import CONDITIONS, TOPICS, Parse
from longwatch.engine._wording.tagger.tagging import parse

"""A learned reader of questions, which is small enough to ship with its weights."""

from longwatch.engine._wording.tagger.labels import Parse
from longwatch.engine._wording.tagger.network import parse

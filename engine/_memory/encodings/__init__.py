"""What a new frame attends to."""

from longwatch.engine._memory.encodings.ape import Ape
from longwatch.engine._memory.encodings.base import Encoding
from longwatch.engine._memory.encodings.block import Block
from longwatch.engine._memory.encodings.full import Full
from longwatch.engine._memory.encodings.pevlm import Pevlm

ENCODINGS: dict[str, type[Encoding]] = {"pevlm": Pevlm, "full": Full, "ape": Ape, "block": Block}

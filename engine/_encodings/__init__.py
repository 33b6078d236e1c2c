"""What a new frame attends to."""

from longwatch.engine._encodings.ape import Ape
from longwatch.engine._encodings.base import Encoding
from longwatch.engine._encodings.block import Block
from longwatch.engine._encodings.full import Full
from longwatch.engine._encodings.pevlm import Pevlm

ENCODINGS: dict[str, type[Encoding]] = {"pevlm": Pevlm, "full": Full, "ape": Ape, "block": Block}

"""HERMES's three bands of decoder layers."""

from typing import NamedTuple


class Bands(NamedTuple):
    sensory: range
    working: range
    long_term: range


def layer_bands(layers: int) -> Bands:
    working_start, long_term_start = layers // 10, layers * 7 // 10
    return Bands(range(working_start), range(working_start, long_term_start), range(long_term_start, layers))

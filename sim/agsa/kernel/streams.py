"""Random draws in compiled code, from the streams of `agsa.kernel.keys`."""

import math

import numpy as np

from agsa.kernel import keys
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.struct import Struct

_word_at = inlined(keys.word_at)
_unit_interval = inlined(keys.unit_interval)


@inlined
def substream(key: int, index: int) -> int:
    """The key of an independent stream, such as one machine's. Also 64 random bits."""
    return np.int64(_word_at(key, index))  # type: ignore[return-value]


@inlined
def uniform_at(key: int, position: int) -> float:
    """The draw from U(0, 1) at this position of the stream."""
    return _unit_interval(_word_at(key, position))


@compiled
def normal_at(key: int, position: int) -> float:
    """The draw from N(0, 1) at this position of the stream (Box and Muller)."""
    radius = math.sqrt(-2.0 * math.log(uniform_at(key, 2 * position)))
    return radius * math.cos(2.0 * math.pi * uniform_at(key, 2 * position + 1))


class Random(Struct):
    """A stream read in sequence. Keys from `stream_keys` fit `key` as `keys.view(np.int64)`."""

    key: int
    position: int

    @inlined
    def random(self) -> float:
        """A draw from U(0, 1)."""
        self.position += 1
        return uniform_at(self.key, self.position)

    @inlined
    def integers(self, count: int) -> int:
        """One of 0, 1, … count − 1."""
        return int(self.random() * count)

    @compiled
    def exponential(self, mean: float) -> float:
        """A draw from the exponential distribution with this mean."""
        return -mean * math.log(self.random())

    @compiled
    def normal(self) -> float:
        """A draw from N(0, 1)."""
        self.position += 1
        return normal_at(substream(self.key, self.position), 0)

"""Keys of random streams, and draws from them in NumPy.

A stream is a pure function of its 64-bit key and a position (SplitMix64), so any draw can be
made in any order, by any process, here or in compiled code (`agsa.kernel.streams`).
"""

import hashlib
import json
from typing import Any

import numpy as np

from agsa.kernel.arrays import Floats, Ints, Words


def word_at(key: Any, position: Any) -> Any:
    """64 random bits. Takes arrays here, and is compiled for scalars in `streams`."""
    bits = np.uint64(key) + (np.uint64(position) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def unit_interval(bits: Any) -> Any:
    """Random bits as a number strictly between 0 and 1."""
    return ((bits >> np.uint64(12)) + 0.5) * 2.0**-52


def stream_keys(seed: int, identity: object, replications: Ints) -> Words:
    """A key for each replication. `identity` is the stream's name and own parameters, as JSON."""
    digest = hashlib.sha256(json.dumps([seed, identity], sort_keys=True).encode()).digest()
    return word_at(np.frombuffer(digest, "<u8", count=1), np.asarray(replications))


def uniforms(keys: Words, count: int) -> Floats:
    """The first `count` draws from U(0, 1) of each stream: a row for each key."""
    return unit_interval(word_at(keys[:, np.newaxis], np.arange(count)))


def permutations(keys: Words, count: int) -> Ints:
    """A random order of `count` items for each key."""
    return np.argsort(uniforms(keys, count), axis=1)

"""The global generators of `random` and `numpy.random`, which a plug-in may use out of habit."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np

from agsa.kernel.compile import compiled


def seed_python_generators(key: int) -> None:
    random.seed(key & 0xFFFFFFFF)
    np.random.seed(key & 0xFFFFFFFF)


seed_compiled_generators = compiled(seed_python_generators)  # compiled code has its own


@contextlib.contextmanager
def python_generators_kept() -> Iterator[None]:
    """Leave the caller's draws as they would have been."""
    plain, arrays = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(plain)
        np.random.set_state(arrays)

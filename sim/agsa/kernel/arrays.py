"""Array annotations. Fields of a `Struct` take their element type and rank from them."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Int32s = NDArray[np.int32]
Words = NDArray[np.uint64]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

FloatTable = Annotated[Floats, 2]
IntTable = Annotated[Ints, 2]
Int32Table = Annotated[Int32s, 2]
BoolTable = Annotated[Bools, 2]

# An array of records is annotated `Annotated[Records, SOME_DTYPE]`.
Records = Any


def record(**fields: type) -> np.dtype[np.void]:
    """An aligned record type. Compiled code reads its fields as attributes."""
    return np.dtype(list(fields.items()), align=True)

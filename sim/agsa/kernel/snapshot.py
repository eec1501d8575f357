"""Fresh state for each run of a compiled loop, without a reset routine to keep in step."""

import numpy as np

from agsa.kernel.arrays import Bytes, Ints
from agsa.kernel.compile import compiled
from agsa.kernel.intrinsics import copy_bytes
from agsa.kernel.struct import Struct


class Snapshot(Struct):
    """The state of some structs as it is now. They must outlive it and keep their arrays."""

    addresses: Ints
    lengths: Ints
    content: Bytes

    def __init__(self, *structs: Struct) -> None:
        found = (buffer for struct in structs for buffer in struct.buffers())
        buffers = {buffer.ctypes.data: buffer for buffer in found if len(buffer)}
        super().__init__(
            addresses=list(buffers),
            lengths=[len(buffer) for buffer in buffers.values()],
            content=np.concatenate([np.empty(0, np.uint8), *buffers.values()]),
        )

    @compiled
    def restore(self) -> None:
        """Put the structs back as they were."""
        source = np.int64(self.content.ctypes.data)
        for buffer in range(len(self.addresses)):
            copy_bytes(self.addresses[buffer], source, self.lengths[buffer])
            source += self.lengths[buffer]

"""A sparse table of counts whose rows are quick to read."""

from typing import Annotated

import numpy as np

from agsa.kernel.arrays import Records, record
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.indexes import OutOfRoom
from agsa.kernel.struct import Struct

_ROW = record(start=np.int64, length=np.int32, room=np.int32)
_CELL = record(column=np.uint32, amount=np.int32)


class Tallies(Struct):
    """A row's cells that are not zero lie side by side. A full row moves to twice the room."""

    rows: Annotated[Records, _ROW]
    cells: Annotated[Records, _CELL]
    used: int

    def __init__(self, rows: int, cells: int) -> None:
        """There is room enough if the rows' greatest lengths sum to at most `cells`."""
        super().__init__(rows=np.zeros(rows, _ROW), cells=np.zeros(4 * cells, _CELL))

    @inlined
    def row(self, number: int) -> Records:
        """The cells, each with a `column` and an `amount`."""
        row = self.rows[number]
        return self.cells[row.start : row.start + row.length]

    @compiled
    def add(self, number: int, column: int, change: int) -> None:
        """Add to one count."""
        row, cells = self.rows[number], self.cells
        for place in range(row.start, row.start + row.length):
            if cells[place].column == column:
                cells[place].amount += change
                if cells[place].amount == 0:
                    row.length -= 1
                    cells[place] = cells[row.start + row.length]
                return
        if row.length == row.room:
            row.room = max(1, 2 * row.room)
            if self.used + row.room > len(cells):
                raise OutOfRoom
            for offset in range(row.length):
                cells[self.used + offset] = cells[row.start + offset]
            row.start, self.used = self.used, self.used + row.room
        new = cells[row.start + row.length]
        new.column, new.amount = column, change
        row.length += 1

import heapq

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agsa.kernel.agenda import Agenda
from agsa.kernel.indexes import OutOfRoom


@given(st.lists(st.none() | st.integers(0, 5), max_size=80))
def test_events_come_out_by_time_then_in_order_of_entry(steps):
    agenda, expected = Agenda(80), []
    for serial, time in enumerate(steps + [None] * len(steps)):
        if time is not None:
            heapq.heappush(expected, (time, serial, agenda.add(float(time))))
        elif expected:
            time, _, slot = heapq.heappop(expected)
            assert (agenda.take(), agenda.now) == (slot, time)
    assert agenda.count == 0


def test_a_full_agenda_refuses_more():
    agenda = Agenda(1)
    agenda.add(1.0)
    with pytest.raises(OutOfRoom):
        agenda.add(2.0)

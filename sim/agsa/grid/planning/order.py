"""Sorting for compiled schedulers. NumPy's sorts take Numba seconds to compile."""

from agsa.grid.scheduler import NEVER, Floats, Ints, Queue, compiled


@compiled
def sort_by(items: Ints, keys: Floats, queue: Queue) -> None:
    """Sort in place by `keys[item]`, finite and not negative; equal items keep their order.

    The queue is empty before and after, and has a slot for each item.
    """
    unsorted = items.copy()
    for slot in range(len(items)):
        queue.set(slot, keys[items[slot]] + 0.0)  # the sum turns -0.0 into 0.0
    for place in range(len(items)):
        items[place] = unsorted[queue.first_slot()]
        queue.set(queue.first_slot(), NEVER)

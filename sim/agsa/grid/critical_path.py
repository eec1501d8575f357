"""The chain of tasks that set a recorded workflow's makespan, and where its time went."""

import numpy as np

from agsa.grid.model import Edges
from agsa.grid.results import EDGE, WON, Schedule
from agsa.kernel.arrays import Records, record
from agsa.kernel.queue import NONE

# A step lasts from the end of the one before to its own, so the times sum to the makespan.
STEP = record(
    task=np.int64,
    machine=np.int64,
    waiting_s=np.float64,  # for its release, a decision or a machine; and in copies that were lost
    transfer_s=np.float64,  # its edges, once that step had ended; its own input and output
    compute_s=np.float64,
    end_s=np.float64,
)


def critical_path(edges: Edges, schedule: Schedule) -> Records:
    """From the task that ended last, go back to the parent whose end plus edge's time is latest."""
    won = schedule.copies[schedule.copies["outcome"] == WON]
    won = won[np.argsort(won["task"])]
    sent = schedule.transfers[schedule.transfers["kind"] == EDGE]
    sent = sent[sent["copy"] == won["number"][edges.child[sent["subject"]]]]
    due_s, arrived_s = won["end_s"][edges.parent], np.zeros(len(won))
    due_s[sent["subject"]] += sent["end_s"] - sent["start_s"]
    np.maximum.at(arrived_s, edges.child[sent["subject"]], sent["end_s"])

    latest_first = np.lexsort((edges.parent, -due_s))
    children, first = np.unique(edges.child[latest_first], return_index=True)
    held_up_by = np.full(len(won), NONE)
    held_up_by[children] = edges.parent[latest_first[first]]
    chain = [int(won["end_s"].argmax())]
    while held_up_by[chain[-1]] != NONE:
        chain.append(held_up_by[chain[-1]])

    copies, steps = won[chain[::-1]], np.zeros(len(chain), STEP)
    for name in ("task", "machine", "end_s"):
        steps[name] = copies[name]
    since_s = np.concatenate([[0.0], copies["end_s"][:-1]])
    edges_s = (arrived_s[copies["task"]] - np.maximum(since_s, copies["assigned_s"])).clip(0)
    steps["compute_s"] = copies["compute_end_s"] - copies["compute_start_s"]
    steps["transfer_s"] = edges_s + copies["end_s"] - copies["start_s"] - steps["compute_s"]
    steps["waiting_s"] = (copies["start_s"] - since_s - edges_s).clip(0)
    return steps

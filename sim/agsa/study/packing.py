"""Pack the replications of several scenarios into jobs of about equal length."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

Part = dict[str, Any]
JOB_SECONDS = 25.0


def pack(scenarios: Iterable[tuple[Part, int, float]]) -> Iterator[list[Part]]:
    """Takes each scenario with its count of replications and the seconds that one needs.

    A part of a job is a scenario with `replications` as [start, stop]. A long scenario is split.
    """
    job: list[Part] = []
    taken = 0.0
    for scenario, count, seconds in scenarios:
        step = math.ceil(JOB_SECONDS / seconds)
        for start in range(0, count, step):
            if taken >= JOB_SECONDS:
                yield job
                job, taken = [], 0.0
            stop = min(count, start + step)
            job.append(scenario | {"replications": [start, stop]})
            taken += seconds * (stop - start)
    yield job

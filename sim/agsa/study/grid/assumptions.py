"""What a scenario takes for granted, for the report to state beside its recommendation."""

from collections.abc import Iterator

from agsa.grid.batch import Batch
from agsa.study.grid.scenario import Scenario


def assumptions(scenario: Scenario, run: Batch) -> Iterator[str]:
    conditions, workload = run.conditions, run.workload
    straggling = conditions.stragglers and conditions.stragglers.probability > 0
    if not (conditions.load or straggling):
        yield "Machines always run at their full speed."
    if not (conditions.failures or conditions.outages):
        yield "No machine fails."
    if workload.estimate_mi is not None:
        yield "Informed schedulers are told the file's estimates, such as requested times."
    elif not conditions.size_error:
        yield "Informed schedulers know each task's size exactly."
    moved = (workload.input_bytes, workload.output_bytes, workload.shared_file_bytes)
    if workload.edges is None and not any(size is not None and size.any() for size in moved):
        yield "Tasks move no data."
    elif not conditions.contention:
        yield "Transfers do not slow each other."
    if not scenario.shuffles:
        yield "Machines and tasks keep their listed order, which can favour a blind scheduler."

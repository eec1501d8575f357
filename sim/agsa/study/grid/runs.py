"""Run a scheduler on a scenario, and say which run it was if one fails."""

from agsa.errors import AgsaError
from agsa.grid.batch import Batch
from agsa.grid.catalogue import Choice
from agsa.grid.results import Results
from agsa.grid.run import RunError, simulate
from agsa.kernel.arrays import Ints


def run_batch(
    scenario: str, replications: Ints | list[int], batch: Batch, choice: Choice, **options: bool
) -> Results:
    try:
        return simulate(batch, choice, **options)
    except AgsaError as error:
        number = replications[error.run if isinstance(error, RunError) else 0]
        which = f"replication {number}" if number >= 0 else f"tuning replication {-number}"
        raise AgsaError(f"Scenario '{scenario}', {which}: {error}") from None

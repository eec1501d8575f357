"""The largest inputs that the readers accept. docs/formats.md states them."""

from agsa.errors import AgsaError

FILE_BYTES = 1_000_000_000  # after unpacking
DOCUMENT_BYTES = 500_000_000  # JSON and XML, which take more memory for each byte
DOCUMENT_ITEMS = 30_000_000  # JSON values or XML tags
GZIP_RATIO = 200  # traces shrink 5 to 50 times...
GZIP_FREE_BYTES = 100_000_000  # ...but up to this size, any ratio passes
LINES = 30_000_000
LINE_CHARACTERS = 10_000_000
COLUMNS = 20_000
CELLS = 100_000_000  # that are kept, not counting ignored columns
TITLE_LINES = 100  # above a table's header
TASKS = 10_000_000
EDGES = 20_000_000
MACHINES = 1_000_000
NESTING = 200  # which is also the JSON parser's own limit
NUMBER = 1e24  # and its inverse for speeds, so that sums and products stay finite


def check(place: str, amount: float, limit: int, things: str) -> None:
    """Refuse an amount that is past its limit."""
    if amount > limit:
        raise AgsaError(f"{place}: {amount:,.0f} {things} are more than the limit of {limit:,}.")

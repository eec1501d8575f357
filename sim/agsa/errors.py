"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable


class AgsaError(Exception):
    """A mistake in a user's input or plug-in. Shown as its message alone, with no traceback."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, or else all of them."""
    known = sorted(choices)
    nearest = difflib.get_close_matches(word.lower(), known, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none to choose from."

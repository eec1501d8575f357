"""Settings for a process that agsa owns: a command or a job, never a user's own program."""

import atexit
import gc


def start_and_end_quickly() -> None:
    """Numba makes many long-lived objects, which the collector would walk again and again."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

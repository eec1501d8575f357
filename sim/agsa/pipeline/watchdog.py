"""End a job that has stopped making progress."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def watchdog(work: str, limit_s: float) -> Iterator[Callable[[], None]]:
    """Gives a function to call at least every `limit_s` seconds, or else the process is ended.

    A thread does the watching because compiled code takes no signals, but does release the GIL.
    """
    progress, finished = threading.Event(), threading.Event()

    def watch() -> None:
        while progress.wait(min(limit_s, threading.TIMEOUT_MAX)):
            progress.clear()
            if finished.is_set():
                return
        sys.stdout.flush()
        print(
            f"Error: {work} made no progress for {limit_s:g} s and was stopped. Look for a loop "
            "that never ends or, if it is only slow, raise time_limit_s in the study.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield progress.set
    finally:
        finished.set()
        progress.set()

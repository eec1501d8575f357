"""The way in to every reader of tasks and platforms."""

from os import PathLike

import numpy as np
import polars as pl

from agsa.errors import AgsaError
from agsa.formats import platform_table, task_table
from agsa.formats.contents import Machines, Tasks
from agsa.formats.files import File, load
from agsa.formats.options import PlatformOptions, TaskOptions
from agsa.formats.selection import select

Source = str | PathLike[str] | pl.DataFrame | np.ndarray


def read_tasks(source: Source, options: TaskOptions | None = None) -> Tasks:
    """Tasks from a file in any format, a frame, or an array of sizes in MI."""
    options = options or TaskOptions()
    return select(task_table.read(_opened(source, "size_mi"), options), options)


def read_platform(source: Source, options: PlatformOptions | None = None) -> Machines:
    """Machines from a file in any format, a frame, or an array of speeds in MIPS."""
    return platform_table.read(_opened(source, "mips"), options or PlatformOptions())


def _opened(source: Source, column: str) -> File | pl.DataFrame:
    if isinstance(source, np.ndarray):
        if source.ndim != 1:
            raise AgsaError(f"An array of {column} has one dimension, not {source.ndim}.")
        return pl.DataFrame({column: source})
    return source if isinstance(source, pl.DataFrame) else load(source)

"""The options that say how to read a user's files, for each command that takes them."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Platform = Annotated[
    str | None, Option(metavar="FILE", help="Machines, or a built-in name (agsa list).")
]
Format = Annotated[
    str | None, Option(metavar="NAME", help="The tasks' format, if it is not recognised.")
]
Columns = Annotated[
    list[str] | None,
    Option(metavar="OURS=THEIRS", help="A column's name, as in runtime_min=Elapsed."),
]
PlatformColumns = Annotated[
    list[str] | None, Option(metavar="OURS=THEIRS", help="A column of the platform.")
]
Decimal = Annotated[
    Literal[".", ","] | None, Option(help="The files' decimal mark, if it is ambiguous.")
]
Edges = Annotated[Path | None, Option(metavar="FILE", help="A table of edges.")]
Machines = Annotated[int | None, Option(min=1, help="For an ETC file with no header.")]
Jobs = Annotated[int | None, Option(help="Keep only the first so many jobs.")]
ParallelJobs = Annotated[
    str | None, Option(metavar="split|drop", help="What to do with multi-processor jobs.")
]
Window = Annotated[
    tuple[float, float] | None,
    Option(metavar="START END", help="Keep the jobs submitted in this span."),
]
ReferenceMips = Annotated[float | None, Option(help="The speed at which runtimes were recorded.")]

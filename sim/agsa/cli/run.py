"""`agsa run`."""

from pathlib import Path
from typing import Annotated

import typer

CONTEXT = {"allow_extra_args": True, "ignore_unknown_options": True}


def command(
    context: typer.Context,
    study: Annotated[Path, typer.Argument(metavar="STUDY.yaml", help="The study to run.")],
    cores: Annotated[
        str, typer.Option("--cores", "-c", metavar="N", help="How many cores to use.")
    ] = "all",
) -> None:
    """Run a study into results/ and reports/ here. Further flags go to Snakemake."""
    from agsa.pipeline.launch import launch

    raise typer.Exit(launch(study, cores=cores, flags=context.args))

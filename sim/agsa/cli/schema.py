"""`agsa schema`."""

from typing import Annotated

import typer

from agsa.cli.output import print_json


def command(kind: Annotated[str, typer.Argument(help="The kind of study.")] = "grid") -> None:
    """Print the JSON Schema of study files, for an editor."""
    from agsa.study.load import study_schema

    print_json(study_schema(kind))

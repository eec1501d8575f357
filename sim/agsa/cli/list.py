"""`agsa list`."""

import textwrap
from typing import Annotated, Any

import typer

from agsa.cli.output import print_json, print_table


def command(
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """List the built-in schedulers, their parameters and what they need to know, and platforms."""
    schedulers, platforms = _schedulers(), _platforms()
    if as_json:
        print_json({"schedulers": schedulers, "platforms": platforms})
        return
    for name, own in schedulers.items():
        settings = [f"{key}={str(value).lower()}" for key, value in own["parameters"].items()]
        typer.secho(name, bold=True)
        for line in (
            f"{own['description']} ({own['paper']})" if own["paper"] else own["description"],
            f"Knows: {', '.join(own['knows']) or 'nothing (it is blind)'}",
            f"Parameters: {', '.join(settings) or 'none'}",
        ):
            typer.echo(textwrap.indent(textwrap.fill(line, 76), "    "))
    typer.echo()
    sizes = [(name, *(f"{n:,g}" for n in own.values())) for name, own in platforms.items()]
    print_table(sizes, ("Platform", "Sites", "Machines", "Total MIPS", "Broker Mbps"))


def _schedulers() -> dict[str, dict[str, Any]]:
    from agsa.grid.catalogue import load_scheduler
    from agsa.kernel.plugins import builtin_names
    from agsa.kernel.spec import Spec

    choices = [load_scheduler(Spec(name)) for name in builtin_names("agsa.grid.schedulers")]
    return {
        choice.name: {
            "parameters": choice.settings,
            "knows": choice.knows,
            "description": choice.description,
            "paper": choice.paper,
        }
        for choice in choices
    }


def _platforms() -> dict[str, dict[str, Any]]:
    from agsa.study.grid.builtin_platforms import BUILT_IN, builtin_platform

    platforms = {name: builtin_platform(name) for name in BUILT_IN}
    return {
        name: {
            "sites": len(platform.sites),
            "machines": len(platform),
            "total_mips": float(platform.mips.sum()),
            "broker_mbps": platform.broker_mbps,
        }
        for name, platform in platforms.items()
    }

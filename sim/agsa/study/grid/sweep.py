"""A list is an axis: turn one entry of a study file into the combinations that it stands for."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from pydantic import ConfigDict, PlainValidator

from agsa.study.kind import Section

MAX_SCENARIOS = 100_000

_PLAIN_LISTS = ("outages", "window_s")  # lists that are one value; a list of such lists is an axis


def _allow_lists(schema: dict[str, Any]) -> None:
    for key, one in schema["properties"].items():
        about = {"description": one.pop("description")} if "description" in one else {}
        value = {"anyOf": [one, {"const": "none"}]}
        # Each generator has its own schema, and a list of them names others too.
        several = {"type": "array", "contains" if key == "generator" else "items": value}
        schema["properties"][key] = about | {"anyOf": [value, several]}


class Swept(Section):
    """A mapping in which the study file may give any value as a list. Here each has one value."""

    model_config = ConfigDict(json_schema_extra=_allow_lists)


def sweep_of(parse: Callable[[Any], Any], written_as: Any) -> PlainValidator:
    """Validate an entry as the list of its combinations, each given to `parse`."""

    def validate(entry: Any) -> list[Any]:
        return [parse(one) for one in combinations(entry)]

    return PlainValidator(validate, json_schema_input_type=written_as)


def combinations(node: Any, key: str = "") -> list[Any]:
    """Each way to choose one value from every list in `node`. The word `none` becomes None."""
    if isinstance(node, dict):
        choices = [combinations(value, str(name)) for name, value in node.items()]
        refuse_too_many(math.prod(map(len, choices)))
        return [dict(zip(node, chosen, strict=True)) for chosen in itertools.product(*choices)]
    if not isinstance(node, list):
        return [None if node == "none" else node]
    if key in _PLAIN_LISTS and not any(isinstance(item, list) for item in node):
        return [node]
    if not node:
        raise ValueError(f"The list{f' under {key!r}' if key else ''} is empty.")
    found: list[Any] = []
    for item in node:
        found += combinations(item, key)
        refuse_too_many(len(found))
    return found


def refuse_too_many(scenarios: int) -> None:
    if scenarios > MAX_SCENARIOS:
        raise ValueError(f"This makes {scenarios:,} scenarios; the limit is {MAX_SCENARIOS:,}.")


def exactly_one(section: Section, *keys: str) -> None:
    if sum(getattr(section, key) is not None for key in keys) != 1:
        raise ValueError(f"Give exactly one of: {', '.join(keys)}.")


def at_most_one(section: Section, *keys: str) -> None:
    if sum(getattr(section, key) is not None for key in keys) > 1:
        raise ValueError(f"Give only one of: {', '.join(keys)}.")

"""Name scenarios by what sets them apart, and give each key that varies a column."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from agsa.formats.options import PlatformOptions
from agsa.study.grid.scenario import Scenario

Value = str | int | float | bool | None
Keys = dict[str, Value]


def name_scenarios(scenarios: Sequence[Scenario]) -> list[tuple[str, Keys]]:
    """For each of these distinct scenarios, its label and its value on each axis."""
    columns: list[Keys] = [{} for _ in scenarios]
    words: list[list[str]] = [[] for _ in scenarios]
    for part in ("platform", "workload", "conditions"):
        sections = [getattr(scenario, part) for scenario in scenarios]
        names = [section.label if section else "unrelated machines" for section in sections]
        flat = {id(section): _keys(section, part) for section in _distinct(sections)}
        namesakes: dict[str, dict[int, Keys]] = defaultdict(dict)
        for name, section in zip(names, sections, strict=True):
            namesakes[name][id(section)] = flat[id(section)]
        varying = {name: _varying(list(own.values())) for name, own in namesakes.items()}
        axes = list(dict.fromkeys(key for keys in varying.values() for key in keys))
        for name, section, row, label in zip(names, sections, columns, words, strict=True):
            keys = flat[id(section)]
            if part != "conditions" or any(namesakes):
                row[part] = name
            row |= {axis: keys.get(axis) for axis in axes}
            label += [name] if name and len(namesakes) > 1 else []
            label += [f"{key}={_text(keys.get(key))}" for key in varying[name]]
    if len({scenario.order for scenario in scenarios}) > 1:
        for scenario, row, label in zip(scenarios, columns, words, strict=True):
            row["order"] = scenario.order
            label.append(scenario.order)
    return [
        (", ".join(label or [f"{row['platform']}, {row['workload']}"]), row)
        for label, row in zip(words, columns, strict=True)
    ]


def _distinct(sections: list[Any]) -> list[Any]:
    return list({id(section): section for section in sections}.values())


def _keys(section: Any, part: str) -> Keys:
    keys = _flatten(section.model_dump(mode="json", exclude={"name"})) if section else {}
    if part != "platform":
        return keys
    also_for_tasks = ("file", *PlatformOptions.model_fields)
    return {f"platform_{k}" if k.startswith(also_for_tasks) else k: v for k, v in keys.items()}


def _flatten(node: dict[str, Any], prefix: str = "") -> Keys:
    flat: Keys = {}
    for key, value in node.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}_")
        elif value is not None:
            flat[prefix + key] = str(value) if isinstance(value, list) else value
    return flat


def _varying(entries: list[Keys]) -> list[str]:
    """The keys that tell these apart, less those that are only present or absent with another."""

    def kinds(keys: list[str]) -> int:
        return len({tuple(entry.get(key) for key in keys) for entry in entries})

    every = dict.fromkeys(key for entry in entries for key in entry)
    kept = [key for key in every if kinds([key]) > 1]
    for key in reversed(kept.copy()):
        others = [other for other in kept if other != key]
        one_value = len({entry[key] for entry in entries if key in entry}) == 1
        if one_value and kinds(others) == kinds(kept):
            kept = others
    return kept


def _text(value: Value) -> str:
    return repr(value).removesuffix(".0").lower() if not isinstance(value, str) else value

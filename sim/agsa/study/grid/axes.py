"""Name scenarios by what sets them apart, and give each key that varies a column."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from agsa.errors import AgsaError
from agsa.formats.options import PlatformOptions
from agsa.study.grid.conditions import Conditions
from agsa.study.grid.scenario import Scenario

Value = str | int | float | bool | None
Keys = dict[str, Value]

_PARTS = ("platform", "workload", "conditions")
_STEADY = Conditions().model_dump(exclude_none=True)


def name_scenarios(scenarios: Sequence[Scenario]) -> list[tuple[str, Keys]]:
    """For each of these distinct scenarios, its label and its value on each axis."""
    parts = [_name_part(part, [getattr(own, part) for own in scenarios]) for part in _PARTS]
    if len({scenario.order for scenario in scenarios}) > 1:
        parts.append([([own.order], {"order": own.order}) for own in scenarios])
    named = []
    for pieces in zip(*parts, strict=True):
        axes = {axis: value for _, own in pieces for axis, value in own.items()}
        words = [word for own, _ in pieces for word in own]
        named.append((", ".join(words) or f"{axes['platform']}, {axes['workload']}", axes))
    label, uses = Counter(label for label, _ in named).most_common(1)[0]
    if uses > 1:
        raise AgsaError(f"Two scenarios would be called '{label}'. Give one another 'name'.")
    return named


def _name_part(part: str, sections: list[Any]) -> list[tuple[list[str], Keys]]:
    """Each platform's, workload's or conditions' words in a label, and its axes."""
    namesakes = defaultdict(list)
    for section in {id(section): section for section in sections}.values():
        name = section.label if section else "unrelated machines"
        namesakes[name].append((section, _keys(section, part)))
    varying = {name: _varying([keys for _, keys in own]) for name, own in namesakes.items()}
    axes = dict.fromkeys(key for keys in varying.values() for key in keys)
    named = {}
    for name, own in namesakes.items():
        for section, keys in own:
            shown = varying[name]
            if part == "conditions" and len(shown) > 1:  # only what is amiss, to keep it short
                shown = [key for key in shown if keys.get(key) != _STEADY.get(key)]
            words = [name] if name and len(namesakes) > 1 else []
            words += [f"{key}={_text(keys.get(key))}" for key in shown]
            if not words and (varying[name] or len(namesakes) > 1):
                words = ["steady" if keys == _STEADY else "baseline"]
            row: Keys = {part: name} if any(namesakes) else {}
            named[id(section)] = words, row | {axis: keys.get(axis) for axis in axes}
    return [named[id(section)] for section in sections]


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

"""Numbers and lists as a reader wants them."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from agsa.report.content import Name, Text

MISSING = "–"


def number(value: Any) -> str:
    """Any cell as text: numbers to three significant digits, but whole from 100 up."""
    if value is None:
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else "∞"
    if value == 0 or 99.95 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:#.3g}"


def rough(value: float) -> str:
    """Two significant digits, for a sentence."""
    return level(float(f"{value:.2g}") + 0.0)


def level(value: Any) -> str:
    """A setting, such as a point on an axis, without rounding or trailing zeros."""
    return f"{value:,.10g}" if isinstance(value, float) else number(value)


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "< 0.1%"
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 else f"{share:,.0%}"


def margin(share: float) -> str:
    return f"{level(100 * share)}%"


def ratio(value: float) -> str:
    return f"{value:.3f}" if value < 10 else number(float(value))


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun if amount == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return re.sub("(?<=[^aeiou])y$", "ie", noun) + "s"


def listed(items: Iterable[str | Text], last: str = "and", most: int = 6) -> Text:
    """As in "a, b and c". Items past `most` are only counted."""
    shown = list(items)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    parts: list[str | Text] = []
    for place, item in enumerate(shown):
        parts += ["" if place == 0 else ", " if place < len(shown) - 1 else f" {last} ", item]
    return Text(*parts)


def point(values: Iterable[Any]) -> str:
    """A place on several axes."""
    return " · ".join("none" if value is None else level(value) for value in values)


def together(axis: str, companions: Iterable[str]) -> str:
    """An axis, and those that move in step with it."""
    others = str(listed(companions, most=3))
    return f"{axis} (with {others})" if others else axis


def names(policies: Iterable[str], last: str = "and", most: int = 6) -> Text:
    return listed(map(Name, policies), last, most)


def change(ratio: float) -> str:
    """A ratio in words, as in "12% below"."""
    if ratio >= 2:
        return f"{number(float(ratio))} times"
    return f"{percent(abs(ratio - 1))} {'below' if ratio < 1 else 'above'}"


def interval(low: float | None, high: float | None) -> str:
    """The interval of a ratio, or nothing if the ratio is exact or has none."""
    if low is None or high is None or low == high:
        return ""
    return f"ratio {ratio(low)} to {ratio(high)} at 95%"


def span(values: Iterable[float], show: Callable[[float], str] = number) -> str:
    """The least and the greatest, or one of them if they read alike."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(show, (ordered[0], ordered[-1]))))

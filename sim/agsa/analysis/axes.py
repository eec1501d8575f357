"""The axes of a sweep, and the regions of it that a set of scenarios fills."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

Region = dict[str, list[Any]]  # the values allowed on each axis that it restricts

_NOT_AXES = ("scenario", "position", "objective", "higher_is_better", "random")
_SEEDS = 12


def axes(scenarios: pl.DataFrame) -> list[str]:
    """The columns of the table `scenarios` that vary."""
    return [c.name for c in scenarios if c.name not in _NOT_AXES and c.n_unique() > 1]


def levels(scenarios: pl.DataFrame, axis: str) -> list[Any]:
    """An axis's values: numbers in order, and words as the study lists them."""
    values = scenarios[axis].unique(maintain_order=True)
    return (values.sort() if values.dtype.is_numeric() else values).to_list()


def regions(
    scenarios: pl.DataFrame, members: Collection[str], most: int = 2
) -> tuple[list[Region], list[str]]:
    """A few large regions that hold only these scenarios, and the members that they leave out."""
    values = {axis: levels(scenarios, axis) for axis in axes(scenarios)}
    inside = scenarios["scenario"].is_in(list(members)).to_numpy()
    places = np.array(
        [[own.index(value) for value in scenarios[axis]] for axis, own in values.items()], int
    ).reshape(len(values), len(scenarios))
    found: list[Region] = []
    left = inside.copy()
    while left.any() and len(found) < most:
        seeds = np.flatnonzero(left)
        grown = [
            _grown(places, inside, seed, order)
            for seed in seeds[:: -(-len(seeds) // _SEEDS)]
            for order in (
                range(len(places))[::-1],
                range(len(places)),
            )  # on a tie, name the first axes
        ]
        allowed, covered = max(grown, key=lambda region: np.sum(region[1] & left))
        if (covered & ~inside).any():  # the axes do not tell these scenarios apart
            break
        left &= ~covered
        found.append(
            {
                axis: [own[place] for place in sorted(set(places[k, covered]))]
                for k, (axis, own) in enumerate(values.items())
                if not allowed[k].all()
            }
        )
    return found, scenarios["scenario"].filter(left).to_list()


def _grown(
    places: np.ndarray, inside: np.ndarray, seed: int, order: range
) -> tuple[np.ndarray, np.ndarray]:
    """Widen one scenario, an axis at a time, as far as it takes in no outsider.

    Returns which scenarios each axis allows, and which all of them do.
    """
    allowed = places == places[:, [seed]]
    for whole_axes_only in (True, False):
        for axis in order:
            outsiders = np.delete(allowed, axis, axis=0).all(axis=0) & ~inside
            if not (whole_axes_only and outsiders.any()):
                allowed[axis] |= ~np.isin(places[axis], places[axis, outsiders])
    return allowed, np.asarray(allowed.all(axis=0))

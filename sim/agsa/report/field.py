"""What the sections of a comparison share: who is compared, on what, and how each is drawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from agsa.analysis.axes import Region, axes, heartland, levels, regions
from agsa.analysis.comparisons import both_ways
from agsa.analysis.database import Database
from agsa.report import words
from agsa.report.content import Column
from agsa.report.theme import Palette
from agsa.study.kind import Study

_MOST_TERMS = 3  # in a sentence on two regions; the map of winners tells the rest


@dataclass(frozen=True)
class Field:
    db: Database
    study: Study
    measure: str  # the objective in words, as in "makespan"
    unit: str = ""
    usual: Sequence[str] = ()  # policies that keep their colour from study to study

    @property
    def policy(self) -> str:
        """The column that names what is compared."""
        return self.study.subject

    @property
    def noun(self) -> str:
        return self.policy.replace("_", " ")

    @property
    def heading(self) -> Column:
        return Column(self.noun.capitalize(), code=True)

    @property
    def label(self) -> str:
        return self.measure[:1].upper() + self.measure[1:] + (f" ({self.unit})" * bool(self.unit))

    @cached_property
    def scenarios(self) -> pl.DataFrame:
        return self.db.table("scenarios")

    @cached_property
    def axes(self) -> dict[str, str]:
        """The axes that vary, and what to call each."""
        return {axis: words.together(axis, own) for axis, own in axes(self.scenarios).items()}

    @cached_property
    def ranking(self) -> pl.DataFrame:
        return self.db.table("ranking")

    @cached_property
    def overall(self) -> pl.DataFrame:
        """Each pair across scenarios, both ways. With one scenario, that scenario's test."""
        alone = self.db.value("SELECT count(DISTINCT scenario) FROM scores") == 1
        return both_ways(self.db.table("comparisons" if alone else "overall"))

    @cached_property
    def policies(self) -> list[str]:
        """Best first, by the size of the effect: mean ranks would reward trifling leads."""
        ranked = self.ranking.sort(pl.col("ratio_to_best").round_sig_figs(9), maintain_order=True)
        every = sorted(self.db.table("scores")[self.policy].unique())
        return list(dict.fromkeys([*ranked[self.policy], *every]))

    @cached_property
    def foil(self) -> str:
        """What to contrast the best with: the customary baseline if it trails, or the worst."""
        trailing = [name for name in self.usual[:1] if name in self.policies[2:]]
        return trailing[0] if trailing else self.policies[-1]

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.policies, self.usual)

    def leaders_and_foil(self, most: int) -> list[str]:
        leaders = [name for name in self.policies if name != self.foil][: most - 1]
        return [name for name in self.policies if name in (*leaders, self.foil)]

    def table(self, name: str) -> pl.DataFrame:
        return self.ordered(self.db.table(name))

    def ordered(self, frame: pl.DataFrame, by_policy: bool = True) -> pl.DataFrame:
        """Rows by scenario as the study lists them, then by policy from the best."""
        orders = {"scenario": self.scenarios["scenario"].to_list(), self.policy: self.policies}
        keys = [
            pl.col(name).replace_strict(order, range(len(order)), default=len(order))
            for name, order in orders.items()
            if name in frame.columns and (by_policy or name != self.policy)
        ]
        return frame.sort(keys, maintain_order=True) if keys else frame

    def where(self, members: Collection[str]) -> str:
        """These scenarios in few words, as in "in 8 scenarios, where tasks is at most 25"."""
        if len(members) == len(self.scenarios):
            return "in every scenario" if len(members) > 1 else "in this scenario"
        amount = f"in {words.count(len(members), 'scenario')}"
        if len(members) >= 0.9 * len(self.scenarios):
            return f"in {len(members):,} of the {len(self.scenarios):,} scenarios"
        found = regions(self.scenarios, members)
        if len(found) == 1 or 0 < sum(map(len, found)) <= _MOST_TERMS:
            return f"{amount}, where {', and where '.join(map(self._in_words, found))}"
        region, held, size = heartland(self.scenarios, members)
        if not region or 2 * held < len(members) or 2 * held <= size or held == 1:
            return amount
        if held == len(members):
            return f"in {held:,} of the {size:,} scenarios where {self._in_words(region)}"
        share = (
            f"{held:,} of the {size:,}" if held < size else "both" if size == 2 else f"all {size:,}"
        )
        return f"{amount}, including {share} where {self._in_words(region)}"

    def _in_words(self, region: Region) -> str:
        terms = (
            f"{self.axes[axis]} is {_values(allowed, levels(self.scenarios, axis))}"
            for axis, allowed in region.items()
        )
        return str(words.listed(terms))


def _values(allowed: list, every: list) -> str:
    """Some of an axis's values, in the fewest words."""

    def named(values: list) -> str:
        return str(words.listed(("unset" if v is None else words.level(v) for v in values), "or"))

    numbers = [value for value in every if isinstance(value, int | float)]
    if None in allowed and len(allowed) > 1:
        return f"unset or {_values([value for value in allowed if value is not None], every)}"
    if len(allowed) > 1 and allowed == [value for value in every if value is not None]:
        return "set"
    if len(allowed) > 1 and numbers:
        if allowed == numbers[: len(allowed)]:
            return f"at most {named(allowed[-1:])}"
        if allowed == numbers[-len(allowed) :]:
            return f"at least {named(allowed[:1])}"
        if len(allowed) > 2 and allowed == [n for n in numbers if allowed[0] <= n <= allowed[-1]]:
            return f"{named(allowed[:1])} to {named(allowed[-1:])}"
    if len(allowed) > max(2, len(every) / 2) and None not in every:
        return f"not {named([value for value in every if value not in allowed])}"
    return named(allowed)

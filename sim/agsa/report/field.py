"""What the sections of a comparison share: who is compared, on what, and how each is drawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from agsa.analysis.axes import Region, levels, regions
from agsa.analysis.comparisons import both_ways
from agsa.analysis.database import Database
from agsa.report import words
from agsa.report.content import Column
from agsa.report.theme import Palette
from agsa.study.kind import Study

_LONGEST_PLACE = 150  # characters; the map of winners tells the rest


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
    def palette(self) -> Palette:
        return Palette(self.policies, self.usual)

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
        for most in (2, 1):
            found, left = regions(self.scenarios, members, most)
            text = ", or ".join(f"where {self._in_words(region)}" for region in found)
            if len(text) <= _LONGEST_PLACE and len(left) < len(members) / 2:
                return f"{amount}, {'most of them ' * bool(left)}{text}"
        return amount

    def _in_words(self, region: Region) -> str:
        terms = (
            f"{axis} is {_values(allowed, levels(self.scenarios, axis))}"
            for axis, allowed in region.items()
        )
        return str(words.listed(terms))


def _values(allowed: list, every: list) -> str:
    """Some of an axis's values, in the fewest words."""

    def named(values: list) -> str:
        return str(
            words.listed(("none" if v is None else words.level(v) for v in values), "or", 99)
        )

    if len(allowed) > 2:
        if all(isinstance(value, int | float) for value in every):
            if allowed == every[: len(allowed)]:
                return f"at most {named(allowed[-1:])}"
            if allowed == every[-len(allowed) :]:
                return f"at least {named(allowed[:1])}"
        if len(allowed) > len(every) / 2:
            return f"not {named([value for value in every if value not in allowed])}"
    return named(allowed)

"""What the sections of a comparison share: who is compared, on what, and how each is drawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from agsa.analysis.axes import Region, regions
from agsa.analysis.comparisons import both_ways
from agsa.analysis.database import Database
from agsa.report import words
from agsa.report.content import Column, Text
from agsa.report.theme import Palette
from agsa.study.kind import Study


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
        """Best first."""
        every = sorted(self.db.table("scores")[self.policy].unique())
        return list(dict.fromkeys([*self.ranking[self.policy], *every]))

    @cached_property
    def palette(self) -> Palette:
        return Palette(sorted(self.policies), self.usual)

    def table(self, name: str) -> pl.DataFrame:
        return self.ordered(self.db.table(name))

    def ordered(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Rows by scenario as the study lists them, then by policy from the best."""
        orders = {"scenario": self.scenarios["scenario"].to_list(), self.policy: self.policies}
        keys = [
            pl.col(name).replace_strict(order, range(len(order)), default=len(order))
            for name, order in orders.items()
            if name in frame.columns
        ]
        return frame.sort(keys, maintain_order=True) if keys else frame

    def where(self, members: Collection[str]) -> Text:
        """These scenarios in words, as in "where tasks is 10 or 25"."""
        if len(members) == len(self.scenarios):
            return Text("in every scenario" if len(members) > 1 else "in this scenario")
        found, left = regions(self.scenarios, members)
        if len(left) > len(members) / 2:
            return Text("in scenarios such as ", words.listed([f"“{s}”" for s in left[:2]]))
        parts = [f"where {_in_words(region)}" for region in found]
        parts += [f"in {words.count(len(left), 'other scenario')}"] if left else []
        return Text("; and ".join(parts))


def _in_words(region: Region) -> str:
    def values(allowed: list) -> Text:
        return words.listed(("none" if v is None else words.level(v) for v in allowed), "or", 8)

    return str(words.listed(f"{axis} is {values(allowed)}" for axis, allowed in region.items()))

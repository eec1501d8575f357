"""The paired comparison of a study's objective, as sections."""

from agsa.analysis.database import Database
from agsa.report.content import Section, Table
from agsa.study.kind import Study


def sections(db: Database, study: Study) -> list[Section]:
    """The report of a kind that has no page of its own."""
    table = Table(
        name="comparisons",
        title="Every pair in every scenario",
        caption="The ratio is a ÷ b, with its 95% interval. The verdict is about a.",
        data=db.table("comparisons"),
    )
    return [Section("ratios", "Ratios and verdicts", [table])]

"""The sections of a grid study's report, in the order in which a reader needs them."""

from agsa.analysis.database import Database
from agsa.report.comparison import compared
from agsa.report.content import Section
from agsa.report.field import Field
from agsa.report.grid import answer, authors, inputs, metrics, reasons, replication, workflows
from agsa.study.kind import Study

# In the order of the theme's colours.
USUAL = ("wq", "wqr", "maxmin", "minmin", "sufferage", "dfpltf", "xsufferage", "heft")

MEASURES = {
    "makespan_s": ("makespan", "s"),
    "mean_response_s": ("mean response time", "s"),
    "p95_response_s": ("95th-percentile response time", "s"),
    "mean_slowdown": ("mean slowdown", ""),
    "wasted_fraction": ("waste", "÷ useful work"),
}


def field_of(db: Database, study: Study) -> Field:
    """Its `palette` has the colours that the schedulers have throughout the study's report."""
    return Field(db, study, *MEASURES[db.value("SELECT objective FROM scenarios")], USUAL)


def sections(db: Database, study: Study) -> list[Section]:
    field = field_of(db, study)
    return [
        answer.section(field),
        *compared(field),
        replication.section(field),
        *workflows.sections(field),
        reasons.section(field),
        metrics.section(field),
        authors.section(field),
        inputs.section(field),
    ]

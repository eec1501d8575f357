"""The report of a community study: the answer, each model that it uses, then the statistics."""

from agsa.analysis.database import Database
from agsa.report import comparison
from agsa.report.community import rings, sites, turns
from agsa.report.content import Section
from agsa.report.field import Field
from agsa.study.kind import Study

_MEASURES = {"benefit": ("benefit", ""), "mean_response_s": ("mean response time", "s")}
_PARTS = {"sites": sites.part, "turns": turns.part, "rings": rings.part}


def sections(db: Database, study: Study) -> list[Section]:
    field = Field(db, study, *_MEASURES[db.value("SELECT objective FROM scenarios")])
    parts = [part(field) for model, part in _PARTS.items() if model in field.scenarios["model"]]
    blocks = [block for part in parts for block in part.answer] + comparison.too_few(field)
    answer = Section("answer", "The answer", blocks)
    return [answer, *(part.section for part in parts), *comparison.compared(field)]

"""The report of a community study: the answer, each model that it uses, then the statistics."""

from agsa.analysis.database import Database
from agsa.report import comparison
from agsa.report.community import rings, sites, turns
from agsa.report.content import Section
from agsa.report.theme import Palette
from agsa.study.kind import Study

_PARTS = {"sites": sites.part, "turns": turns.part, "rings": rings.part}


def sections(db: Database, study: Study) -> list[Section]:
    palette = Palette(db.frame("SELECT DISTINCT policy FROM runs ORDER BY policy")["policy"])
    models = db.table("scenarios")["model"].to_list()
    parts = [part(db, palette) for model, part in _PARTS.items() if model in models]
    answer = Section("answer", "The answer", [block for part in parts for block in part.answer])
    return [answer, *(part.section for part in parts), *comparison.sections(db, study)]

"""Add the analysis of a study to its database.

Every study gets the statistics of its objective. A kind may add tables, with
`add_tables(db, study)` in `agsa.analysis.KIND.tables`; `settle_objective(db)` there runs first,
for a kind whose scenarios may disagree on the objective. A study that says
`claims: NAME` also gets `agsa.analysis.KIND.published.NAME`: its `add_tables`, if it has one,
and then its `CLAIMS`.
"""

import importlib
from types import ModuleType

import duckdb

from agsa.analysis.claims import Claims
from agsa.analysis.database import Database
from agsa.analysis.ranking import add_statistics
from agsa.errors import AgsaError, suggestion
from agsa.kernel.sources import PACKAGE
from agsa.study.kind import Study


def analyse(connection: duckdb.DuckDBPyConnection, study: Study) -> None:
    db = Database(connection)
    check_claims(study)
    kind, source = of_kind("analysis", study, "tables"), published("analysis", study)
    if kind is not None and hasattr(kind, "settle_objective"):
        kind.settle_objective(db)
    add_statistics(db, study)
    for module in (kind, source):
        if module is not None and hasattr(module, "add_tables"):
            module.add_tables(db, study)
    db.store("claims", (source.CLAIMS if source else Claims("")).judged(db))


def check_claims(study: Study) -> None:
    """Refuse a study that names a set of claims that its kind does not have."""
    known = _published_names("analysis", study.kind)
    if study.claims and study.claims not in known:
        raise AgsaError(f"Unknown claims '{study.claims}'. {suggestion(study.claims, known)}")


def of_kind(layer: str, study: Study, name: str) -> ModuleType | None:
    """The module `agsa.LAYER.KIND.NAME`, if the study's kind has one."""
    exists = (PACKAGE / layer / study.kind / f"{name}.py").is_file()
    return importlib.import_module(f"agsa.{layer}.{study.kind}.{name}") if exists else None


def published(layer: str, study: Study) -> ModuleType | None:
    """A layer's module for the published work that the study repeats, if there is one."""
    module = _published_names(layer, study.kind).get(study.claims or "")
    return importlib.import_module(module) if module else None


def _published_names(layer: str, kind: str) -> dict[str, str]:
    folder = PACKAGE / layer / kind / "published"
    return {
        path.stem.replace("_", "-"): f"agsa.{layer}.{kind}.published.{path.stem}"
        for path in folder.glob("[!_.]*")
    }

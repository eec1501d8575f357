"""Miniature grid studies, written as keyword arguments."""

from pathlib import Path

from agsa.analysis.database import Database
from agsa.study.grid.inputs import Inputs
from agsa.study.inline import run_inline
from agsa.study.load import parse_study

SMALLEST = {
    "replications": 3,
    "schedulers": ["wq"],
    "platforms": "homogeneous",
    "workloads": {"tasks": 10, "size": "small"},
}


def study(folder=Path(), **keys):
    return parse_study(SMALLEST | keys, folder / "study.yaml")


def first_case(study):
    return study.cases()[0]


def runs_of(count, folder=Path(), **keys):
    """The first scenario's first replications."""
    own, inputs = study(folder, **keys), Inputs(folder)
    return [first_case(own).scenario.run(own.seed, number, inputs) for number in range(count)]


def results(folder=Path(), **keys):
    return Database(run_inline(study(folder, **keys)))

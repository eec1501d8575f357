"""The keys of a grid study."""

import functools
import itertools
import json
import math
import operator
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from agsa.errors import AgsaError, suggestion
from agsa.kernel.plugins import source_file
from agsa.kernel.spec import Spec
from agsa.study.grid.axes import name_scenarios
from agsa.study.grid.conditions import Conditions
from agsa.study.grid.plan import SCHEDULERS, Case, Entrant, plan
from agsa.study.grid.platforms import BuiltIn, Generated, PlatformFile, parse_platform
from agsa.study.grid.scenario import Order, Scenario
from agsa.study.grid.sweep import refuse_too_many, sweep_of
from agsa.study.grid.workloads.registry import SOURCES, parse_workload
from agsa.study.kind import MAX_RUNS, Axis, Section, Shard, Study, listed

MAX_SCHEDULERS = 1000

# The column of `runs` that each objective minimises.
OBJECTIVES = {
    "makespan": "makespan_s",
    "mean_response": "mean_response_s",
    "p95_response": "p95_response_s",
    "slowdown": "mean_slowdown",
    "waste": "wasted_fraction",
}
Objective = Literal["makespan", "mean_response", "p95_response", "slowdown", "waste"]

# Each entry as written becomes the list of its combinations.
PlatformEntry = Annotated[Any, sweep_of(parse_platform, str | BuiltIn | PlatformFile | Generated)]
WorkloadEntry = Annotated[
    Any, sweep_of(parse_workload, functools.reduce(operator.or_, SOURCES, str))
]
ConditionsEntry = Annotated[
    Any, sweep_of(lambda one: Conditions.model_validate(one or {}), Conditions)
]


class Sweep(Section):
    """Further scenarios. What is left out here is the study's own."""

    platforms: Axis[PlatformEntry] | None = None
    workloads: Axis[WorkloadEntry] | None = None
    conditions: Axis[ConditionsEntry] | None = None
    order: Axis[Order] | None = None
    replications: int | None = Field(default=None, ge=1, le=MAX_RUNS)
    record: bool | None = None


class GridStudy(Study):
    """Schedulers compared on every combination of platform, workload and conditions."""

    distinct_tables: ClassVar = (*Study.distinct_tables, "schedulers", "machines")

    schedulers: Axis[str]
    """Each is NAME[:key=value,...] or FILE.py[:key=value,...]. A value may be a list: [2,3]."""
    platforms: Axis[PlatformEntry] | None = None
    """Built-in names, files or generated platforms. Cost matrices need none."""
    workloads: Axis[WorkloadEntry] | None = None
    """Files or generated workloads."""
    conditions: Axis[ConditionsEntry] | None = None
    """How the grid misbehaves. By default it is steady and described exactly."""
    order: Axis[Order] = Field(default=["shuffled"])
    """Whether each replication shuffles the machines, and the tasks of a bag from a file."""
    sweeps: Axis[Sweep] | None = None
    """For scenarios that are not one product: several products, each with its own keys."""
    objective: Objective | None = None
    """What is compared: by default makespan, or mean_response where tasks have release times."""
    tune: Axis[str] | None = None
    """Schedulers with lists of settings. Each runs with the one that did best on other seeds."""
    tuning_replications: int = Field(default=30, ge=1, le=MAX_RUNS)
    record: bool | None = None
    """Keep each scenario's first schedule. By default, a few small scenarios keep theirs."""
    runs_per_job: int | None = Field(default=None, ge=1)
    """By default a job takes some tens of seconds. It has no effect on the results."""

    @field_validator("schedulers", "tune")
    @classmethod
    def _check_names(cls, texts: list[str] | None, info: ValidationInfo) -> list[str] | None:
        for text in texts or ():
            try:
                spec = Spec.parse(text, info.context["folder"])  # type: ignore[index]
                source_file(spec, SCHEDULERS)
            except AgsaError as error:
                raise ValueError(str(error)) from None
            settings = math.prod(value.count(",") + 1 for _, value in spec.settings)
            if settings > MAX_SCHEDULERS:
                raise ValueError(f"'{text}' makes over {MAX_SCHEDULERS:,} schedulers.")
            if info.field_name == "tune" and settings == 1:
                raise ValueError(f"'{text}' has no list to choose from, as in wqr:copies=[2,3].")
        return texts

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        products = [self._factors(sweep) for sweep in self._sweeps()]
        refuse_too_many(sum(math.prod(map(len, factors)) for factors in products))
        for platforms, workloads, _, _ in products:
            if None in workloads:
                raise ValueError("The study needs 'workloads'.")
            if None in platforms and not all(workload.brings_machines for workload in workloads):
                raise ValueError("The study needs 'platforms'; only cost matrices do without.")
        names = [entrant.name for entrant in self.entrants()]
        if len(set(names)) < len(names):
            raise ValueError("Two entries under 'tune' differ only in their lists: join them.")
        if self.focus is not None and self.focus not in names:
            hint = suggestion(self.focus, names)
            raise ValueError(f"The focus '{self.focus}' is not among the schedulers. {hint}")
        return self

    def entrants(self) -> list[Entrant]:
        """What is compared: each scheduler with each of its settings, and the tuned ones."""
        specs = [one for text in self.schedulers for one in Spec.parse(text).sweep()]
        plain = [Entrant(name, [name]) for name in dict.fromkeys(map(str, specs))]
        return plain + [Entrant.tuned(Spec.parse(text)) for text in self.tune or ()]

    def cases(self) -> list[Case]:
        """The scenarios in the study's order. One that is listed twice counts once."""
        found: dict[str, tuple[Scenario, Sweep]] = {}
        for sweep in self._sweeps():
            for factors in itertools.product(*self._factors(sweep)):
                scenario = Scenario(*factors)
                found.setdefault(json.dumps(scenario.as_json()), (scenario, sweep))
        names = name_scenarios([scenario for scenario, _ in found.values()])
        return [
            Case(label, position, axes, scenario, sweep.replications or 0, sweep.record)
            for position, ((label, axes), (scenario, sweep)) in enumerate(
                zip(names, found.values(), strict=True)
            )
        ]

    def run_count(self) -> int:
        return sum(case.replications for case in self.cases()) * len(self.entrants())

    def shards(self) -> list[Shard]:
        settings = {"seed": self.seed, "objective": OBJECTIVES.get(str(self.objective))}
        shards = plan(
            self.cases(),
            self.entrants(),
            settings,
            self.folder,
            self.tuning_replications,
            self.runs_per_job,
        )
        return listed(shards)

    def _sweeps(self) -> list[Sweep]:
        shared = {key: getattr(self, key) for key in Sweep.model_fields}
        return [
            Sweep.model_construct(**shared | {key: own for key, own in sweep if own is not None})
            for sweep in self.sweeps or [Sweep()]
        ]

    @staticmethod
    def _factors(sweep: Sweep) -> list[list[Any]]:
        entries = (sweep.platforms, sweep.workloads, sweep.conditions or [[Conditions()]])
        combined = [list(itertools.chain(*entry)) if entry else [None] for entry in entries]
        return [*combined, sweep.order or []]

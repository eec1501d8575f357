"""A study of kind `overlay`: its keys, its scenarios and its jobs."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from agsa.errors import AgsaError, suggestion
from agsa.kernel import plugins
from agsa.kernel.spec import Spec
from agsa.overlay import SHAPES, STRATEGIES, TOPOLOGIES
from agsa.study.kind import Axis, Shard, Study, listed
from agsa.study.overlay.sweeps import Lookups, Settings, Sweep, Workload
from agsa.study.packing import pack

_ROUTING_OBJECTIVES = ("mean_hops", "stretch")


@dataclass(frozen=True)
class Case:
    """A scenario, and what runs in it."""

    label: str
    settings: Settings  # with `experiment`
    specs: list[Spec]
    replications: int
    seconds: float


class OverlayStudy(Study):
    """Compares `overlays` on `routing` blocks, or discovery `strategies` on `workloads`."""

    distinct_tables: ClassVar[tuple[str, ...]] = (*Study.distinct_tables, "strategies")

    overlays: Axis[str] | None = None
    """What `routing` compares. By default pastry, chord and can."""
    routing: Axis[Lookups] | None = None
    strategies: Axis[str] | None = None
    """What `workloads` compare. By default every built-in strategy."""
    workloads: Axis[Workload] | None = None
    objective: (
        Literal["completion_s", "total_s", "mean_hops", "messages", "busiest_messages", "stretch"]
        | None
    ) = None
    """The column of `runs` that is compared: by default `mean_hops` or `completion_s`."""

    @field_validator("focus")
    @classmethod
    def _spelt_as_in_the_tables(cls, focus: str | None) -> str | None:
        return focus and str(Spec.parse(focus))

    @model_validator(mode="after")
    def _one_question(self) -> Self:
        if bool(self.routing) == bool(self.workloads):
            raise ValueError("Give 'routing' to compare overlays, or 'workloads' for strategies.")
        if self.routing and self.strategies:
            raise ValueError("'strategies' go with 'workloads'; 'routing' compares 'overlays'.")
        if self.workloads and self.overlays:
            raise ValueError("'overlays' go with 'routing'. In a workload, write 'overlay'.")
        if self.routing and self.compared not in _ROUTING_OBJECTIVES:
            raise ValueError("The objective of 'routing' is mean_hops or stretch.")
        if self.workloads and self.compared == "stretch":
            raise ValueError("Only 'routing' measures stretch.")
        return self

    @property
    def subject(self) -> str:  # type: ignore[override]
        return "overlay" if self.routing else "strategy"

    @property
    def compared(self) -> str:
        return self.objective or ("mean_hops" if self.routing else "completion_s")

    def cases(self) -> list[Case]:
        usual = self.overlays or ["pastry", "chord", "can"]
        if self.workloads:
            usual = self.strategies or plugins.builtin_names(STRATEGIES)
        blocks: list[Sweep] = [*(self.routing or ()), *(self.workloads or ())]
        cases: dict[str, Case] = {}
        for block in blocks:
            parsed = [Spec.parse(name, self.folder) for name in block.compare or usual]
            specs = list(dict.fromkeys(one for spec in parsed for one in spec.sweep()))
            replications = block.replications or self.replications
            for label, settings in block.scenarios():
                if label in cases:
                    raise AgsaError(f"Two blocks give the scenario '{label}'. Name them apart.")
                named = {"experiment": block.name} | settings
                cases[label] = Case(label, named, specs, replications, block.seconds(settings))
        return list(cases.values())

    def run_count(self) -> int:
        return sum(len(case.specs) * case.replications for case in self.cases())

    def shards(self) -> list[Shard]:
        cases, groups = self.cases(), defaultdict(list)
        for case in cases:
            network = case.settings["network"]
            for spec in case.specs:
                groups[spec, None if network in SHAPES else network].append(case)
        names = [str(spec) for spec, _ in groups]
        if self.focus and self.focus not in names:
            raise AgsaError(f"The focus '{self.focus}' is unknown. {suggestion(self.focus, names)}")
        listing = {"objective": self.compared, "cases": [[c.label, c.settings] for c in cases]}
        shards = listed(
            self._shard(spec, file, job)
            for (spec, file), group in groups.items()
            for job in pack(
                ({"label": c.label, "settings": c.settings}, c.replications, c.seconds)
                for c in group
            )
        )
        return [Shard("the scenarios", "agsa.study.overlay.scenarios", listing), *shards]

    def _shard(self, spec: Spec, file: str | None, job: list[dict[str, Any]]) -> Shard:
        overlays = {part["settings"].get("overlay", str(spec)) for part in job}
        sources = [plugins.source_file(Spec.parse(o, self.folder), TOPOLOGIES) for o in overlays]
        if self.workloads:
            sources.append(plugins.source_file(spec, STRATEGIES))
        return Shard(
            label=f"{spec} on {job[0]['label']}",
            module=f"agsa.study.overlay.{'routing' if self.routing else 'discovery'}",
            config={"seed": self.seed, "policy": str(spec), "parts": job},
            folder=self.folder,
            sources=tuple(sorted(set(sources))),
            inputs=(self.folder / file,) if file else (),
            runs=sum(len(range(*part["replications"])) for part in job),
        )

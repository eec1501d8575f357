"""A study of kind `community`: its keys, its scenarios and its jobs."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, ClassVar, Self

from pydantic import field_validator, model_validator

from agsa.community.favours import POLICIES
from agsa.community.ring.model import PROPOSALS, load_protocol
from agsa.errors import AgsaError, suggestion
from agsa.kernel import plugins
from agsa.kernel.spec import Spec
from agsa.study.community.experiments import (
    Experiment,
    RingsExperiment,
    SitesExperiment,
    TurnsExperiment,
)
from agsa.study.kind import Axis, Shard, Study, listed
from agsa.study.packing import pack

Scenario = dict[str, Any]  # as JSON: what `agsa.study.community.runs` reads


class CommunityStudy(Study):
    """Policies of the network of favours (`turns`, `sites`), or protocols of the ring (`rings`)."""

    subject: ClassVar[str] = "policy"

    policies: Axis[str] | None = None
    """What is compared. By default every built-in policy, or the ring and each proposal for it."""
    turns: Axis[TurnsExperiment] | None = None
    sites: Axis[SitesExperiment] | None = None
    rings: Axis[RingsExperiment] | None = None

    @field_validator("focus")
    @classmethod
    def _spelt_as_in_the_tables(cls, focus: str | None) -> str | None:
        return focus and str(Spec.parse(focus))

    @model_validator(mode="after")
    def _one_system(self) -> Self:
        if bool(self.rings) == bool(self.turns or self.sites):
            raise ValueError(
                "Give 'turns' or 'sites' (or both) for the network of favours, or else 'rings'."
            )
        needed = {"favours": "turns", "ring": "rings"}.get(self.claims or "")
        if needed and not getattr(self, needed):
            raise ValueError(f"The claims '{self.claims}' are judged from runs of '{needed}'.")
        return self

    def specs(self) -> list[Spec]:
        """The policies, each once."""
        names = self.policies or (PROPOSALS if self.rings else plugins.builtin_names(POLICIES))
        swept = (one for name in names for one in Spec.parse(name, self.folder).sweep())
        return list(dict.fromkeys(swept))

    def run_count(self) -> int:
        return len(self.specs()) * sum(one["replications"][1] for one, _ in self._scenarios())

    def shards(self) -> list[Shard]:
        specs, jobs = self.specs(), listed(_jobs(self._scenarios()))
        focus, names = self.focus, list(map(str, specs))
        if focus and focus not in names:
            raise AgsaError(f"The focus '{focus}' is not a policy. {suggestion(focus, names)}")
        return listed(self._shard(spec, job) for spec in specs for job in jobs)

    def _shard(self, spec: Spec, job: list[Scenario]) -> Shard:
        if self.rings:
            load_protocol(spec)
        return Shard(
            label=f"{spec} on {job[0]['model']}",
            module=f"agsa.study.community.{job[0]['model']}",
            config={"seed": self.seed, "policy": str(spec), "scenarios": job},
            folder=self.folder,
            sources=() if self.rings else (plugins.source_file(spec, POLICIES),),
            runs=sum(len(range(*scenario["replications"])) for scenario in job),
        )

    def _scenarios(self) -> list[tuple[Scenario, float]]:
        """Each scenario, labelled by what sets it apart under its name, and the time of a run."""
        named: dict[str, list[tuple[Experiment, dict[str, Any], float]]] = defaultdict(list)
        for experiment in (*(self.turns or ()), *(self.sites or ()), *(self.rings or ())):
            for settings in experiment.combinations():
                entry = (experiment, vars(settings), experiment.seconds(settings))
                named[experiment.name or experiment.model].append(entry)
        found: dict[str, tuple[Scenario, float]] = {}
        for name, entries in named.items():
            first, usual, _ = entries[0]
            if any(experiment.model != first.model for experiment, *_ in entries):
                raise AgsaError(f"The name '{name}' is given to both 'turns' and 'sites'.")
            varied = [key for key in usual if any(one[key] != usual[key] for _, one, _ in entries)]
            for experiment, values, seconds in entries:
                apart = ", ".join(f"{key}={_short(values[key])}" for key in varied)
                label = f"{name}: {apart}" if apart else name
                scenario: Scenario = {
                    "label": label,
                    "position": len(found),
                    "experiment": name,
                    "model": experiment.model,
                    "objective": experiment.objective,
                    "higher_is_better": experiment.higher_is_better,
                    "settings": values,
                    "replications": [0, experiment.replications or self.replications],
                }
                known = found.setdefault(label, (scenario, seconds))[0]
                known["replications"] = max(known["replications"], scenario["replications"])
        return list(found.values())


def _short(value: object) -> str:
    return str(value).removesuffix(".0").lower()


def _jobs(scenarios: list[tuple[Scenario, float]]) -> Iterator[list[Scenario]]:
    """A job runs one model."""
    for _, own in itertools.groupby(scenarios, lambda entry: entry[0]["model"]):
        yield from pack((one, one["replications"][1], seconds) for one, seconds in own)

"""The entries of a community study. Every setting is an axis: one value, or a list of them."""

# ruff: noqa: RUF012  (Pydantic copies defaults)

import itertools
import math
from types import SimpleNamespace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from agsa.study.kind import MAX_RUNS, Axis, Section

MAX_SCENARIOS = 10_000
MAX_TASKS = 1_000_000  # in one run

Settings = SimpleNamespace  # one value for each axis of an experiment

Share = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(ge=1e-6, le=1e12)]
Count = Annotated[int, Field(ge=1, le=MAX_TASKS)]
FewOrNone = Annotated[int, Field(ge=0, le=1_000)]
Few = Annotated[int, Field(ge=1, le=1_000)]


class Experiment(Section):
    """A sweep of one model."""

    model: ClassVar[str]  # its key in the study, and its module in this package
    # To collaborators: in turns their share 1 − ε, and in full their speed-up over staying alone.
    objective: ClassVar[str] = "benefit"
    higher_is_better: ClassVar[bool] = True

    name: str | None = None
    """Starts the label of each of its scenarios; by default the model's name."""
    replications: int | None = Field(default=None, ge=1, le=MAX_RUNS)
    """In place of the study's."""

    def combinations(self) -> list[Settings]:
        axes = {key: values for key, values in self if isinstance(values, list)}
        if (count := math.prod(map(len, axes.values()))) > MAX_SCENARIOS:
            raise ValueError(f"This makes {count:,} scenarios; the limit is {MAX_SCENARIOS:,}.")
        chosen = itertools.product(*axes.values())
        return [Settings(**dict(zip(axes, values, strict=True))) for values in chosen]

    @model_validator(mode="after")
    def _check_each(self) -> Self:
        for settings in self.combinations():
            self.check(settings)
        return self

    def check(self, settings: Settings) -> None:
        """Raise `ValueError` if the settings do not fit together."""

    def seconds(self, settings: Settings) -> float:
        """Roughly how long a run takes, to size the jobs."""
        raise NotImplementedError


class TurnsExperiment(Experiment):
    """The network of favours in turns: a peer asks for resources, or else donates its own."""

    model = "turns"

    peers: Axis[Annotated[int, Field(ge=2, le=100_000)]] = [100]
    free_riders: Axis[Spread] = [0.5]
    """f: the share of the peers that never donate."""
    identity_changers: Axis[Share] = [0.0]
    """The share of the free riders that take a new name for each request."""
    ask_probability: Axis[Annotated[float, Field(gt=0, lt=1)]] = [0.5]
    """ρ: the chance that a peer asks in a turn."""
    demand: Axis[Positive] = [10.0]
    """C: what it asks for."""
    donation: Axis[Positive] = [10.0]
    """D: what a collaborator offers in any other turn."""
    donation_spread: Axis[Spread] = [0.0]
    """Each collaborator's offer is D × U(1 − spread, 1 + spread)."""
    turns: Axis[Count] = [2000]
    last_turns: Axis[Count] = [50]
    """ε is taken over these."""

    def check(self, settings: Settings) -> None:
        if round(settings.free_riders * settings.peers) == settings.peers:
            raise ValueError(
                f"With these free_riders, none of {settings.peers} peers would donate."
            )
        if settings.peers * settings.turns > 1e9:
            raise ValueError("peers × turns is over the limit of 1,000,000,000.")

    def seconds(self, settings: Settings) -> float:
        return 0.001 + 1e-7 * settings.peers * settings.turns


class SitesExperiment(Experiment):
    """The network of favours in full: each site's broker runs bags of tasks."""

    model = "sites"

    sites: Axis[Few] = [10]
    """Sites that collaborate. The first is yours."""
    machines: Axis[Few] = [10]
    """At each site."""
    load: Axis[Annotated[float, Field(ge=0.001, le=10)]] = [0.4]
    """A site's work ÷ what its own machines can do."""
    my_machines: Axis[Few | None] = [None]
    """Your site's, if it differs."""
    my_load: Axis[Annotated[float, Field(ge=0.001, le=10)] | None] = [None]
    """Your site's, if it differs."""
    free_riding_sites: Axis[FewOrNone] = [0]
    """Further sites like the others, which never donate."""
    identity_changers: Axis[Share] = [0.0]
    """The share of those that take a new name for each request."""
    broker: Axis[Literal["wq", "wqr"]] = ["wqr"]
    copies: Axis[Annotated[int, Field(ge=1, le=100)]] = [2]
    """The most that WQR runs of one task."""
    bags: Axis[Count] = [20]
    """That an ordinary site submits; this sets the length of the run."""
    tasks: Axis[Count] = [50]
    """In a bag."""
    task_s: Axis[Positive] = [600.0]
    """A task's mean time on a machine of the mean speed."""
    size_spread: Axis[Spread] = [0.5]
    """Each task's size is the mean × U(1 − spread, 1 + spread)."""
    speed_spread: Axis[Spread] = [0.5]
    """Each machine's speed is the mean × U(1 − spread, 1 + spread)."""

    def check(self, settings: Settings) -> None:
        if (tasks := self._tasks(settings)) > MAX_TASKS:
            raise ValueError(f"A run would have {tasks:,} tasks; the limit is {MAX_TASKS:,}.")

    def seconds(self, settings: Settings) -> float:
        return 0.02 + 2e-6 * self._tasks(settings)

    def _tasks(self, settings: Settings) -> int:
        others = settings.sites - 1 + settings.free_riding_sites
        return (my_bags(settings) + others * settings.bags) * settings.tasks


def my_bags(settings: Settings) -> int:
    """How many bags the first site submits while each other submits `bags`."""
    work = (settings.my_load or settings.load) * (settings.my_machines or settings.machines)
    return max(1, round(settings.bags * work / (settings.load * settings.machines)))


class RingsExperiment(Experiment):
    """Parallel applications on a ring of nodes."""

    model = "rings"
    objective = "mean_response_s"
    higher_is_better = False

    nodes: Axis[Few] = [8]
    """In the ring at the start."""
    cpus: Axis[Few] = [1]
    """In each node."""
    mips: Axis[Positive] = [1000.0]
    speed_spread: Axis[Spread] = [0.5]
    """Each node's speed is `mips` × U(1 − spread, 1 + spread)."""
    declaration_error: Axis[Annotated[float, Field(ge=0, le=10)]] = [0.0]
    """A declared speed is the true one × exp(N(0, error²))."""
    memory_mb: Axis[Positive] = [1000.0]
    """Each node's memory is this × U(0.5, 1.5)."""
    link_mbps: Axis[Positive] = [100.0]
    delay_ms: Axis[Annotated[float, Field(ge=0, le=1e6)]] = [1.0]
    """One way. Nodes lie at random on a line, whose ends are this far apart."""
    applications: Axis[Count] = [10]
    gap_s: Axis[Annotated[float, Field(ge=0, le=1e12)]] = [300.0]
    """The mean of the exponential time between launches."""
    processes: Axis[Count] = [32]
    """In an application."""
    process_mi: Axis[Positive] = [30_000.0]
    size_spread: Axis[Spread] = [0.0]
    """Each process's size is `process_mi` × U(1 − spread, 1 + spread)."""
    objects: Axis[FewOrNone] = [0]
    """That an application's processes share."""
    object_mb: Axis[Annotated[float, Field(ge=0, le=1e9)]] = [1.0]
    rounds: Axis[Count] = [1]
    """A process locks an object at the end of each."""
    locked_share: Axis[Share] = [0.05]
    """Of a round's work, done while holding the lock."""
    joins: Axis[FewOrNone] = [0]
    """New nodes, which come at random moments; so do leaves and failures."""
    leaves: Axis[FewOrNone] = [0]
    failures: Axis[FewOrNone] = [0]

    def check(self, settings: Settings) -> None:
        if settings.leaves + settings.failures >= settings.nodes:
            raise ValueError(f"These leaves and failures could empty a ring of {settings.nodes}.")
        if settings.applications * max(settings.processes, settings.objects) > MAX_TASKS:
            raise ValueError(
                f"A run may have at most {MAX_TASKS:,} processes, and as many objects."
            )
        if settings.applications * settings.processes * settings.rounds > 1e9:
            raise ValueError(
                "applications × processes × rounds is over the limit of 1,000,000,000."
            )

    def seconds(self, settings: Settings) -> float:
        return 0.001 + 5e-7 * settings.applications * settings.processes * settings.rounds

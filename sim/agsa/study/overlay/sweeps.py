"""The blocks of an overlay study. Each has a scenario for every combination of its lists."""

import itertools
import math
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from agsa.kernel.spec import Spec
from agsa.overlay import MAX_NODES, SHAPES
from agsa.overlay.scenario import Scenario, Share
from agsa.study.kind import MAX_RUNS, Axis, Section

MAX_SCENARIOS = 10_000  # in one block

Settings = dict[str, Any]


class Sweep(Section):
    """What both kinds of block have."""

    not_axes: ClassVar[tuple[str, ...]] = ("name", "compare", "replications")

    name: str | None = None
    """Names the block's scenarios, and fills the column `experiment`."""
    compare: Axis[str] | None = None
    """What this block compares, in place of the study's list."""
    replications: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None = None
    """In place of the study's."""
    network: Axis[str] = Field(default=["plane"])
    """`plane`, `sphere`, or a file with a matrix of round trips in milliseconds."""

    @field_validator("network")
    @classmethod
    def _shape_or_file(cls, names: list[str], info: ValidationInfo) -> list[str]:
        folder = (info.context or {}).get("folder", Path())
        for name in names:
            if name.lower() not in SHAPES and not (folder / name).is_file():
                raise ValueError(f"'{name}' is not plane or sphere, and no such file exists.")
        return [name.lower() if name.lower() in SHAPES else name for name in names]

    @model_validator(mode="after")
    def _check_each(self) -> Self:
        if math.prod(map(len, self.axes().values())) > MAX_SCENARIOS:
            raise ValueError(f"This block has over {MAX_SCENARIOS:,} scenarios, the limit.")
        for _, settings in self.scenarios():
            self.check(settings)
        return self

    def axes(self) -> dict[str, list[Any]]:
        keys = [key for key in type(self).model_fields if key not in self.not_axes]
        return {key: list(dict.fromkeys(getattr(self, key))) for key in keys}

    def scenarios(self) -> list[tuple[str, Settings]]:
        """Each one's label and settings. A label depends on no other block."""
        axes = self.axes()
        shown = [key for key in axes if len(axes[key]) > 1]
        if not self.name:
            shown = [key for key in axes if key in self.model_fields_set or key in shown]
        found = []
        for values in itertools.product(*axes.values()):
            settings = dict(zip(axes, values, strict=True))
            apart = ", ".join(f"{key}={as_text(settings[key])}" for key in shown)
            found.append((": ".join(filter(None, [self.name, apart])) or "defaults", settings))
        return found

    def check(self, settings: Settings) -> None:
        """Raise `ValueError` if these settings do not go together."""
        raise NotImplementedError

    def seconds(self, settings: Settings) -> float:
        """A rough cost of one run, to size the jobs."""
        raise NotImplementedError


class Lookups(Sweep):
    """Random keys, looked up from random nodes."""

    nodes: Axis[Annotated[int, Field(ge=2, le=MAX_NODES)]] = Field(default=[1000])
    lookups: Axis[Annotated[int, Field(ge=1, le=10**9)]] = Field(default=[10_000])
    joined_share: Axis[Annotated[float, Field(ge=0, le=1000)]] = Field(default=[0.0])
    """Before the lookups, this many more nodes join one by one, as a multiple of `nodes`."""
    failed_share: Axis[Share] = Field(default=[0.0])
    """Then this share of all nodes fails at once."""
    repaired: Axis[bool] = Field(default=[True])
    """Then the overlay repairs itself."""

    def check(self, settings: Settings) -> None:
        total = settings["nodes"] + round(settings["nodes"] * settings["joined_share"])
        if total > MAX_NODES:
            raise ValueError(f"With joins, the network has more than {MAX_NODES:,} nodes.")
        if round(total * settings["failed_share"]) >= total:
            raise ValueError("With this failed_share, no node is left.")

    def seconds(self, settings: Settings) -> float:
        return (
            settings["nodes"] * (2e-5 + 2e-4 * settings["joined_share"]) + settings["lookups"] / 1e6
        )


class _Workload(Sweep):
    overlay: Axis[str] = Field(default=["pastry"])
    """The overlay, with its parameters, as in `pastry:leaf_set=24`."""

    @field_validator("overlay")
    @classmethod
    def _spelt_one_way(cls, names: list[str]) -> list[str]:
        return [str(one) for name in names for one in Spec.parse(name).sweep()]

    @field_validator("resize", mode="before", check_fields=False)
    @classmethod
    def _one_script_or_several(cls, given: Any) -> Any:
        is_one = isinstance(given, list) and not any(isinstance(item, list) for item in given)
        return [given] if is_one else given

    def check(self, settings: Settings) -> None:
        for one, other in (("gridlets", "demand"), ("interval_s", "load")):
            if {one, other} <= self.model_fields_set and settings[other] is not None:
                raise ValueError(f"Give '{one}' or '{other}', not both.")
        try:
            scenario_of(settings)
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None

    def seconds(self, settings: Settings) -> float:
        scenario = scenario_of(settings)
        gridlets = sum(map(scenario.gridlets_at, scenario.sizes))
        return 3e-5 * scenario.nodes + 4e-5 * gridlets + 3e-4 * scenario.spare_nodes


_AXES: dict[str, Any] = {
    name: (
        Axis[field.rebuild_annotation()],  # type: ignore[misc]
        Field(default=[field.default], description=field.description),
    )
    for name, field in Scenario.model_fields.items()
}
Workload: Any = create_model(
    "Workload", __base__=_Workload, __doc__="Gridlets on a network that may change.", **_AXES
)


def scenario_of(settings: Settings) -> Scenario:
    return Scenario(**{key: settings[key] for key in Scenario.model_fields})


def as_text(value: object) -> str:
    if isinstance(value, tuple | list):
        return " ".join(map(str, value))
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)

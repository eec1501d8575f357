"""From a scheduler's name to its class and settings."""

import functools
import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agsa.errors import AgsaError, suggestion
from agsa.grid.batch import Batch
from agsa.grid.scheduler import KNOWLEDGE, Scheduler, Shape
from agsa.kernel import plugins
from agsa.kernel.spec import Spec
from agsa.kernel.struct import Struct

PACKAGE = "agsa.grid.schedulers"
_SMALLEST = Shape(tasks=1, machines=1, sites=1, files=0, edges=0)


@dataclass(frozen=True)
class Choice:
    """A scheduler with a value for each of its parameters."""

    name: str
    file: Path
    cls: type[Scheduler]
    settings: dict[str, Any]

    @property
    def compiled(self) -> bool:
        return issubclass(self.cls, Struct)

    @property
    def description(self) -> str:
        return " ".join(inspect.cleandoc(self.cls.__doc__ or "").split("\n\n")[0].split())

    @property
    def paper(self) -> str:
        return self.cls.paper

    @functools.cached_property
    def knows(self) -> tuple[str, ...]:
        """From an instance, as it may depend on the parameters."""
        knows = self.create(_SMALLEST).knows
        words = (knows,) if isinstance(knows, str) else tuple(knows)
        for word in words:
            if word not in KNOWLEDGE:
                raise AgsaError(f"`knows` has {word!r}. {suggestion(str(word), KNOWLEDGE)}")
        return words

    def create(self, shape: Shape) -> Scheduler:
        """An instance with fresh state."""
        scheduler = self.cls()
        for name, value in self.settings.items():
            setattr(scheduler, name, value)
        scheduler.setup(shape)
        return scheduler

    def unfit(self, batch: Batch) -> str | None:
        """Why it cannot run this batch; None if it can."""
        with plugins.blame(f"The scheduler {self.name} failed", self.file):
            return self.create(_SMALLEST).unfit(batch)


def load_scheduler(spec: Spec) -> Choice:
    """Load a built-in scheduler or a plug-in, and check its settings."""
    cls = plugins.load_class(spec, PACKAGE, Scheduler)
    choice = Choice(str(spec), plugins.source_file(spec, PACKAGE), cls, plugins.settings(spec, cls))
    with plugins.blame(f"The scheduler {spec} cannot be used", choice.file):
        _ = choice.knows  # which also has `setup` check the parameters
    return choice

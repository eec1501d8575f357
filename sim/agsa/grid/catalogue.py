"""From a scheduler's name to its class and settings."""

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

    @property
    def knows(self) -> tuple[str, ...]:
        return tuple(self.cls.knows)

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
            return self.create(Shape(1, 1, 1, 0, 0)).unfit(batch)


def load_scheduler(spec: Spec) -> Choice:
    """Load a built-in scheduler or a plug-in, and check its settings."""
    cls = plugins.load_class(spec, PACKAGE, Scheduler)
    choice = Choice(str(spec), plugins.source_file(spec, PACKAGE), cls, plugins.settings(spec, cls))
    for word in [cls.knows] if isinstance(cls.knows, str) else cls.knows:
        if word not in KNOWLEDGE or isinstance(cls.knows, str):
            hint = suggestion(str(word), KNOWLEDGE)
            raise AgsaError(f"{spec.name}: `knows` is a tuple of words, and has {word!r}. {hint}")
    with plugins.blame(f"The scheduler {spec} cannot be used", choice.file):
        choice.create(Shape(1, 1, 1, 0, 0))
    return choice

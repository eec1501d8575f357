"""The interface of discovery strategies. docs/overlays.md shows how to write one."""

import difflib
import functools
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agsa.errors import AgsaError
from agsa.kernel import plugins
from agsa.kernel.intrinsics import method_address
from agsa.kernel.policy import compile_policy, is_plug_in
from agsa.kernel.queue import NONE
from agsa.kernel.spec import Spec
from agsa.kernel.struct import Struct
from agsa.overlay import STRATEGIES
from agsa.overlay.world import ABSENT, HOOKS, IN_PYTHON, QUERY, REPLY, TIMER, UPDATE, World

__all__ = ["NONE", "QUERY", "REPLY", "TIMER", "UPDATE", "Strategy", "World", "compiled"]


class Strategy:
    """How gridlets find idle resources. One object acts for every node: `world.node` says which.

    Annotated attributes are its parameters, unless their names start with an underscore. Each
    run gets a new object. Only `place` is required.
    """

    def prepare(self, world: World) -> None:
        """Set up state. Always plain Python, so it may allocate arrays."""

    def place(self, world: World) -> None:
        """The node holds `world.gridlet`, new or from `world.sender`: forward it, now or later."""

    def receive(self, world: World) -> None:
        """A message or timer of this strategy has arrived."""

    def refresh(self, world: World) -> None:
        """The node has joined, or has done its upkeep after others joined or departed."""

    def linked(self, world: World) -> None:
        """`world.sender` has become a neighbour, in `world.slot`."""

    def unlinked(self, world: World) -> None:
        """`world.sender` is no longer the neighbour in `world.slot`."""

    def started(self, world: World) -> None:
        """The node has started `world.gridlet`."""

    def finished(self, world: World) -> None:
        """The node has finished `world.gridlet`."""

    def collected(self, world: World) -> None:
        """The requester has the result of `world.gridlet`."""

    def failed(self, world: World) -> None:
        """The requester has given up on `world.gridlet`."""


def compiled(cls: Any) -> Any:
    """Compile a strategy with Numba. Its state must then be annotated numbers and arrays."""
    return compile_policy(cls, python_only=("prepare",))


@dataclass(frozen=True)
class Choice:
    """A strategy with its settings."""

    name: str
    cls: Any
    settings: dict[str, Any]
    file: Path

    @property
    def is_compiled(self) -> bool:
        return issubclass(self.cls, Struct)

    @property
    def is_plug_in(self) -> bool:
        return is_plug_in(self.cls)

    @property
    def description(self) -> str:
        return " ".join((self.cls.__doc__ or "").split("\n\n")[0].split())

    def create(self) -> Any:
        strategy = self.cls()
        for name, value in self.settings.items():
            setattr(strategy, name, value)
        return strategy

    def blamed(self) -> AbstractContextManager[None]:
        """Whatever is raised inside becomes a message that names the strategy."""
        return plugins.blame(f"The strategy {self.name} failed", self.file)

    def addresses(self) -> list[int]:
        """Compile its methods, and tell the engine how to call each."""
        with self.blamed():
            return [_address(self.cls, name) for name in HOOKS]


@functools.cache
def _address(cls: type, name: str) -> int:
    method = getattr(cls, name)
    if getattr(method, "py_func", method) is getattr(Strategy, name):
        if name == "place":
            raise AgsaError("it has no method `place`")
        return ABSENT
    return method_address(cls, name, World) if issubclass(cls, Struct) else IN_PYTHON


def load_strategy(spec: Spec) -> Choice:
    cls, file = (
        plugins.load_class(spec, STRATEGIES, Strategy),
        plugins.source_file(spec, STRATEGIES),
    )
    if spec.file:
        _refuse_misspelt_methods(cls, file)
    return Choice(str(spec), cls, plugins.settings(spec, cls), file)


def _refuse_misspelt_methods(cls: type, file: Path) -> None:
    """A method that is nearly a hook, and that its file never uses, would silently do nothing."""
    hooks, source = ("prepare", *HOOKS), file.read_text(errors="replace")
    for name in re.findall(r"\bdef ([a-zA-Z]\w*)\(self", source):
        is_unused = hasattr(cls, name) and name not in hooks and f".{name}" not in source
        if is_unused and (meant := difflib.get_close_matches(name, hooks, n=1, cutoff=0.75)):
            raise AgsaError(f"{file.name}: nothing calls '{name}'. Did you mean '{meant[0]}'?")

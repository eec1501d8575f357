"""Several schedulers from one piece of compiled code."""

from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


def variant(cls: Class) -> Class:
    """Let a class that only changes the defaults of a compiled one use its parent's code."""
    own: Any = cls
    parent = own.__base__
    assert own.fields == parent.fields and own.decide is parent.decide
    own._numba_type_ = parent._numba_type_
    return cls

"""Dataclasses that nothing changes, for those that are made several times a step."""

from dataclasses import dataclass, field, fields
from typing import dataclass_transform


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def frozen[T](cls: type[T]) -> type[T]:
    """Only the type checker refuses a change. With `frozen=True`, each field takes ten times as long to set."""
    return dataclass(cls, eq=False)


@dataclass_transform(frozen_default=True, eq_default=False, kw_only_default=True, field_specifiers=(field,))
def frozen_with_keywords[T](cls: type[T]) -> type[T]:
    for each in fields(made := dataclass(cls, eq=False, kw_only=True)):  # type: ignore[arg-type]
        if each.name in vars(made):  # a default that stays on the class makes the field slow to set
            delattr(made, each.name)
    return made


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def frozen_with_slots[T](cls: type[T]) -> type[T]:
    """Quicker than a NamedTuple, both to make and to read."""
    return dataclass(cls, eq=False, slots=True)

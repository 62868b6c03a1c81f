"""Frozen records for a hook's path, where each dataclass would cost two milliseconds to define."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self
    from typing import dataclass_transform as dataclass_transform
else:  # importing `typing` costs more still
    dataclass_transform = lambda **_: lambda cls: cls  # noqa: E731


@dataclass_transform(frozen_default=True)
class Frozen:
    def __init__(self, *values: object, **named: object) -> None:
        vars(self).update(zip(type(self).__annotations__, values, strict=False), **named)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen")

    def replace(self, **changes: object) -> "Self":
        return type(self)(**{name: getattr(self, name) for name in type(self).__annotations__} | changes)

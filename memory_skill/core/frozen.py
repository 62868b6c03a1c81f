"""Records for a hook's path, where importing `dataclasses` and defining a few would take a fifth of its time."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Self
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


class _BecomesDataclass:
    def __get__(self, _: object, owner: "type[Lazy]") -> object:
        if owner is Lazy:
            return None
        from dataclasses import dataclass, field

        for name, default in owner._empty.items():
            if name in owner.__annotations__:
                setattr(owner, name, field(default_factory=type(default)))
        return vars(dataclass(owner))["__dataclass_fields__"]


@dataclass_transform()
class Lazy:
    """It becomes a dataclass when `replace`, `asdict` or the like first asks. Until then it acts as one."""

    if TYPE_CHECKING:
        _empty: ClassVar[dict[str, Any]]
    else:
        __dataclass_fields__, __match_args__, _empty = _BecomesDataclass(), (), {}

        def __init_subclass__(cls) -> None:
            own = {name: vars(cls).get(name) for name in cls.__annotations__}
            cls.__match_args__ = (*cls.__match_args__, *own)
            cls._empty = cls._empty | {name: default for name, default in own.items() if default in ([], {})}

        def __init__(self, *values, **named):
            own = vars(self)
            for name, default in self._empty.items():
                own[name] = default.copy()
            own.update(zip(self.__match_args__, values, strict=False), **named)

        def _values(self):
            return {name: getattr(self, name) for name in self.__match_args__}

        def __eq__(self, other):
            return self._values() == other._values() if type(other) is type(self) else NotImplemented

        def __repr__(self):
            return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._values().items())})"

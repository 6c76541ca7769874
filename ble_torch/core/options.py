"""Frozen dataclasses whose fields are options: checked when made, and readable from text."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, get_args, get_origin

from ble_torch.messages import InputError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def between(default: float, least: float, most: float = math.inf) -> Any:
    """A numeric option and its range."""
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True)
class Options:
    def __post_init__(self) -> None:
        for option in fields(self):
            name, value = option.name, getattr(self, option.name)
            if get_origin(option.type) is Literal and value not in get_args(option.type):
                raise InputError(
                    f"{name} is one of {', '.join(get_args(option.type))}, not '{value}'"
                )
            if bounds := option.metadata.get("range"):
                least, most = bounds
                if not least <= value <= most:
                    limit = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                    raise InputError(f"{name} must be {limit}, not {value}")

    def names(self) -> list[str]:
        """The plain options, here and in those nested within."""
        names = []
        for option in fields(self):
            value = getattr(self, option.name)
            nested = [
                x
                for x in (value if isinstance(value, tuple) else [value])
                if isinstance(x, Options)
            ]
            names += [name for x in nested for name in x.names()] if nested else [option.name]
        return list(dict.fromkeys(names))

    def set(self, name: str, text: str) -> Self:
        """A copy with an option read from text, wherever it occurs."""

        def changed(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(changed, value))
            return value.set(name, text) if isinstance(value, Options) else value

        values = {option.name: changed(getattr(self, option.name)) for option in fields(self)}
        for option in fields(self):
            if option.name == name:
                values[name] = _parse(name, text, option.type)
        return replace(self, **values)


def _parse(name: str, text: str, kind: Any) -> Any:
    """An option's value. Several are joined by +, since commas part the options."""
    if get_origin(kind) is tuple:
        return tuple(_parse(name, part, get_args(kind)[0]) for part in text.split("+"))
    kind = kind if kind in (int, float, bool) else str
    try:
        return _TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise InputError(f"{name} must be of type {kind.__name__}, not '{text}'") from None

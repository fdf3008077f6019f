"""What a parameter is, and how its values are checked."""

import contextlib
import datetime
import functools
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, ParamSpec, TypeVar

from trajanon.core.errors import InputError

_Value = TypeVar("_Value")
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
# Python reserves "from", so these two keywords are longer than their flags.
_FLAG_WORDS = {"from_date": "from", "to_date": "to"}


def as_flag(name: str, value: str | None = None) -> str:
    """The command line's spelling of a parameter, and of a value that is written as in Python."""
    word = ("no-" if value == "False" else "") + _FLAG_WORDS.get(name, name).replace("_", "-")
    flag = f"-{word}" if len(word) == 1 else f"--{word}"
    if value is None or value in ("True", "False"):
        return flag
    # A shell needs no quotes around a plain word.
    return f"{flag} " + re.sub(r'^"([\w/:,.-]+)"$', r"\1", value)


@dataclass(frozen=True)
class Parameter(Generic[_Value]):
    """A keyword argument and its flag. A default of None makes it optional, unless required."""

    name: str
    kind: type
    default: _Value
    label: str
    help: str
    unit: str = ""
    minimum: float = -math.inf
    maximum: float = math.inf
    choices: tuple[str, ...] = ()
    required: bool = False
    many: bool = False
    """Whether it is a list of such values, which the command line separates by commas."""

    def __str__(self) -> str:
        """As a message mentions it."""
        return f"`{self.name}`"

    @property
    def flag(self) -> str:
        return as_flag(self.name)

    def check(self, value: Any) -> Any:
        """`value` as a plain Python value, or an error that says what is allowed."""
        if value is None and self.default is None and not self.required:
            return None
        if not self.many:
            return self._check_one(value)
        if isinstance(value, str):
            value = [self._from_text(item.strip()) for item in value.split(",")]
        values = value if isinstance(value, Iterable) else [value]
        if distinct := tuple(dict.fromkeys(map(self._check_one, values))):
            return distinct
        raise InputError(f"{self} is empty. Give one value or more, or leave it out.")

    def _from_text(self, text: str) -> Any:
        if self.unit == "hours" and (clock := re.fullmatch(r"(\d\d?):([0-5]\d)", text)):
            return int(clock[1]) + int(clock[2]) / 60
        if self.unit == "hours" and re.fullmatch(r"\d+\.(?!25|00)[0-5]\d", text):
            raise InputError(f"{self} has {text}. Write hours and minutes as in 6:30.")
        with contextlib.suppress(ValueError):
            return self.kind(text) if self.kind in (int, float) else text
        return text

    def _check_one(self, value: Any) -> Any:
        if self.kind in (int, float):
            number = numbers.Integral if self.kind is int else numbers.Real
            is_number = isinstance(value, number) and not isinstance(value, bool)
            if is_number and math.isfinite(value) and self.minimum <= value <= self.maximum:
                return self.kind(value)
        elif self.kind is datetime.date:
            with contextlib.suppress(ValueError):
                return datetime.date.fromisoformat(str(value).removesuffix(" 00:00:00"))
        elif isinstance(value, self.kind) and (not self.choices or value in self.choices):
            return value
        raise InputError(f"{self} is {value!r}, but it must be {self._allowed()}.")

    def _allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.kind not in (int, float):
            return {bool: "True or False", str: "text"}.get(self.kind, "a date such as 2024-03-31")
        number = "a whole number" if self.kind is int else "a number"
        unit = f" {self.unit}" if self.unit else ""
        if (self.minimum, self.maximum) == (-math.inf, math.inf):
            return number
        if self.maximum == math.inf:
            return f"{number} of at least {self.minimum:,.10g}{unit}"
        return f"{number} from {self.minimum:,.10g} to {self.maximum:,.10g}{unit}"


def checked(
    *parameters: Parameter[Any],
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Check a function's keyword arguments against their declarations, before it does any work."""

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        @functools.wraps(function)
        def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            for parameter in parameters:
                if parameter.name in kwargs:
                    kwargs[parameter.name] = parameter.check(kwargs[parameter.name])
            return function(*args, **kwargs)

        call.__dict__["declared"] = parameters
        return call

    return decorate


def values_of(parameters: Iterable[Parameter[Any]], given: Mapping[str, Any]) -> dict[str, Any]:
    """The value of each of `parameters`, by name: as given, or else its default."""
    return {each.name: given.get(each.name, each.default) for each in parameters}


def values_for(function: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments of a `checked` function."""
    return values_of(function.declared, given)


def text_parameter(name: str, label: str, help: str) -> Parameter[str | None]:
    return Parameter(name, str, None, label, help)


def list_of(parameter: Parameter[Any], default: Any, help: str, **changes: Any) -> Parameter[Any]:
    return replace(parameter, many=True, default=default, help=help, **changes)

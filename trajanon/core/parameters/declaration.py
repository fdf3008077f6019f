"""What a parameter is, and how its values are checked."""

import contextlib
import datetime
import functools
import inspect
import math
import numbers
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from trajanon.core.errors import InputError

_Value = TypeVar("_Value")
_Public = TypeVar("_Public", bound=Callable[..., Any])
# Python reserves "from", so these two keywords are longer than their flags.
_FLAG_WORDS = {"from_date": "from", "to_date": "to"}
_PROGRESS = (
    "\nprogress : callable, optional"
    "\n    It is called with the name of a stage, and the share of that stage that is done."
)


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

    def as_numpydoc(self) -> str:
        kind = f"list of {self.kind.__name__}" if self.many else self.kind.__name__
        default = ", optional" if self.default is None else f", default {self.default!r}"
        is_limited = self.choices or self.minimum > -math.inf
        allowed = f" {'Each' if self.many else 'It'} is {self._allowed()}." if is_limited else ""
        help = textwrap.indent(textwrap.fill(self.help + allowed, 84), "    ")
        return f"\n{self.name} : {kind}{'' if self.required else default}\n{help}"

    def check(self, value: Any) -> Any:
        """`value` as a plain Python value, or an error that says what is allowed."""
        if value is None and self.default is None and not self.required:
            return None
        if not self.many:
            return self._check_one(value)
        if isinstance(value, str):
            value = [item.strip() for item in value.split(",")]
        values = value if isinstance(value, Iterable) else [value]
        values = [self._from_text(item) if isinstance(item, str) else item for item in values]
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


def checked(*parameters: Parameter[Any]) -> Callable[[_Public], _Public]:
    """Declare the keyword arguments of a public function or class.

    Each is checked before any work is done, and gets its entry in the docstring.
    """

    def decorate(public: Any) -> Any:
        public.__doc__ = _with_parameters(public, parameters)
        public.declared = parameters
        function = vars(public)["__init__"] if isinstance(public, type) else public

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            for parameter in parameters:
                if parameter.name in kwargs:
                    kwargs[parameter.name] = parameter.check(kwargs[parameter.name])
            if isinstance(public, type):
                # Even an option that is given its default overrides a recipe.
                names = (each.name for each in parameters)
                vars(args[0])["_given"] = [name for name in names if kwargs.get(name) is not None]
            return function(*args, **kwargs)

        if not isinstance(public, type):
            return call
        public.__init__ = call  # type: ignore[misc]
        return public

    return decorate


def _with_parameters(public: Any, parameters: Iterable[Parameter[Any]]) -> str:
    """The docstring's own Parameters section has the positional ones. The declared ones follow."""
    by_name, names = {each.name: each for each in parameters}, inspect.signature(public).parameters
    entries = "".join(by_name[name].as_numpydoc() for name in names if name in by_name)
    entries += _PROGRESS * ("progress" in names)
    text = inspect.cleandoc(public.__doc__ or "")
    before, heading, after = text.partition("\n\nReturns\n" if "Returns\n" in text else "\n\nExam")
    own_heading = "" if "Parameters\n" in before else "\n\nParameters\n----------"
    return f"{before}{own_heading}{entries}{heading}{after}" if entries else text


def text_parameter(name: str, label: str, help: str) -> Parameter[str | None]:
    return Parameter(name, str, None, label, help)


def list_of(parameter: Parameter[Any], default: Any, help: str, **changes: Any) -> Parameter[Any]:
    return replace(parameter, many=True, default=default, help=help, **changes)

"""Filling the HTML templates. Every value is escaped, so users' text cannot become markup."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from trajanon.core.parameters import with_flags

if TYPE_CHECKING:
    import jinja2


def asset(name: str) -> str:
    return (files("trajanon.reports") / "templates" / name).read_text("utf-8")


def _percent(share: float) -> str:
    """A share as a percentage. A tiny share must not show as 0.0%, hiding exposed trips."""
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"number": "{:,}".format, "percent": _percent, "flags": with_flags}
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)

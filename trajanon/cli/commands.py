"""What every command is: flags in, one public function, and a summary out."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click
from click.core import ParameterSource

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.console import CHECK_FAILED, running, show_result
from trajanon.core.parameters import with_flags
from trajanon.core.parameters.declaration import Parameter

_Result = TypeVar("_Result")
Outcome = tuple[Mapping[str, Any], str]
"""The result for programs, and in words. If its "passed" is false, the command has failed."""


def command(
    group: click.Group | None, *flags: options.Decorator | Parameter[Any], **settings: Any
) -> Callable[[Callable[..., Outcome]], click.Command]:
    """Each command also gets --json. Its files appear only if all of its work succeeds."""

    def decorate(work: Callable[..., Outcome]) -> click.Command:
        def run(**given: Any) -> None:
            with running():
                outputs.check_named()
                content, text = work(**given)
            show_result(content, with_flags(text), given["as_json"])
            if not content.get("passed", True):
                raise click.exceptions.Exit(CHECK_FAILED)

        callback: Callable[..., Any] = functools.wraps(work)(run)
        for flag in reversed((*flags, options.JSON)):
            callback = (options.option_for(flag) if isinstance(flag, Parameter) else flag)(callback)
        made: click.Command = (group or click).command(**settings)(callback)
        return made

    return decorate


def call(function: Callable[..., _Result], *arguments: Any, **instead: Any) -> _Result:
    """A public function, with each of its keywords taken from the command's flag of that name."""
    flags, declared = click.get_current_context().params, getattr(function, "declared", ())
    keywords = {each.name: flags[each.name] for each in declared if each.name in flags}
    return function(*arguments, **{**keywords, **instead})


def call_as_typed(function: Callable[..., _Result], *arguments: Any) -> _Result:
    """As `call`, but with only the flags that were typed, so that a recipe can fill in the rest."""
    context, declared = click.get_current_context(), getattr(function, "declared", ())
    sources = {each.name: context.get_parameter_source(each.name) for each in declared}
    typed = [name for name, source in sources.items() if source == ParameterSource.COMMANDLINE]
    return function(*arguments, **{name: context.params[name] for name in typed})


def movement_input() -> "ta.Input":
    """The command's INPUT..., to be read as its flags say."""
    return call(ta.Input, list(click.get_current_context().params["inputs"]))


def table_input() -> "ta.Input":
    """The same for a table. Its person column is no matter of reading."""
    return call(ta.Input, click.get_current_context().params["source"], user_column=None)

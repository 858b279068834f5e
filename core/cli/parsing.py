"""The commands as a Cyclopts application, which parses a command line and completes one."""

import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, Token, UnusedCliTokensError

from core.api.commands import COMMANDS, Command
from core.cli.signatures import JSON, Argument, Shape, arguments_of, parameters_of
from core.cli.words import SHIELD, UsageError
from core.config.settings import Settings, parse_assignments
from core.domain.errors import BagwiseError


def parse(command: Command, words: Sequence[str]) -> tuple[dict[str, Any], bool]:
    """The keywords that spelled-out words give the command's function, and whether they ask for JSON."""
    arguments = arguments_of(command)
    app = App(name=command.name, default_command=_stand_in(command), help_flags=[], version_flags=[])
    try:
        _, bound, _ = app.parse_args(words, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise UsageError(_cause(error, arguments), command.name) from error

    keywords: dict[str, Any] = {}
    for argument in arguments:
        value = bound.arguments.get(argument.name)
        if value is None or argument is JSON:
            continue
        if argument.shape is Shape.SETTINGS:
            keywords = _settings(command, value) | keywords
        elif argument.shape is Shape.MAPPING:
            assignments = [part for text in value for part in re.split(r",(?=\s*\w+=)", text)]
            keywords[argument.name] = parse_assignments(assignments)
        else:
            keywords[argument.name] = value
    return keywords, bool(bound.arguments.get(JSON.name))


def completion_app() -> App:
    app = App(name="bagwise", help_format="plaintext", result_action="return_value")
    for command in COMMANDS.values():
        app.command(_stand_in(command), name=command.name, help=command.summary, version_flags=[])
    return app


def _settings(command: Command, assignments: list[str]) -> dict[str, str]:
    settings = parse_assignments(assignments)
    options = {each.name for each in parameters_of(command).values() if each.kind is not each.VAR_KEYWORD}
    for name in settings:
        if name in options and name not in Settings.__struct_fields__:
            raise BagwiseError(f"{name} is an option of its own and not a setting.")
    return settings


def _cause(error: CycloptsError, arguments: Iterable[Argument]) -> str:
    if isinstance(error, UnusedCliTokensError):
        return f"unrecognized arguments: {' '.join(error.unused_tokens or ())}"
    if not isinstance(error, MissingArgumentError) or error.argument is None:
        return " ".join(str(error).split()).removesuffix(".")
    name = error.argument.field_info.name
    usage = next(each.usage for each in arguments if each.name == name)
    return f"a value is missing from {usage}" if error.keyword else f"{usage} is required"


def _stand_in(command: Command) -> Any:
    """A function with the signature that the command has on the command line, where a path is always a text."""

    def stand_in() -> None: ...

    parameters = [_parameter(argument) for argument in arguments_of(command)]
    vars(stand_in)["__signature__"] = inspect.Signature(parameters)
    stand_in.__annotations__ = {each.name: each.annotation for each in parameters}
    return stand_in


def _parameter(argument: Argument) -> inspect.Parameter:
    option = argument.option
    takes_several = argument.shape in (Shape.SEVERAL, Shape.MAPPING) and not option.repeated
    behaviour = Parameter(
        name=option.flag or None,
        help=option.help,
        converter=None if argument.shape is Shape.FLAG else lambda _, tokens: _converted(argument, tokens),
        completer=(lambda _: list(option.names())) if option.choices or option.registered else None,
        consume_multiple=1 if takes_several and option.flag else None,
        allow_repeating=True,
        negative=(),
        json_list=False,
    )
    hint = _hint(argument)
    return inspect.Parameter(
        argument.name,
        inspect.Parameter.KEYWORD_ONLY if option.flag else inspect.Parameter.POSITIONAL_ONLY,
        default=inspect.Parameter.empty if argument.required else None,
        annotation=Annotated[hint if argument.required else hint | None, behaviour],
    )


def _hint(argument: Argument) -> Any:
    """The type that tells Cyclopts how many words to take, and whether to complete them as paths."""
    if argument.shape is Shape.FLAG:
        return bool
    word: Any = Path if argument.is_path else argument.value_type
    if argument.shape is Shape.ONE:
        return word
    if argument.shape is Shape.PAIR:
        return tuple[word, word]
    return list[word]


def _converted(argument: Argument, tokens: Sequence[Token]) -> Any:
    """An option that is given twice has its last value, unless it is one that adds up."""
    texts = [token.value.removeprefix(SHIELD) for token in tokens]
    values = [_value(argument, text) for text in texts]
    if argument.shape is Shape.ONE:
        return values[-1]
    if argument.option.repeated or argument.shape is Shape.MAPPING or not argument.option.flag:
        return values
    last_start = max(position for position, token in enumerate(tokens) if token.index == 0)
    return values[last_start:]


def _value(argument: Argument, text: str) -> Any:
    choices = argument.option.choices
    if choices:
        if text.lower() not in choices:
            raise ValueError(f"invalid choice: {text!r} (choose from {', '.join(choices)})")
        return text.lower()
    try:
        return argument.value_type(text)
    except ValueError:
        kind = "whole number" if argument.value_type is int else "number"
        raise ValueError(f"{text!r} is not a {kind}") from None

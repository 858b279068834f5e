"""A command's arguments, read from its function's signature."""

from annotationlib import Format, ForwardRef
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cache
from inspect import Parameter, signature
from os import PathLike
from typing import Annotated, Any, Literal, NamedTuple, TypeAliasType, Union, get_args, get_origin

from core.api.commands import Command, Option


class Shape(Enum):
    """What an argument takes."""

    FLAG = auto()
    ONE = auto()
    PAIR = auto()
    SEVERAL = auto()
    MAPPING = auto()
    SETTINGS = auto()
    """`KEY=VALUE` texts, which become the function's other keywords."""


class Argument(NamedTuple):
    name: str
    shape: Shape
    option: Option
    """With the flag and the choices filled in. An argument without a flag is given by position."""
    value_type: type = str
    is_path: bool = False
    required: bool = False
    default: Any = None

    @property
    def usage(self) -> str:
        """As help and the manual write it, such as `--for NAME...`."""
        placeholder = self.option.placeholder or "|".join(self.option.choices)
        if self.shape in (Shape.SEVERAL, Shape.MAPPING) and not self.option.repeated:
            placeholder += "..."
        return f"{self.option.flag} {placeholder}".strip()


JSON = Argument("json", Shape.FLAG, Option(help="print only JSON on standard output", flag="--json"), bool)


def parameters_of(command: Command) -> Mapping[str, Parameter]:
    """Annotations stay text until they are needed, since the result's type would import what the command runs."""
    return signature(command.function, annotation_format=Format.STRING).parameters


@cache
def arguments_of(command: Command) -> list[Argument]:
    declared = [_argument(command, each) for each in parameters_of(command).values() if each.name != "listener"]
    return [*declared, JSON]


def usage_of(command: Command) -> str:
    """The command with what it cannot do without, such as `packet PROJECT OUT --for NAME...`."""
    words = [command.name]
    for argument in arguments_of(command):
        if argument.required:
            words.append(argument.usage)
        elif not argument.option.flag:
            words.append(f"[{argument.usage}]")
    return " ".join(words)


def _argument(command: Command, parameter: Parameter) -> Argument:
    annotation = _unaliased(ForwardRef(parameter.annotation, owner=command.function).evaluate())
    option = Option()
    if get_origin(annotation) is Annotated:
        annotation, option = get_args(annotation)
    if parameter.kind is Parameter.VAR_KEYWORD:
        return Argument(parameter.name, Shape.SETTINGS, option)
    if parameter.kind is Parameter.KEYWORD_ONLY and not option.flag:
        option = option._replace(flag="--" + parameter.name.replace("_", "-"))

    types = _alternatives(annotation)
    shape = Shape.FLAG if types == [bool] else Shape.ONE
    for each in list(types):
        if get_origin(each) is Literal:
            option = option._replace(choices=get_args(each))
        elif get_origin(each) is Mapping:
            shape = Shape.MAPPING
        elif get_origin(each) in (Iterable, Sequence):
            shape = Shape.PAIR if " " in option.placeholder else Shape.SEVERAL
            types = _alternatives(*get_args(each))
    required = parameter.default is Parameter.empty
    return Argument(
        name=parameter.name,
        shape=shape,
        option=option,
        value_type=types[0] if types in ([bool], [int], [float]) else str,
        is_path=any(get_origin(each) is PathLike for each in types),
        required=required,
        default=None if required else parameter.default,
    )


def _unaliased(annotation: Any) -> Any:
    return annotation.__value__ if isinstance(annotation, TypeAliasType) else annotation


def _alternatives(annotation: Any) -> list[Any]:
    """The types that an annotation allows, apart from None."""
    annotation = _unaliased(annotation)
    if get_origin(annotation) is not Union:
        return [annotation]
    return [_unaliased(each) for each in get_args(annotation) if each is not type(None)]

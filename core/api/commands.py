"""How a function of the API declares that it is also a command.

The command line, its help, its completion and the manual's table are all derived from these declarations. Help
imports every module that has one, so those modules import the rest of `core` lazily. They also import `annotations`
from `__future__`: without it, reading one parameter's type evaluates them all, and imports the result's module.
"""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any, NamedTuple


class Group(StrEnum):
    DATA = "Data"
    MODELS = "Models"
    REVIEWING = "Reviewing"
    TEAMS = "Teams"
    SAFETY = "Safety"


class Option(NamedTuple):
    """How a parameter appears on the command line, as in `top: Annotated[int, Option("N", "how many")]`.

    The parameter's type says the rest. A `bool` is a flag, a `Literal` a choice, a collection takes several values, and
    a mapping takes `KEY=VALUE` texts. A parameter before the `*` is given by position, unless it has a `flag`.
    """

    placeholder: str = ""
    """What stands for the value in help. Two words, such as `OLD NEW`, ask for exactly two values."""
    help: str = ""
    flag: str = ""
    """Its spelling, where that does not follow from the parameter's name."""
    choices: tuple[str, ...] = ()
    registered: Callable[[], Iterable[str]] | None = None
    """Gives the names to list in help and completion, for a value that plug-ins add to."""
    repeated: bool = False
    """Whether a collection takes one value after each flag, and not all of them after one."""

    def names(self) -> Iterable[str]:
        """The values to offer."""
        return self.registered() if self.registered else self.choices


class Command(NamedTuple):
    name: str
    function: Callable[..., Any]
    group: Group
    lines: Callable[[Any], Iterable[str]]
    fields: str
    manual: str
    json: Callable[[Any], Any] | None
    remarks: Callable[[Any], Iterable[str]] | None
    failed: Callable[[Any], bool] | None

    @property
    def summary(self) -> str:
        return (self.function.__doc__ or "").partition("\n")[0]


COMMANDS: dict[str, Command] = {}


def command[Function: Callable[..., Any]](
    group: Group,
    *,
    lines: Callable[[Any], Iterable[str]],
    fields: str,
    manual: str = "",
    name: str = "",
    json: Callable[[Any], Any] | None = None,
    remarks: Callable[[Any], Iterable[str]] | None = None,
    failed: Callable[[Any], bool] | None = None,
) -> Callable[[Function], Function]:
    """Make a function a command. The first line of its docstring is the command's summary.

    Args:
        group: Where help and the manual list it.
        lines: Its result as text.
        fields: What the manual says of its JSON.
        manual: The page of the manual that explains it.
        name: Its name, if not the function's.
        json: What `--json` prints, if not the result itself. A list is printed one item a line.
        remarks: What to say of its result on standard error.
        failed: Whether its result should exit with 1.
    """

    def declare(function: Function) -> Function:
        declared = Command(
            name=name or function.__name__,
            function=function,
            group=group,
            lines=lines,
            fields=fields,
            manual=manual,
            json=json,
            remarks=remarks,
            failed=failed,
        )
        COMMANDS[declared.name] = declared
        return function

    return declare


def commands_in(group: Group) -> list[Command]:
    return [each for each in COMMANDS.values() if each.group is group]

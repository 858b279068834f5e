"""What `--help` prints. Loading Cyclopts and rich to lay it out would take longer than all the rest."""

from shutil import get_terminal_size
from textwrap import fill

from core.api.commands import Command, Group, commands_in
from core.cli.signatures import Argument, Shape, arguments_of, usage_of

_INTRODUCTION = """\
usage: bagwise [PROJECT]              open the window
       bagwise COMMAND PROJECT ...

A workbench for distantly supervised relation extraction."""

_HELP = ("-h, --help", "show this help")
_WIDEST_NAME = 24


def overview() -> str:
    sections = [_INTRODUCTION]
    for group in Group:
        sections.append(_section(group, [(each.name, each.summary) for each in commands_in(group)], name_width=13))
    options = [
        ("--version", "show the version"),
        ("--completion SHELL", "print the script that completes commands in bash, zsh, fish or powershell"),
        ("-h, --help", "show this help; `bagwise COMMAND --help` lists a command's options"),
    ]
    sections.append(_section("Options", options, name_width=18))
    return "\n\n".join(sections)


def command_help(command: Command) -> str:
    arguments = arguments_of(command)
    positional = [(each.usage, _description(each)) for each in arguments if not each.option.flag]
    options = [(each.usage, _description(each)) for each in arguments if each.option.flag]
    sections = [
        f"usage: bagwise {usage_of(command)} [OPTIONS]",
        command.summary,
        _section("Arguments", positional),
        _section("Options", [*options, _HELP]),
    ]
    return "\n\n".join(sections)


def _description(argument: Argument) -> str:
    option = argument.option
    parts = []
    if option.registered:
        parts.append(", ".join(option.registered()))
    if option.help:
        parts.append(option.help)
    if option.repeated:
        parts.append("may be repeated")
    if argument.shape is Shape.ONE and argument.default not in (None, ""):
        parts.append(f"default: {argument.default}")
    return "; ".join(parts)


def _section(title: str, rows: list[tuple[str, str]], name_width: int = _WIDEST_NAME) -> str:
    indent = " " * (name_width + 4)
    width = max(get_terminal_size().columns - 2, len(indent) + 20)
    lines = [f"{title}:"]
    for name, description in rows:
        start = f"  {name}"
        if not description:
            lines.append(start)
            continue
        if len(name) > name_width:
            lines.append(start)
            start = ""
        start = start.ljust(len(indent))
        lines.append(fill(description, width, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False))
    return "\n".join(lines)

"""The command line. Results go to standard output; progress, notices and refusals to standard error."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import Any
lazy from importlib.metadata import version

from core.api.commands import COMMANDS, Command
from core.cli.words import UsageError, asks_for_help, spelled_in_full, spelled_out
from core.domain.errors import BagwiseError, explain
lazy from core.cli.console import Console
lazy from core.cli.help import command_help, overview
lazy from core.cli.parsing import completion_app, parse
lazy from core.cli.signatures import parameters_of
lazy from core.config import log, plugins
lazy from core.events import Listener
lazy from core.jobs.running import is_follower

COMPLETE = "__complete"
"""The hidden command that a shell's completion script calls."""


def main(arguments: Sequence[str]) -> int:
    try:
        return _dispatch(list(arguments))
    except BrokenPipeError:  # as when piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (BagwiseError, OSError) as error:
        _complain(explain(error))
    except Exception as error:
        _complain(log.report(error, "the command line"))
    except KeyboardInterrupt:
        _complain("interrupted.")
    return 1


def _complain(message: str) -> None:
    print(f"bagwise: {message}", file=sys.stderr)


def _dispatch(words: list[str]) -> int:
    if not words:
        raise UsageError("name a command")
    first, *rest = words
    if first in COMMANDS:
        return _run(COMMANDS[first], rest)
    option = spelled_in_full(first, ("--help", "--version", "--completion", "--json"))
    if option == "--help":
        print(overview())
    elif option == "--version":
        print(version("bagwise"))
    elif option == "--completion":
        print(_completion_script(rest))
    elif option == COMPLETE:
        completion_app()(words)
    elif option == "--json":
        return _dispatch([*rest[:1], option, *rest[1:]] if rest and rest[0] in COMMANDS else rest)
    else:
        raise UsageError(f"invalid choice: {first!r} (choose from {', '.join(COMMANDS)})")
    return 0


def _completion_script(words: list[str]) -> str:
    match words:
        case ["bash" | "zsh" | "fish" | "powershell" as shell]:
            return completion_app().generate_completion(shell=shell)
    raise UsageError("--completion takes one of bash, zsh, fish and powershell")


def _run(command: Command, words: list[str]) -> int:
    words = spelled_out(command, words)
    if asks_for_help(words):
        print(command_help(command))
        return 0
    keywords, as_json = parse(command, words)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if is_follower():
        _call(command, keywords, lambda event: None)
        return 0
    try:
        with Console() as console:
            result = _call(command, keywords, console.listen)
        console.show(command, result, as_json)
    finally:  # a plug-in's failure may be why the command is refused
        for failure in plugins.failures():
            _complain(failure)
    return 1 if command.failed and command.failed(result) else 0


def _call(command: Command, keywords: dict[str, Any], listener: Listener) -> Any:
    if "listener" in parameters_of(command):
        return command.function(**keywords, listener=listener)
    return command.function(**keywords)

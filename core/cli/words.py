"""Which words of a command line are options, and which are values."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from core.api.commands import Command
from core.domain.errors import BagwiseError
lazy from core.cli.signatures import Shape, arguments_of

SHIELD = "\0"
"""Put before a value that starts with a dash, so that it is not taken for an option. No real argument can hold it."""


class UsageError(BagwiseError):
    """A command line that cannot be understood."""

    def __init__(self, cause: str, command: str = "") -> None:
        program = f"bagwise {command}".strip()
        super().__init__(f"{cause.replace(SHIELD, '')} (see `{program} --help`)")


def spelled_out(command: Command, words: Sequence[str]) -> list[str]:
    """The words, with shortened options in full and dash-led values shielded.

    All that follows `--` is a value, and so are the two words after an option that takes a pair.
    """
    shapes = {each.option.flag: each.shape for each in arguments_of(command) if each.option.flag}
    spelled: list[str] = []
    values_due = 0
    for position, word in enumerate(words):
        if word == "--":
            return [*spelled, *words[position:]]
        if values_due:
            values_due -= 1
            spelled.append(SHIELD + word)
            continue
        in_full = spelled_in_full(word, ["--help", *shapes], command.name)
        spelled.append(in_full)
        if shapes.get(in_full) is Shape.PAIR:
            values_due = 2
    return spelled


def asks_for_help(spelled: Sequence[str]) -> bool:
    return "--help" in takewhile(lambda word: word != "--", spelled)


def spelled_in_full(word: str, flags: Collection[str], command: str = "") -> str:
    if not word.startswith("-"):
        return word
    if word == "-h":
        return "--help"
    start, equals, value = word.partition("=")
    if start in flags:
        return word
    matches = [flag for flag in flags if start.startswith("--") and flag.startswith(start)]
    if len(matches) > 1:
        raise UsageError(f"ambiguous option: {start} could match {', '.join(matches)}", command)
    if matches:
        return matches[0] + equals + value
    is_value = word == "-" or " " in word or re.match(r"-\.?\d", word)
    return SHIELD + word if is_value else word

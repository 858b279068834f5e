"""The `bagwise` command. Qt is loaded only to open the window."""

import sys
from pathlib import Path
lazy from difflib import get_close_matches

from core.api.commands import COMMANDS
from core.cli import main as cli
from core.domain.paths import typed_path
lazy from core.api.workbench import log
lazy from reviewer_app import app


def main() -> int:
    arguments = sys.argv[1:]
    if arguments and _is_command(arguments):
        return cli.main(arguments)
    try:
        return app.main(typed_path(arguments[0]) if arguments else None)
    except Exception as error:  # there is no window to say it in
        print(f"bagwise: {log.report(error, 'starting the window')}", file=sys.stderr)
        return 1


def _is_command(arguments: list[str]) -> bool:
    """A mistyped command gets the command line's message and not a window."""
    first = arguments[0]
    if len(arguments) > 1 or first in (*COMMANDS, cli.COMPLETE) or first.startswith("-"):
        return True
    return not Path(first).exists() and bool(get_close_matches(first, [*COMMANDS, "help"], cutoff=0.75))

"""The command line. Results go to standard output; progress, notices and refusals to standard error."""

import os
import re
import signal
import sys
from collections.abc import Sequence
from inspect import signature
from typing import Any
lazy from importlib.metadata import version

from core.cli.options import build_parser
from core.config.settings import parse_assignments
from core.domain.errors import BagwiseError, explain
from core.events import Listener
lazy from core import api
lazy from core.cli.console import Console
lazy from core.config import log
lazy from core.jobs.running import is_follower


def _call(command: str, options: dict[str, Any], listener: Listener) -> Any:
    if command in ("train", "crossvalidate"):
        named = {key: value for key in ("seed", "epochs", "device") if (value := options.pop(key)) is not None}
        settings = parse_assignments(options.pop("set"))
        if reserved := settings.keys() & {*options, "listener"}:
            raise BagwiseError(f"{reserved.pop()} is an option of its own and not a setting.")
        options |= settings | named
    if command == "import":
        options["columns"] = parse_assignments(
            [part for each in options["columns"] for part in re.split(r",(?=\s*\w+=)", each)]
        )
    function = getattr(api, "import_files" if command == "import" else command)
    return function(**options, **({"listener": listener} if "listener" in signature(function).parameters else {}))


def main(arguments: Sequence[str]) -> int:
    try:
        parser = build_parser()
        options = vars(parser.parse_args(arguments))
        if options.pop("version"):
            print(version("bagwise"))
            return 0
        if options["command"] is None:
            parser.error("name a command")

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        command, as_json = options.pop("command"), options.pop("json")
        if is_follower():
            _call(command, options, lambda event: None)
            return 0
        with Console() as console:
            result = _call(command, options, console.listen)
        console.show(command, result, as_json)
        return 1 if command == "check" and not result.ok else 0
    except BrokenPipeError:  # as when piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (BagwiseError, OSError) as error:
        print(f"bagwise: {explain(error)}", file=sys.stderr)
        return 1
    except Exception as error:
        print(f"bagwise: {log.report(error, 'the command line')}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("bagwise: interrupted.", file=sys.stderr)
        return 1

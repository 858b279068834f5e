"""Write the table of commands in docs/command-line.md from the functions of `core.api`."""

import re
from pathlib import Path

from core.api.commands import Group, commands_in
from core.cli.signatures import usage_of

PAGE = Path(__file__).resolve().parent.parent / "docs" / "command-line.md"


def table() -> str:
    rows = ["| Command | Does | With `--json`, among other fields |", "|---|---|---|"]
    for group in Group:
        rows.append(f"| **{group}** | | |")
        for command in commands_in(group):
            link = f" [More]({command.manual})" if command.manual else ""
            rows.append(f"| `{usage_of(command)}` | {command.summary}{link} | {command.fields} |")
    return "".join(f"{row}\n" for row in rows)


def with_current_table(page: str) -> str:
    return re.sub(r"(?m)^\| Command \|.*\n(\|.*\n)*", lambda _: table(), page)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text("utf-8")), "utf-8", newline="\n")

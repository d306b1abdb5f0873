"""Generate commands.md from the commands' help text: python docs/write_commands.py"""

import inspect
from pathlib import Path

from typer.core import TyperCommand
from typer.main import get_command

from rankdrift.cli import COMMANDS, build_app

PAGE_PATH = Path(__file__).with_name("commands.md")
SHARED_OPTIONS = ("--db", "--snapshot", "--json", "--csv")
INTRODUCTION = """# Command reference

This page lists every command and option. It is generated from the commands' help text, which you
can also read in a terminal:

```sh
rankdrift --help
rankdrift import sales --help
```

Results are written to stdout, and progress and notices to stderr.

| exit status | meaning |
|---|---|
| 0 | The command succeeded |
| 1 | The command finished with failed or blocked work, or the database could not be written |
| 2 | The input or usage was invalid. Nothing was changed |
| 130 | The command was interrupted. The data collected so far is kept |

Each command's usage line shows which of these shared options it accepts:

| shared option | meaning |
|---|---|
| `--db FILE` | The study's database. The default is `RANKDRIFT_DB`, or else `rankdrift.db` |
| `--snapshot NAME` | Use the data as of this [snapshot](snapshots.md) |
| `--json` | Print every row as JSON |
| `--csv FILE` | Also write the rows as CSV for Excel: UTF-8 with a BOM, and with an apostrophe \
before text that starts with `=`, `+`, `-` or `@` |
"""


def load_command(name: str) -> TyperCommand:
    """Return the command for `name`, a key of `COMMANDS` such as "import sales"."""
    command = get_command(build_app(name.split()))
    for word in name.split():
        command = command.commands[word]
    return command


def render_command(name: str) -> str:
    """Return the Markdown section for the command `name`: usage, description and option table."""
    command = load_command(name)
    usage = ["rankdrift", name]
    shared_options, rows = [], []
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            usage.append(parameter.metavar or parameter.name.upper())
        elif parameter.opts[0] in SHARED_OPTIONS:
            shared_options.append(f"[{parameter.opts[0]}]")
        else:
            syntax, help_text = parameter.get_help_record(command.context_class(command))
            cells = (f"`{syntax}`", " ".join(help_text.split()))
            rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    blocks = [f"## {name}", f"`{' '.join(usage + shared_options)}`", inspect.cleandoc(command.help)]
    if rows:
        blocks.append("\n".join(["| option | meaning |", "|---|---|", *rows]))
    return "\n\n".join(blocks) + "\n"


def render_page() -> str:
    """Return the text of commands.md."""
    return "\n".join([INTRODUCTION, *map(render_command, COMMANDS)])


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")

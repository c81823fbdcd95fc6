"""Make madloom(1), and a page for each command from its --help.

usage: commands.py DIRECTORY PROGRAM
"""

from __future__ import annotations

import itertools
import re
import subprocess
import sys
from pathlib import Path

import page

OPTION = re.compile(r"^ {2,6}((?:-\w, )?--[\w-]+)( [A-Z][^ ]*)?\s+", re.MULTILINE)
HELP_COLUMN = 27


def help_of(program: str, *command: str) -> str:
    return subprocess.check_output([program, *command, "--help"], text=True)


def prose(text: str) -> str:
    """Indented lines are kept as they are, and the others are filled."""
    markup = ""
    for block in text.split("\n\n"):
        for is_indented, lines in itertools.groupby(block.splitlines(), lambda s: s[:1] == " "):
            run = "\n".join(lines)
            markup += page.literal(run) if is_indented else page.paragraph(page.escape(run))
    return markup


def options(text: str) -> str:
    _, *parts = OPTION.split(text)
    markup = ""
    for flags, value, meaning in zip(parts[::3], parts[1::3], parts[2::3]):
        markup += f"*{page.escape(flags)}*" + (f" _{page.escape(value[1:])}_" if value else "")
        body = prose(meaning.replace("\n" + " " * HELP_COLUMN, "\n")).replace("\n\n", "\n")
        markup += "".join(f"\n\t{line}" for line in body.splitlines()) + "\n\n"
    return markup


def command_page(name: str, summary: str, text: str) -> str:
    match = re.fullmatch(r"usage:(.*?)\n\n(.*)\nOptions:\n(.*)\nExample:\n(.*)", text, re.DOTALL)
    if not match:
        sys.exit(f"the --help of {name} has not the usual sections")
    return (page.heading([f"madloom-{name}"], summary)
            + "# SYNOPSIS\n\n" + page.literal(" " * len("usage:") + match[1])
            + "# DESCRIPTION\n\n" + prose(match[2])
            + "# OPTIONS\n\n" + options(match[3])
            + "# EXAMPLE\n\n" + page.literal(match[4])
            + page.see_also([("madloom", 1)]))


def main(directory: Path, program: str) -> None:
    listing = help_of(program).split("Commands:\n")[1].split("\n\n")[0]
    index = ""
    for name, summary in (line.split(maxsplit=1) for line in listing.splitlines()):
        page.write(directory, [f"madloom-{name}"], 1,
                   command_page(name, summary, help_of(program, name)))
        index += page.entry(f"*madloom-{name}*(1)", page.escape(summary))
    page.write(directory, ["madloom"], 1, page.template("madloom.1.scd", COMMANDS=index))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])

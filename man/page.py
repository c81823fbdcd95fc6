"""Writing a manual page in scdoc's markup, and having scdoc turn it into roff."""

from __future__ import annotations

import os
import re
import subprocess
import textwrap
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).parent


def escape(text: str) -> str:
    """Make text mean itself within a line."""
    return re.sub(r"([\\*_])", r"\\\1", text)


def paragraph(markup: str) -> str:
    """Join the lines, of which the first must not be taken for a list, a table or a heading."""
    line = " ".join(markup.split())
    return ("\\" if re.match(r"[-#.\[|:;\]]", line) else "") + line + "\n\n"


def literal(text: str) -> str:
    body = textwrap.dedent(text.expandtabs()).strip("\n").replace("\\", "\\\\")
    return f"```\n{body}\n```\n\n"


def entry(term: str, markup: str) -> str:
    return f"{term}\n\t{paragraph(markup)}"


def see_also(pages: Iterable[tuple[str, int]]) -> str:
    return "# SEE ALSO\n\n" + ", ".join(f"*{escape(name)}*({section})" for name, section in pages)


def heading(names: Iterable[str], summary: str) -> str:
    return f"# NAME\n\n{escape(', '.join(names))} - {escape(summary)}\n\n"


def template(name: str, **parts: str) -> str:
    """A page of this directory, with each @KEY@ filled in."""
    return re.sub(r"@([A-Z]+)@", lambda key: parts[key[1]].strip(), (HERE / name).read_text())


def write(directory: Path, names: list[str], section: int, markup: str) -> None:
    """Write the page under its first name, and a pointer to it under each other one."""
    first = f'{names[0]}({section}) "madloom {os.environ["VERSION"]}" "madloom"\n\n'
    roff = subprocess.run([os.environ["SCDOC"]], input=f"{first}{markup}\n", text=True,
                          stdout=subprocess.PIPE, check=True).stdout
    # scdoc turns hyphenation off before .TH, which turns it on again, and names get broken.
    roff = re.sub(r"^\.TH .*\n", r"\g<0>.nr HY 0\n.nh\n", roff, count=1, flags=re.MULTILINE)
    place = directory / f"man{section}"
    place.mkdir(parents=True, exist_ok=True)
    (place / f"{names[0]}.{section}").write_text(roff)
    for alias in names[1:]:
        (place / f"{alias}.{section}").write_text(f".so man{section}/{names[0]}.{section}\n")

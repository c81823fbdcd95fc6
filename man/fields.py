"""Make madloom-wire(7), which spells out the constants that the tables of fields.h make.

usage: fields.py DIRECTORY INCLUDE COMPILER
"""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
from pathlib import Path

import header
import page

# Expands to rows that end in @, with commas between the columns.
QUERY = """
#include <madloom/fields.h>
#define FIELD(P, o, m, symbol, name, offset, width, format, access, bit, bits) \\
    field, P##symbol, name, o + offset, width, bits @
#define TABLE(symbol) table, symbol @ MDL_##symbol##_FIELDS_(FIELD, MDL_##symbol##_, 0, 0)
#define HEADER(symbol, name) header, name @ TABLE(symbol)
#define ATTRIBUTE(symbol, name, mgmt_class, id, size) \\
    attribute, symbol, name, #mgmt_class, id, size @ TABLE(symbol)
#define TRAP(symbol, name, number, table) trap, symbol, name, number @ TABLE(table)
@ HEADER(MAD, "Every MAD") HEADER(SMP, "SMPs") HEADER(SA, "The SA class")
HEADER(VENDOR, "Vendor classes with an OUI") MDL_ATTRIBUTES_(ATTRIBUTE) MDL_TRAPS_(TRAP)
"""

INTRODUCTION = """# DESCRIPTION

Each field has a constant for *mdl\\_field\\_get*(3) and *mdl\\_field\\_set*(3). Beside it are
its name, as the infiniband-diags print it, and its offset and width in bits. A field of more than
64 bits is read by *mdl\\_field\\_bytes*(3). A star marks those that an SA query can select by.

The fields of the four headers are read from *mdl\\_mad\\_header*(3), and those of an attribute from
*mdl\\_mad\\_data*(3) or from a record. The details of a trap are read from its Notice.

"""


def rows(include: Path, compiler: str) -> list[list[str]]:
    text = subprocess.check_output([compiler, "-E", "-P", f"-I{include}", "-xc", "-"],
                                   input=QUERY, text=True)
    return [[" ".join(shlex.split(column)) for column in row.split(",")]
            for row in text.split("@")[1:-1]]


def title(kind: str, columns: list[str]) -> str:
    if kind == "header":
        return f"## {columns[0]}\n\n"
    if kind == "trap":
        symbol, name, number = columns
        return f"## Trap {number}: {page.escape(name)}\n\n{page.escape(f'MDL_TRAP_{symbol}')}\n\n"
    symbol, name, mgmt_class, identifier, size = columns
    return f"## {name}\n\n" + page.paragraph(page.escape(
        f"MDL_ATTR_{symbol} ({identifier}) of {'any class' if mgmt_class == '0' else mgmt_class};"
        f" MDL_SIZEOF_{symbol} is {size}."))


def notes(include: Path) -> dict[str, str]:
    """The comment that stands above a table, by the table's symbol."""
    texts = (path.read_text() for path in include.glob("madloom/fields/*.h"))
    return {symbol: header.prose(comment) for text in texts
            for comment, symbol in re.findall(r"/\* (.*) \*/\n#define MDL_(\w+)_FIELDS_", text)}


def table(fields: list[list[str]]) -> str:
    widths = [max(len(field[column]) for field in fields) for column in (0, 1)]
    return page.literal("\n".join(
        f"{constant:{widths[0]}} {name:{widths[1]}} {sum(map(int, offset.split('+'))):4} {width:>3}"
        + (" *" if mask_bits != "0" and "_RECORD_" in constant else "")
        for constant, name, offset, width, mask_bits in fields))


def main(directory: Path, include: Path, compiler: str) -> None:
    tables: list[tuple[str, list[list[str]]]] = []
    note = notes(include)
    for kind, *columns in rows(include, compiler):
        if kind == "field":
            tables[-1][1].append(columns)
        elif kind == "table":
            tables[-1] = (tables[-1][0] + note.get(columns[0], ""), [])
        else:
            tables.append((title(kind, columns), []))
    enums = [item for item in header.read(include / "madloom/wire.h")
             if item.code.startswith(("enum", "#define MDL_FIELD("))]
    page.write(directory, ["madloom-wire"], 7,
               page.heading(["madloom-wire"], "constants and fields of management datagrams")
               + "# SYNOPSIS\n\n" + page.literal("#include <madloom/wire.h>") + INTRODUCTION
               + "# CONSTANTS\n\n" + "".join(item.markup() for item in enums)
               + "# FIELDS\n\n" + "".join(name + table(fields) for name, fields in tables)
               + page.see_also([("libmadloom", 7), ("madloom-query", 1)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])

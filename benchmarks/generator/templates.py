"""Read the tables in templates/LANGUAGE/, of which programs are composed.

A program takes a value from `sources.txt`, passes it through carriers from the other tables, and ends in one of
`consumers.txt`, which makes it run. A value has a sort, which says what can be done with it; `sources.txt` lists them.

    ## NAME [SORT,SORT...] [>SORT] [+TAG...] [= EXPRESSION]
    statements
    -- here
    declarations, at the top level of the same file
    -- far
    declarations, usually in a new file

The header names the sorts that the template takes (by default all), and the sort that it gives (by default the same).
EXPRESSION stands for `$out = EXPRESSION`; in a source it is the value, and in a consumer a statement. A table's name
is a tag of its carriers. A Go source may also have `-- base`, for the package that all of the program can import.

    $in, $out        the value, before and after
    $next            on a line of its own in any part: the rest of the program. By default it follows the statements
    $name            any other word: a name that only this step has
    $$name           a name that the whole program shares. It ends in `_$suffix`
    $far.name        `$name` of the far part, imported in a random style
    $module, $path   the far file as a value, and as an import spells it
    $base.name       `$$name` of the base package
    $export NAME     on a line of its own: JavaScript exports NAME
    $decoy           another value of the same sort and with the same method names, which need never run
    $hit             in a source: a statement which proves that the value ran
    $T               in Go: the type of `$in`

Standard modules that the text uses are imported for it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Template:
    name: str
    takes: frozenset[str]  # empty for all sorts
    gives: str
    tags: frozenset[str]
    expression: str
    parts: dict[str, str]

    def fits(self, sort: str) -> bool:
        return not self.takes or sort in self.takes

    @property
    def text(self) -> str:
        return "\n".join([self.expression, *self.parts.values()])


@dataclass(frozen=True)
class Tables:
    sources: list[Template]
    carriers: list[Template]
    consumers: list[Template]


def parse(entry: str, table: str) -> Template:
    header, _, text = entry.partition("\n")
    header, _, expression = header.partition(" = ")
    name, *words = header.split()
    pieces = ["body", *re.split(r"^-- (here|far|base)\n", text, flags=re.M)]
    return Template(
        name,
        takes=frozenset(sort for word in words if word[0] not in ">+" for sort in word.split(",")),
        gives=next((word[1:] for word in words if word[0] == ">"), ""),
        tags=frozenset([table, *(word[1:] for word in words if word[0] == "+")]),
        expression=expression,
        parts={part: code.strip("\n") for part, code in zip(pieces[::2], pieces[1::2], strict=True)},
    )


@cache
def load(language: str) -> Tables:
    tables = {
        file.stem: [parse(entry, file.stem) for entry in re.split(r"^## ", file.read_text(), flags=re.M)[1:]]
        for file in sorted((FOLDER / language).glob("*.txt"))
    }
    sources, consumers = tables.pop("sources"), tables.pop("consumers")
    return Tables(sources, [carrier for table in tables.values() for carrier in table], consumers)

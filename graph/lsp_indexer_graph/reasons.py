"""Why unseen code may call or hold a symbol: the values of its `implicit` and `escapes`.

A value is a sentence, or, where queries act on the reason, one of these codes with an optional `: detail`.
"""

from __future__ import annotations

import re
from typing import NamedTuple

RUNNER = "runner"
RENAMED_TEST = f"{RUNNER}: perhaps under other names"
ENTRY = "entry"
GENERATOR = "generator"
STRING = "string"  # the detail is the file that holds the string
ESCAPED = "escaped"  # the detail is `LINE|HOW|FILE`: where and how the value gets out of sight
FRAMEWORK = "framework"  # the detail is the base whose library makes instances, for the code that names the class
UNSEEN = "unseen"  # of an entry point
INHERITED = "inherited"  # whatever uses a base can come by the class
# Ways to escape that have no place of their own, and are shown at the symbol's definition.
DECORATED = "is handed to a decorator"
INSIDE = "is part of a value that is not followed to its end"
CROWDED = "is one of too many values to follow"
UNPLACED = (INSIDE, CROWDED)

_LIBRARY = re.compile(
    r"(?:(?:library|decorator): |its base |it overrides |override a method of |extends )([\w@][^\s,]*)"
)
_SENTENCES = {
    RUNNER: "the test runner calls it",
    ENTRY: "it is an entry point, {}",
    GENERATOR: "its body runs wherever its result is iterated over or awaited",
    STRING: "is named in a string in {}, which a computed lookup could use",
    FRAMEWORK: "it extends {}, whose library makes its instances for the code that names it",
    UNSEEN: "a library sets it off, from places that are not listed",
    INHERITED: "{}",
}


def coded(code: str, detail: str) -> str:
    return f"{code}: {detail}"


class Exit(NamedTuple):
    file: str
    line: int
    how: str


def escaped(file: str, line: int, how: str) -> str:
    return coded(ESCAPED, f"{line}|{how.replace('|', ' ')}|{file}")


def exit_of(value: str) -> Exit | None:
    line, _, rest = detail(value).partition("|")
    how, _, file = rest.partition("|")
    return Exit(file, int(line), how) if code(value) == ESCAPED and line.isdecimal() else None


def code(value: str) -> str:
    return value.partition(": ")[0]


def detail(value: str) -> str:
    return value.partition(": ")[2]


def sentence(value: str) -> str:
    if exit := exit_of(value):
        return f"{exit.how}, at {exit.file}:{exit.line}"
    return _SENTENCES[code(value)].format(detail(value)) if code(value) in _SENTENCES else value


def library_in(text: str) -> str:
    """The library's name that a sentence blames, or ""."""
    found = _LIBRARY.search(text)
    return found[1] if found else ""

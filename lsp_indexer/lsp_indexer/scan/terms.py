"""Expressions, in the same terms for every language. Each keeps just enough of the source to follow a value.

Where an `Expr` is None, the value could be anything. Terms are equal only to themselves.
"""

from __future__ import annotations

import re
from typing import TypeAlias

from msgspec import Struct


class Term(Struct, frozen=True, eq=False, gc=False):
    pass


Expr: TypeAlias = Term | None


class Name(Term, frozen=True):
    scope: int
    name: str
    position: int


class Attr(Term, frozen=True):
    base: Expr
    name: str
    position: int


Named: TypeAlias = Name | Attr


class Result(Term, frozen=True):
    site: int  # among the file's calls


class Defined(Term, frozen=True):
    index: int
    bare: bool = False  # as it is before its decorators


class Returned(Term, frozen=True):
    """What a function of this file returns."""

    index: int


class Imported(Term, frozen=True):
    module: str
    member: str = ""  # "" for the module itself


class Loaded(Term, frozen=True):
    """A module whose name is computed."""

    name: Expr
    position: int


class Here(Term, frozen=True):
    """The module that this file is."""


class Implied(Term, frozen=True):
    """What a piece of syntax calls by the project's configuration, as a JSX element calls its factory."""

    scope: int


class Typed(Term, frozen=True):
    """A value with a declared type."""

    type: Expr
    value: Expr = None
    checked: bool = False  # the language lets no value of another type pass
    asserted: bool = False  # it is only claimed, so it takes away no value that is known


class Signature(Term, frozen=True):
    """The type of a function, by the types of its parameters."""

    params: tuple[Expr, ...]


class Index(Term, frozen=True):
    """An item of a collection, or a generic type."""

    base: Expr
    keys: tuple[Expr, ...] = ()


class Part(Term, frozen=True):
    """One part of a value that is unpacked."""

    value: Expr
    index: int


class Element(Term, frozen=True):
    """What iterating over a value gives."""

    value: Expr


class Keys(Term, frozen=True):
    value: Expr


class Awaited(Term, frozen=True):
    value: Expr


class Promised(Term, frozen=True):
    value: Expr


class Joined(Term, frozen=True):
    """A sum, which is a string if either side is."""

    value: Expr
    pieces: tuple[Expr, ...] = ()  # its sides, in order


class Spread(Term, frozen=True):
    """Among arguments or items: all those of another collection."""

    value: Expr


class Items(Term, frozen=True):
    """A list or the like, or its type. In one that is `placed`, each item is kept apart by its position."""

    items: tuple[Expr, ...]
    placed: bool = False


class Entry(Struct, frozen=True, eq=False, gc=False):
    key: Expr
    value: Expr
    label: str = ""  # the key, where it may be a field's name
    position: int = 0


class Table(Term, frozen=True):
    """A mapping, or its type."""

    entries: tuple[Entry, ...]


class Made(Term, frozen=True):
    """A new value of a type, which decides whether the entries are fields or items."""

    type: Expr
    position: int
    owner: int
    entries: tuple[Entry, ...] = ()


class Object(Term, frozen=True):
    scope: int  # that holds its members


class Either(Term, frozen=True):
    options: tuple[Expr, ...]


class Param(Term, frozen=True):
    function: int
    index: int


class Receiver(Term, frozen=True):
    """Whatever a function is called on."""

    function: int


class This(Term, frozen=True):
    """An instance of a class or of one below it; if `static`, such a class itself."""

    cls: int
    static: bool = False


class Super(Term, frozen=True):
    cls: int
    static: bool = False


class ClassOf(Term, frozen=True):
    value: Expr


class Fields(Term, frozen=True):
    """The table in which an object keeps its attributes."""

    value: Expr


class String(Term, frozen=True):
    """`text` has a `*` for each computed part. It is empty for a string that could be no name or path."""

    text: str = ""


class Composed(String, frozen=True):
    """A string with all that `text` leaves out: its exact characters, and the expressions between them."""

    pieces: tuple[str | Expr, ...] = ()


class Literal(Term, frozen=True):
    type: str  # a library's


class Nothing(Term, frozen=True):
    """Null, a number or a truth value: it holds nothing and calls nothing."""


class Number(Nothing, frozen=True):
    value: int


class Truth(Nothing, frozen=True):
    value: bool


class Slice(Nothing, frozen=True):
    """A key that asks for a run of items."""


_TELLING = re.compile(r"[^\W\d_]{3}|[^\W\d]_|_[^\W\d]|^on\*|^is\*")  # enough of a name for a pattern to pick few
NOTHING = Nothing()
SLICE = Slice()
ANY_STRING = String("*")
PLAIN_STRING = String()
EMPTY_STRING = Composed("", ())
TRUE, FALSE = Truth(True), Truth(False)
LONGEST_STRING = 200


def either(options: list[Expr]) -> Expr:
    flat = [part for option in options for part in (option.options if isinstance(option, Either) else (option,))]
    flat = [part for part in flat if not isinstance(part, Nothing)]
    return NOTHING if not flat else flat[0] if len(flat) == 1 else Either(tuple(flat))


def string(text: str) -> String:
    """Only a string that could be a name, a dotted one or a path is worth remembering."""
    text = re.sub(r"\*+", "*", text) if "**" in text else text
    if "*" in text and " " not in text and not _TELLING.search(text):
        return ANY_STRING
    is_name = len(text) <= LONGEST_STRING and text.isprintable() and " " not in text
    return String(text) if is_name and text else PLAIN_STRING


def exact(text: str) -> String:
    """A string that is written out in full."""
    if len(text) > LONGEST_STRING:
        return PLAIN_STRING
    if (known := string(text)).text == text and "*" not in text and text:
        return known
    return Composed(known.text, (text,)) if text else EMPTY_STRING


def generic_base(expr: Expr) -> Expr:
    return expr.base if isinstance(expr, Index) else expr

"""How a query is declared: once, on its typed method. Its command, MCP tool and JSON schema are derived from that.

The method gives the name, the summary (its docstring's first paragraph), the parameters and the result's type.
`@query` adds what a signature cannot say. Annotations are only read when they are needed, so declaring is cheap.
"""

from __future__ import annotations

import inspect
import json
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, StrEnum, auto
from importlib import import_module
from typing import Annotated, Any, NamedTuple, TypeVar

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer

Method = TypeVar("Method", bound=Callable[..., Answer[Any]])
Renderer = Callable[[Any], Iterable[str]]
_DECLARING_MODULES = ("index", "change")
_QUERIES: list[Query] = []


class Topic(StrEnum):
    """The headings of `--help`. Tools are listed in this order too."""

    ORIENT = "Orient"
    FIND = "Find"
    UNDERSTAND = "Understand"
    CALLS = "Follow calls"
    REVIEW = "Review a change"
    STATE = "Check the index"


class Profile(StrEnum):
    DEFAULT = "default"
    FULL = "full"


class Needs(Enum):
    GRAPH = auto()
    SOURCE = auto()
    CHECKOUT = auto()  # the project's own index, and not a stored graph


class Lane(StrEnum):
    """Calls in one lane take turns, so a tool that can take long keeps out of the quick ones' way."""

    QUICK = "quick"
    SEARCH = "search"
    CHANGE = "change"
    STATUS = "status"  # never waits for an update


class Sizing(Enum):
    """What a parameter has to do with the size of an MCP reply."""

    NONE = auto()
    LIMIT = auto()  # it only caps lists, so it is lifted to turn a page
    BUDGET = auto()  # it takes the reply's size, since the query fits its own text to that


class Subject(Enum):
    """What a query is put to. A front end opens it, from `--root`, `--graph`, `--base` and the like."""

    INDEX = "Index"
    CHANGE = "Change"


class Param(NamedTuple):
    """The metadata of an `Annotated` parameter. One that has none is for Python alone."""

    help: str = ""
    metavar: str = ""
    flags: tuple[str, ...] = ()  # the option's spellings, if they are not its name
    in_tool: str | None = ""  # the tool's name for it, if that differs; None if no tool takes it
    choices: tuple[str, ...] = ()  # as a tool offers them
    rare: tuple[str, ...] = ()  # further choices, which no tool offers
    is_json: bool = False  # any value, which a command or a tool is given as JSON text
    is_path: bool = False
    may_be_none: bool = False  # of `*args`, which otherwise need at least one
    sizing: Sizing = Sizing.NONE


class Tool(NamedTuple):
    description: str  # for a model: when to use it, and which field to check
    profile: Profile = Profile.FULL
    needs: Needs = Needs.GRAPH
    lane: Lane = Lane.QUICK
    writes: bool = False
    paged: bool = True
    omit: tuple[str, ...] = ()  # parameters that are not worth their place in the listing
    requires: tuple[str, ...] = ()  # parameters that a model must give, though they have a default


class Parameter(NamedTuple):
    name: str
    type: Any  # without None
    default: Any  # `inspect.Parameter.empty` if it is required
    about: Param
    positional: bool = False
    many: bool = False  # `*args`
    of_change: bool = False  # it goes to `Change`, and not to the query

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty


class Query(NamedTuple):
    function: Callable[..., Answer[Any]]
    topic: Topic
    render: Renderer
    tool: Tool
    command: tuple[str, ...]  # the words that run it
    aliases: tuple[str, ...]
    omit: tuple[str, ...]
    described: Mapping[str, Param]
    shows_gaps: bool
    free_text: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    @property
    def result(self) -> Any:
        return typing.get_args(typing.get_type_hints(self.function)["return"])[0]

    @property
    def subjects(self) -> dict[str, Subject]:
        """The parameters that take an `Index` or a `Change`. A method's is `self`."""
        owner = self.function.__qualname__.rpartition(".")[0]
        if owner:
            return {"self": Subject.CHANGE if owner == Subject.CHANGE.value else Subject.INDEX}
        written = {name: hint.removesuffix(" | None") for name, hint in self.function.__annotations__.items()}
        return {name: subject for name, hint in written.items() for subject in Subject if hint == subject.value}

    def parameters(self) -> list[Parameter]:
        found = list(_parameters(self.function))
        if Subject.CHANGE in self.subjects.values():
            fields = _parameters(import_module(f"{__package__}.change").Change)
            found = [*(field._replace(of_change=True) for field in fields), *found]
        found.sort(key=lambda parameter: not parameter.positional)
        return [p._replace(about=self.described.get(p.name, p.about)) for p in found if p.name not in self.omit]

    def ask(self, subjects: Mapping[Subject, object], values: Mapping[str, Any]) -> Answer[Any]:
        """`values` are by the names of the query's own parameters. Those that are left out take their defaults."""
        keywords, rest = dict(values), inspect.getfullargspec(self.function).varargs
        first = [*(subjects[subject] for subject in self.subjects.values()), *keywords.pop(rest or "", ())]
        return self.function(*first, **keywords)


def query(
    topic: Topic,
    render: Renderer,
    tool: Tool,
    *,
    command: Sequence[str] = (),
    aliases: Sequence[str] = (),
    omit: Sequence[str] = (),
    described: Mapping[str, Param] | None = None,
    shows_gaps: bool = True,
    free_text: bool = False,
) -> Callable[[Method], Method]:
    """Declare a query, and leave its method as it is.

    `omit` keeps parameters to Python, and `described` replaces what a shared one says of itself. With `shows_gaps`
    the text ends with whether the answer is complete. With `free_text` an argument may start with a dash.
    """

    def declare(function: Method) -> Method:
        words = tuple(command) or (function.__name__,)
        details = tuple(aliases), tuple(omit), described or {}, shows_gaps, free_text
        _QUERIES.append(Query(function, topic, render, tool, words, *details))
        return function

    return declare


def queries(command: str | None = None) -> list[Query]:
    """All of them by topic, or only those that a command's first word can mean."""
    for module in _DECLARING_MODULES:
        import_module(f"{__package__}.{module}")
        if found := [q for q in _QUERIES if command in (q.command[0], *q.aliases)]:
            return found
    return [] if command else sorted(_QUERIES, key=lambda q: [*Topic].index(q.topic))


def _parameters(function: Callable[..., Any]) -> Iterator[Parameter]:
    hints = typing.get_type_hints(function, include_extras=True)
    for name, given in inspect.signature(function).parameters.items():
        hint = hints.get(name)
        if given.kind is given.VAR_KEYWORD:  # Unpack[SomeTypedDict]
            for key, field in typing.get_type_hints(typing.get_args(hint)[0], include_extras=True).items():
                kind, about = typing.get_args(field)
                yield Parameter(key, kind, kind(), about)
        elif typing.get_origin(hint) is Annotated:
            kind, about = typing.get_args(hint)
            kind = next(filter(lambda one: one is not type(None), typing.get_args(kind))) if _is_union(kind) else kind
            many = given.kind is given.VAR_POSITIONAL
            default = () if many and about.may_be_none else given.default
            yield Parameter(name, kind, default, about, given.kind is not given.KEYWORD_ONLY, many)


def _is_union(hint: Any) -> bool:
    return type(None) in typing.get_args(hint)


def from_text(parameter: Parameter, given: Any) -> Any:
    """The value for what a command or a tool was given, since neither takes more than text, numbers and flags."""
    if parameter.about.is_json:
        try:
            return json.loads(given)
        except (ValueError, RecursionError) as error:
            message = f"`{parameter.name}` is not JSON: {error}."
            raise IndexerError("usage", message, """Write it like {"key": 1}, in quotes for a shell.""") from None
    if parameter.type == Sequence[str]:
        return " ".join([given] if isinstance(given, str) else given).replace(",", " ").split()
    return [given] if parameter.many and isinstance(given, str) else given

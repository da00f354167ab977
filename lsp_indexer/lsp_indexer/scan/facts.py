"""What a scan says about one file: its definitions, and the constraints on its values.

Bindings say what flows into a name. Sites say what is called, read and stored. Effects say the rest. All of it depends
on this file alone.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from operator import attrgetter
from typing import Any, Final, NamedTuple

from msgspec import Struct

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import NodeKind, Role
from lsp_indexer_servers.positions import SHIFT

from .terms import Attr, Expr

MODULE: Final = 0  # the index of the outermost scope
NOWHERE: Final = -1
END: Final = 1 << 60
SPREAD_KEYWORDS: Final = "**"  # in place of a keyword's name


class SiteKind(Enum):
    CALL = auto()  # a written call: the only kind that the ledger counts
    IMPLICIT = auto()  # syntax that calls the method `name` of `expr`, or with no name `expr` itself
    USE = auto()  # a name read as a value
    STORE = auto()  # a member assigned to; `args` holds the value
    BASE = auto()  # a base class or interface
    PROBE = auto()  # the place to ask which member the owner overrides
    CODE = auto()  # a string is run as code


CALL, IMPLICIT, USE, STORE, BASE, PROBE, CODE = SiteKind


class Note(StrEnum):
    """How a site is written, where that matters. One that is also evidence for an edge has the value of that `Via`."""

    NONE = ""
    TYPE = "type"
    QUALIFIER = "qualifier"
    IMPORT = "import"
    EXPORT = "export"
    STRING = "string"
    KEY = "key"  # of an object literal, which is the site's `expr`
    DELETE = "delete"
    NEW = "new"
    JSX = "jsx"
    INDEXED = "indexed"  # `f[x]()`, where the grammar cannot tell a type argument from an index
    UNASKED = "unasked"  # its name is not written at its position, so no server can place it
    TAIL = "tail"  # it is in the lines that are added after the text
    DECORATOR = "decorator"
    FOR = "for"
    WITH = "with"
    OPERATOR = "operator"
    COMPARISON = "comparison"
    FORMAT = "format"
    RAISE = "raise"
    SUBSCRIPT = "subscript"  # `args` holds the key, then any value that is stored
    COMPUTED = "computed"  # a member whose name is the value in `args`, followed by any value that is stored
    FACTORY = "factory"


class Site(Struct, eq=False, gc=False):
    kind: SiteKind
    name: str
    position: int
    owner: int  # a definition, or NOWHERE for the file
    expr: Expr
    note: Note = Note.NONE
    args: tuple[Expr, ...] = ()
    keywords: tuple[tuple[str, Expr], ...] = ()
    consumed: bool = False  # its result is iterated over or awaited on the spot

    @property
    def member(self) -> bool:
        return type(self.expr) is Attr

    @property
    def receiver(self) -> Expr:
        return self.expr.base if type(self.expr) is Attr else None


class Way(StrEnum):
    """How a value gets out of sight. Each completes a sentence about the value."""

    SYNTAX = "is used by syntax that is not followed"
    THROWN = "is thrown"
    SPECIAL = "is stored under a name that the language calls by itself"
    EVALUATED = "is in reach of code that is run from a string"
    POINTER = "is stored through a pointer"
    TEMPLATE = "is handed to a template or a renderer"
    FRAMEWORK = "is handed to a framework"
    DECORATED = reasons.DECORATED
    LIBRARY = "is handed to a library"
    UNKNOWN_CALLEE = "is passed to a call whose target is not known"
    OPERAND = "is given by an operator to a value that is not the project's"
    UNKNOWN_HOLDER = "is stored on a value that is not known"
    LOOKUP = "is found by a computed lookup"
    NAMED = "is named in a string"
    UNREAD = "is named in a file that was not wholly read"
    MISREAD = "is passed to a function in a file that was not wholly read"
    RETURNED = "is returned to a caller that is not known"
    LOADED = "is in a module that a computed import may load"
    BY_PATH = "is in a module that may be loaded by this path"
    BASE = "is in a class whose base is not known"
    FOR_BASE = "is kept where a library's base class may read it"
    ANNOTATED = "is in an annotation that a library may read"
    MADE = "is one of many classes that this call may make"
    INSIDE = reasons.INSIDE
    CROWDED = reasons.CROWDED


class Effect(Struct, frozen=True, eq=False, gc=False):
    position: int


class Escape(Effect, frozen=True):
    value: Expr
    way: Way
    exposed: bool = False  # to code that may call its members too


class Instantiated(Effect, frozen=True):
    """A generic function or type is given types, and can make values of them."""

    generic: Expr
    types: tuple[Expr, ...]


class Assign(Effect, frozen=True):
    """To a variable that this file does not declare."""

    target: Expr
    value: Expr


class Rendered(Effect, frozen=True):
    """The properties of an element that is no component."""

    props: Expr
    owner: int


class Aliased(Effect, frozen=True):
    """A field can be assigned through a pointer."""

    field: Attr


class Put(Effect, frozen=True):
    collection: Expr
    key: Expr
    value: Expr


class Mix(Effect, frozen=True):
    """An object takes over the members of another."""

    target: Expr
    source: Expr


class Binding(Struct, frozen=True, eq=False, gc=False):
    position: int
    until: int  # up to here it replaces every earlier binding; 0 if it never does
    loops: tuple[int, ...]  # where each loop around it starts
    expr: Expr


class Takes(Enum):
    ONE = auto()
    KEYWORD = auto()  # one, by its name only
    REST = auto()
    KEYWORDS = auto()
    ALL = auto()  # JavaScript's `arguments`


class Parameter(Struct, frozen=True, gc=False):
    name: str
    takes: Takes = Takes.ONE
    declared: Expr = None
    default: Expr = None
    optional: bool = False  # it has a default
    written: str = ""  # its type


class Trait(Enum):
    STATIC = auto()
    OF_CLASS = auto()  # its receiver is the class
    GETTER = auto()
    SETTER = auto()
    DELETER = auto()
    SPECIAL = auto()  # the language calls it on instances
    SIGNATURE = auto()  # it has no body
    ABSTRACT = auto()  # a class below must define it
    AMBIENT = auto()  # its body is in code that we do not read
    SLOT = auto()  # a property whose type is a function
    ASYNC = auto()
    GENERATOR = auto()
    COROUTINE = auto()  # its body starts when its result is awaited, and not when it is called
    NORETURN = auto()
    TYPED = auto()  # its result's type is declared
    READS_RECEIVER = auto()
    NEEDS_OBJECT = auto()  # it is of no use once it is taken from its object
    CALLBACK = auto()  # a test or hook that is written as an argument
    OVERLOAD = auto()
    MERGED = auto()  # into a later overload
    CONDITIONAL = auto()
    CONSTANT = auto()
    STRUCTURAL = auto()
    GENERATED_INIT = auto()  # its constructor is made from its fields
    SUITE = auto()
    MIXIN = auto()
    MACRO = auto()
    LOCAL = auto()
    MAIN = auto()  # a program starts by calling it
    MULTIPLIED = auto()  # a decorator may put copies of it, under other names, in its place


class Import(NamedTuple):
    module: str
    member: str
    local: str
    start: int
    end: int


class Quote(NamedTuple):
    """A string that is a template, or that may name one. In a name, `*` stands for a computed part."""

    text: str
    position: int
    owner: int
    is_name: bool


class PathString(NamedTuple):
    """A string that may be the path of a script, or of a folder of them. `*` stands for a computed part."""

    text: str
    position: int
    is_sure: bool = False  # to be a path
    is_anchored: bool = False  # it starts from its own file's folder, and not perhaps from its package's


class Chunk(NamedTuple):
    """A statement outside any function: the unit in which answers are kept and changes are traced."""

    key: str  # the same for the same text in the same place
    shape: str  # changes when what the statement declares may have changed, inferred types included
    parent: int
    start: int  # positions
    end: int
    names: tuple[str, ...]  # what it declares; a member is written `.name`
    spans: tuple[int, ...]  # its own text, as pairs of byte offsets
    visible: tuple[int, ...]  # the part of that text which decides its shape
    effects: tuple[str, ...]  # functions that it calls only for their effect, which matter if they never return
    has_body: bool


@dataclass(slots=True, eq=False)
class Scope:
    parent: int
    inline: bool = False  # a block, which runs in step with its parent
    of_class: bool = False
    ordered: bool = False  # a name is not in it until it is bound
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    declared: dict[str, Expr] = field(default_factory=dict)
    fields: dict[str, int] = field(default_factory=dict)  # the definitions of a class's fields, in their order

    def __reduce__(self) -> tuple[type[Scope], tuple[Any, ...]]:
        return Scope, (
            self.parent,
            self.inline,
            self.of_class,
            self.ordered,
            self.bindings,
            self.declared,
            self.fields,
        )


@dataclass(slots=True, eq=False)
class Def:
    """A function, class, type, variable or field. One with no `id` is anonymous, and is no node of the graph."""

    index: int
    kind: NodeKind
    name: str
    parent: int  # the nearest definition around it that is a node
    start: int  # positions
    end: int
    name_at: list[int]
    start_byte: int
    header_byte: int
    end_byte: int
    id: str = ""
    qualname: str = ""
    signature: str = ""
    doc: str = ""
    public: bool = False
    test: bool = False
    role: Role = Role.NONE
    implicit: str = ""
    escapes: str = ""
    kept: str = ""  # why a comment keeps it off the list of dead code
    signature_hash: str = ""
    body_hash: str = ""
    traits: tuple[Trait, ...] = ()
    holder: int = NOWHERE  # the class or object of which it is a member
    members: int = NOWHERE  # the scope that holds its own members
    params: tuple[Parameter, ...] = ()  # without the receiver
    returns: Expr = None  # the declared result; for a variable its declared type; for an alias its meaning
    results: list[Expr] = field(default_factory=list)  # what it returns; for a variable what it is given
    yields: tuple[Expr, ...] = ()
    bases: tuple[Expr, ...] = ()
    decorated: Expr = None  # what its decorators make of it
    decorators: tuple[str, ...] = ()  # the names of those
    written: str = ""  # the type of its result
    extra: dict[str, Any] | None = None  # for the rules of its own language

    def __reduce__(self) -> tuple[type[Def], tuple[Any, ...]]:
        return Def, _DEF_FIELDS(self)  # half the time and size of the default

    def mark(self, trait: Trait) -> None:
        self.traits += (trait,) * (trait not in self.traits)

    def note(self, key: str, value: Any) -> None:
        self.extra = {**(self.extra or {}), key: value}

    def noted(self, key: str, default: Any = None) -> Any:
        return self.extra.get(key, default) if self.extra else default


_DEF_FIELDS = attrgetter(*Def.__slots__)


class Collected(NamedTuple):
    """What a test runner's settings add to the usual names of tests. It is all that a scan knows beyond its file."""

    is_file: bool = False
    functions: tuple[str, ...] = ()  # globs


@dataclass(eq=False)
class Scan:
    path: str
    language: str
    sha256: str
    collected: Collected = field(default_factory=Collected)
    text: bytes = b""
    sent: bytes | None = None  # what the server is to read, where that is not `text`; positions are the same
    altered: bool = False  # what the server is to read is not what is on the disk
    chokes_hierarchy: bool = False
    git_lines: list[int] | None = None  # for each line of `text`, git's line, where the two differ
    suffix: str = ""  # added to the path for the server, where `text` is only the code within the file
    skipped: str = ""
    flaw: str = ""  # why some of its sites may be missing
    mentions: str = ""
    test: bool = False
    package: str = ""
    doc: str = ""
    body_hash: str = ""
    defs: list[Def] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)
    calls: list[Site] = field(default_factory=list)
    uses: list[Site] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    strings: tuple[str, ...] = ()  # the strings in it that could be names
    quoted_code: tuple[str, ...] = ()  # the names that its strings call, or write after a dot
    quotes: list[Quote] = field(default_factory=list)
    paths: list[PathString] = field(default_factory=list)
    main: int = NOWHERE  # where the code starts that runs only if the file is run as a program
    main_end: int = NOWHERE
    stars: list[str] = field(default_factory=list)  # modules whose every name is taken over
    exports: int = MODULE
    renames: list[tuple[str, str]] = field(default_factory=list)  # a name here, and the name it is exported under
    chunks: list[Chunk] = field(default_factory=list)
    spots: dict[int, list[int]] = field(default_factory=dict)  # by chunk: where a server could be asked
    local_calls: set[int] = field(default_factory=set)  # the positions at which a parameter or local is called
    free_calls: set[int] = field(default_factory=set)  # and a name that the file does not bind
    tail: str = ""  # lines added after `text`, which hold the probes
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def has_tests(self) -> bool:
        return any(symbol.test for symbol in self.defs)

    def line(self, position: int) -> int:
        """The line as git counts it."""
        row = position >> SHIFT
        return row + 1 if self.git_lines is None else self.git_lines[min(row, len(self.git_lines) - 1)]

    def last_line(self) -> int:
        return self.line(self.text.removesuffix(b"\n").count(b"\n") << SHIFT)

"""The graph as plain values: one record per file, holding its symbols and the edges that leave them."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple, TypeVar, cast

Kind = TypeVar("Kind", bound=StrEnum)
FORMAT = 1
EXTERNAL = "external::"
HELD = "?"  # where a lookup on an unknown object searches: among the symbols that are `held`
TEMPLATES = {"template": "python", "gotemplate": "go"}  # the languages of templates, and whose code they use
_GROUPS = {"c": "cpp", "cython": "python", "erb": "ruby"} | TEMPLATES
_GROUPS |= dict.fromkeys(("javascript", "vue", "svelte", "astro"), "typescript")


class NodeKind(StrEnum):
    FILE = "file"
    FUNCTION = "function"
    METHOD = "method"
    CLASS = "class"
    INTERFACE = "interface"
    TYPE = "type"
    VARIABLE = "variable"
    FIELD = "field"
    ENTRY = "entry"
    EXTERNAL = "external"


FUNCTIONS = (NodeKind.FUNCTION, NodeKind.METHOD)


class EntryKind(StrEnum):
    """How a program is entered. docs/applications.md describes each."""

    NONE = ""
    ROUTE = "route"
    PAGE = "page"
    RPC = "rpc"
    COMMAND = "command"
    TASK = "task"
    EVENT = "event"
    MIGRATION = "migration"
    MAIN = "main"
    WORKER = "worker"
    MIDDLEWARE = "middleware"
    SETTING = "setting"
    TAG = "tag"


class Role(StrEnum):
    NONE = ""
    CONSTRUCTOR = "constructor"
    ACCESSOR = "accessor"
    FIXTURE = "fixture"
    SUITE = "suite"
    HOOK = "hook"


class EdgeKind(StrEnum):
    CALLS = "calls"
    REFERENCES = "references"
    IMPORTS = "imports"
    EXTENDS = "extends"
    OVERRIDES = "overrides"
    CONTAINS = "contains"


class Confidence(StrEnum):
    """From the surest to the least sure."""

    EXTRACTED = "extracted"
    INFERRED = "inferred"
    AMBIGUOUS = "ambiguous"


class Via(StrEnum):
    """The evidence for an edge. docs/coverage.md describes each."""

    HIERARCHY = "hierarchy"
    DEFINITION = "definition"
    IMPLEMENTATION = "implementation"
    SYMBOLS = "symbols"
    PARSER = "parser"
    SCOPE = "scope"
    RECEIVER = "receiver"
    ALIAS = "alias"
    ARGUMENT = "argument"
    CALLBACK = "callback"
    CONSTRUCTOR = "constructor"
    SUPER = "super"
    UNION = "union"
    FIXTURE = "fixture"
    TEMPLATE = "template"
    NAME = "name"
    COMPONENT = "component"
    PROPERTY = "property"
    WITH = "with"
    FOR = "for"
    OPERATOR = "operator"
    SUBSCRIPT = "subscript"
    FORMAT = "format"
    BUILTIN = "builtin"
    RAISE = "raise"
    DECORATOR = "decorator"
    CALL = "call"
    PLATFORM = "platform"
    SOURCE = "source"
    BASE = "base"
    STRUCTURE = "structure"
    TYPE = "type"
    QUALIFIER = "qualifier"
    IMPORT = "import"
    EXPORT = "export"
    STRING = "string"
    DISPATCH = "dispatch"
    LIBRARY = "library"
    FLOW = "flow"
    READ = "read"
    WRITE = "write"
    HANDLER = "handler"
    MIDDLEWARE = "middleware"
    TRACE = "trace"
    FRAMEWORK = "framework"
    TRIGGER = "trigger"
    LINK = "link"


ACCESSES = (Via.READ, Via.WRITE)


class Coverage(StrEnum):
    PRECISE = "precise"
    PARTIAL = "partial"
    SYNTACTIC = "syntactic"
    FAILED = "failed"
    SKIPPED = "skipped"


class Openness(StrEnum):
    """Why a place in the code may lead somewhere that no edge shows."""

    UNRESOLVED = "unresolved"  # a call with no known target
    DYNAMIC = "dynamic"  # a call of a variable, a parameter or an expression
    GUESSED = "guessed"  # a call with inferred targets, which may have others
    USE = "use"  # a member of an untyped value, read but not called
    FIELD = "field"  # the same, where it can only be a field
    REFLECTION = "reflection"  # a computed lookup; `*` in its name stands for any text
    TRIGGER = "trigger"  # it sets off an entry point, of the kind in `within`, whose name fits its own


class Symbol(NamedTuple):
    id: str
    kind: NodeKind
    name: str
    qualname: str
    start_line: int
    end_line: int
    signature: str = ""
    doc: str = ""
    public: bool = False
    test: bool = False
    role: Role = Role.NONE
    implicit: str = ""  # why the language or a library may call it
    escapes: str = ""  # why code may hold it as a value, though no `references` edge says so
    aliases: str = ""  # other names that it is imported or offered under, separated by spaces
    signature_hash: str = ""
    body_hash: str = ""
    held: bool = False  # it is a member of an object that code which we cannot follow may hold
    entry: EntryKind = EntryKind.NONE
    handler: str = ""  # of an entry point: the id of the code that it is there to run
    kept: str = ""  # why it is never dead code


class Edge(NamedTuple):
    source: str
    target: str
    kind: EdgeKind
    confidence: Confidence
    via: Via
    lines: str = ""
    direct: bool = False  # this very target runs, never an override of it


class OpenSite(NamedTuple):
    owner: str
    name: str
    line: int
    kind: Openness
    member: bool  # written after a dot, so it can be a method; for reflection, what it finds may be called
    reason: str
    within: str = ""  # where it searches: the id of what is searched, a folder ending in `/`, HELD, or "" for anywhere


class FileRecord(NamedTuple):
    path: str
    language: str
    coverage: Coverage
    reason: str = ""
    server: str = ""
    sha256: str = ""
    test: bool = False
    line_count: int = 0
    sites_internal: int = 0
    sites_external: int = 0
    sites_dynamic: int = 0
    sites_unresolved: int = 0
    doc: str = ""
    body_hash: str = ""  # of the text that no symbol holds
    mentions: str = ""  # every name in a file that was not wholly read, separated by spaces; `*` if unknown
    facts: str = ""  # what the indexer needs to reuse this file's answers; opaque to queries
    shapes: str = ""  # see `shapes.py`; empty in a graph from a release that had none
    symbols: tuple[Symbol, ...] = ()
    edges: tuple[Edge, ...] = ()
    open_sites: tuple[OpenSite, ...] = ()

    @property
    def sites(self) -> int:
        return self.sites_internal + self.sites_external + self.sites_dynamic + self.sites_unresolved


class Graph(NamedTuple):
    meta: dict[str, str]
    files: dict[str, FileRecord]

    def externals(self) -> list[str]:
        return sorted({e.target for f in self.files.values() for e in f.edges if e.target.startswith(EXTERNAL)})


def language_group(language: str) -> str:
    """The name shared by languages that can call one another."""
    return _GROUPS.get(language, language)


def external_id(language: str, qualname: str) -> str:
    return f"{EXTERNAL}{language_group(language)}::{qualname}"


def external_parts(node_id: str) -> tuple[str, str, str]:
    """An external node's language, qualified name and bare name."""
    language, _, qualname = node_id.removeprefix(EXTERNAL).partition("::")
    return language, qualname, qualname.rpartition(".")[2]


def plain(member: Kind) -> Kind:
    """The plain string that equals a member, for users' code: YAML and GraphML writers refuse an enum."""
    return cast(Kind, str(member))

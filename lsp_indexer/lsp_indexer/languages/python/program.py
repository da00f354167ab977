"""What Python's built-ins, special methods and conventions do to values."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import EntryKind, NodeKind

from ...flow.models import Catalogue
from ...flow.names import Library, Meanings, Unit, definitions, merged
from ...flow.program import Objects, Start
from ...scan.facts import MODULE, NOWHERE, Def, Parameter, Trait
from ...scan.terms import Defined, Imported
from . import constructors
from .fixtures import Fixtures
from .managers import setting
from .runners import TestedProject

_FALLBACKS = {
    "__bool__": ("__bool__", "__len__"),
    "__ne__": ("__ne__", "__eq__"),
    "__str__": ("__str__", "__repr__"),
    "__format__": ("__format__", "__str__", "__repr__"),
}
_IN_PLACE = re.compile(r"__i(add|sub|mul|matmul|truediv|floordiv|mod|pow|lshift|rshift|and|or|xor)__")
# The standard library finds these by name, on any object that it is given or on a subclass.
_DUCK_TYPED = frozenset(
    "read read1 readinto readline readlines write writelines flush close closed seek tell truncate fileno isatty "
    "readable writable seekable detach keys items throw send find_spec exec_module create_module".split()
)
_FOUND_BY_NAME = re.compile(
    r"(visit|do|help|complete|http|https|test|handle|start|end|repr|save|load)_|_\w+_$|\w+_open$"
)
_DECLARED = reasons.coded(reasons.ENTRY, "which the project declares")


class PythonProgram(Fixtures):
    followed = True
    objects = Objects.CLASSES
    explicit_receiver = True
    name_member = "__name__"
    call_method = "__call__"
    missing_method = "__getattr__"
    forwarding_methods = ("__getattr__", "__getattribute__")
    invoking_methods = ("__call__",)
    iteration = (("__iter__", "__next__"), ("__aiter__", "__anext__"))
    standard_duck_methods = _DUCK_TYPED
    template_libraries = frozenset("django jinja2 flask quart starlette fastapi litestar aiohttp_jinja2 sphinx".split())
    text_type = "builtins.str"
    tuple_types = frozenset(("tuple", "Tuple"))
    class_types = frozenset(("type", "Type"))
    callable_types = frozenset(("Callable",))
    record_bases = frozenset(("TypedDict", "NamedTuple"))
    union_types = frozenset(("Union",))
    text_types = frozenset(("str", "bytes", "LiteralString"))
    plain_types = frozenset(("int", "float", "bool", "NoReturn"))
    constructors = ("__new__", "__init__", "__post_init__")
    plain_bases = frozenset(
        f"{module}.{name}"
        for module in ("builtins", "typing", "typing_extensions", "abc")
        for name in ("object", "Generic", "Protocol", "ABC", "NamedTuple", "TypedDict")
    )
    sequence_types = frozenset(
        "list List set Set frozenset FrozenSet Sequence MutableSequence Iterable Iterator Generator Collection "
        "deque AsyncIterable AsyncIterator AsyncGenerator AbstractSet ContextManager AbstractContextManager".split()
    )
    mapping_types = frozenset(
        ["dict", "Dict", "Mapping", "MutableMapping", "defaultdict", "DefaultDict", "OrderedDict"]
    )
    transparent_types = frozenset(
        ["Optional", "Annotated", "ClassVar", "Final", "Awaitable", "Required", "NotRequired"]
    )
    open_types = frozenset(("Any", "object", "TypeVar", "Self", "type", "Type", "tuple", "Tuple", "Literal"))

    def __init__(self, units: dict[str, Unit], catalogue: Catalogue, project: TestedProject) -> None:
        super().__init__(units, catalogue, project)
        self._scripts: list[Start] = []
        for home, files in project.homes.items():
            if unit := next((units[path] for path in files if path in units), None):
                self._read_manifests(home, unit)

    def _read_manifests(self, home: str, unit: Unit) -> None:
        """A script is a command. Anything else that is named as `module:name` is a plug-in of some other program."""
        table, scripts = self.project.pyproject(home), self.project.scripts(home)
        listed = str([table.get("project"), table.get("tool"), *scripts.values()])
        listed += self.project.tree.manifest_text(f"{home}/setup.cfg".lstrip("/"))
        for module, name in re.findall(r"([\w.]+):(\w+)", listed):
            commands = [command for command, text in scripts.items() if re.match(rf"{module}:{name}\b(?!\.)", text)]
            for symbol in definitions(self.denote(unit, Imported(module, name))):
                self._scripts += [Start(EntryKind.COMMAND, one, self.home[symbol], symbol) for one in commands]
                if not commands:
                    self.entry_points[symbol] = _DECLARED
        groups = (setting(table, key) for key in ("project/entry-points", "tool/poetry/plugins"))
        for module in re.findall(r": '([\w.]+)'", str(list(groups))):  # the whole module is the plug-in
            for other in self.imported_units(unit, module, ""):
                own = (d for d in other.scan.defs if d.id and d.parent == NOWHERE and d.kind is not NodeKind.VARIABLE)
                self.entry_points |= {symbol: _DECLARED for symbol in own if self.is_public(symbol.name)}

    def starts(self) -> Iterator[Start]:
        yield from super().starts()
        yield from self._scripts
        for path, unit in self.units.items():
            if path.rpartition("/")[2] == "__main__.py" and unit.scan.main == NOWHERE:
                yield Start(EntryKind.MAIN, path, unit, None)

    @cached_property
    def stored_names(self) -> set[str]:
        return super().stored_names | {"__wrapped__"}

    def unspelt_parameters(self, cls: Def) -> list[Parameter] | None:
        return constructors.parameters(self, cls)

    def lacks(self, cls: Def) -> Iterable[str]:
        order = self.lineage(cls).order
        abstract = (m for base in order[1:] for name in self.member_names(base) for m in self.own_methods(base, name))
        return (m.name for m in abstract if Trait.ABSTRACT in m.traits and m in self.find(cls, m.name))

    def operator_names(self, name: str) -> tuple[str, ...]:
        return _FALLBACKS.get(name) or ((name, f"__{name[3:]}") if _IN_PLACE.fullmatch(name) else (name,))

    def makes_instance(self, name: str) -> bool:
        return (
            name.rpartition(".")[2][:1].isupper()
            and self.is_standard(name)
            and "mock" not in name
            and "typ" not in name
        )

    def library_calls(self, method: Def, libraries: tuple[str, ...]) -> str:
        for base in libraries:
            by_name = _FOUND_BY_NAME.match(method.name) if self.is_standard(base) else not method.name.startswith("_")
            if by_name:
                return f"its base {base} is a library's, which may find it by name"
        return ""

    @cached_property
    def _lists_subclasses(self) -> bool:
        return any(b"__subclasses__" in unit.scan.text for unit in self.units.values())

    def _metaclasses(self, cls: Def) -> Meanings:
        written = [(self.home[c], c.noted("metaclass")) for c in self.lineage(cls).order if c.noted("metaclass")]
        return merged(self.declared(*place) for place in written)

    def is_made_by_others(self, cls: Def) -> bool:
        return any(self.methods(meta, "__call__") for meta in definitions(self._metaclasses(cls)))

    def unruled_makers(self, cls: Def) -> tuple[str, ...]:
        metaclasses = (
            m.name for m in self._metaclasses(cls) if isinstance(m, Library) and not self.is_standard(m.name)
        )
        return (*super().unruled_makers(cls), *metaclasses)

    def reads_heirs(self, standard: str) -> bool:
        return not standard.startswith("builtins.")

    def handed_over(self, symbol: Def) -> str:
        if symbol.kind is not NodeKind.CLASS:
            return ""
        lineage = self.lineage(symbol)
        for cls in lineage.order:
            if (metaclass := cls.noted("metaclass")) and definitions(self.declared(self.home[cls], metaclass)):
                return reasons.coded(reasons.INHERITED, "is handed to its metaclass")
            if cls is not symbol and self.own_methods(cls, "__init_subclass__"):
                return reasons.coded(reasons.INHERITED, f"is handed to {cls.name}.__init_subclass__")
        if library := next((base for base in self.unruled_bases(symbol) if not self.is_standard(base)), None):
            return f"extends {library}, whose library may make its instances"
        if lineage.bases and self._lists_subclasses:
            return reasons.coded(reasons.INHERITED, "can be found through `__subclasses__`")
        return ""

    def twins(self, caller: Unit, symbol: Def) -> list[Def]:
        """Definitions of one name in the branches of an `if` or a `try`."""
        if Trait.CONDITIONAL not in symbol.traits or (symbol.parent != NOWHERE and symbol.holder == NOWHERE):
            return []
        scan = self.home[symbol].scan
        scope = scan.scopes[MODULE if symbol.holder == NOWHERE else scan.defs[symbol.holder].members]
        others = [scan.defs[b.expr.index] for b in scope.bindings.get(symbol.name, ()) if isinstance(b.expr, Defined)]
        return [other for other in others if other is not symbol and other.id and Trait.CONDITIONAL in other.traits]

"""Python definitions: functions, classes, their decorators, and which of them are tests."""

from __future__ import annotations

import inspect
import re
from fnmatch import fnmatchcase

from msgspec.structs import replace
from tree_sitter import Node

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import NodeKind, Role

from ...scan.facts import (
    BASE,
    END,
    MODULE,
    NOWHERE,
    Def,
    Note,
    Parameter,
    Takes,
    Trait,
    Way,
)
from ...scan.terms import (
    NOTHING,
    Defined,
    Expr,
    Items,
    Named,
    Param,
    Result,
    This,
    generic_base,
)
from ...scan.walker import parts, squeezed
from . import constructors
from .statements import Statements

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_tests?|tests?|conftest)\.py$|(^|/)(tests?|testing)/(?=.*\.py$)")
_COLLECTED = re.compile(r"(^|/)(test[^/]*|[^/]*_tests?)\.py$")
_HOOKS = re.compile(
    r"(async)?(setUp|tearDown|SetUp|TearDown)(Class|Module|TestData)?|(setup|teardown)(_\w+)?|pytest_\w+"
)
_NEVER_RETURNS = re.compile(r"raise(?! NotImplementedError)\b|[\w.]*(exit|abort|fail)\(")
_SIDES = {"setter": Trait.SETTER, "deleter": Trait.DELETER, "getter": Trait.GETTER}
_TRAITS = {"staticmethod": Trait.STATIC, "classmethod": Trait.OF_CLASS, "overload": Trait.OVERLOAD}
_TRAITS["abstractmethod"] = Trait.ABSTRACT
_TRAITS |= dict.fromkeys(("dataclass", "define", "frozen", "attrs"), Trait.GENERATED_INIT)
# Their decorators leave a function as it is.
_PLAIN_MODULES = ("builtins", "abc", "typing", "typing_extensions")
# Their decorators leave a test under its name. "" is for the project's own.
_KEEPING_NAMES = re.compile(
    r"|builtins|_?pytest\w*|unittest|mock|django|hypothesis|freezegun|time_machine|responses|tests?"
)
_ODD_FIELDS = re.compile(rb"ClassVar|InitVar|KW_ONLY|kw_only|init=")


class PythonScanner(Statements):
    def run(self, root: Node) -> None:
        scan = self.scan
        scan.test = bool(_TEST_FILE.search(scan.path)) and ("testing/" not in scan.path or self._collected)
        scan.test |= scan.collected.is_file
        self.visit(root)
        if "all" in scan.extra:
            for symbol in scan.defs:
                if symbol.parent == NOWHERE and symbol.qualname:
                    symbol.public = symbol.name in scan.extra["all"]
                elif symbol.parent != NOWHERE:
                    symbol.public = symbol.public and scan.defs[symbol.parent].public
        scan.strings = tuple(sorted(set(self.strings) - set(scan.extra.get("all", ()))))
        scan.quoted_code = tuple(sorted(name.decode() for name in self.quoted_code))
        scan.doc = self._docstring(root)
        scan.sent = bytes(self.patched) if self.patched != scan.text else None

    @property
    def _collected(self) -> bool:
        return self.scan.collected.is_file or bool(_COLLECTED.search(self.scan.path))

    def _is_test(self, name: str, holder: Def | None) -> bool:
        """In a file of tests, a class with no base may be a mixin of them."""
        is_named = name.startswith("test") or any(fnmatchcase(name, glob) for glob in self.scan.collected.functions)
        return is_named and (Trait.SUITE in holder.traits or self.scan.test if holder else self._collected)

    def on_decorated_definition(self, node: Node) -> Expr:
        inner = node.child_by_field_name("definition")
        decorators = [child for child in node.named_children if child.type == "decorator" and parts(child)]
        if inner is None:
            return self.children(node)
        return (self._class if inner.type == "class_definition" else self._function)(inner, decorators)

    def on_function_definition(self, node: Node) -> Expr:
        return self._function(node, [])

    def on_class_definition(self, node: Node) -> Expr:
        return self._class(node, [])

    def _declare(self, kind: NodeKind, node: Node, decorators: list[Node]) -> Def:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        colon = next((child for child in node.children if child.type == ":"), body)
        symbol = self.define(kind, self.text(name), node, name, body)
        if colon is not None:
            symbol.signature = squeezed(self.source, node.start_byte, colon.start_byte)
        symbol.doc = self._docstring(body)
        outer = self.scan.defs[self.owner] if self.owner != NOWHERE else None
        hidden = symbol.name.startswith("_") and not symbol.name.endswith("__")
        symbol.public = not hidden and self.function is None and (outer is None or outer.public)
        if self.scan.scopes[self.scope].of_class and self.enclosing_class:
            symbol.holder = self.enclosing_class.index
        if self.until != END:
            symbol.mark(Trait.CONDITIONAL)
        if decorators:
            self.widen(symbol, decorators[0])
        return symbol

    def _docstring(self, body: Node | None) -> str:
        first = next((child for child in body.named_children[:20] if child.type != "comment"), None) if body else None
        if first is None or first.type != "expression_statement":
            return ""
        return inspect.cleandoc((self.constant(first.named_children[0]) or "").replace("\r\n", "\n"))

    def _decorate(self, symbol: Def, decorators: list[Node]) -> None:
        value: Expr = Defined(symbol.index, bare=True)
        with self.owned_by(symbol):
            for decorator in reversed(decorators):
                node = parts(decorator)[0]
                dotted = self.text(node.child_by_field_name("function") if node.type == "call" else node)
                name, origin = dotted.rpartition(".")[2], self.origin(dotted)
                if node.type == "call":
                    made = self.visit(node)
                    applied = self.implicit(made, "", node, Note.DECORATOR, (value,))
                    self._test_marks(symbol, name, node, made)
                    symbol.mark(Trait.MULTIPLIED) if not _KEEPING_NAMES.fullmatch(origin.partition(".")[0]) else None
                elif name in _SIDES and "." in dotted:
                    symbol.role = Role.ACCESSOR
                    symbol.mark(_SIDES[name])
                    continue
                else:
                    applied = self.call(self.callee(node), node, (value,), note=Note.DECORATOR)
                if name in _TRAITS:
                    symbol.mark(_TRAITS[name])
                is_plain = origin in _PLAIN_MODULES and (origin != "builtins" or name in (*_TRAITS, "property"))
                if name.endswith("property") and symbol.holder != NOWHERE:
                    symbol.role = Role.ACCESSOR
                    symbol.mark(Trait.GETTER)
                    symbol.decorators += (name,) * (not is_plain)
                    symbol.note("descriptor", None if is_plain or origin == "functools" else applied)
                elif name == "fixture" and origin not in ("", "builtins"):
                    symbol.role, symbol.implicit = (
                        Role.FIXTURE,
                        "pytest calls a fixture for whatever asks for it by name",
                    )
                elif not is_plain:
                    symbol.decorated = value = applied
                    symbol.decorators += (name,)

    def _test_marks(self, symbol: Def, name: str, call: Node, made: Expr) -> None:
        arguments = parts(call.child_by_field_name("arguments"))
        keywords = {self.text(a.child_by_field_name("name")): a.child_by_field_name("value") for a in arguments}
        site = self.scan.calls[made.site] if isinstance(made, Result) else None
        if name == "fixture":
            symbol.note("fixture_name", self.constant(keywords.get("name")))
            symbol.note("autouse", "autouse" in keywords and self.text(keywords["autouse"]) != "False")
            symbol.note("fixture_params", dict(site.keywords).get("params") if site else None)
        elif name == "usefixtures":
            symbol.note("uses", [*symbol.noted("uses", ()), *filter(None, map(self.constant, arguments))])
        elif name == "parametrize" and site and len(site.args) > 1 and "indirect" not in keywords:
            listed = self.constant(arguments[0])
            names = listed.replace(",", " ").split() if listed else list(map(self.constant, parts(arguments[0])))
            columns = {key: (site.args[1], n if len(names) > 1 or not listed else None) for n, key in enumerate(names)}
            symbol.note("parametrized", symbol.noted("parametrized", {}) | columns)
            # The rows reach the test's parameters, so pytest's rule need not let them escape.
            site.args, site.keywords = (site.args[0], NOTHING), (*site.keywords, ("followed", site.args[1]))

    def _function(self, node: Node, decorators: list[Node]) -> Expr:
        scope = self.scan.scopes[self.scope]
        symbol = self._declare(NodeKind.METHOD if scope.of_class else NodeKind.FUNCTION, node, decorators)
        self._decorate(symbol, decorators)
        self._classify(symbol)
        earlier = scope.bindings.get(symbol.name, [])
        if (
            earlier
            and isinstance(last := earlier[-1].expr, Defined)
            and Trait.OVERLOAD in self.scan.defs[last.index].traits
        ):
            self.merge_overload(self.scan.defs[last.index], symbol)
            earlier.pop()
        self._callable(symbol, node)
        if node.children[0].type == "async" and not symbol.yields:
            symbol.mark(Trait.COROUTINE)
        elif node.children[0].type == "async":
            # Its `yield` is what makes it no coroutine.
            symbol.traits = tuple(trait for trait in symbol.traits if trait is not Trait.TYPED)
        last = self.text(next(reversed(parts(node.child_by_field_name("body"))), None))[:80]
        ends = _NEVER_RETURNS.match(last) or (last.startswith(("if ", "try:", "while ", "with ")) and "raise" in last)
        if (ends and not symbol.results and not symbol.yields) or symbol.signature.endswith(("NoReturn", "Never")):
            symbol.mark(Trait.NORETURN)
        self.bind(
            symbol.name,
            Defined(symbol.index),
            node,
            weak=Trait.SETTER in symbol.traits or Trait.DELETER in symbol.traits,
        )
        return None

    def _classify(self, symbol: Def) -> None:
        name, holder = symbol.name, self.scan.defs[symbol.holder] if symbol.holder != NOWHERE else None
        if holder and name in ("__new__", "__init_subclass__", "__class_getitem__"):
            symbol.mark(Trait.OF_CLASS)
        if self.scan.path.endswith(".pyi"):
            symbol.mark(Trait.AMBIENT)
        if holder and name in ("__init__", "__new__", "__post_init__"):
            symbol.role = Role.CONSTRUCTOR
        elif name.startswith("__") and name.endswith("__"):
            symbol.implicit = "Python calls special methods itself"
            symbol.mark(Trait.SPECIAL) if holder else None
        elif symbol.role or self.function is not None:
            return
        elif self._is_test(name, holder) and not _HOOKS.fullmatch(name):
            is_multiplied = any(Trait.MULTIPLIED in one.traits for one in (symbol, holder or symbol))
            symbol.test, symbol.implicit = True, reasons.RENAMED_TEST if is_multiplied else reasons.RUNNER
        elif (self.scan.test or name.startswith("pytest_")) and _HOOKS.fullmatch(name):
            symbol.role, symbol.implicit = Role.HOOK, reasons.RUNNER

    def on_lambda(self, node: Node) -> Expr:
        function = self.define(NodeKind.FUNCTION, "", node, None, node.child_by_field_name("body"))
        function.results.append(self._callable(function, node))
        return Defined(function.index)

    def _callable(self, function: Def, node: Node) -> Expr:
        written = parts(node.child_by_field_name("parameters"))
        with self.owned_by(function):
            self.bounds(node.child_by_field_name("type_parameters"))
            parameters = [self._parameter(child) for child in written]
            function.returns = self.noted(node.child_by_field_name("return_type"), Note.TYPE)
        if node.child_by_field_name("return_type") is not None:
            function.mark(Trait.TYPED)
            function.written = self.type_text(node.child_by_field_name("return_type"))
        with self.body_of(function):
            receiver, by_name = function.holder != NOWHERE and Trait.STATIC not in function.traits, False
            for parameter, child in zip(parameters, written, strict=True):
                if by_name and parameter.takes is Takes.ONE:
                    parameter = replace(parameter, takes=Takes.KEYWORD)
                by_name |= parameter.takes is Takes.REST
                if child.type == "positional_separator":  # no keyword can name those before it
                    function.params = tuple(replace(earlier, name=f"{earlier.name}/") for earlier in function.params)
                if not parameter.name:
                    continue
                if receiver and parameter.takes is Takes.ONE:
                    self.bind(parameter.name, This(function.holder, Trait.OF_CLASS in function.traits), child)
                else:
                    self.bind(parameter.name, Param(function.index, len(function.params)), child)
                    function.params += (parameter,)
                receiver = False
            return self.field(node, "body")

    def _parameter(self, node: Node) -> Parameter:
        declared, value = self.noted(node.child_by_field_name("type"), Note.TYPE), node.child_by_field_name("value")
        text = self.text(node.named_children[0] if node.type.endswith("parameter") else node)
        takes = Takes.KEYWORDS if text.startswith("**") else Takes.REST if text.startswith("*") else Takes.ONE
        if takes is not Takes.ONE and declared is not None:
            declared = Items((declared,))
        written = self.type_text(node.child_by_field_name("type"))
        return Parameter(text.lstrip("*/"), takes, declared, self.visit(value), value is not None, written)

    def _class(self, node: Node, decorators: list[Node]) -> Expr:
        symbol = self._declare(NodeKind.CLASS, node, decorators)
        self._decorate(symbol, decorators)
        with self.owned_by(symbol):
            self.bounds(node.child_by_field_name("type_parameters"))
            written = self._bases(symbol, parts(node.child_by_field_name("superclasses")))
            unit_test = any("TestCase" in base for base in written)
            if self.function is None and (unit_test or (self.scan.test and (written or "Test" in symbol.name))):
                symbol.mark(Trait.SUITE)
            before = self.scope, self.enclosing_class, self.until
            symbol.members = self.new_scope(self.scope, inline=True, of_class=True)
            self.scope, self.enclosing_class, self.until = symbol.members, symbol, END
            self.field(node, "body")
            self.scope, self.enclosing_class, self.until = before
        constructors.note_fields(self, symbol, node, decorators)
        symbol.note("plain_fields", not _ODD_FIELDS.search(self.source, node.start_byte, node.end_byte))
        methods = [d for d in self.scan.defs[symbol.index :] if d.holder == symbol.index and d.kind == NodeKind.METHOD]
        has_tests = any(name.startswith("test") for name in self.scan.scopes[symbol.members].bindings)
        may_get_tests = has_tests or decorators or symbol.noted("metaclass")
        if any(method.test for method in methods) or (
            Trait.SUITE in symbol.traits and "Test" in symbol.name and may_get_tests
        ):
            symbol.implicit = "the test runner makes its instances"
        for method in methods:
            if method.qualname and not method.test and not method.name.startswith("__"):
                for base in written:
                    self.probe(method, f"{base}.")
        self.bind(symbol.name, Defined(symbol.index), node)
        return None

    def _bases(self, symbol: Def, nodes: list[Node]) -> list[str]:
        """Returns the bases as written, where that means the same at the end of the file."""
        written: list[str] = []
        for node in nodes:
            if node.type == "keyword_argument":
                value = self.field(node, "value")
                if self.text(node.child_by_field_name("name")) == "metaclass":
                    symbol.note("metaclass", value)
                else:
                    self.escape(value, node, Way.UNKNOWN_CALLEE)
                continue
            mark = len(self.scan.uses)
            base = self.noted(node, Note.NONE if "(" in self.text(node).partition("[")[0] else Note.TYPE)
            head = generic_base(base)
            symbol.bases += (head,)
            if not isinstance(head, Named):
                continue
            if head.name == "Protocol":
                symbol.kind = NodeKind.INTERFACE
            self.scan.uses[mark:] = [site for site in self.scan.uses[mark:] if site.expr is not head]
            self.use(head, BASE)
            text = "".join(self.text(node).partition("[")[0].split())
            if re.fullmatch(r"[\w.]+", text) and self.declaring_scope(text.partition(".")[0])[0] == MODULE:
                written.append(text)
        return written

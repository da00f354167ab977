"""TypeScript and JavaScript expressions: calls in all their forms, JSX, and computed lookups."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from ...scan.facts import (
    NOWHERE,
    USE,
    Binding,
    Def,
    Escape,
    Mix,
    Note,
    Parameter,
    Rendered,
    Scan,
    Site,
    Takes,
    Trait,
    Way,
)
from ...scan.terms import (
    ANY_STRING,
    FALSE,
    NOTHING,
    PLAIN_STRING,
    TRUE,
    Attr,
    Awaited,
    ClassOf,
    Either,
    Expr,
    Here,
    Implied,
    Imported,
    Index,
    Items,
    Joined,
    Literal,
    Loaded,
    Name,
    Nothing,
    Number,
    Object,
    Param,
    Promised,
    Receiver,
    Result,
    Spread,
    String,
    Super,
    This,
    Typed,
    either,
)
from ...scan.walker import parts
from .strings import Strings

WRAPPERS = ("parenthesized_expression", "non_null_expression", "as_expression", "satisfies_expression")
FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
CALLED_BY_THE_RUNTIME = ("toString", "toJSON", "valueOf", "then", "next", "return", "throw", "handleEvent")
_INVOKING = ("call", "apply", "bind")
_RUNNING = ("runInContext", "runInNewContext", "runInThisContext", "compileFunction", "Script", "eval")


def unwrapped(node: Node | None) -> Node | None:
    while node is not None and node.type in WRAPPERS and parts(node):
        node = parts(node)[0]
    return node


class Expressions(Strings):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.this: Expr = None
        self.arguments_of: Def | None = None  # the function whose `arguments` is in scope
        self._plain_links: set[int] = set()  # the member accesses whose chain starts with no assertion

    def test_call(self, node: Node, callee: Node, arguments: list[Node]) -> tuple[Expr, ...] | None:
        raise NotImplementedError

    on_comment = on_jsx_text = on_jsx_closing_element = on_property_identifier = Strings.nothing
    on_parenthesized_expression = on_non_null_expression = on_template_substitution = Strings.inner
    on_sequence_expression = on_jsx_expression = on_computed_property_name = Strings.inner
    on_null = on_undefined = Strings.plain

    def on_true(self, node: Node) -> Expr:
        return TRUE if node.type == "true" else FALSE

    on_false = on_true

    def on_update_expression(self, node: Node) -> Expr:
        target = self.field(node, "argument")
        if isinstance(target, Attr):
            self.store(target, NOTHING)
        elif isinstance(target, Result) and (read := self.scan.calls[target.site]).note is Note.COMPUTED:
            self.implicit(read.expr, "", node, Note.COMPUTED, (read.args[0], NOTHING))
        return NOTHING

    def store(self, target: Attr, value: Expr) -> None:
        super().store(target, value)
        if target.name in CALLED_BY_THE_RUNTIME and target.name != "next" and value is not NOTHING:
            self.scan.effects.append(Escape(target.position, value, Way.SPECIAL))

    def on_identifier(self, node: Node) -> Expr:
        name = self.name(node)
        if name.name == "arguments" and (function := self.arguments_of):
            if not function.params or function.params[-1].takes is not Takes.ALL:
                function.params += (Parameter("arguments", Takes.ALL),)
            return Param(function.index, len(function.params) - 1)
        return self.use(name)

    on_shorthand_property_identifier = on_identifier

    def on_this(self, node: Node) -> Expr:
        if self.arguments_of is not None and self.arguments_of.start_byte > getattr(
            self.enclosing_class, "start_byte", -1
        ):
            self.arguments_of.mark(Trait.NEEDS_OBJECT)
        for option in self.this.options if isinstance(self.this, Either) else (self.this,):
            if isinstance(option, Receiver):
                self.scan.defs[option.function].mark(Trait.READS_RECEIVER)
        return self.this

    def on_meta_property(self, node: Node) -> Expr:
        return ClassOf(self.on_this(node)) if self.text(node).startswith("new") else Imported("import.meta")

    def on_super(self, node: Node) -> Expr:
        this = self.this
        return Super(this.cls, this.static) if isinstance(this, This) and self.enclosing_class else None

    def on_number(self, node: Node) -> Expr:
        text = self.text(node)
        return Number(int(text)) if len(text) == 1 else NOTHING

    def on_regex(self, node: Node) -> Expr:
        return Literal("RegExp")

    def on_await_expression(self, node: Node) -> Expr:
        return Awaited(self.inner(node))

    def on_unary_expression(self, node: Node) -> Expr:
        self.children(node)
        return ANY_STRING if node.children[0].type == "typeof" else NOTHING

    def on_instantiation_expression(self, node: Node) -> Expr:
        return next(iter([self.visit(child) for child in parts(node)]), None)

    def member(self, node: Node, stored: tuple[Expr, ...] = ()) -> Expr:
        """`a.b` or `a["b"]`, not yet recorded as a use. A computed member is read, or else given what is `stored`."""
        owner, name = node.child_by_field_name("object"), node.child_by_field_name("property")
        if self.text(name) == "exports" and self.text(owner) == "module":
            return Here()
        is_invoked = self.text(name) in _INVOKING
        base = self.noted(owner, self.note if self.note is Note.TYPE else Note.NONE if is_invoked else Note.QUALIFIER)
        if name is not None:
            return ClassOf(base) if self.text(name) == "constructor" and not stored else self.attribute(base, name)
        index = node.child_by_field_name("index")
        if index is not None and (spelt := self.constant(index)):
            return Attr(base, spelt, self.start(index) + 1)
        key = self.noted(index, Note.NONE)
        if isinstance(key, Number) and not stored:
            return Index(base, (key,))
        return self.implicit(base, "", index or node, Note.COMPUTED, (key, *stored))

    def on_member_expression(self, node: Node) -> Expr:
        inner, links = node, dict[int, Node]()
        while inner.type == "member_expression" and inner.id not in self._plain_links and len(pair := parts(inner)) > 1:
            links[inner.id] = pair[-1]
            inner = pair[0]
        if inner.type in ("as_expression", "satisfies_expression"):  # the grammar reads `x as a.b.C` as `(x as a.b).C`
            return self.on_as_expression(inner, [*reversed(links.values())])
        self._plain_links.update(links)
        expr = self.member(node)
        return self.use(expr) if isinstance(expr, Attr) else expr

    on_subscript_expression = on_member_expression

    def callee(self, node: Node | None) -> Expr:
        if (
            node is not None and node.type == "await_expression"
        ):  # the grammar reads `await f<T>()` as a call of `await f`
            return self.callee(next(iter(parts(node)), None))
        while node is not None and node.type in (*WRAPPERS[:2], "instantiation_expression"):
            inner = parts(node)
            if not inner or inner[0].type == "sequence_expression":
                break
            for other in inner[1:]:
                self.visit(other)
            node = inner[0]
        if node is not None and node.type == "identifier":
            return self.name(node)
        if node is not None and node.type in ("member_expression", "subscript_expression"):
            return self.member(node)
        return self.visit(node)

    def on_call_expression(self, node: Node) -> Expr:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        arguments = node.child_by_field_name("arguments")
        is_tagged = arguments is not None and arguments.type != "arguments"
        nodes = parts(arguments)
        if function is None:
            return self.not_followed(node)
        if (module := self.required(node)) is not None:
            loaded = self.imported(module, "", "", node)
            return Promised(loaded) if function.type == "import" else loaded
        before, self.note = self.note, Note.NONE
        callee = self.callee(function)
        self.field(node, "type_arguments")
        if is_tagged:
            args = (Items((ANY_STRING,)), *(self.visit(n) for n in nodes if n.type == "template_substitution"))
        else:
            args = self.test_call(node, function, nodes) or tuple(self.visit(child) for child in nodes)
        self.note = before
        if function.type == "import":
            return Promised(Loaded(args[0] if args else None, self.start(node)))
        result = self.call(
            callee, arguments or node, args, note=Note.NEW if node.type == "new_expression" else Note.NONE
        )
        self.note_paths(node, callee, nodes)
        match callee:
            case Name(name="require") if args:
                return Loaded(args[0], self.start(node))
            case Name(name="eval" | "Function"):
                self.evaluated(node, self.constant(nodes[0]) if nodes and callee.name == "eval" else "")
            case Attr(Name(name="vm" | "window"), name) | Name(name=name) if name in _RUNNING:
                self.evaluated(node, "")
            case Attr(_, "__get__" | "__GetDependency__") if args:  # rewire runs the name as code in its module
                self.quoted_code.update(re.findall(r"[\w$]+", self.constant(nodes[0]) or ""))
                self.evaluated(node, "")
            case Attr(Name(name="Array"), "from") if args:
                self.consumed(args[0])
        return Awaited(result) if function.type == "await_expression" else result

    on_new_expression = on_call_expression

    def required(self, node: Node | None) -> str | None:
        """The module of `require("m")` or `import("m")`."""
        function = node.child_by_field_name("function") if node is not None and node.type == "call_expression" else None
        if node is None or function is None or function.end_byte - function.start_byte > 7:
            return None
        if self.text(function) not in ("require", "import"):
            return None
        return self.constant(next(iter(parts(node.child_by_field_name("arguments"))), None))

    def on_jsx_element(self, node: Node) -> Expr:
        """It calls its component, and the project's own JSX factory if there is one."""
        opening = node.child_by_field_name("open_tag") or node
        name, before, self.note = opening.child_by_field_name("name"), self.note, Note.NONE
        is_component = name is not None and (name.type == "member_expression" or self.text(name)[:1].isupper())
        tag = self.callee(name) if is_component else PLAIN_STRING
        props = Object(self.new_scope(NOWHERE, of_class=True))
        for child in parts(opening):
            self._jsx_attribute(child, props) if child != name else None
        children = [self.visit(child) for child in parts(node) if child != opening] if opening != node else []
        children = [child for child in children if child is not None]
        if children:
            self.bind_member("children", either([*children, Items(tuple(children))]), props)
        self.note = before
        if name is not None and is_component:
            self.escape(self.call(tag, name, (props,), note=Note.JSX), name, Way.TEMPLATE)
        else:
            self.scan.effects.append(Rendered(self.start(opening), props, self.owner))
        return either([None, self.implicit(Implied(self.scope), "", opening, Note.FACTORY, (tag, props, *children))])

    on_jsx_self_closing_element = on_jsx_element

    def _jsx_attribute(self, node: Node, props: Object) -> None:
        if node.type != "jsx_attribute":
            if isinstance(spread := self.visit(node), Spread):
                self.scan.effects.append(Mix(self.start(node), props, spread.value))
            return
        key, *given = parts(node)
        value = self.visit(given[0]) if given else NOTHING
        self.bind_member(self.text(key), value, props)
        self.key_of(props, self.text(key), key)
        if self.text(key) == "ref":
            self.escape(value, node, Way.TEMPLATE)

    def bind_member(self, name: str, value: Expr, owner: Object) -> None:
        self.scan.scopes[owner.scope].bindings.setdefault(name, []).append(Binding(0, 0, (), value))

    def key_of(self, owner: Object, name: str, at: Node) -> None:
        self.scan.uses.append(Site(USE, name, self.start(at), self.owner, owner, Note.KEY))

    def on_as_expression(self, node: Node, more: Sequence[Node] = ()) -> Expr:
        """An assertion adds what its type says, and takes nothing away."""
        first, *rest = parts(node) if node.type != "type_assertion" else parts(node)[::-1]
        value = self.visit(first)
        declared = next(iter([self.noted(child, Note.TYPE) for child in rest]), None)
        for name in more:
            declared = self.attribute(declared, name)
            self.scan.uses.append(Site(USE, declared.name, declared.position, self.owner, declared, Note.TYPE))
        if isinstance(declared, Items) and node.type == "type_assertion":
            declared = next(iter(declared.items), None)
        is_telling = not isinstance(declared, Nothing | String | None) and node.type != "satisfies_expression"
        return Typed(declared, value, asserted=True) if is_telling else value

    on_satisfies_expression = on_type_assertion = on_as_expression

    def on_ternary_expression(self, node: Node) -> Expr:
        self.field(node, "condition")
        return either([self.field(node, "consequence"), self.field(node, "alternative")])

    def on_binary_expression(self, node: Node) -> Expr:
        operator = self.text(node.child_by_field_name("operator"))
        left = self.field(node, "left")
        right = self.type_of(node, "right") if operator == "instanceof" else self.field(node, "right")
        if operator == "instanceof":
            self.implicit(right, "[Symbol.hasInstance]", node, Note.COMPARISON, (left,))
        if operator == "+":
            is_text = isinstance(left, String) or isinstance(right, String)
            if is_text:
                return self.computed(node, (left, right))
            return Joined(either([left, right]), (left, right))
        return either([left, right]) if operator in ("||", "??") else right if operator == "&&" else NOTHING

    def on_array(self, node: Node) -> Expr:
        has_holes = len(parts(node)) < sum(child.type == "," for child in node.children)
        return Items(tuple([self.visit(child) for child in parts(node)]), not has_holes)

    def on_spread_element(self, node: Node) -> Expr:
        value = self.inner(node)
        if node.parent is not None and node.parent.type in ("array", "arguments"):
            self.iterated(value, node)
        return Spread(value)

    def iterated(self, value: Expr, at: Node) -> Expr:
        self.consumed(value)
        return self.implicit(value, "", at, Note.FOR)

    def on_yield_expression(self, node: Node) -> Expr:
        value = self.inner(node) if parts(node) else NOTHING
        if self.function:
            self.function.yields += (
                self.iterated(value, node) if any(c.type == "*" for c in node.children) else value,
            )

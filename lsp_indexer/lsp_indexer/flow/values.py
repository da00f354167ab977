"""What a variable can hold. There is one object for each value, so they compare by identity."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..scan.facts import Def
from .models import Rule, Shape
from .names import Unit
from .network import Crowd, Value, Var


class Unknown(Value):
    """Anything that has escaped, or anything of a library's."""

    __slots__ = ()
    crowd = Crowd.UNKNOWNS


class LibraryObject(Unknown):
    """An unknown value whose type is a library's."""

    __slots__ = ("type",)
    crowd = Crowd.OBJECTS

    def __init__(self, type: str) -> None:
        super().__init__()
        self.type = type


class Tracked(LibraryObject):
    """A library's object that a rule made, and that no declared type replaces."""

    __slots__ = ()


class Made(Tracked):
    """There is one for each place that makes it, such as each router, so that rules can relate it to others."""

    __slots__ = ()
    crowd = Crowd.FUNCTIONS


class Holder(Tracked):
    """It stands for a value of the project's, as a query does for its model."""

    __slots__ = ("held",)

    def __init__(self, type: str, held: Value) -> None:
        super().__init__(type)
        self.held = held


class Decorator(Value):
    """What a library's function gives when it is called with a decorator's options."""

    __slots__ = ("decorated", "result")
    crowd = Crowd.FUNCTIONS

    def __init__(self, decorated: Var, result: Var | None) -> None:
        super().__init__()
        self.decorated = decorated
        self.result = result  # with none, what it decorates stays as it is


class LibraryName(Value):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name


class Text(Value):
    """A string. `*` stands for a part that is not known, and "" for a string that names nothing."""

    __slots__ = ("text",)
    crowd = Crowd.TEXTS

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text


class AnyText(Text):
    __slots__ = ()
    crowd = Crowd.UNKNOWNS


class ModuleName(AnyText):
    """What a module is called as it runs. A computed import of it gives that module."""

    __slots__ = ("key",)
    crowd = Crowd.FUNCTIONS

    def __init__(self, key: object) -> None:
        super().__init__("*")
        self.key = key


class Definition(Value):
    """A function or a class. Unless it is `exact`, it may also be any class below that one."""

    __slots__ = ("exact", "symbol")
    crowd = Crowd.FUNCTIONS

    def __init__(self, symbol: Def, exact: bool) -> None:
        super().__init__()
        self.symbol = symbol
        self.exact = exact


class Method(Value):
    """A method with its decorators. Unless it is `exact`, it may also be any that overrides it."""

    __slots__ = ("bound", "exact", "symbol")
    crowd = Crowd.FUNCTIONS

    def __init__(self, symbol: Def, exact: bool, bound: bool) -> None:
        super().__init__()
        self.symbol = symbol
        self.exact = exact
        self.bound = bound


class Instance(Value):
    """Unless it is `exact`, it may be an instance of any class below. One that is `patched` has members of its own."""

    __slots__ = ("cls", "exact", "patched")

    def __init__(self, cls: Def, exact: bool, patched: bool = False) -> None:
        super().__init__()
        self.cls = cls
        self.exact = exact
        self.patched = patched


class Parent(Value):
    """`super`."""

    __slots__ = ("cls", "static")

    def __init__(self, cls: Def, static: bool) -> None:
        super().__init__()
        self.cls = cls
        self.static = static


class ModuleValue(Value):
    __slots__ = ("key",)
    crowd = Crowd.FUNCTIONS

    def __init__(self, key: Any) -> None:
        super().__init__()
        self.key = key


class Container(Value):
    """Something that is made at one place, and keeps values under keys."""

    __slots__ = ("anywhere", "copies", "every", "keys", "slots")

    def __init__(self) -> None:
        super().__init__()
        self.slots: dict[str | int, Var] = {}
        self.anywhere = Var()  # under keys that are not known
        self.every: Var | None = None
        self.keys: Var | None = None
        self.copies: list[tuple[Container, int]] = []  # that hold what this does, with positions shifted so


class Box(Container):
    """A built-in collection. One that has a `source` runs that generator when it is iterated over."""

    __slots__ = ("is_frozen", "is_unseen", "shape", "shows", "source")

    def __init__(self, shape: Shape, source: Def | None = None) -> None:
        super().__init__()
        self.shape = shape
        self.source = source
        self.is_frozen = source is not None  # no code can put anything into it
        self.shows = False  # it stands for others, so what is put into it goes into those too
        self.is_unseen = False  # it stands for one that we do not see, so what is put into it escapes


class Record(Container):
    """An object literal."""

    __slots__ = ("is_uniform", "scope", "unit")

    def __init__(self, unit: Unit | None, scope: int) -> None:
        super().__init__()
        self.unit = unit
        self.scope = scope
        self.is_uniform = False  # a library made it, and any member may be any of its values


class Builtin(Value):
    """A library's method that has a rule, bound to its receiver."""

    __slots__ = ("receiver", "rule")

    def __init__(self, rule: Rule, receiver: Value) -> None:
        super().__init__()
        self.rule = rule
        self.receiver = receiver


class Partial(Value):
    """A function with some of its arguments, or its receiver, given already."""

    __slots__ = ("args", "callee", "keywords", "loose", "receiver")
    crowd = Crowd.FUNCTIONS

    def __init__(self, callee: Var, args: tuple[Var, ...] = (), receiver: Var | None = None) -> None:
        super().__init__()
        self.callee = callee
        self.args = args
        self.receiver = receiver
        self.keywords: dict[str, Var] = {}
        self.loose: Var | None = None  # arguments whose places are not known


class Pool:
    """The values that are made once for each thing that they stand for."""

    def __init__(self) -> None:
        self.unknown = Unknown()
        self.foreign = Unknown()  # it came from a library that has no rule, so calling it calls that library
        self.anything = frozenset((self.unknown, self.foreign))  # either may be any value that has escaped
        self.data = Unknown()  # a library made it from nothing of the project's
        self.passed_text = AnyText("*")  # a string that has escaped
        self.any_text = AnyText("*")
        self.forwarded = AnyText("*")  # the name of a member that an object lacks, as its fallback method is given it
        self.text = cache(Text)
        self.dotted_text = Text("")  # it names nothing as a whole, but its parts may
        self.library_object = cache(LibraryObject)
        self.some_module = self.library_object("module")  # that a computed import loads
        self.library_name = cache(LibraryName)
        self.holder = cache(Holder)
        self.shared = cache(Made)
        self.definition = cache(Definition)
        self.method = cache(Method)
        self.instance = cache(Instance)
        self.parent = cache(Parent)
        self.module = cache(ModuleValue)
        self.module_name = cache(ModuleName)
        self.record = cache(Record)
        self.builtin = cache(Builtin)

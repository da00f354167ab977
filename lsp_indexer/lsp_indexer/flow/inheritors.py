"""Objects that inherit from a library's. Its code can read what they hold, though no call hands that over."""

from __future__ import annotations

from collections import defaultdict
from functools import cache, cached_property, partial

from lsp_indexer_graph.model import NodeKind

from ..scan.facts import NOWHERE, Def, Way
from .frames import is_function
from .network import Exit, Reach, Value, Values, Var
from .outside import Outside
from .values import Instance, LibraryName, LibraryObject


class Inheritors:
    def __init__(self, outside: Outside) -> None:
        self.outside = outside
        self.program = outside.program
        self.network = outside.network
        self.frames = outside.frames
        self._called_by = cache(self._calls_of)
        self._reach: dict[Value, Reach] = {}  # of the objects that are given such a parent as the program runs
        self._children: dict[Value, list[tuple[Value, Exit]]] = defaultdict(list)

    @cached_property
    def _makers(self) -> dict[Def, set[str]]:
        """For each class, the libraries' classes that can read its members. A mixin has those of its users."""
        program, found = self.program, defaultdict[Def, set[str]](set)
        for cls in program.classes if program.followed else ():
            makers = program.unruled_makers(cls) if cls.kind is not NodeKind.INTERFACE else ()
            if cls.kind is NodeKind.TYPE and program.checks_types:  # as in `type Pool sync.Pool`
                underlying = self.frames.types.of_definition(cls).unknown
                makers += tuple(value.type for value in underlying if isinstance(value, LibraryObject))
            for owner in program.lineage(cls).order if makers and not program.checks_types else [cls] * bool(makers):
                found[owner].update(makers)
        return dict(found)

    def let_out_attributes(self, cls: Def) -> None:
        """What a class's body assigns is how a library is told what to call, as in `form_class = SignUp`."""
        program, frames = self.program, self.frames
        if cls not in self._makers or program.checks_types:
            return
        is_standard = all(map(program.is_standard, self._makers[cls]))
        for name in filter(self._may_be_read, program.member_names(cls)):
            for meaning in program.own(cls, name):
                member = meaning if isinstance(meaning, Def) and program.holder(meaning) else None
                if member and is_function(member) and member.name == name:
                    continue
                value, exit = frames.value(meaning), frames.exit_at(member or cls, Way.FOR_BASE)
                if is_standard or not program.is_public(name):
                    self.network.escape(self.outside.functions_in(value), Reach.CALLED, exit)
                else:
                    self.network.escape(value, Reach.EXPOSED, exit)

    def reach_of_result(self, method: Def) -> Reach:
        """For a method that a library may call."""
        holder = self.program.holder(method)
        return self.frames.reach_of(self._makers.get(holder, ()) if holder else ())

    def _may_be_read(self, name: str) -> bool:
        """A private member that the project never reads is there for the library, as a stream's `_write` is."""
        return self.program.is_public(name) or name not in self.program.read_members

    def store(self, cls: Def, name: str, value: Var, exit: Exit) -> None:
        """On the class, or on an instance of it."""
        program = self.program
        if cls not in self._makers:
            return
        if not program.checks_types:
            is_own = all(map(program.is_standard, self._makers[cls])) and name in self._called_by(cls)
            if self._may_be_read(name) and not is_own:
                self.network.escape(self.outside.functions_in(value), Reach.CALLED, exit)
        elif not any(program.own_field(owner, name) for owner in program.lineage(cls).order):
            self.network.escape(value, self.frames.reach_of(self._makers[cls]), exit)  # the field is the library's own

    def _calls_of(self, cls: Def) -> set[str]:
        """The members that its methods call. A callback of its own is unlikely to be the standard library's too."""
        scan = self.program.home[cls].scan
        sites = (site for site in scan.calls if site.member and site.owner != NOWHERE)
        return {site.name for site in sites if scan.defs[site.owner].holder == cls.index}

    def mix(self, child: Value, sources: Var, exit: Exit) -> None:
        """As by `{...library.mixin}`. What a library's call gives is more often data, and does not count."""

        def each(values: Values) -> None:
            if any(isinstance(value, LibraryName) and not self.program.is_standard(value.name) for value in values):
                self._show(child, Reach.EXPOSED, exit)

        self.network.watch(sources, each)

    def inherit(self, child: Value, parents: Var, exit: Exit) -> None:
        """As by `Object.create` or `util.inherits`."""
        self.network.watch(parents, partial(self._inherit, child, exit))

    def _inherit(self, child: Value, exit: Exit, parents: Values) -> None:
        for parent in parents:
            self._children[parent].append((child, exit))
            is_made = isinstance(parent, LibraryObject) and not self.program.is_standard(parent.type)
            if isinstance(parent, LibraryName) and self.program.is_standard(parent.name):
                self._show(child, Reach.SHOWN if self.program.reads_heirs(parent.name) else Reach.NONE, exit)
            elif isinstance(parent, LibraryName) or parent is self.outside.pool.foreign or is_made:
                self._show(child, Reach.EXPOSED, exit)
            else:
                self._show(child, self._reach.get(parent, Reach.NONE), exit)

    def _show(self, child: Value, reach: Reach, exit: Exit) -> None:
        if reach is Reach.NONE:
            return
        self.network.escape(self.network.constant(child), reach, exit)
        if self._reach.get(child, Reach.NONE) < reach:
            self._reach[child] = reach
            if isinstance(child, Instance):
                self.outside.lend(child.cls)
            for heir, where in self._children[child]:
                self._show(heir, reach, where)

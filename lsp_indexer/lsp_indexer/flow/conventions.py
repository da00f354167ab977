"""Apply the rules that no call sets off: for the classes that extend a library's, and for files by their paths."""

from __future__ import annotations

from functools import cache

from lsp_indexer_graph.model import NodeKind

from ..scan import terms
from ..scan.facts import END, IMPLICIT, NOWHERE, Def, Site
from ..scan.written import within
from .declarations import Spelling
from .library import Application
from .lookups import Lookups
from .models import FileRule, Rule
from .names import Module, Unit, definitions
from .network import EMPTY
from .overrides import Overrides
from .traces import Call, Trace

_HOOKS = Rule(takes="cls, methods", does="hook(methods | attributes(cls), again=True)")


class Conventions:
    def __init__(self, lookups: Lookups, overrides: Overrides) -> None:
        self.lookups = lookups
        self.overrides = overrides
        self.program = lookups.program
        self.frames = lookups.frames
        self._strings = cache(self._strings_of)

    def _application(self, rule: Rule, unit: Unit, position: int, owner: int, name: str) -> Application:
        call = Call(unit.scan.path, position, Trace(), site=Site(IMPLICIT, "", position, owner, None))
        return Application(self.lookups, rule, call, EMPTY, name)

    def of_class(self, cls: Def) -> None:
        program, pool, unit = self.program, self.lookups.pool, self.program.home[cls]
        rules = program.base_rules(cls)
        methods = list(self.overrides.hooks.get(cls, ()))
        for name in self._strings(cls) if any(rule.names for rule in rules) else ():
            if own := program.methods(cls, name):
                methods += own
            elif name in program.definers:
                self.lookups.outside.reach_name(name)
                self.frames.declared.spellings.append(Spelling(cls, name))
        hooks = self.lookups.network.union(self.lookups.network.constant(pool.method(m, True, True)) for m in methods)
        for rule in (_HOOKS, *rules) if rules else ():
            application = self._application(rule, unit, min(cls.name_at, default=cls.start), cls.index, cls.name)
            application.given("cls", self.frames.bare(cls), terms.Defined(cls.index, bare=True))
            application.given("methods", hooks)
            application.run()

    def _strings_of(self, cls: Def) -> list[str]:
        """The names in the strings that a class and the classes in it assign, as in `-created` and `owner__name`."""
        found: set[str] = set()
        for owner in self.program.lineage(cls).order:
            scan = self.program.home[owner].scan
            for bindings in scan.scopes[owner.members].bindings.values() if owner.members != NOWHERE else ():
                for term in (inner for binding in bindings for inner in within(scan, binding.expr)):
                    if isinstance(term, terms.String):
                        found.update(term.text.lstrip("-^=@").replace("__", ".").split("."))
                    elif isinstance(term, terms.Defined) and scan.defs[term.index].kind is NodeKind.CLASS:
                        found.update(self._strings(scan.defs[term.index]) if term.index > cls.index else ())
        return sorted(found)

    def of_file(self, unit: Unit) -> None:
        path = self.program.path_in_package(unit)
        for file in self.program.models.files:
            for rule in file.files:
                match = rule.pattern.fullmatch(path)
                if not match or (rule.needs and not self.program.uses(unit, rule.needs)):
                    continue
                if rule.settings:
                    self.frames.declared.settings[unit].append(rule)
                else:
                    self._apply(rule, unit, file.name, {name: text or "" for name, text in match.groupdict().items()})

    def _apply(self, rule: FileRule, unit: Unit, framework: str, groups: dict[str, str]) -> None:
        program, members = self.program, self.lookups.members
        (meaning,) = program.module_of(unit)
        assert isinstance(meaning, Module)
        module, exported = self.frames.value(meaning), program.exported_names(meaning.key)
        taken = sorted(rule.takes_names.intersection(exported))
        if rule.takes_names and not taken:
            return
        own = (d for name in taken for d in definitions(program.member((meaning,), name)) if program.home[d] is unit)
        application = self._application(rule, unit, min((d.start for d in own), default=0), NOWHERE, framework)
        folder, _, name = unit.scan.path.rpartition("/")
        texts = {"stem": name.partition(".")[0], "folder": folder.rpartition("/")[2], "path": unit.scan.path}
        for key, text in (texts | groups).items():
            application.given(key, EMPTY, terms.Composed("", (text,)))
        application.given("file", module)
        for key in taken:
            application.given(key, members.load(module, key), terms.Attr(terms.Here(), key, END))
        application.run()
        self.frames.declared.frameworks.update([framework] * bool(framework and rule.takes_names))

"""What Vue calls, though no code spells it."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lsp_indexer_graph.model import EdgeKind, Via

from ...flow.names import NOT_KNOWN, Library, Meanings, Module, Unit, definitions, merged
from ...flow.program import Extra
from ...scan import scopes
from ...scan.facts import END, MODULE
from ...scan.terms import Attr, Expr, Imported, Name
from .packages import Packages
from .vue import pascal

_MACROS = frozenset("defineProps defineEmits defineExpose defineModel defineOptions defineSlots withDefaults".split())


def _component_files(meanings: Meanings) -> list[str]:
    return [m.key.scan.path for m in meanings if isinstance(m, Module) and m.key.scan.language == "vue"]


class VueProgram(Packages):
    def fallback(self, unit: Unit | None, name: str) -> Meanings:
        """What the options API gives `this` and the template."""
        if unit is None or unit.scan.language != "vue":
            return ()
        ids = (f"{unit.scan.path}::default.{option}.{name}" for option in ("methods", "computed", "setup"))
        return tuple(self.symbols[i] for i in ids if i in self.symbols)

    def is_loosely_read(self, unit: Unit) -> bool:
        return unit.scan.language == "vue"

    def free_name(self, unit: Unit, name: str) -> Meanings:
        if builtin := self.builtin(unit, name):
            return (Library(builtin),)
        return self.fallback(unit, name) or super().free_name(unit, name)

    def builtin(self, unit: Unit, name: str) -> str:
        is_vues = unit.scan.language == "vue" and (name in _MACROS or name == "$emit")
        return f"vue.{name}" if is_vues else ""

    def module_member(self, module: Unit, name: str) -> Meanings:
        is_component = module.scan.language == "vue" and name == "default"
        found = super().module_member(module, name)
        return merged([(Module(module),), () if found == NOT_KNOWN else found]) if is_component else found

    @cached_property
    def _components(self) -> dict[str, list[Unit]]:
        """By the name under which each would be registered for the whole app. Nuxt adds its folders' names."""
        found: dict[str, list[Unit]] = defaultdict(list)
        for path, unit in self.units.items():
            if unit.scan.language == "vue":
                inner = re.sub(r"(/index)?\.vue$", "", path.rpartition("components/")[2])
                for name in {pascal(posixpath.basename(inner)), pascal(inner.replace("/", "-"))}:
                    found[name].append(unit)
        return found

    def _rendered(self, unit: Unit, tag: str) -> list[tuple[str, Via]]:
        """The nodes that a tag stands for, each with its `via`."""
        head, *members = tag.split(".")
        if head.islower() and "-" not in head and not members:
            return []  # an element
        for name in (pascal(head), pascal(head)[:1].lower() + pascal(head)[1:]):
            if scopes.find(unit.scan.scopes, MODULE, name, END - 1)[1]:
                written: Expr = Name(MODULE, name, END - 1)
                for member in members:
                    written = Attr(written, member, END - 1)
                own = [symbol.id for symbol in definitions(self.denote(unit, written)) if symbol.id]
                ids = _component_files(self.declared(unit, written)) or own[:1]
                return [(target, Via.TEMPLATE) for target in ids]
        others = self._components.get(pascal(head), [])
        near = [o for o in others if self.project.package_of(o.scan.path) == self.project.package_of(unit.scan.path)]
        return [(other.scan.path, Via.NAME) for other in near or others]

    def extra_edges(self, unit: Unit) -> Iterator[Extra]:
        scan, rendered = unit.scan, set[str]()
        for tag, line in scan.extra.get("components", ()):
            for target, via in self._rendered(unit, tag):
                rendered.add(target)
                yield Extra(scan.path, target, EdgeKind.CALLS, via, line)
        for symbol in scan.defs if scan.language == "vue" else ():  # Vue runs its hooks and watchers
            if symbol.id and re.fullmatch(r"default(\.watch\.[^.]+(\.handler)?|\.\w+)?", symbol.qualname):
                yield Extra(scan.path, symbol.id, EdgeKind.CALLS, Via.COMPONENT, scan.line(symbol.start))
        for entry in scan.imports if self._components else ():  # a route, or `<component :is>`
            for path in _component_files(self.denote(unit, Imported(entry.module, entry.member.strip("*")))):
                is_passed_on = entry.local and entry.local not in scan.scopes[MODULE].bindings
                if path not in rendered and not is_passed_on:
                    yield Extra(scan.path, path, EdgeKind.REFERENCES, Via.COMPONENT, scan.line(entry.start))

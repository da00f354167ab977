"""What Vue and Next.js call, though no code spells it."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import EdgeKind, Via

from ...flow.models import Models
from ...flow.names import NOT_KNOWN, Library, Meanings, Module, Unit, definitions, merged
from ...flow.program import Extra
from ...scan import scopes
from ...scan.facts import END, MODULE
from ...scan.terms import Attr, Expr, Imported, Name
from ..base import within
from .program import TypeScriptProgram
from .project import TypeScriptProject
from .vue import pascal

_MACROS = frozenset("defineProps defineEmits defineExpose defineModel defineOptions defineSlots withDefaults".split())
_APP_ROUTER = re.compile(
    r"(src/)?app/(.+/)?(page|layout|route|template|loading|error|global-error|not-found|global-not-found|forbidden|"
    r"unauthorized|default|sitemap|robots|manifest|(apple-)?icon\d?|(opengraph|twitter)-image\d?)\.[jt]sx?"
)
_ELSEWHERE = re.compile(
    r"(src/)?(pages/.+|middleware|proxy|instrumentation(-client)?|mdx-components)\.[jt]sx?|next\.config\.m?[jt]s"
)
_NEXT_EXPORTS = frozenset(
    "default GET HEAD POST PUT PATCH DELETE OPTIONS generateMetadata generateViewport generateStaticParams "
    "generateSitemaps generateImageMetadata getStaticProps getStaticPaths getServerSideProps middleware proxy "
    "register onRequestError onRouterTransitionStart useMDXComponents reportWebVitals".split()
)


def _component_files(meanings: Meanings) -> list[str]:
    return [m.key.scan.path for m in meanings if isinstance(m, Module) and m.key.scan.language == "vue"]


class FrameworkProgram(TypeScriptProgram):
    def __init__(self, units: dict[str, Unit], models: Models, project: TypeScriptProject) -> None:
        super().__init__(units, models, project)
        for unit in filter(self._is_route, units.values()):
            for name in sorted(_NEXT_EXPORTS):
                for symbol in definitions(self.module_member(unit, name)):
                    self.entry_points[symbol] = reasons.coded(reasons.ENTRY, "which Next.js calls")

    def _is_route(self, unit: Unit) -> bool:
        """The app router's names are telling enough. Any project may have `pages/` or a `middleware.ts`."""
        home = self.project.package_of(unit.scan.path)
        path = unit.scan.path[len(home) :].lstrip("/")
        return bool(_APP_ROUTER.fullmatch(path) or (_ELSEWHERE.fullmatch(path) and home in self._next_packages))

    @cached_property
    def _next_packages(self) -> set[str]:
        project = self.project
        named = {
            f for f in project.package_folders if '"next"' in project.tree.manifest_text(within(f, "package.json"))
        }
        for path, unit in self.units.items():
            if "next.config." in path or any(i.module.partition("/")[0] == "next" for i in unit.scan.imports):
                named.add(project.package_of(path))
        return named

    # Vue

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

"""Which server answers for each file, and which tsconfig's program it is in there."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from functools import cached_property

from pathspec import GitIgnoreSpec

from lsp_indexer_graph.causes import Cause

from ..base import Workspace, within
from .project import TypeScriptProject, joined, leaves

_COMMON_JS = re.compile(r"\brequire\(|\bmodule\.exports\b|^exports\.", re.MULTILINE)
_ES_MODULE = re.compile(r"^(?:import|export)\b(?!s)", re.MULTILINE)


def _spec(patterns: list[str]) -> GitIgnoreSpec:
    """They are like git's, but always start at the root and have no classes of characters."""
    return GitIgnoreSpec.from_lines(
        "/" + (one or "**").replace("\\", "/").replace("[", "\\[") for one in patterns if not one.startswith("..")
    )


class _Inclusion:
    """Whether the `files`, `include` and `exclude` of a config take a file."""

    def __init__(self, files: list[str], include: list[str], exclude: list[str], *, has_scripts: bool) -> None:
        self._files, self._include, self._exclude = frozenset(files), _spec(include), _spec(exclude)
        self._has_scripts = has_scripts

    def __call__(self, path: str) -> bool:
        is_read = self._has_scripts or path.endswith(("ts", "tsx", ".vue"))
        is_hidden = "/." in f"/{path}"  # no wildcard matches it
        is_matched = self._include.match_file(path) and not is_hidden and not self._exclude.match_file(path)
        return is_read and (path in self._files or is_matched)


class GroupedProject(TypeScriptProject):
    def workspaces(self) -> list[Workspace]:
        """Only tsserver follows prototype assignments and `module.exports` aliases, so CommonJS packages get it."""
        by_package: dict[str, list[str]] = defaultdict(list)
        for path in self.files:
            if path.endswith(".vue") and any(path + suffix in self.tree.sources for suffix in (".ts", ".tsx")):
                self.unasked[path] = Cause.NAME_TAKEN
            by_package[self.package_of(path)].append(path)
        groups: dict[str, list[str]] = defaultdict(list)
        for folder, files in by_package.items():
            groups["tsserver" if self._is_common_js(folder, files) else "typescript"] += files
        # Files that no tsconfig includes form one program, of those that are open.
        return [
            Workspace(
                server,
                self.tree.root,
                files,
                sees=self.files,
                open_together=[path for path in files if not self.included_by(path)],
            )
            for server, files in sorted(groups.items())
        ]

    def _is_common_js(self, folder: str, files: list[str]) -> bool:
        scripts = [path for path in files if path.endswith((".js", ".cjs"))]
        if any(path.endswith(".vue") for path in files):
            return False  # tsserver gives no tsconfig to a file that is not on disk, as a component's script is not
        if self.package(folder).get("type") == "module" or 2 * len(scripts) <= sum(
            not p.endswith(".d.ts") for p in files
        ):
            return False
        heads = [self.tree.head(path) for path in scripts[:: max(1, len(scripts) // 50)]]
        return sum(bool(_COMMON_JS.search(head)) for head in heads) > sum(
            bool(_ES_MODULE.search(head)) for head in heads
        )

    def included_by(self, path: str) -> str:
        """The nearest config, or one that it refers to, if that surely has the file in its program."""
        nearest = self._config_of(path)
        if nearest and nearest not in self._inclusions:
            configs = (nearest, *self._others(nearest, ("references",)))
            self._inclusions[nearest] = {one: self._inclusion(one) for one in configs if self.tree.manifest_json(one)}
        return next((one for one, holds in self._inclusions.get(nearest or "", {}).items() if holds(path)), "")

    @cached_property
    def _inclusions(self) -> dict[str, dict[str, _Inclusion]]:
        return {}

    def _inclusion(self, config: str) -> _Inclusion:
        files, include, exclude = (self._patterns(config, key) for key in ("files", "include", "exclude"))
        options = (self._option(config, key) for key in ("allowJs", "checkJs"))
        has_scripts = next((bool(found[0]) for found in options if found), config.endswith("jsconfig.json"))
        include = [within(posixpath.dirname(config), "**")] if files is None and include is None else include
        return _Inclusion(files or [], include or [], exclude or [], has_scripts=has_scripts)

    def _patterns(self, config: str, key: str, depth: int = 0) -> list[str] | None:
        """From the root."""
        if key in (table := self.tree.manifest_json(config)):
            return [joined(posixpath.dirname(config), pattern) for pattern in leaves(table[key])]
        inherited = (self._patterns(one, key, depth + 1) for one in self._others(config, ("extends",)) if depth < 4)
        return next((patterns for patterns in inherited if patterns is not None), None)

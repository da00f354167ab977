"""Which files' declarations TypeScript's checker lets a file see."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ...scan.facts import Scan
from ...scan.text import digest
from ..base import ancestors, within
from .project import NODE
from .workspaces import GroupedProject

# Those that the scan does not list: in types, in comments and in directives.
_OTHER_IMPORTS = re.compile(
    rb"""(?:\bimport\s*\(\s*|@import\b[^'"]{0,999}|<reference\s+(?:(path)|types)\s*=\s*)['"`]([^'"`\n]+)"""
)
_GLOBAL = re.compile(rb"\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b")
_GLOBAL_IN_JAVASCRIPT = re.compile(rb"\b(?:window|globalThis|global|self)\.[\w$.]{1,99}\s*=[^=]")
_SCRIPT = re.compile(r"\.([cm]?)[jt]sx?$")
_ASSET = re.compile(r"\.(?:json|s?css|less|svg|png|jpe?g|gif|webp|woff2?|md|html|txt|wasm)(?:\?.*)?$")


def is_ambient(scan: Scan) -> bool:
    """A plain script, or a module that adds to the globals or to another module."""
    is_javascript = scan.language == "javascript"
    is_common_js = is_javascript and bool(scan.imports or (scan.scopes and scan.scopes[scan.exports].bindings))
    if "esm" not in scan.extra and not is_common_js and scan.language != "vue":
        return True
    return bool(_GLOBAL.search(scan.text) or (is_javascript and _GLOBAL_IN_JAVASCRIPT.search(scan.text)))


class _Imports(NamedTuple):
    paths: set[str]
    libraries: set[str]  # as they are written
    unknown: set[str]


class ImportingProject(GroupedProject):
    def imported(self, scan: Scan) -> set[str] | None:
        found = self._imports(scan)
        return None if found.unknown else found.paths

    def globals_seen(self, scans: Mapping[str, Scan]) -> dict[str, str]:
        """A library or an ambient file gives its globals to a whole program, once any file there imports it."""
        imports = {path: self._imports(scan) for path, scan in scans.items()}
        ambient = {path for path, scan in scans.items() if is_ambient(scan)}
        programs: dict[str, list[str]] = defaultdict(list)
        for path in scans:
            programs[self.included_by(path)].append(path)
        seen: dict[str, str] = {}
        for roots in programs.values():
            reached, waiting = set(roots), list(roots)
            for path in waiting:
                waiting += (fresh := (imports[path].paths & scans.keys()) - reached)
                reached |= fresh
            brought = (reached & ambient).difference(roots).union(*(imports[path].libraries for path in reached))
            seen |= dict.fromkeys(roots, digest("\n".join(sorted(brought)).encode("utf-8", "replace")))
        return seen

    def _imports(self, scan: Scan) -> _Imports:
        found = _Imports(set(), set(), set())
        for specifier in set(self._specifiers(scan)):
            key = scan.path.rpartition("/")[0], specifier
            if key not in self._resolved:
                self._resolved[key] = self._resolve(scan.path, specifier)
            for whole, part in zip(found, self._resolved[key], strict=True):
                whole.update(part)
        return found

    @cached_property
    def _resolved(self) -> dict[tuple[str, str], _Imports]:
        return {}

    def _specifiers(self, scan: Scan) -> Iterator[str]:
        yield from (entry.module for entry in scan.imports)
        for is_path, written in _OTHER_IMPORTS.findall(scan.text):
            yield "./" * bool(is_path) + written.decode()
        source = scan.extra.get("pragmas", {}).get("jsxImportSource") or self.compiler_option(
            scan.path, "jsxImportSource"
        )
        yield from [f"{source.rstrip('/')}/jsx-runtime"] if source and scan.path.endswith("x") else ()

    def _resolve(self, importer: str, specifier: str) -> _Imports:
        found, name = _Imports(set(), set(), set()), self._split(specifier)[0]
        if path := self.located(importer, specifier):  # with the declarations beside it, and its twins for platforms
            found.paths.update(self.alternatives(path), [_SCRIPT.sub(r".d.\1ts", path), self.source_of(path)])
        elif not (name.startswith("node:") or name in NODE or _ASSET.search(specifier)):
            (found.libraries if self._is_library(importer, name) else found.unknown).add(specifier)
        return found

    def _is_library(self, importer: str, name: str) -> bool:
        places = (
            within(folder, f"node_modules/{at}{name}") for folder in ancestors(importer) for at in ("", "@types/")
        )
        is_installed = name[:1] not in "./" and any(os.path.isdir(self.tree.absolute(path)) for path in places)
        return is_installed or self.is_dependency(importer, name)

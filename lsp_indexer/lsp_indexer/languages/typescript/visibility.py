"""Which files' declarations TypeScript's checker lets a file see."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property

from ...scan.facts import Scan
from ..base import ancestors, within
from .project import NODE, TypeScriptProject

# Those that the scan does not list: in types, in comments and in directives.
_OTHER_IMPORTS = re.compile(rb"""(?:\bimport\s*\(\s*|@import\b[^'"]*|<reference\s+(path)\s*=\s*)['"`]([^'"`\n]+)""")
_GLOBAL = re.compile(rb"\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b")
_GLOBAL_IN_JAVASCRIPT = re.compile(rb"\b(?:window|globalThis|global|self)\.[\w$.]+\s*=[^=]")
_ASSET = re.compile(r"\.(?:json|s?css|less|svg|png|jpe?g|gif|webp|woff2?|md|html|txt|wasm)(?:\?.*)?$")


def is_ambient(scan: Scan) -> bool:
    """A plain script, or a module that adds to the globals or to another module."""
    is_javascript = scan.language == "javascript"
    is_common_js = is_javascript and bool(scan.imports or (scan.scopes and scan.scopes[scan.exports].bindings))
    if "esm" not in scan.extra and not is_common_js and scan.language != "vue":
        return True
    return bool(_GLOBAL.search(scan.text) or (is_javascript and _GLOBAL_IN_JAVASCRIPT.search(scan.text)))


class ImportingProject(TypeScriptProject):
    def imported(self, scan: Scan) -> set[str] | None:
        found: set[str] = set()
        for specifier in set(self._specifiers(scan)):
            key = scan.path.rpartition("/")[0], specifier
            if key not in self._imported:
                self._imported[key] = self._leads_to(scan.path, specifier)
            if (paths := self._imported[key]) is None:
                return None
            found.update(paths)
        return found

    @cached_property
    def _imported(self) -> dict[tuple[str, str], list[str] | None]:
        return {}

    def _specifiers(self, scan: Scan) -> Iterator[str]:
        yield from (entry.module for entry in scan.imports)
        for is_path, written in _OTHER_IMPORTS.findall(scan.text):
            yield "./" * bool(is_path) + written.decode()
        source = scan.extra.get("pragmas", {}).get("jsxImportSource") or self.compiler_option(
            scan.path, "jsxImportSource"
        )
        yield from [f"{source.rstrip('/')}/jsx-runtime"] if source and scan.path.endswith("x") else ()

    def _leads_to(self, importer: str, specifier: str) -> list[str] | None:
        """A source, with the declarations beside it and its twins for other platforms. A library leads to none."""
        if path := self.locate(importer, specifier):
            twins = (re.sub(r"\.([cm]?)[jt]sx?$", r".d.\1ts", path), self.source_of(path))
            return [*self.alternatives(path), *twins]
        return [] if _ASSET.search(specifier) or self._is_library(importer, specifier) else None

    def _is_library(self, importer: str, specifier: str) -> bool:
        name = self._split(specifier)[0]
        installed = (within(folder, f"node_modules/{name}") for folder in ancestors(importer))
        return specifier[:1] != "." and (
            name.startswith("node:")
            or name in NODE
            or self.is_dependency(importer, specifier)
            or any(os.path.isdir(self.tree.absolute(path)) for path in installed)
        )

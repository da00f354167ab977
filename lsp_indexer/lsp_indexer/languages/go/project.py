"""The Go modules in a tree, and the builds under which their files are compiled."""

from __future__ import annotations

import hashlib
import json
import os
import posixpath
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.reports import Problem
from lsp_indexer_graph.suites import Runner, Suite
from lsp_indexer_servers import go_tools, process
from lsp_indexer_servers.errors import SetupError
from lsp_indexer_servers.places import caches

from ..base import Project, Workspace, ancestors, from_root, within
from . import constraints, modfile
from .constraints import Build

if TYPE_CHECKING:
    from ...scan.facts import Scan

_LIST_SECONDS = 120
_FEW_MODULES = 4


@cache
def _interface_methods(folder: Path) -> frozenset[str]:
    files = [
        path
        for path in folder.glob("*.go")
        if path.is_file() and not path.is_symlink() and not path.stem.endswith("_test")
    ]
    bodies = (body for path in files for body in re.findall(rb"(?s) interface ?\{\n(.*?)\n\t*\}", path.read_bytes()))
    return frozenset(name.decode() for body in bodies for name in re.findall(rb"(?m)^\t+([A-Z]\w*)\(", body))


class GoProject(Project):
    @cached_property
    def modules(self) -> dict[str, str]:
        """Each module's folder, and its import path."""
        files = [path for path in self.tree.manifests if posixpath.basename(path) == "go.mod"]
        named = {posixpath.dirname(path): modfile.directives(self.tree.manifest_text(path), "module") for path in files}
        return {folder: lines[0][0] for folder, lines in named.items() if lines}

    def module_of(self, path: str) -> str | None:
        return next((folder for folder in ancestors(path) if folder in self.modules), None)

    @cached_property
    def toolchain(self) -> dict[str, str]:
        go = process.which("go")
        command = [go or "go", "env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE"]
        env = go_tools.offline_env() | {"GOWORK": "off"}
        with suppress(SetupError, ValueError):  # gopls will then fail, with the reason
            found = json.loads(process.run(command, cwd=Path(sys.prefix), timeout=60, env=env).stdout) if go else {}
            return {key: found.get(key, "") for key in command[3:]} if found else {}
        return {}

    @cached_property
    def _release(self) -> int:
        found = re.search(r"go1\.(\d+)", self.toolchain.get("GOVERSION", ""))
        return int(found[1]) if found else 999

    def _used_with(self, module: str) -> list[str]:
        """The modules that a go.work file joins to this one."""
        for folder in ancestors(within(module, "_")):
            lines = modfile.directives(self.tree.manifest_text(within(folder, "go.work")), "use")
            used = [posixpath.normpath(posixpath.join(folder, words[0])) for words in lines]
            if module in (used := ["" if path == "." else path for path in used]):
                return [other for other in used if other != module and other in self.modules]
        return []

    def workspaces(self) -> list[Workspace]:
        """Another platform's files break an ordinary file in the same gopls, so each build gets its own."""
        base = constraints.host(tuple(sorted(self.settings.go_tags)))
        groups: dict[tuple[str | None, str, Build], list[str]] = defaultdict(list)
        for path in self.files:
            module = self.module_of(path)
            head = self.tree.head(path)
            written = re.search(r"(?m)^//go:build (.+?)\s*$", head.partition("\npackage ")[0])
            expression = constraints.constraint(path, written[1] if written else "")
            inner = path[len(module or "") :].strip("/").split("/")
            if any(part.startswith(("_", ".")) or part == "testdata" for part in inner):
                self.unasked[path] = Cause.IGNORED_BY_GO
            elif re.search(r'(?m)^import "C"|^\s+"C"\s*$', head):
                self.unasked[path] = Cause.CGO
            elif build := constraints.first_build(expression, base, self._release):
                groups[module, posixpath.dirname(path) if module is None else module, build].append(path)
            elif written and written[1] == "ignore" and re.search(r"(?m)^package main\b", head):
                groups[module, posixpath.dirname(path) if module is None else module, base].append(path)
            else:
                self.unasked[path] = Cause.NO_BUILD.detailed(expression)
        joined: dict[Build, dict[str, list[str]]] = defaultdict(dict)
        for module, folder, build in [key for key in groups if key[0] in self._self_contained]:
            joined[build][folder] = groups.pop((module, folder, build))
        alone = (
            Workspace(
                "gopls", self.tree.root / home, files, json.dumps(build), setup=partial(self._setup, module, build)
            )
            for (module, home, build), files in groups.items()
        )
        return [*alone, *(self._together(build, homes) for build, homes in joined.items())]

    @cached_property
    def _self_contained(self) -> set[str]:
        """Modules that need no other. Starting a server for each would cost more than asking it."""
        names = Counter(self.modules.values())

        def needs_nothing(module: str) -> bool:
            text = self.tree.manifest_text(within(module, "go.mod"))
            plain = re.fullmatch(r"module [\w./-]+\s+go 1\.(\d+)(\.\d+)?\s*", text)
            return (
                plain is not None
                and (int(plain[1]), bool(plain[2])) <= (self._release, False)
                and not self._used_with(module)
            )

        found = {module for module, name in self.modules.items() if names[name] == 1 and needs_nothing(module)}
        return found if len(found) > _FEW_MODULES else set()

    def _together(self, build: Build, homes: dict[str, list[str]]) -> Workspace:
        def setup(scratch: Path) -> tuple[Mapping[str, list[str]], Mapping[str, str]]:
            values, env = self._setup(None, build, scratch)
            work = scratch / f"{hashlib.sha256(json.dumps(build).encode()).hexdigest()[:10]}.work"
            used = (f"use {json.dumps(str(self.tree.root / home), ensure_ascii=False)}\n" for home in homes)
            work.write_text(f"go 1.{self._release}\n{''.join(used)}", "utf-8")
            return values, {**env, "GO111MODULE": "on", "GOWORK": str(work)}

        files = [path for paths in homes.values() for path in paths]
        return Workspace("gopls", self.tree.root, files, json.dumps([build, *homes]), setup=setup)

    def _setup(
        self, module: str | None, build: Build, scratch: Path
    ) -> tuple[Mapping[str, list[str]], Mapping[str, str]]:
        env = go_tools.offline_env() | caches(scratch) | {"GOOS": build.goos, "GOARCH": build.goarch, "GOWORK": "off"}
        env["GO111MODULE"] = "off" if module is None else "on"
        flags = [f"-tags={','.join(build.tags)}"] if build.tags else []
        if module is not None:
            if module not in self._module_flags:
                self._module_flags[module] = self._loadable(module, scratch, env)
            flags += self._module_flags[module]
        return {"build_flags": flags}, env

    @cached_property
    def _module_flags(self) -> dict[str, list[str]]:
        return {}

    def _loadable(self, module: str, scratch: Path, env: dict[str, str]) -> list[str]:
        """The flags with which the module's packages load."""
        folder = self.tree.root / module

        def loads(flags: list[str]) -> bool:
            command = [process.which("go") or "go", "list", "-e", "-deps", *flags, "./..."]
            return process.run(command, cwd=folder, timeout=_LIST_SECONDS, env=env).returncode == 0

        if (folder / "vendor" / "modules.txt").is_file() and loads(["-mod=vendor"]):
            return ["-mod=vendor"]
        joined = self._used_with(module)
        text = self.tree.manifest_text(within(module, "go.mod"))
        for other in joined:
            major = re.search(r"/(v\d+)$", self.modules[other])
            text += f"\nrequire {self.modules[other]} {major[1] if major else 'v0'}.0.0\n"
        siblings = {name: self.tree.root / other for other, name in self.modules.items() if other != module}
        stand_in = scratch / f"go-{hashlib.sha256(module.encode()).hexdigest()[:10]}.mod"
        flags = [f"-modfile={stand_in}", "-mod=mod"]
        modcache = Path(self.toolchain.get("GOMODCACHE", ""))
        *faithful, bare = modfile.stand_ins(text, folder, siblings, modcache, self._release)
        for candidate in (*faithful, bare):
            stand_in.write_text(candidate, "utf-8")
            stand_in.with_suffix(".sum").write_text(self.tree.manifest_text(within(module, "go.sum")), "utf-8")
            if candidate is bare or loads(flags):
                break
        return flags

    def dependencies(self) -> list[str]:
        modcache = Path(self.toolchain.get("GOMODCACHE", ""))
        lines = [self.toolchain.get("GOVERSION", "")]
        for folder in self.modules:
            required = self._required(folder)
            lines += [" ".join(words) for words in required if len(words) > 1 and modfile.cached(modcache, *words[:2])]
            lines.append(str((self.tree.root / folder / "vendor" / "modules.txt").is_file()))
        return lines + [self.tree.manifest_text(path) for path, group in self.tree.manifests.items() if group == "go"]

    def warnings(self) -> Iterator[Problem]:
        if not (have := re.search(r"1\.\d+(\.\d+)?", self.toolchain.get("GOVERSION", ""))):
            return
        modcache = Path(self.toolchain["GOMODCACHE"])
        for folder in self.modules:
            file = within(folder, "go.mod")
            needs = {"needs": modfile.go_line(self.tree.manifest_text(file))}
            for name, version, *_ in filter(lambda words: words[1:], self._required(folder)):
                needs[f"requires {name} {version}, which needs"] = modfile.needed_by(modcache, name, version)
            what = max(needs, key=lambda one: go_tools.numbers(needs[one]))
            if go_tools.numbers(needs[what]) > go_tools.numbers(have[0]):
                message = f"{what} Go {needs[what]}, but the Go on PATH is {have[0]}, so calls may stay unresolved"
                remedy = f"Put Go {needs[what]} or later on PATH: indexing downloads no toolchain."
                yield Problem(file=file, message=message, remedy=remedy)

    def sought(self, scans: Iterable[Scan]) -> Iterator[str]:
        homes = {name: folder for folder, name in self.modules.items()}
        for folder in self.modules:
            for words in modfile.directives(self.tree.manifest_text(within(folder, "go.mod")), "replace"):
                if (target := words[-1]).startswith((".", "/")) and words[0] not in homes:
                    yield from from_root(Path(os.path.normpath(self.tree.root / folder / target)), self.tree.root)
        packages = {posixpath.dirname(path) for path in self.files}
        for imported in {entry.module for scan in scans for entry in scan.imports}:
            if name := next((one for one in ancestors(f"{imported}/_") if one in homes), None):
                folder = within(homes[name], imported[len(name) + 1 :])
                yield from [folder] * (folder not in packages)

    def interface_methods(self, importer: str, package: str) -> frozenset[str]:
        """The names of the methods in the interfaces that a library's package declares."""
        folders = [Path(self.toolchain["GOROOT"], "src", package)] if self.toolchain else []
        if self.toolchain and (module := self.module_of(importer)) is not None:
            folders.append(self.tree.root / module / "vendor" / package)
            for name, version, *_ in filter(lambda words: words[1:], self._required(module)):
                if (package + "/").startswith(name + "/"):
                    folders.append(
                        modfile.cache_folder(Path(self.toolchain["GOMODCACHE"]), name, version)
                        / package[len(name) + 1 :]
                    )
        return frozenset().union(*(_interface_methods(folder) for folder in folders if ".." not in package))

    def _required(self, module: str) -> list[list[str]]:
        if module not in self._requirements:
            self._requirements[module] = modfile.directives(
                self.tree.manifest_text(within(module, "go.mod")), "require"
            )
        return self._requirements[module]

    @cached_property
    def _requirements(self) -> dict[str, list[list[str]]]:
        return {}

    def suite(self, scan: Scan) -> Suite | None:
        expression = constraints.constraint(scan.path, scan.extra.get("build", ""))
        build = constraints.first_build(expression, host := constraints.host(tuple(sorted(self.settings.go_tags))))
        if build is None or build[:2] != host[:2] or "path" in self.unasked.get(scan.path, ""):
            return None
        flags = (f"-tags={','.join(build.tags)}",) * bool(build.tags)
        return Suite(Runner.GO, self.module_of(scan.path) or "", flags) if scan.has_tests else None

    def foreign_module(self, path: str) -> str:
        folder = posixpath.dirname(path)
        if (inner := self.tree.relative(folder)) is not None and "vendor/" not in inner:
            module = self.module_of(within(inner, "_"))
            return inner if module is None else within(self.modules[module], inner[len(module) :].strip("/"))
        for base in (self.toolchain.get("GOMODCACHE"), within(self.toolchain.get("GOROOT", ""), "src")):
            if base and folder.startswith(prefix := Path(base).as_posix() + "/"):
                folder = folder.removeprefix(prefix)
                break
        else:
            folder = folder.rpartition("/vendor/")[2] if "/vendor/" in folder else posixpath.basename(folder)
        return re.sub(r"!([a-z])", lambda match: match[1].upper(), re.sub(r"@[^/]+", "", folder))

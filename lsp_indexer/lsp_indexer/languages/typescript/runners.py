"""Which runner takes each JavaScript test file, and what its settings load and rename."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from wcmatch import glob

from lsp_indexer_graph.suites import Runner, Suite

from ...scan.facts import Collected, Scan
from ..base import ancestors, within
from . import literals
from .project import joined
from .scripts import Invocation, invocations
from .visibility import ImportingProject

_GLOB = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.DOTGLOB | glob.NEGATE | glob.NEGATEALL | glob.FORCEUNIX
_NAMED = "**/*.@(spec|test).*"


class _Habits(NamedTuple):
    package: str
    imported: str  # by its tests
    settings: str  # the names of its files
    keys: tuple[str, ...]  # those that give its tests, as globs
    usual: tuple[str, ...]  # its tests, without those


# Where two would take a file, the first does.
_HABITS = {
    Runner.PLAYWRIGHT: _Habits(
        "@playwright/test", "@playwright/test", r"playwright\.config\.\w+", ("testMatch",), (_NAMED,)
    ),
    Runner.CYPRESS: _Habits("cypress", "cypress", r"cypress\.config\.\w+", ("specPattern",), ("**/*.cy.*",)),
    Runner.VITEST: _Habits("vitest", "vitest", r"vite(st)?\.(config|workspace)\.\w+", ("include",), (_NAMED,)),
    Runner.JEST: _Habits(
        "jest", "@jest/globals", r"jest\.config\.\w+", ("testMatch",), ("**/__tests__/**", "**/?(*.)+(spec|test).*")
    ),
    Runner.MOCHA: _Habits("mocha", "mocha", r"\.mocharc\.\w+", ("spec",), ("test/*",)),
    Runner.NODE: _Habits("", "node:test", "", (), ("**/test/**", "**/?(*[._-])test.*", "**/test-*")),
}
_FOR_ANY_RUNNER = ("{test,tests,spec}/**", "**/__tests__/**", _NAMED, "test?(s|-*).*", "features/**/{step*,support}/**")
_NOT_ABOUT_TESTS = (
    "coverage",
    "collectCoverageFrom",
    "optimizeDeps",
    "deps",
    "plugins",
    "build",
    "typecheck",
    "benchmark",
)
_NOT_LOADED = (
    *_NOT_ABOUT_TESTS,
    "alias",
    "includeSource",
    "moduleNameMapper",
    "projects",
    "exclude",
    "testPathIgnorePatterns",
    "ignore",
)
_MANAGERS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_LAUNCHERS = {"npm": ("npx",), "pnpm": ("pnpm", "exec"), "yarn": ("yarn", "run"), "bun": ("bun", "x")}


class _Settings(NamedTuple):
    root: str  # where its paths start
    value: object
    file: str = ""

    def texts(self, *keys: str) -> list[str]:
        found = (one for key in keys for one in literals.under(self.value, key, _NOT_ABOUT_TESTS))
        return list(literals.strings(list(found)))

    def path(self, text: str) -> str:
        return joined(self.root, text.removeprefix("<rootDir>").lstrip("/"))


class _Alias(NamedTuple):
    pattern: re.Pattern[str]
    target: str  # with `$1` for a group


class _Setup(NamedTuple):
    """One way in which a package runs tests."""

    suite: Suite
    settings: list[_Settings]
    paths: tuple[str, ...]

    def takes(self, path: str) -> bool:
        return any(self._taken_by(one, path) for one in self.settings if one.root in ancestors(path))

    def _taken_by(self, settings: _Settings, path: str) -> bool:
        runner, inner = self.suite.runner, path[len(settings.root) :].lstrip("/")
        if runner is Runner.NPM:
            return glob.globmatch(inner, [*self.paths, *_FOR_ANY_RUNNER], flags=_GLOB)
        if any(_searched(text, path) for text in settings.texts("testPathIgnorePatterns")):
            return False
        if (folders := settings.texts("testDir", "roots")) and {*map(settings.path, folders)}.isdisjoint(
            ancestors(path)
        ):
            return False
        if runner is Runner.VITEST and glob.globmatch(inner, settings.texts("exclude"), flags=_GLOB):
            return False
        if expressions := settings.texts("testRegex"):
            return any(_searched(text, path) for text in expressions)
        given = settings.texts(*_HABITS[runner].keys)
        if runner in (Runner.MOCHA, Runner.NODE):
            given += [text for one in self.paths for text in (one, f"{one.rstrip('/')}/**")]
        elif runner is Runner.PLAYWRIGHT:
            return glob.globmatch(inner, [f"**/{one}" for one in given] + [_NAMED], flags=_GLOB)
        globs = [re.sub(r"^(!?)(<rootDir>|\.)/", r"\1", text) for text in given] or _HABITS[runner].usual
        within_sources = [text.removeprefix("./") for text in settings.texts("includeSource")]
        return glob.globmatch(inner, [*globs, *within_sources], flags=_GLOB)


def _searched(expression: str, path: str) -> bool:
    with suppress(re.error):
        return bool(re.search(expression.removeprefix("<rootDir>"), f"/{path}"))
    return False


class TestedProject(ImportingProject):
    @cached_property
    def _setups(self) -> dict[str, list[_Setup]]:
        return {folder: list(self._setups_in(folder)) for folder in self.package_folders}

    @cached_property
    def _beside(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in (*self.files, *self.tree.manifests):
            found.setdefault(posixpath.dirname(path), []).append(path)
        return found

    def _around(self, path: str) -> list[_Setup]:
        known = [setup for folder in ancestors(path) for setup in self._setups.get(folder, ())]
        return known or self._by_script.get(self.package_of(path), [])

    @cached_property
    def _by_script(self) -> dict[str, list[_Setup]]:
        """For a runner that we do not know, the package's `test` script, with the paths that it is given."""
        found: dict[str, list[_Setup]] = {}
        for folder in self.package_folders:
            line = scripts.get("test") if isinstance(scripts := self.package(folder).get("scripts"), dict) else None
            if isinstance(line, str) and "no test specified" not in line:
                paths = (
                    word.removeprefix("./") for word in re.findall(r"[\w*./{},-]+\.(?:[cm]?[jt]sx?\b|\{\S*\})", line)
                )
                tests = tuple(path for path in paths if "src/" not in path or "test" in path or "spec" in path)
                found[folder] = [_Setup(self._test_script(folder), [_Settings(folder, None)], tests)]
        return found

    def _test_script(self, folder: str) -> Suite:
        return Suite(Runner.NPM, folder, start=(self._manager(folder), "run", "test"))

    def _setups_in(self, folder: str) -> Iterator[_Setup]:
        scripts = self.package(folder).get("scripts")
        lines = sorted(scripts.items(), key=lambda s: (s[0] != "test", len(s[0]))) if isinstance(scripts, dict) else ()
        started = [one for _, line in lines for one in invocations(str(line))]
        for runner, habits in _HABITS.items():
            files = self._settings_files(runner, folder)
            ways = [one for one in started if one.runner is runner]
            is_set = any("vite." not in posixpath.basename(path) for path in files)
            if not ways and (habits.package in self.needs(folder) or is_set):
                ways = [Invocation.usual(runner)]
            distinct: dict[tuple[str, ...], Invocation] = {}
            for way in ways:
                distinct.setdefault((*way.settings, *way.paths), way)
            yield from (self._setup(folder, way, files) for way in distinct.values())

    def _settings_files(self, runner: Runner, folder: str) -> list[str]:
        names = _HABITS[runner].settings
        return [path for path in self._beside.get(folder, ()) if re.fullmatch(names, posixpath.basename(path))]

    def _setup(self, folder: str, way: Invocation, usual: list[str]) -> _Setup:
        named = [joined(folder, path) for path in way.settings]
        settings = self._settings(way.runner, folder, named or usual)
        for text in (text for one in list(settings) for text in self._projects(one)):
            for path in (p for p in (*self._beside, *self.files) if glob.globmatch(p, text, flags=_GLOB)):
                is_folder = path in self._beside
                files = self._settings_files(way.runner, path) if is_folder else [path]
                settings += self._settings(way.runner, path if is_folder else posixpath.dirname(path), files)
        loads = {path for one in settings for path in self._loaded(way.runner, one)}
        loads |= {self.file(joined(folder, text)) or "" for text in way.flags}
        launcher = () if way.words[0] == "node" else _LAUNCHERS[self._manager(folder)]
        start = (*("env",) * bool(way.environment), *way.environment, *launcher, *way.words)
        suite = Suite(way.runner, folder, way.flags, start, tuple(sorted(loads & self.tree.sources.keys())))
        return _Setup(suite, settings, way.paths)

    def _projects(self, settings: _Settings) -> list[str]:
        listed = (
            [settings.value] if ".workspace." in settings.file else list(literals.under(settings.value, "projects"))
        )
        return [settings.path(text) for text in literals.strings(listed, in_tables=False)]

    def _settings(self, runner: Runner, folder: str, files: list[str]) -> list[_Settings]:
        known = (path for path in files if path in self.tree.sources or path in self.tree.manifests)
        found = [_Settings(posixpath.dirname(path), literals.read(self.tree, path), path) for path in known]
        found = found or [_Settings(folder, self.package(folder).get(runner.value))]
        return [
            one._replace(root=one.path(roots[0])) if len(roots := one.texts("rootDir")) == 1 else one for one in found
        ]

    def _loaded(self, runner: Runner, settings: _Settings) -> Iterator[str]:
        """Any source that its settings name, and those that it takes without being told."""
        yield settings.file
        for text in literals.strings(settings.value, but=(*_NOT_LOADED, *_HABITS[runner].keys)):
            yield from filter(None, [self.file(settings.path(text))] if "/" in text or "." in text[1:] else ())
        for alias in self._aliases_in(settings):
            name = alias.pattern.pattern.removeprefix("^").removesuffix("$").removesuffix("(/.*|)")
            name = name.replace("\\", "")
            is_new_name = re.fullmatch(r"[~@#$][\w/-]*", name) and name not in self.needs(
                self.package_of(settings.root + "/_")
            )
            yield from filter(None, [] if is_new_name else [self.file(alias.target.removesuffix("$1"))])
        by_habit = {
            Runner.JEST: r"(^|/)__mocks__/|(^|/)setupTests\.\w+$",
            Runner.VITEST: r"(^|/)__mocks__/",
            Runner.CYPRESS: r"(^|/)cypress/support/",
        }.get(runner)
        yield from (
            path for path in self.files if by_habit and re.search(by_habit, path) and settings.root in ancestors(path)
        )

    def _aliases_in(self, settings: _Settings) -> Iterator[_Alias]:
        pairs = [
            (key, target)
            for table in literals.tables(list(literals.under(settings.value, "moduleNameMapper")))
            for key, target in table.items()
        ]
        for table in literals.tables(list(literals.under(settings.value, "alias"))):
            found = [(table["find"], table.get("replacement"))] if "find" in table else table.items()
            for key, target in ((key, target) for key, target in found if isinstance(key, str)):
                is_expression = key.startswith("^")
                targets = [text + "$1" * (not is_expression) for text in literals.strings(target)]
                pairs.append((key if is_expression else f"^{re.escape(key)}(/.*|)$", targets))
        for key, targets in pairs:
            with suppress(re.error):
                yield from (_Alias(re.compile(key), settings.path(text)) for text in literals.strings(targets))

    @cached_property
    def _aliases(self) -> dict[str, list[_Alias]]:
        found: dict[str, list[_Alias]] = {}
        for settings in (one for setups in self._setups.values() for setup in setups for one in setup.settings):
            found.setdefault(self.package_of(within(settings.root, "_")), []).extend(self._aliases_in(settings))
        return found

    def locate(self, importer: str, specifier: str) -> str | None:
        found = super().locate(importer, specifier)
        if found or specifier.startswith(".") or self.is_dependency(importer, specifier):
            return found
        for alias in (alias for folder in ancestors(importer) for alias in self._aliases.get(folder, ())):
            if match := alias.pattern.search(specifier):
                groups = dict(enumerate((match[0], *match.groups(""))))
                if path := self.file(
                    joined("", re.sub(r"\$(\d)", lambda m, g=groups: g.get(int(m[1]), ""), alias.target))
                ):
                    return path
        return None

    def _manager(self, folder: str) -> str:
        for place in ancestors(within(folder, "_")):
            if (named := str(self.package(place).get("packageManager")).partition("@")[0]) in _LAUNCHERS:
                return named
            if locked := [manager for lock, manager in _MANAGERS.items() if within(place, lock) in self.tree.locks]:
                return locked[0]
        return "npm"

    def collected(self, path: str) -> Collected:
        """Tests that vitest finds within ordinary sources do not make those test code."""
        around = (s for s in self._around(path) if not any(one.texts("includeSource") for one in s.settings))
        return Collected(any(setup.takes(path) for setup in around))

    def suite(self, scan: Scan) -> Suite | None:
        path, modules = scan.path, {entry.module for entry in scan.imports}
        own = next((runner for runner, habits in _HABITS.items() if habits.imported in modules), None)
        around = [setup for setup in self._around(path) if own in (None, setup.suite.runner)]
        is_named = bool(re.search(r"[.\-_](test|spec|cy)\.[cm]?[jt]sx?$", path))
        if not (scan.has_tests or is_named) and (scan.skipped or scan.scopes[scan.exports].bindings):
            return None  # a helper
        # Playwright's tests import it, if only through a file of fixtures, and it takes any file when told no folder.
        around.sort(
            key=lambda s: s.suite.runner is Runner.PLAYWRIGHT and not any(o.texts("testDir") for o in s.settings)
        )
        if taking := next((setup for setup in around if setup.takes(path)), None):
            return taking.suite
        if by_name := next((s for s in around if s.suite.runner in (Runner.MOCHA, Runner.NODE) and is_named), None):
            return by_name.suite
        if not scan.has_tests or (any(setup.suite.runner is not Runner.NPM for setup in around) and not is_named):
            return None  # the files that import it run its tests
        folder = self.package_of(path)
        if own and not around:
            return self._setup(folder, Invocation.usual(own), []).suite
        return self._test_script(folder)

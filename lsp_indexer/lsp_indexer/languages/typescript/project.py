"""The packages and tsconfigs in a tree, and where an import leads."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...scan.text import digest
from ..base import Project, ancestors, from_root, within

if TYPE_CHECKING:
    from ...scan.facts import Scan

NODE = frozenset(
    "assert async_hooks buffer child_process cluster crypto dgram dns events fs http http2 https module net os "
    "path perf_hooks process querystring readline stream string_decoder timers tls tty url util v8 vm "
    "worker_threads zlib".split()
)
_EXTENSIONS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts")
_EXTENSION = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_BUILT = re.compile(r"^(?:dist|lib|build|out|esm|cjs|types)/(?:(?:esm|cjs|types|src)/)?")
_RUN = re.compile(
    r"\b(?:node|nodemon|tsx|ts-node|ts-node-dev|bun|deno) (?:(?:watch|run|(?:-r|--require) \S+|-\S+) )*([\w./-]+)"
)
_PLATFORMS = ("ios", "android", "native", "web", "macos", "windows")


def joined(folder: str, path: str) -> str:
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole


def leaves(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)


def _mapped(table: Any, name: str) -> list[str]:
    """Look a name up in `paths`, `exports` or `imports`, whose keys may hold one `*`."""
    if not isinstance(table, dict):
        return []
    if name in table:
        return list(leaves(table[name]))
    for key in sorted(table, key=lambda key: -key.find("*")):
        prefix, star, suffix = key.partition("*")
        if star and name.startswith(prefix) and name.endswith(suffix):
            return [leaf.replace("*", name[len(prefix) : len(name) - len(suffix)]) for leaf in leaves(table[key])]
    return []


class TypeScriptProject(Project):
    @cached_property
    def package_folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self.tree.manifests if posixpath.basename(path) == "package.json"}

    @cached_property
    def packages(self) -> dict[str, str]:
        """Each named package's folder."""
        names = {
            folder: self.package(folder).get("name")
            for folder in sorted(self.package_folders, key=lambda f: (-len(f), f))
        }
        return {name: folder for folder, name in names.items() if isinstance(name, str)}

    def package(self, folder: str) -> dict[str, Any]:
        return self.tree.manifest_json(within(folder, "package.json"))

    def package_of(self, path: str) -> str:
        return next((folder for folder in ancestors(path) if folder in self.package_folders), "")

    def needs(self, folder: str) -> set[str]:
        tables = (self.package(folder).get(key) for key in ("dependencies", "devDependencies", "peerDependencies"))
        return {name for table in tables if isinstance(table, dict) for name in table}

    def is_dependency(self, importer: str, specifier: str) -> bool:
        name = self._split(specifier)[0]
        return any(name in self.needs(folder) for folder in ancestors(importer) if folder in self.package_folders)

    def commands(self, folder: str) -> dict[str, str]:
        """The source of each command in `bin`."""
        package = self.package(folder)
        named = package.get("bin")
        named = named if isinstance(named, dict) else {str(package.get("name", "")).rpartition("/")[2]: named}
        return {
            n: path for n, target in named.items() if isinstance(target, str) and (path := self._source(folder, target))
        }

    def programs(self, folder: str) -> set[str]:
        """The sources that its `scripts` run."""
        targets = (target for line in leaves(self.package(folder).get("scripts")) for target in _RUN.findall(line))
        return {path for target in targets if (path := self._source(folder, target))}

    def _config_of(self, path: str) -> str | None:
        names = (within(folder, name) for folder in ancestors(path) for name in ("tsconfig.json", "jsconfig.json"))
        return next((name for name in names if name in self.tree.manifests), None)

    def _option(self, config: str, key: str, depth: int = 0) -> tuple[Any, str] | None:
        """A compiler option, and the folder of the file that sets it."""
        table, folder = self.tree.manifest_json(config), posixpath.dirname(config)
        options = table.get("compilerOptions")
        if isinstance(options, dict) and key in options:
            return options[key], folder
        found = (self._option(other, key, depth + 1) for other in (self._others(config) if depth < 4 else ()))
        return next(filter(None, found), None)

    def _others(self, config: str, keys: tuple[str, ...] = ("extends", "references")) -> Iterator[str]:
        """Where the settings may be that a config extends or refers to."""
        table, folder = self.tree.manifest_json(config), posixpath.dirname(config)
        named = {"extends": [*leaves(table.get("extends"))][::-1], "references": leaves(table.get("references"))}
        for other in (other for key in keys for other in named[key]):
            name, rest = self._split(other)
            path = joined(self.packages[name], rest) if name in self.packages else joined(folder, other)
            if name in self.packages or other.startswith("."):
                yield from [path] if path.endswith(".json") else (f"{path}.json", within(path, "tsconfig.json"))

    @cached_property
    def _configs(self) -> list[str]:
        found = [path for path in self._manifests if re.search(r"(^|/)[tj]sconfig[^/]*$", path)]
        for config in found:
            found += [other for other in dict.fromkeys(self._others(config)) if other not in found]
        return found

    def compiler_option(self, path: str, key: str) -> str:
        if (path, key) not in self._compiler_options:
            found = self._option(config, key) if (config := self._config_of(path)) else None
            self._compiler_options[path, key] = found[0] if found and isinstance(found[0], str) else ""
        return self._compiler_options[path, key]

    @cached_property
    def _compiler_options(self) -> dict[tuple[str, str], str]:
        return {}

    def _split(self, specifier: str) -> tuple[str, str]:
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        return "/".join(parts[:length]), "/".join(parts[length:])

    def file(self, path: str) -> str | None:
        stem = _EXTENSION.sub("", path)
        names = (
            [stem + e for e in _EXTENSIONS[:4]]
            + [path]
            + [s + e for s in (stem, within(path, "index")) for e in _EXTENSIONS]
        )
        found = next((name for name in names if name in self.tree.sources), None)
        return found or next((ones[0] for s in (stem, within(path, "index")) if (ones := self._by_stem.get(s))), None)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        """The files of which a bundler picks one by the platform, as `share.ios.ts` in place of `share.ts`."""
        found: dict[str, list[str]] = defaultdict(list)
        for path in self.files:
            stem, _, platform = _EXTENSION.sub("", path).rpartition(".")
            found[stem] += [path] * (platform in _PLATFORMS)
        return {
            s: [*ones, *(s + e for e in _EXTENSIONS if s + e in self.tree.sources)] for s, ones in found.items() if ones
        }

    def alternatives(self, path: str) -> list[str]:
        """A file, and those that take its place on other platforms."""
        stem = _EXTENSION.sub("", path)
        others = self._by_stem.get(stem) or self._by_stem.get(stem.rpartition(".")[0], ())
        return list(others) if path in others else [path]

    def located(self, importer: str, specifier: str) -> str:
        """What `locate` gives, which is the same for all the files of a folder. Empty if it is no indexed file."""
        key = importer.rpartition("/")[0], specifier
        if key not in self._located:
            self._located[key] = self.locate(importer, specifier) or ""
        return self._located[key]

    @cached_property
    def _located(self) -> dict[tuple[str, str], str]:
        return {}

    def locate(self, importer: str, specifier: str) -> str | None:
        """The indexed file that an import means. A workspace package leads to its source, built or not."""
        if specifier.startswith("."):
            path = joined(posixpath.dirname(importer), specifier)
            entry = self._entry(path, "") if path in self.package_folders else None
            home = self.package_of(within(path, "_"))
            return self.file(path) or entry or self._source(home, path[len(home) :].lstrip("/"))
        candidates = self._by_config(importer, specifier)
        home = self.package_of(importer)
        found = [
            *map(self.file, candidates),
            *(self._source(home, t) for t in _mapped(self.package(home).get("imports"), specifier)),
        ]
        name, rest = self._split(specifier)
        return next(filter(None, found), None) or (
            self._entry(self.packages[name], rest) if name in self.packages else None
        )

    def _by_config(self, importer: str, specifier: str) -> list[str]:
        if not (config := self._config_of(importer)):
            return []
        base, paths = self._option(config, "baseUrl"), self._option(config, "paths")
        folder = joined(base[1], str(base[0])) if base else paths[1] if paths else ""
        targets = [*_mapped(paths and paths[0], specifier), *[specifier] * bool(base)]
        return [joined(folder, target) for target in targets]

    def sought(self, scans: Iterable[Scan]) -> Iterator[str]:
        for config in self._configs:
            table, folder = self.tree.manifest_json(config), posixpath.dirname(config)
            yield from [config] * (config not in self.tree.manifests)
            globs = leaves([table.get("include"), table.get("files")])
            yield from (joined(folder, glob.partition("*")[0]) for glob in globs if not glob.endswith(".json"))
        for folder, specifier in {(posixpath.dirname(s.path), entry.module) for s in scans for entry in s.imports}:
            importer = within(folder, "_")
            home, name = self.package_of(importer), self._split(specifier)[0]
            if specifier.startswith("."):
                paths = [joined(folder, specifier)]
            else:
                paths = self._by_config(importer, specifier)
                paths += [joined(home, target) for target in _mapped(self.package(home).get("imports"), specifier)]
            if not any(map(self.file, paths)):
                yield from (_EXTENSION.sub("", path) for path in paths if not path.endswith(".json"))
                yield from self._linked(home, name) if specifier[:1] != "." and name not in self.packages else ()

    def _linked(self, home: str, name: str) -> Iterator[str]:
        """A dependency that is a link to some folder, or that a generator writes with no new version."""
        for modules in (within(folder, "node_modules") for folder in {home, ""}):
            real = Path(os.path.realpath(self.tree.root / modules / name.replace("\0", "")))
            yield from from_root(real, self.tree.root) if "node_modules" not in real.parts else ()
            yield from [f"{modules}/.prisma"] * (name == "@prisma/client")

    @cached_property
    def entries(self) -> set[str]:
        """The file that an import of each package gives."""
        return {entry for folder in self.package_folders if (entry := self._entry(folder, ""))}

    def _entry(self, folder: str, rest: str) -> str | None:
        package = self.package(folder)
        exports = package.get("exports")
        by_path = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        named = _mapped(exports, within(".", rest)) if by_path else [] if rest else list(leaves(exports))
        named += (
            [rest] if rest else [*leaves([package.get(key) for key in ("source", "main", "module", "types")]), "index"]
        )
        return next(filter(None, (self._source(folder, target) for target in named)), None)

    def _source(self, folder: str, target: str) -> str | None:
        target = joined("", target)
        inner = _BUILT.sub("", target)
        guesses = [within("src", inner), target, inner]
        if (config := self._config_of(within(folder, "_"))) and (out := self._option(config, "outDir")):
            root = self._option(config, "rootDir")
            built = posixpath.relpath(within(folder, target) or ".", joined(out[1], str(out[0])) or ".")
            sources = [joined(root[1], str(root[0]))] if root else [within(folder, "src"), folder]
            if not built.startswith("..") and (
                found := next(filter(None, (self.file(within(s, built)) for s in sources)), None)
            ):
                return found
        guesses = guesses if inner != target else [target, guesses[0]]
        return next(filter(None, (self.file(within(folder, guess)) for guess in guesses)), None)

    def dependencies(self) -> list[str]:
        lines: list[str] = []
        for folder in sorted(self.package_folders | {""}):
            modules = self.tree.root / folder / "node_modules"
            names = self.needs(folder)
            with suppress(OSError):
                names |= {name for name in os.listdir(modules) if not name.startswith(".")}
                names |= {f"@types/{name}" for name in os.listdir(modules / "@types")}
            for name in sorted(name for name in names if ".." not in name and not os.path.isabs(name)):
                with suppress(OSError, ValueError):
                    manifest = modules / name / "package.json"
                    version = (
                        re.search(rb'"version" *: *"([^"]*)"', manifest.read_bytes()) if manifest.is_file() else None
                    )
                    lines += [f"{folder} {name} {version[1].decode()}"] if version else []
        return [*lines, *self._built(), *map(self.tree.manifest_text, self._manifests)]

    @property
    def _manifests(self) -> list[str]:
        return [path for path, group in self.tree.manifests.items() if group == "typescript"]

    def _built(self) -> Iterator[str]:
        """The declarations that workspace packages have built, which a server reads in place of their source."""
        for folder in sorted(self.package_folders):
            package = self.package(folder)
            named = leaves([package.get(key) for key in ("types", "typings", "main", "exports")])
            for output in sorted(
                {target.removeprefix("./").partition("/")[0] for target in named} - {"", ".", "..", "src"}
            ):
                for current, inner, names in os.walk(self.tree.absolute(within(folder, output))):
                    inner[:] = sorted(set(inner) - {"node_modules"})
                    for name in sorted(name for name in names if re.search(r"\.d\.[cm]?ts$", name)):
                        path = self.tree.relative(f"{current}/{name}".replace(os.sep, "/")) or ""
                        with suppress(OSError):
                            yield "" if path in self.tree.sources else f"{path} {digest(self.tree.read(path))}"

    def foreign_module(self, path: str) -> str:
        if re.search(r"/lib\.[\w.]*d\.ts$", path):
            return ""
        if "/node_modules/" in path:
            name, rest = self._split(path.rpartition("/node_modules/")[2])
            if name == "@types/node":
                return _EXTENSION.sub("", rest)
            return (
                "@" * ("__" in name) + name.removeprefix("@types/").replace("__", "/")
                if name.startswith("@types/")
                else name
            )
        inner = self.tree.relative(path)
        name = self.package(self.package_of(inner)).get("name") if inner else None
        return name if isinstance(name, str) else _EXTENSION.sub("", inner or posixpath.basename(path))

    def source_of(self, path: str) -> str:
        return self.file(path.replace(".d.", ".")) or path if re.search(r"\.d\.[cm]?ts$", path) else path

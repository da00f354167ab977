"""The crates of a tree and of its dependencies, read from Cargo's files, since Cargo runs what a project configures."""

from __future__ import annotations

import json
import os
import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lsp_indexer_graph.suites import Runner, Suite
from lsp_indexer_servers import process

from ...project.discovery import STATE
from ..base import Project, Workspace, ancestors, within

if TYPE_CHECKING:
    from ...scan.facts import Scan

_SETTINGS = "rust-analyzer.toml"
_KINDS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_HARMFUL_FEATURES = re.compile(r"nightly|unstable|rustc|no.?std")


class _Package(NamedTuple):
    folder: Path
    table: dict[str, Any]
    own: bool

    @property
    def name(self) -> str:
        return str(self.table["package"].get("name", ""))

    @property
    def library(self) -> tuple[str, Path]:
        lib = _table(self.table, "lib")
        return str(lib.get("name", self.name)).replace("-", "_"), self.folder / str(lib.get("path", "src/lib.rs"))

    def needs(self) -> Iterator[tuple[str, str]]:
        """The name that each dependency has in the code, and its package's."""
        for holder in (self.table, *_table(self.table, "target").values()):
            for kind in ("dependencies", "dev-dependencies", "build-dependencies")[: 3 if self.own else 1]:
                for name, given in _table(holder, kind).items():
                    yield name, str(given.get("package", name)) if isinstance(given, dict) else name


def _table(holder: Any, key: str) -> dict[str, Any]:
    return holder[key] if isinstance(holder, dict) and isinstance(holder.get(key), dict) else {}


def _rows(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [row for row in holder[key] if isinstance(row, dict)] if isinstance(holder.get(key), list) else []


def _parsed(text: str) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(text)
    return {}


def _standard(sysroot: str) -> dict[str, Any]:
    """Described too: without the network, Cargo cannot tell the server how its parts depend on one another."""
    source, names = Path(sysroot, "lib/rustlib/src/rust/library"), ("core", "alloc", "std", "proc_macro", "test")
    crates = [
        {
            "display_name": name,
            "root_module": str(source / name / "src/lib.rs"),
            "edition": "2024",
            "deps": [{"crate": number, "name": earlier} for number, earlier in enumerate(names[:position])],
        }
        for position, name in enumerate(names)
    ]
    described = {"sysroot": sysroot, "sysroot_src": str(source), "sysroot_project": {"crates": crates}}
    return described if sysroot and source.is_dir() else {}


class RustProject(Project):
    def _manifests(self, name: str) -> dict[str, dict[str, Any]]:
        paths = (path for path in self.tree.manifests if posixpath.basename(path) == name)
        return {posixpath.dirname(path): _parsed(self.tree.manifest_text(path)) for path in paths}

    @cached_property
    def _cargo(self) -> dict[str, dict[str, Any]]:
        return self._manifests("Cargo.toml")

    @cached_property
    def _packages(self) -> dict[str, _Package]:
        tables = ((folder, table) for folder, table in self._cargo.items() if _table(table, "package"))
        return {folder: _Package(self.tree.root / folder, table, True) for folder, table in tables}

    def _relative(self, path: Path) -> str:
        return self.tree.relative(Path(os.path.normpath(path)).as_posix()) or ""

    @cached_property
    def libraries(self) -> dict[str, str]:
        """Each own library's root file, by the name that code uses for it."""
        return {package.library[0]: self._relative(package.library[1]) for package in self._packages.values()}

    def _targets(self, folder: str) -> list[str]:
        """The root files of a package's crates, but for its library."""
        package = self._packages[folder]
        named = [str(row["path"]) for kind in _KINDS for row in _rows(package.table, kind) if "path" in row]
        found = [self._relative(package.folder / path) for path in ("src/main.rs", "build.rs", *named)]
        usual = re.compile(rf"{re.escape(within(folder, '_')[:-1])}({'|'.join(_KINDS.values())})/[^/]+(/main)?\.rs")
        return [path for path in self.files if path in found or usual.fullmatch(path)]

    @cached_property
    def _loose(self) -> list[str]:
        """Roots outside every package."""
        outside = [path for path in self.files if self._packages.keys().isdisjoint(ancestors(path))]
        return [path for path in outside if posixpath.basename(path) in ("lib.rs", "main.rs")] or outside

    @cached_property
    def roots(self) -> set[str]:
        return {
            *self.libraries.values(),
            *self._loose,
            *(p for folder in self._packages for p in self._targets(folder)),
        }

    @cached_property
    def _fetched(self) -> dict[str, Path]:
        """Where Cargo has unpacked the locked packages; of several versions, the one locked last."""
        registries = sorted(Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").glob("registry/src/*"))
        rows = (row for lock in self._manifests("Cargo.lock").values() for row in _rows(lock, "package"))
        rows = [*rows, *(row for folder in self._cargo for row in self._ignored_lock(folder))]
        names = {f"{row.get('name')}-{row.get('version')}": str(row.get("name")) for row in rows if "source" in row}
        folders = ((name, home / full) for full, name in names.items() if "/" not in full for home in registries)
        return {name: folder for name, folder in folders if (folder / "Cargo.toml").is_file()}

    def _ignored_lock(self, folder: str) -> list[dict[str, Any]]:
        """A library's lock file is often left out of git."""
        with suppress(OSError, ValueError):
            if (path := within(folder, "Cargo.lock")) not in self.tree.manifests and os.path.isfile(
                self.tree.absolute(path)
            ):
                return _rows(_parsed(self.tree.read(path).decode()), "package")
        return []

    def dependencies(self) -> list[str]:
        texts = [self.tree.manifest_text(path) for path, group in self.tree.manifests.items() if group == "rust"]
        return [*texts, *sorted(folder.name for folder in self._fetched.values()), *sorted(self.roots)]

    def _edition(self, package: _Package) -> str:
        edition = package.table["package"].get("edition", "2015")
        folders = ancestors(within(self._relative(package.folder), "_"))
        shared = (_table(_table(self._cargo.get(f), "workspace"), "package").get("edition") for f in folders)
        edition = next(filter(None, shared), "") if isinstance(edition, dict) else edition
        return edition if edition in ("2015", "2018", "2021", "2024") else "2021"

    def _crates(self) -> list[dict[str, Any]]:
        """As rust-project.json lists them. All features are on, so that the most code is seen."""
        fetched = [
            _Package(f, _parsed((f / "Cargo.toml").read_text("utf-8", "replace")), False)
            for f in self._fetched.values()
        ]
        packages = {
            p.name: p
            for p in (*fetched, *self._packages.values())
            if _table(p.table, "package") and p.library[1].is_file()
        }
        numbers = {name: number for number, name in enumerate(packages)}

        def crate(package: _Package, root: Path, also: list[tuple[str, str]]) -> dict[str, Any]:
            needs = {
                packages[real].library[0] if name == real else name.replace("-", "_"): numbers[real]
                for name, real in (*package.needs(), *also)
                if real in packages and (real != package.name or also)
            }
            features = [name for name in _table(package.table, "features") if not _HARMFUL_FEATURES.search(name)]
            return {
                "root_module": os.path.normpath(root),
                "edition": self._edition(package),
                "deps": [{"crate": number, "name": name} for name, number in needs.items()],
                "cfg": [*(f'feature="{name}"' for name in features), *["test", "debug_assertions"] * package.own],
                "is_workspace_member": package.own,
                "source": {
                    "include_dirs": [str(package.folder)],
                    "exclude_dirs": [str(package.folder / name) for name in ("target", STATE)],
                },
            }

        crates = [crate(package, package.library[1], []) for package in packages.values()]
        for folder, package in self._packages.items():
            crates += [
                crate(package, self.tree.root / path, [(package.name, package.name)]) for path in self._targets(folder)
            ]
        loose = (
            {"root_module": self.tree.absolute(p), "edition": "2021", "deps": [], "cfg": ["test"]} for p in self._loose
        )
        return [*crates, *loose]

    def _setup(self, scratch: Path) -> tuple[dict[str, str], dict[str, str]]:
        """The toolchain is the user's default. A project's rust-toolchain.toml can name a program of its own."""
        sysroot = ""
        if rustc := process.which("rustc"):
            said = process.run([rustc, "--print", "sysroot"], cwd=Path(self.tree.root.anchor), timeout=60)
            sysroot = said.stdout.strip()
        (path := scratch / "rust-project.json").write_text(json.dumps({"crates": self._crates(), **_standard(sysroot)}))
        return {"crates": str(path)}, {"RUSTUP_TOOLCHAIN": sysroot or "stable"}

    def workspaces(self) -> list[Workspace]:
        folders = sorted({folder for path in self.files for folder in ancestors(path)})
        usual = (within(folder, dot + _SETTINGS) for folder in folders for dot in ("", "."))  # ignored by git or not
        listed = (path for path in self.tree.listed if path.endswith(_SETTINGS))
        own = next((path for path in (*listed, *usual) if os.path.lexists(self.tree.absolute(path))), None)
        danger = f"would take its settings from {own}, which can name a command" if own else ""
        return [Workspace("", self.tree.root, self.files, danger=danger, setup=self._setup)]

    def foreign_module(self, path: str) -> str:
        found = re.search(r"/library/(\w+)/|/registry/src/[^/]+/([^/]+?)-\d+\.\d+[^/]*/", path)
        return (found[1] or found[2]).replace("-", "_") if found else posixpath.basename(path).partition(".")[0]

    def suite(self, scan: Scan) -> Suite | None:
        """A test behind a feature that is off would pass without being built."""
        folder = next((folder for folder in ancestors(scan.path) if folder in self._packages), "")
        table = self._packages[folder].table if folder in self._packages else {}
        wanted = {*re.findall(r'(?<!not\()\bfeature *= *"([\w+-]+)"', scan.text.decode())}
        inner = scan.path[len(folder) :].lstrip("/")
        for row in _rows(table, "test"):
            if inner in (row.get("path"), f"tests/{row.get('name')}.rs", f"tests/{row.get('name')}/main.rs"):
                wanted.update(map(str, needed) if isinstance(needed := row.get("required-features"), list) else ())
        features = sorted(wanted & {*_table(table, "features"), *_table(table, "dependencies")})
        flags = (f"--features={','.join(features)}",) * bool(features)
        return Suite(Runner.CARGO, folder, flags) if scan.has_tests else None

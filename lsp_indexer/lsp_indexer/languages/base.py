"""What the driver needs from each language."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsp_indexer_graph.reports import Environment, Problem
from lsp_indexer_graph.suites import Suite

from ..scan.facts import Collected
from ..scan.syntax import Syntax

if TYPE_CHECKING:
    from ..flow.models import Catalogue
    from ..flow.names import Unit
    from ..flow.program import Program
    from ..project.discovery import Tree
    from ..project.settings import Settings
    from ..scan.facts import Scan


@dataclass
class Workspace:
    """Files that one server process can answer for."""

    server: str  # the default for these files; "" for whichever is present
    root: Path
    files: list[str]
    variant: str = ""  # whatever else, free of this machine's paths, decides the answers for these files
    sees: list[str] = field(default_factory=list)  # files beyond its own that its server may hold open
    danger: str = ""  # why its server would run the project's code here, though it does not elsewhere
    open_together: list[str] = field(default_factory=list)  # their answers depend on which of them are open
    # The values for the server's description, and its environment. Called only when the server is needed.
    setup: Callable[[Path], tuple[Mapping[str, str | list[str]], Mapping[str, str]]] = lambda scratch: ({}, {})


class Project:
    """One language's view of the tree, from its manifests and its installed dependencies."""

    def __init__(self, tree: Tree, settings: Settings, files: list[str]) -> None:
        self.tree = tree
        self.settings = settings
        self.files = files
        self.unasked: dict[str, str] = {}  # files that no server can answer for, and why

    def workspaces(self) -> list[Workspace]:
        raise NotImplementedError

    def dependencies(self) -> list[str]:
        """Lines, free of this machine's paths, that change when an installed dependency does."""
        raise NotImplementedError

    def sought(self, scans: Iterable[Scan]) -> Iterable[str]:
        """The paths, from the root and with no ending, at which a server looks for what is not indexed."""
        return ()

    def imported(self, scan: Scan) -> Iterable[str] | None:
        """The indexed files from which a server takes a file's imports, or None if they may be any."""
        return None

    def globals_seen(self, scans: Mapping[str, Scan]) -> Mapping[str, str]:
        """For a file, a digest of whatever other files' imports bring into its global scope."""
        return {}

    def environments(self) -> list[Environment]:
        return []

    def warnings(self) -> Iterable[Problem]:
        """What keeps a server from resolving what it otherwise would."""
        return ()

    def foreign_module(self, path: str) -> str:
        """The importable name of a file that is not indexed."""
        raise NotImplementedError

    def collected(self, path: str) -> Collected:
        return Collected()

    def suite(self, scan: Scan) -> Suite | None:
        """What runs a file of test code."""
        return None

    def source_of(self, path: str) -> str:
        """The indexed file that a file of mere declarations describes, or the path itself."""
        return path


@dataclass(frozen=True, kw_only=True)
class Language(Syntax):
    project: Callable[[Tree, Settings, list[str]], Project]
    program: Callable[[dict[str, Unit], Catalogue, Any], Program]  # from the scanned files, and that project
    language_id: Callable[[str], str]
    sure_error: str = ""  # a line in which a server that checks the file finds an error
    blank_file: str = ""  # a text that stands for no file at all
    traced_by_name: bool = True  # an edit changes an answer only through a name that it declares
    private_modules: bool = False  # another file reaches a top-level name only after a dot or by importing it
    named_modules: bool = False  # an import finds a file by its module's name, also a relative one
    # Whether what a file declares is seen with no import. With None, any file's may be.
    is_ambient: Callable[[Scan], bool] | None = None
    structural_types: bool = False  # a change to any member changes the type that holds it


def ancestors(path: str) -> list[str]:
    """The folders around a path, innermost first, ending with the root as ""."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]


def within(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def from_root(path: Path, root: Path) -> list[str]:
    """Nothing for a path on another drive."""
    return [Path(os.path.relpath(path, root)).as_posix()] if path.anchor == root.anchor else []

"""Find the project's root, its source files, and the manifests that describe them."""

from __future__ import annotations

import json
import os
import re
import stat
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.glance import STATE
from lsp_indexer_graph.model import TEMPLATES, language_group
from lsp_indexer_graph.reports import Problem

from . import file_types, git
from . import settings as settings_file
from .environments import is_environment
from .file_types import GRAMMARS, OTHERS
from .settings import Settings
from .source_text import MAX_FILE_BYTES, decode
from .sparse import Absent

NEVER_SOURCE = frozenset((STATE, ".git", ".hg", ".svn", "node_modules", "site-packages", "__pycache__", ".yarn"))
_COUNTED = GRAMMARS | OTHERS
_BUILD_OUTPUT = "build output beside its source"


def find_root(given: str | os.PathLike[str] | None) -> Path:
    """The folder given, or the nearest one around the current folder that is a project, never past a worktree."""
    if given is not None:
        if not os.path.isdir(given):
            raise IndexerError("usage", f"{os.fspath(given)} is not a folder.", "Name the project's root folder.")
        return Path(given).resolve()
    here = Path.cwd().resolve()
    marks = (f"{STATE}/graph.graphml", settings_file.FILE, ".git")
    return next((f for f in (here, *here.parents) if any((f / mark).exists() for mark in marks)), here)


class Tree:
    """Every path is relative to the root, with `/`, and leads through no symlink."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.sources: dict[str, str] = {}  # path -> language
        self.manifests: dict[str, str] = {}  # path -> language group
        self.templates: set[str] = set()  # the files that may be, by their names
        self.left_out: dict[str, str] = {}  # path -> why
        self.unread: dict[str, Counter[str]] = defaultdict(Counter)  # by language, how many files each folder has
        self._extensions = file_types.extensions()
        self.status: dict[str, os.stat_result] = {}
        self._base = root.as_posix().rstrip("/") + "/"
        self._usable: dict[str, bool] = {"": True}
        self._texts: dict[str, str] = {}
        self._tables: dict[str, dict[str, Any]] = {}
        self._flaws: dict[str, str] = {}
        self._include = _matcher(settings.include) if settings.include else None
        exclude = _matcher(settings.exclude) if settings.exclude else None
        self.refusal = ""  # why git would not list the files, with its cure
        try:
            listing = git.listed_files(root)
        except git.Refused as error:
            listing, self.refusal = None, f"{error.message} {error.hint}"
        paths, sparse = listing or (_walk(root, "", []), set[str]())
        self.absent = Absent(root, sparse)
        self.listed = sorted(set(paths))  # sources or not
        self.locks = {path for path in self.listed if path.endswith((".lock", ".lockb", "-lock.json", "-lock.yaml"))}
        for path in self.listed:
            wanted = (not self._include or self._include(path)) and not (exclude and exclude(path))
            if path not in self.absent.paths:
                self._consider(path, wanted)
            elif (
                wanted
                and NEVER_SOURCE.isdisjoint(path.split("/"))
                and (language := file_types.language_of(path, self._extensions))
            ):
                self.absent.count(printable(path), language_group(language))
        if set(TEMPLATES.values()).isdisjoint(self.sources.values()):
            while self.templates:
                del self.status[self.templates.pop()]

    def _consider(self, path: str, wanted: bool) -> None:
        language = file_types.language_of(path, self._extensions) if wanted else None
        group = None if language else file_types.manifest_of(path)
        folder, _, name = path.rstrip("/").rpartition("/")
        if (
            wanted
            and not language
            and (other := file_types.language_of(path.lower(), _COUNTED))
            and self._is_usable(folder)
        ):
            self.unread[other][printable(folder)] += os.path.isfile(self._base + path)
        is_template = wanted and not (language or group) and file_types.may_be_template(path)
        if not (language or group or is_template or path.endswith("/") or "." not in name) or not self._is_usable(
            folder
        ):
            return
        try:
            status = os.lstat(self._base + path)
        except OSError:
            return  # tracked, but deleted
        if wanted and not group and stat.S_ISREG(status.st_mode) and file_types.may_be_script(path):
            language = file_types.language_of_script(self.text(path, 200))
        if stat.S_ISDIR(status.st_mode) and wanted and name not in NEVER_SOURCE:
            self.left_out[printable(path.rstrip("/"))] = "a submodule, worktree or repository of its own"
        elif stat.S_ISLNK(status.st_mode) and wanted and (language or os.path.isdir(self._base + path)):
            self.left_out[printable(path)] = "a symlink"
        elif stat.S_ISREG(status.st_mode) and (language or group):
            path = printable(path)
            self.status[path] = status
            (self.sources if language else self.manifests)[path] = language or group or ""
        elif stat.S_ISREG(status.st_mode) and is_template:
            self.templates.add(path := printable(path))
            self.status[path] = status

    def _is_usable(self, folder: str) -> bool:
        if folder not in self._usable:
            parent, _, name = folder.rpartition("/")
            full = self._base + folder
            usable = name not in NEVER_SOURCE and self._is_usable(parent) and not os.path.islink(full)
            usable = usable and not is_environment(full)
            usable = usable and not (name == "vendor" and os.path.exists(full + "/modules.txt"))
            if usable and self._is_build_output(parent, name) and not (self._include and self._include(folder + "/")):
                self.left_out[printable(folder)], usable = _BUILD_OUTPUT, False
            self._usable[folder] = usable
        return self._usable[folder]

    def _is_build_output(self, parent: str, name: str) -> bool:
        """Only on evidence: real source can live in a folder named `build`."""
        beside = self._base + parent + "/"
        if name == "build":
            made = os.path.isdir(beside + "build/lib") and any(Path(beside, "build").glob("bdist.*"))
            if made:
                return True
        if name not in ("dist", "build", "out", "lib") or not os.path.isfile(beside + "package.json"):
            return False
        config = f"{parent}/tsconfig.json".lstrip("/")
        text = (
            self.text(config) if os.path.isfile(self._base + config) and not os.path.islink(self._base + config) else ""
        )
        named = re.search(rf'"(outDir|declarationDir)"\s*:\s*"(\./)?{name}[/"]', text)
        return bool(named) or (name == "dist" and os.path.isdir(beside + "src"))

    def absolute(self, path: str) -> str:
        return self._base + path

    def relative(self, absolute: str) -> str | None:
        return absolute[len(self._base) :] if (absolute + "/").startswith(self._base) else None

    def read(self, path: str, limit: int = MAX_FILE_BYTES + 1) -> bytes:
        return read_file(self._base + path, limit)

    def text(self, path: str, limit: int = MAX_FILE_BYTES) -> str:
        try:
            return decode(self.read(path, limit), "")
        except OSError:
            return ""

    def counts(self, path: str) -> bool:
        """Whether a file in `status` is an input of the graph. A page with no template's syntax is none."""
        return path not in self.templates or file_types.is_template(self.text(path))

    def head(self, path: str) -> str:
        return self.text(path, 1 << 14).replace("\r\n", "\n")

    def manifest_text(self, path: str) -> str:
        """A tsconfig can extend JSON of any name."""
        if path not in self._texts:
            is_extended = path.endswith(".json") and os.path.isfile(self._base + path)
            self._texts[path] = self.text(path) if path in self.manifests or is_extended else ""
        return self._texts[path]

    def manifest_json(self, path: str) -> dict[str, Any]:
        """Comments and trailing commas are allowed."""
        return self._table(path, _lenient_json)

    def manifest_toml(self, path: str) -> dict[str, Any]:
        return self._table(path, tomllib.loads)

    def _table(self, path: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        """A broken file is an empty one, as its server will find too."""
        if path not in self._tables:
            try:
                table = parse(self.manifest_text(path))
            except (ValueError, RecursionError) as error:
                table, self._flaws[path] = None, str(error).removeprefix("<string>:")
            self._tables[path] = table if isinstance(table, dict) else {}
        return self._tables[path]

    def unparsed(self) -> Iterator[Problem]:
        for path in self.manifests:
            if path.endswith((".toml", ".json", ".jsonc")):
                self.manifest_toml(path) if path.endswith(".toml") else self.manifest_json(path)
            if path in self._flaws:
                message = f"does not parse ({self._flaws[path]}), so its import paths and other settings are lost"
                yield Problem(file=path, message=message, remedy="Mend it.")


def _lenient_json(text: str) -> Any:
    try:
        return json.loads(text.strip() or "{}")
    except ValueError:
        import json5

        return json5.loads(text[: 1 << 17])


def read_file(absolute: str, limit: int = MAX_FILE_BYTES + 1) -> bytes:
    descriptor = os.open(absolute, os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0))
    with open(descriptor, "rb") as stream:
        return stream.read(min(limit, os.fstat(descriptor).st_size + 4096))


def printable(path: str) -> str:
    """A name that is not UTF-8 is spelt with escapes. No file has that name, so it ends up `skipped`."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns).match_file
    except (ValueError, re.error) as error:
        raise IndexerError(
            "config", f"`include` or `exclude` has a bad pattern: {error}", "Write it as in .gitignore."
        ) from None


def _walk(root: Path, folder: str, rules: list[tuple[str, Any]]) -> Iterator[str]:
    """What git would list, where there is no git."""
    from pathspec import GitIgnoreSpec

    ignore = root / folder / ".gitignore"
    with suppress(OSError, ValueError, re.error):
        if ignore.is_file() and not ignore.is_symlink():
            rules = [(folder, GitIgnoreSpec.from_lines(decode(ignore.read_bytes(), "").splitlines())), *rules]
    entries: list[os.DirEntry[str]] = []
    with suppress(OSError):
        entries = list(os.scandir(root / folder))
    for entry in entries:
        path = folder + entry.name + "/" * entry.is_dir(follow_symlinks=False)
        verdicts = (spec.check_file(path[len(base) :]).include for base, spec in rules)
        if entry.name in NEVER_SOURCE or next((verdict for verdict in verdicts if verdict is not None), False):
            continue
        if not path.endswith("/") or (os.path.isfile(entry.path + "/.git") and (root / ".git").exists()):
            yield path
        elif not is_environment(entry.path):
            yield from _walk(root, path, rules)

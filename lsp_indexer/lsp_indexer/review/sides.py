"""Get a graph of each side of a change, without touching the working tree or the index."""

from __future__ import annotations

import hashlib
import posixpath
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from lsp_indexer_graph import files
from lsp_indexer_graph.drift import stale_count
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import Graph
from lsp_indexer_graph.review.analysis import Sides
from lsp_indexer_graph.review.breakage import Source
from lsp_indexer_graph.storage import Storage
from lsp_indexer_graph.view import View

from ..pipeline.request import choices, make_request
from ..progress import Progress
from ..project import freshness
from ..project.discovery import Tree
from ..project.source_text import MAX_FILE_BYTES, decode
from ..project.state import State, stored
from . import history

_ENVIRONMENTS = ("node_modules", ".venv", "venv", "env", "vendor", "dist")


@contextmanager
def sides_of(
    state: State,
    reference: str | None,
    progress: Progress,
    *,
    staged: bool,
    merge_base: bool,
    graph: Storage | None = None,
) -> Iterator[Sides]:
    """The base is a commit. The head is the working tree, or the staging area."""
    if graph is None:
        state.require_graph()
    commit = history.base_commit(state.root, reference, merge_base=merge_base)
    with ExitStack() as stack:
        builder = _Builder(state, graph or state.storage, progress, stack)
        stale = builder.stale()
        contents = history.contents(state.root, None) if staged else None
        if contents is not None:
            head = builder.of_contents("staged", contents, [], fields=False)
        else:
            head = builder.of_working_tree() if stale else builder.opened(builder.index)
        problems: tuple[str, ...] = ()
        wanted = history.contents(state.root, commit)
        try:
            base = builder.of_contents("base", wanted, [state.snapshots / f"{commit}.graphml"], fields=head.has_fields)
        except (OSError, IndexerError) as error:
            base, problems = builder.opened(builder.index), (f"the base could not be indexed: {error}",)
        others = history.other_changes(state.root, commit, staged=staged)
        yield Sides(base, head, commit, stale, problems, others, source_of(head, state.root, contents))


def source_of(view: View, root: Path, contents: dict[str, bytes] | None = None) -> Source:
    """The text of a graph's files, from `contents` or from the working tree, while it is what was indexed."""

    def text(path: str) -> str | None:
        raw = None if contents is None else contents.get(path)
        if contents is None and (file := (root / path).resolve()).is_relative_to(root.resolve()) and file.is_file():
            with suppress(OSError), file.open("rb") as stream:
                raw = stream.read(MAX_FILE_BYTES)
        record = view.files[path]
        is_indexed = raw is not None and (contents is not None or hashlib.sha256(raw).hexdigest() == record.sha256)
        return decode(raw, record.language) if raw is not None and is_indexed else None

    return text


class _Builder:
    def __init__(self, state: State, index: Storage, progress: Progress, stack: ExitStack) -> None:
        self.state = state
        self.index = index
        self.progress = progress
        self.stack = stack
        self.meta = index.meta()
        mode, flags = choices(self.meta)
        self.request = make_request(state, flags, {}, precise=mode == "precise")

    def opened(self, storage: Storage) -> View:
        return self.stack.enter_context(closing(storage.view()))

    def stale(self) -> int | None:
        tree = Tree(self.state.root, self.request.settings)
        now = freshness.Hashes(self.state.hashes).of(tree)
        return stale_count(freshness.drift(tree, now, self.opened(self.index).inputs()))

    def _scratch(self) -> Path:
        from lsp_indexer_servers.places import cache_dir

        for home in (cache_dir(), self.state.folder):
            with suppress(OSError):
                home.mkdir(parents=True, exist_ok=True)
                return Path(self.stack.enter_context(TemporaryDirectory(prefix="review-", dir=home))).resolve()
        raise IndexerError(
            "disk", f"Neither {cache_dir()} nor {self.state.folder} is writable.", "Set LSP_INDEXER_CACHE."
        )

    def _build(self, state: State, seed: Graph, *, precise: bool) -> State:
        from ..pipeline.indexer import Indexer

        state.folder.mkdir()
        with suppress(OSError):
            shutil.copyfile(self.state.scans, state.scans)
        settings = self.request.settings
        venv = str(self.state.root / settings.venv) if settings.venv else ""
        request = replace(self.request, seed=seed, precise=precise, settings=settings._replace(venv=venv))
        with closing(Indexer(state, self.progress)) as indexer:
            indexer.run(replace(request, meta={"mode": self.meta.get("mode", "")}))
        return state

    def of_working_tree(self) -> View:
        """For a stale index: what it knows, with the changed files read but no server asked."""
        elsewhere = State(self.state.root, self._scratch() / "head")
        return self.opened(self._build(elsewhere, self.index.load(), precise=False).storage)

    def of_contents(self, name: str, contents: dict[str, bytes], snapshots: list[Path], *, fields: bool) -> View:
        """With `fields`, a stored graph that has none will not do."""
        root = self._scratch() / (self.state.root.name or "root")
        self._lay_out(root, contents)
        tree = Tree(root, self.request.settings)
        wanted = {
            path: hashlib.sha256(tree.read(path, 1 << 40)).hexdigest() for path in filter(tree.counts, tree.status)
        }
        kept = self.state.folder / f"{name}.graphml"
        for storage in (self.index, *(stored(p) for p in (*snapshots, kept) if p.is_file() and not p.is_symlink())):
            with suppress(IndexerError):
                view = self.opened(storage)
                same = view.inputs() == wanted
                alike = all(view.meta.get(key) == self.meta.get(key) for key in ("mode", "flags"))
                alike &= view.has_fields or not fields
                current = storage.path != kept or view.meta.get("environment") == self.meta.get("environment")
                if same and alike and current and (storage is self.index or view.meta.get("inputs")):
                    return view
        built = self._build(State(root), self.index.load(), precise=self.request.precise)
        with suppress(OSError), files.replacing(kept) as temporary:
            shutil.copyfile(built.graph, temporary)
        return self.opened(built.storage)

    def _lay_out(self, root: Path, contents: dict[str, bytes]) -> None:
        """Those files, in today's environment."""
        root.mkdir()
        today = Tree(self.state.root, self.request.settings)
        for path, data in contents.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            if path in today.status and today.status[path].st_size > len(data):
                with suppress(OSError):  # git may have changed the line ends on checkout
                    data = now if (now := today.read(path)).replace(b"\r\n", b"\n") == data else data
            (root / path).write_bytes(data)
        for folder in {"", *map(posixpath.dirname, today.manifests)}:
            for name in _ENVIRONMENTS:
                if (today.root / folder / name).is_dir() and (root / folder).is_dir():
                    with suppress(OSError):
                        _borrow(today.root, root, Path(folder, name))


def _borrow(today: Path, copy: Path, path: Path) -> None:
    """Link to something installed. A workspace's link to one of its own packages leads to the copy's instead."""
    real = (today / path).resolve()
    if path.name == "node_modules" or (path.name.startswith("@") and not (today / path).is_symlink()):
        (copy / path).mkdir()
        for entry in (today / path).iterdir():
            _borrow(today, copy, path / entry.name)
    elif (
        "node_modules" in path.parts
        and real.is_relative_to(today)
        and "node_modules" not in real.relative_to(today).parts
    ):
        (copy / path).symlink_to(copy / real.relative_to(today), target_is_directory=True)
    else:
        (copy / path).symlink_to(real, target_is_directory=real.is_dir())

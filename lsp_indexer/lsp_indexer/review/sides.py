"""Get a graph of each side of a change, without touching the working tree."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from lsp_indexer_graph import files
from lsp_indexer_graph.drift import stale_count
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import Graph
from lsp_indexer_graph.review.sides import Checker, Sameness, Sides, Source
from lsp_indexer_graph.storage import Storage
from lsp_indexer_graph.view import View

from ..harvest.asking import Asker
from ..pipeline.mailbox import Mailbox
from ..pipeline.request import choices, make_request
from ..progress import Progress
from ..project import freshness
from ..project.discovery import Tree
from ..project.source_text import MAX_FILE_BYTES, decode
from ..project.state import State, stored
from ..project.unindexed import changed_places, drift_of
from . import checkout, history


@contextmanager
def sides_of(
    state: State,
    reference: str | None,
    progress: Progress,
    *,
    staged: bool,
    merge_base: bool,
    update: bool,
    graph: Storage | None = None,
) -> Iterator[Sides]:
    """The base is a commit. The head is the working tree, or the staging area."""
    if graph is None or update:
        state.require_graph()
    commit = history.base_commit(state.root, reference, merge_base=merge_base)
    with ExitStack() as stack:
        builder = _Builder(state, graph or state.storage, progress, stack)
        if update:
            builder.update()
        stale = builder.stale()
        contents = history.contents(builder.today, None) if staged else None
        if contents is not None:
            head = builder.of_contents("staged", contents, [], recent=False)
        else:
            head = builder.of_working_tree() if stale else builder.opened(builder.index)
        problems: tuple[str, ...] = ()
        wanted = history.contents(builder.today, commit)
        try:
            base = builder.of_contents("base", wanted, [state.snapshots / f"{commit}.graphml"], recent=head.has_shapes)
        except (OSError, IndexerError) as error:
            base, problems = builder.opened(builder.index), (f"the base could not be indexed: {error}",)
        others = history.other_changes(state.root, commit, staged=staged)
        after, before = source_of(head, state.root, contents), source_of(base, state.root, wanted)

        def sameness(path: str) -> Mapping[str, Sameness]:
            from .sameness import sameness

            old, new = before(path), after(path)
            return {} if old is None or new is None else sameness(path, head.files[path].language, old, new)

        checker = builder.checker() if builder.request.precise and not stale and not problems else None
        excuses = builder.request.settings.waivers
        yield Sides(
            base, head, commit, stale, problems, others, after, before, sameness, checker, excuses, state.record
        )


def source_of(view: View, root: Path, contents: dict[str, bytes] | None = None) -> Source:
    """The text of a graph's files, from `contents` or from the working tree, while it is what was indexed."""

    def text(path: str) -> str | None:
        raw = None if contents is None else contents.get(path)
        if contents is None and (file := (root / path).resolve()).is_relative_to(root.resolve()) and file.is_file():
            with suppress(OSError), file.open("rb") as stream:
                raw = stream.read(MAX_FILE_BYTES)
        if (record := view.files.get(path)) is None:
            return None
        is_indexed = raw is not None and (contents is not None or hashlib.sha256(raw).hexdigest() == record.sha256)
        return decode(raw, record.language) if raw is not None and is_indexed else None

    return text


class _Builder:
    def __init__(self, state: State, index: Storage, progress: Progress, stack: ExitStack) -> None:
        self.state = state
        self.index = index
        self.progress = progress
        self.stack = stack
        mode, flags = choices(index.meta())
        self.request = make_request(state, flags, {}, precise=mode == "precise")
        self._asker = stack.enter_context(closing(Asker(state.servers, progress, warm=True)))
        self._previous: Storage | None = None
        self._hashes = freshness.Hashes(state.hashes)

    def update(self) -> None:
        """The index is often the base until now, so it is set aside first. The servers stay up, to check the change."""
        from ..pipeline.indexer import Indexer

        previous = Storage(self.state.folder / "before.graphml", self.state.folder / "before.sqlite")
        self.stack.callback(_discard, previous)
        _keep(self.state.storage, previous)
        self._previous = previous
        Mailbox(self.state).ask()
        Indexer(self.state, self.progress, asker=self._asker).run(self.request)

    def checker(self) -> Checker:
        from ..pipeline.survey import survey_of
        from .checking import ServerChecker

        return ServerChecker(self._asker, self.request, lambda: survey_of(self.state.root, self.request, self._hashes))

    @cached_property
    def _meta(self) -> dict[str, str]:
        return self.index.meta()

    @cached_property
    def today(self) -> Tree:
        return Tree(self.state.root, self.request.settings)

    def opened(self, storage: Storage) -> View:
        return self.stack.enter_context(closing(storage.view()))

    def stale(self) -> int | None:
        return stale_count(drift_of(self.today, self._hashes, self.opened(self.index)))

    def _scratch(self) -> Path:
        return self.stack.enter_context(checkout.scratch(self.state))

    def _build(self, state: State, seed: Graph, *, precise: bool) -> State:
        from ..pipeline.indexer import Indexer

        state.folder.mkdir()
        self.state.lend_caches(state)
        request = replace(self.request, seed=seed, precise=precise, original=self.today)
        with closing(Indexer(state, self.progress)) as indexer:
            indexer.run(replace(request, meta={"mode": self._meta.get("mode", "")}))
        return state

    def of_working_tree(self) -> View:
        """For a stale index: what it knows, with the changed files read but no server asked."""
        elsewhere = State(self.state.root, self._scratch() / "head")
        return self.opened(self._build(elsewhere, self.index.load(), precise=False).storage)

    def of_contents(self, name: str, contents: dict[str, bytes], snapshots: list[Path], *, recent: bool) -> View:
        """With `recent`, a graph from a release that stored no shapes will not do."""
        root = self._scratch() / (self.state.root.name or "root")
        checkout.lay_out(root, contents, self.today)
        tree = Tree(root, self.request.settings)
        wanted = {
            path: hashlib.sha256(tree.read(path, 1 << 40)).hexdigest() for path in filter(tree.counts, tree.status)
        }
        kept = Storage(self.state.folder / f"{name}.graphml", self.state.folder / f"{name}.sqlite")
        ours = [one for one in (self._previous, kept) if one]
        for storage in (self.index, *ours, *(stored(path) for path in snapshots if path.is_file())):
            with suppress(IndexerError, OSError):
                if storage.path.is_symlink() or storage.cache.is_symlink():
                    continue
                view = self.opened(storage)
                keys = ("mode", "flags", *["environment"] * (storage in ours))
                alike = all(view.meta.get(key) == self._meta.get(key) for key in keys) and view.inputs() == wanted
                alike = alike and (storage not in ours or not changed_places(self.today, self._hashes, view.meta))
                if alike and (view.has_shapes or not recent) and (storage is self.index or view.meta.get("inputs")):
                    _keep(storage, kept) if storage is self._previous else None
                    return view
        checkout.add_companions(root, self.today)
        built = self._build(State(root), self.index.load(), precise=self.request.precise)
        _keep(built.storage, kept)
        return self.opened(built.storage)


def _keep(storage: Storage, kept: Storage) -> None:
    """For the next review. A cache holds only for the very file that it was made from, so links are best."""
    for source, target in ((storage.path, kept.path), (storage.cache, kept.cache)):
        with suppress(OSError), files.replacing(target) as temporary:
            try:
                os.link(source, temporary)
            except OSError:
                shutil.copyfile(source, temporary)


def _discard(storage: Storage) -> None:
    with suppress(OSError):
        storage.path.unlink()
        storage.cache.unlink()

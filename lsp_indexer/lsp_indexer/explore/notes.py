"""The user's notes, one JSON object a line in a file that can be committed. Only the `notes` commands write it."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from lsp_indexer_graph import files
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import NodeKind
from lsp_indexer_graph.reports import Gap, GapKind, Note, gap
from lsp_indexer_graph.view import Node, View

from ..pipeline.lock import Lock, writing
from ..project.state import State

FILE = "lsp-indexer.notes.jsonl"
_FORMAT = 1


def _anchor(node: Node) -> dict[str, str]:
    return {"id": node.id, "name": node.name, "signature_hash": node.signature_hash, "body_hash": node.body_hash}


def _follow(view: View, anchor: dict[str, str]) -> str | None:
    """The symbol's id today. A `#2` can shift and a symbol can move, so its content counts before its id."""
    named = view.find(anchor["id"])
    hashes = anchor.get("signature_hash"), anchor.get("body_hash")
    if named and (
        named.kind in (NodeKind.FILE, NodeKind.EXTERNAL) or (named.signature_hash, named.body_hash) == hashes
    ):
        return named.id
    same = view.nodes("signature_hash = ? AND body_hash = ? AND file != ''", *hashes)
    if siblings := [node for node in same if named and (node.file, node.qualname) == (named.file, named.qualname)]:
        return siblings[0].id
    moved = [n for n in same if n.name == anchor.get("name")] or [n for n in same if n.end_line > n.start_line]
    return named.id if named else moved[0].id if len(moved) == 1 else None


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line)
        texts = (
            entry["id"],
            entry["note"],
            *entry["target"].values(),
            *(entry.get("to") or {}).values(),
            entry["target"]["id"],
        )
        "".join(texts).encode()  # raises unless each is well-formed text
        return entry if entry["format"] == _FORMAT else None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


class Notebook:
    def __init__(self, state: State | None) -> None:
        self._state = state
        self._path = state.root / FILE if state else Path(os.devnull)
        if self._path.is_symlink():
            raise IndexerError(
                "unsafe_path", f"{self._path} is a symlink, which could lead anywhere.", "Replace it with a file."
            )

    def _lines(self, *, to_rewrite: bool = False) -> list[bytes]:
        """In UTF-8, however the file was saved."""
        data = self._path.read_bytes() if self._path.is_file() else b""
        try:
            data = data.decode(json.detect_encoding(data), "surrogateescape").encode("utf-8", "surrogateescape")
        except UnicodeError as error:
            if to_rewrite:
                message = f"{self._path} is not all in one encoding: {error}."
                raise IndexerError("config", message, "Save it as UTF-8.") from None
        return [line for line in data.splitlines() if line.strip()]

    def gaps(self) -> list[Gap]:
        bad = [number for number, line in enumerate(self._lines(), 1) if _parse(line) is None]
        return [
            gap(GapKind.UNREAD, FILE, number, "not a note that this release can read; it is kept as it is")
            for number in bad
        ]

    def about(self, view: View, ids: Iterable[str] | None = None) -> list[Note]:
        """All notes, or those on some symbols, by their ids today or when the note was written."""
        wanted = None if ids is None else set(ids)
        found = ((entry, _note(view, entry)) for entry in filter(None, map(_parse, self._lines())))
        return [
            n
            for e, n in found
            if wanted is None or {n["target"], n["to"]} & wanted or (n["orphaned"] and e["target"]["id"] in wanted)
        ]

    @contextmanager
    def _editing(self) -> Iterator[list[bytes]]:
        if self._state is None:
            raise IndexerError("usage", "Notes belong to a project, not to a stored graph.", "Give --root.")
        with writing(self._state, lambda message: None, Lock.NOTES):
            lines = self._lines(to_rewrite=True)
            before = list(lines)
            yield lines
            if lines != before:
                # The draft is among our own files, so that a kill leaves nothing in the project.
                with (draft := self._state.folder / "notes.draft").open("wb") as out:
                    out.writelines(line + b"\n" for line in lines)
                    out.flush()
                    os.fsync(out.fileno())
                try:
                    files.replace(draft, self._path)
                except OSError:  # they are on two disks
                    files.write_bytes(self._path, draft.read_bytes())

    def add(
        self, view: View, target: Node, to: Node | None, text: str, data: Any, source: str, external_id: str
    ) -> tuple[Literal["created", "updated", "unchanged"], Note]:
        if not text.strip():
            raise IndexerError("usage", "A note needs some text.", "Give it with --note.")
        text = text.encode("utf-8", "replace").decode()
        key = [source, external_id] if external_id else [source, target.id, to and to.id, text]
        entry = {
            "format": _FORMAT,
            "id": hashlib.sha256(json.dumps(key).encode()).hexdigest()[:12],
            "target": _anchor(target),
        }
        entry |= {"to": to and _anchor(to), "note": text, "data": data, "source": source, "external_id": external_id}
        try:
            line = json.dumps(entry, ensure_ascii=False, allow_nan=False).encode()
        except (TypeError, ValueError) as error:
            raise IndexerError("usage", f"The note's data is not JSON: {error}.", "Give plain JSON values.") from None
        note = _note(view, entry)
        with self._editing() as lines:
            for number, old in enumerate(map(_parse, lines)):
                if old and old["id"] == entry["id"]:
                    if _note(view, old) == note:
                        return "unchanged", note
                    lines[number] = line
                    return "updated", note
            lines.append(line)
        return "created", note

    def remove(self, view: View, note_id: str) -> Note:
        with self._editing() as lines:
            entries = list(map(_parse, lines))
            found = next((entry for entry in entries if entry and entry["id"] == note_id), None)
            lines[:] = [line for line, entry in zip(lines, entries, strict=True) if not entry or entry["id"] != note_id]
        if found is None:
            raise IndexerError(
                "not_found", f"There is no note {note_id!r}.", "`lsp-indexer notes list` shows their ids."
            )
        return _note(view, found)


def _note(view: View, entry: dict[str, Any]) -> Note:
    anchors = [anchor for anchor in (entry["target"], entry.get("to")) if anchor]
    today = [_follow(view, anchor) for anchor in anchors]
    ids = [now or anchor["id"] for now, anchor in zip(today, anchors, strict=True)]
    return Note(
        id=entry["id"],
        target=ids[0],
        to=next(iter(ids[1:]), None),
        note=entry["note"],
        data=entry.get("data"),
        source=str(entry.get("source") or ""),
        external_id=str(entry.get("external_id") or ""),
        orphaned=None in today,
    )

"""The methods of `Index` that keep the user's notes."""

from __future__ import annotations

from typing import Annotated, Any

from lsp_indexer_graph.drift import Drift, stale_count
from lsp_indexer_graph.explore import reports as r
from lsp_indexer_graph.reports import Answer, answer, capped, cut
from lsp_indexer_graph.view import View

from .opened import OpenedIndex
from .parameters import TARGET, Limit, Symbol
from .registry import Needs, Param, Tool, Topic, query
from .text import explore as text


class Annotating(OpenedIndex):
    @query(
        Topic.UNDERSTAND,
        text.listed_notes,
        Tool(
            "What earlier readers noted, on `symbol` or anywhere. Check `orphaned`: such a note's symbol is gone.",
            needs=Needs.SOURCE,
        ),
        command=["notes", "list"],
    )
    def notes(self, target: Annotated[str | None, TARGET] = None, *, limit: Limit = 0) -> Answer[r.Notes]:
        """All notes, or those on a symbol or in a file."""
        from lsp_indexer_graph.queries.impact import members

        from ..explore.notes import Notebook

        def listed(view: View, drift: Drift | None) -> Answer[r.Notes]:
            found = self._notes(view, None if target is None else members(view, self._node(view, target)))
            gaps = [*cut("notes", len(found), limit), *Notebook(self._state).gaps()]
            return answer({"notes": capped(found, limit), "notes_total": len(found)}, gaps, stale_count(drift), limit)

        return self._ask(listed)

    @query(
        Topic.UNDERSTAND,
        text.note_change,
        Tool(
            "Keep a finding on a symbol, in a file that can be committed. Check `status`.",
            needs=Needs.CHECKOUT,
            writes=True,
            paged=False,
        ),
        command=["notes", "add"],
        shows_gaps=False,
    )
    def add_note(
        self,
        target: Symbol,
        note: Annotated[str, Param("The text.", "TEXT", ("--note",))],
        *,
        to: Annotated[str | None, Param("Note the path from the symbol to this one.", "SYMBOL")] = None,
        data: Annotated[Any, Param("Any JSON to keep with it, as text.", "JSON", is_json=True)] = None,
        source: Annotated[str, Param("Who wrote it.", "TOOL")] = "",
        external_id: Annotated[str, Param("With the source, says which note to update.", "ID")] = "",
    ) -> Answer[r.NoteChange]:
        """Add a note, or update the one with the same source and external id."""
        from ..explore.notes import Notebook

        def add(view: View, drift: Drift | None) -> Answer[r.NoteChange]:
            ends = self._node(view, target), None if to is None else self._node(view, to)
            status, added = Notebook(self._state).add(view, *ends, note, data, source, external_id)
            return Answer({"status": status, "note": added}, [], 0, stale_count(drift))

        return self._ask(add)

    @query(
        Topic.UNDERSTAND,
        text.note_change,
        Tool("Delete a note that no longer holds. Check `status`.", needs=Needs.CHECKOUT, writes=True, paged=False),
        command=["notes", "remove"],
        shows_gaps=False,
    )
    def remove_note(
        self, note_id: Annotated[str, Param("The note's id, from `notes`.", "ID", in_tool="id")]
    ) -> Answer[r.NoteChange]:
        """Delete a note by its id."""
        from ..explore.notes import Notebook

        def remove(view: View, drift: Drift | None) -> Answer[r.NoteChange]:
            return Answer(
                {"status": "removed", "note": Notebook(self._state).remove(view, note_id)}, [], 0, stale_count(drift)
            )

        return self._ask(remove)

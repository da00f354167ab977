"""Turn a call of a tool into its reply. Knows nothing of the protocol."""

from __future__ import annotations

import traceback
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from lsp_indexer import IndexerError
from lsp_indexer.api.registry import Lane, Profile
from lsp_indexer.live.project import LiveProject

from .. import output
from . import arguments, tools
from .pagination import Cursor, fit
from .tools import CURSOR, DEFAULT_TOKENS, FORMAT, TOKENS, Served, Size
from .wording import Format, fit_text

Reply = dict[str, Any]
Said = Reply | str  # the text form is only for answers
_LEAST_TOKENS, _MOST_TOKENS = 500, 25_000  # Claude Code takes no larger reply
_HINTS = {
    "ambiguous": "Call again with one of the candidates.",
    "no_index": "Call again in a few seconds; `indexing` says how far it is.",
}


class Dispatcher:
    def __init__(self, project: LiveProject, profile: Profile, format: Format = Format.JSON) -> None:
        self.project, self._format = project, format
        self._known = tools.every_tool()
        self.tools = {name: tool for name, tool in self._known.items() if tools.is_offered(tool, profile, project)}
        self._lanes = {lane: ThreadPoolExecutor(1, lane) for lane in Lane}

    def submit(self, name: str, given: Mapping[str, Any]) -> Future[Said]:
        lane = self.tools[name].about.lane if name in self.tools else Lane.STATUS
        return self._lanes[lane].submit(self._reply, name, given)

    def overdue(self, name: str) -> Reply:
        message = f"`{name}` is still at work. The first one on a large project can take minutes."
        return output.failure(IndexerError("busy", message, "Call again in a while; what it has done is kept."))

    def _reply(self, name: str, given: Mapping[str, Any]) -> Said:
        tokens, cursor = DEFAULT_TOKENS, None
        try:
            tool = self._tool(name)
            values = arguments.read(tool.arguments, given)
            tokens = min(max(values.pop(TOKENS.name, 0) or tokens, _LEAST_TOKENS), _MOST_TOKENS)
            cursor = Cursor.read(values.pop(CURSOR.name)) if CURSOR.name in values else None
            is_text = values.pop(FORMAT.name, self._format) == Format.TEXT and FORMAT in tool.arguments
            answer = tool.ask(self.project, values, Size(tokens, cursor is not None))
            reply = answer.to_json() | (self._under_way(answer.stale) if tool.command else {})
            if is_text:
                return fit_text(reply, tool.render, tokens, cursor, values.get(tool.limit, 0))
            return fit(reply, tokens, cursor, values.get(tool.limit, 0))
        except IndexerError as error:
            return self._refusal(error, tokens, cursor)
        except Exception as error:  # noqa: BLE001 - the agent must hear of it, and the server go on
            traceback.print_exc()
            hint = "This is a bug in lsp-indexer; its log has the traceback. Read the files for this question."
            return fit(output.failure(IndexerError("internal", f"{type(error).__name__}: {error}", hint)), tokens)

    def _tool(self, name: str) -> Served:
        if name in self.tools:
            return self.tools[name]
        hint = f"Call one of {', '.join(self.tools)}."
        if name in self._known:
            hint += f" Or run `lsp-indexer {self._known[name].command}`."
        raise IndexerError("usage", f"This server has no tool `{name[:100]}`.", hint)

    def _under_way(self, stale: int | None) -> Reply:
        return {"indexing": doing} if (doing := self.project.under_way(stale)) else {}

    def _refusal(self, error: IndexerError, tokens: int, cursor: Cursor | None) -> Reply:
        """With hints in terms of tools, and with `stale`, since a symbol may only be too new."""
        stale = self.project.stale() if error.code in ("not_found", "ambiguous") else None
        hint = _HINTS.get(error.code, error.hint)
        if error.code == "not_found":
            hint = "Call again with one of the candidates, or call" if error.candidates else "Call"
            hint += " `search` to find it, or `map` to see the files."
            hint += " If it is new, the index is behind: call `status`." * bool(stale)
        reply = output.failure(IndexerError(error.code, error.message, hint, error.candidates))
        reply |= ({"stale": stale} if stale else {}) | self._under_way(stale)
        is_page = cursor is not None and cursor[::2] == ("candidates", len(error.candidates))
        return fit(reply, tokens, cursor if is_page else None)

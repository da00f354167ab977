"""The one exception that lsp-indexer raises on purpose."""

from __future__ import annotations

from collections.abc import Sequence


class IndexerError(Exception):
    """What went wrong (`message`), how to mend it (`hint`), and a stable `code` for programs."""

    def __init__(self, code: str, message: str, hint: str = "", candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.candidates = list(candidates)

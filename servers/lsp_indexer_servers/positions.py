"""The one place where positions are converted.

A position is one integer that packs a line and a column, both from 0 and the column in UTF-16 units, as LSP
counts them. Positions order as the text does.
"""

from __future__ import annotations

from typing import Any

SHIFT = 24
_COLUMN = (1 << SHIFT) - 1


def pack(line: int, column: int) -> int:
    return line << SHIFT | column


def line_of(position: int) -> int:
    return position >> SHIFT


def column_of(position: int) -> int:
    return position & _COLUMN


def to_lsp(position: int) -> dict[str, int]:
    return {"line": position >> SHIFT, "character": position & _COLUMN}


def from_lsp(position: dict[str, Any]) -> int:
    return position["line"] << SHIFT | position["character"]


def width(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_column(line: bytes, byte_column: int) -> int:
    return width(line[:byte_column].decode("utf-8", "replace"))


def byte_column(line: bytes, column: int) -> int:
    if line.isascii():
        return column
    units = line.decode("utf-8", "replace").encode("utf-16-le")[: 2 * column]
    return len(units.decode("utf-16-le", "ignore").encode())

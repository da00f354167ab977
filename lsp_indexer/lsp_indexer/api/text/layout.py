"""Places, counts and columns, in plain text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

_WIDEST = 56
_LONGEST = 160


def table(rows: Iterable[Sequence[str]], indent: str = "  ", right: Sequence[int] = ()) -> Iterator[str]:
    rows = list(rows)
    widths = [min(_WIDEST, max(map(len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            c.rjust(w) if n in right else c.ljust(w) for n, (c, w) in enumerate(zip(row, widths, strict=True)) if w
        )
        yield (indent + "  ".join(cells)).rstrip()


def place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clipped(line: str, column: int) -> str:
    """Without its indentation, and if it is long, only what is around a column."""
    start = max(0, column - _LONGEST // 2) if len(line.strip()) > _LONGEST else 0
    rest = line[start:].strip()
    return "..." * bool(line[:start].strip()) + rest[:_LONGEST] + "..." * (len(rest) > _LONGEST)

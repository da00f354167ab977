"""A review as Markdown, sized for a comment on a pull request."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from lsp_indexer import Answer
from lsp_indexer.api.text import review as changes

from ..output import count, place, safe

_ROWS = 15
_CELL_CHARS = 200
_TABLE_CHARS = 5000
_COMMAND_CHARS = 4000
_OF_USES = ("Where", "Caller", "Why", "Line")


def code(text: str) -> str:
    """Text that stays text, in a table's cell too: no markup, no mention, no link."""
    text = safe(text if len(text) <= _CELL_CHARS else text[: _CELL_CHARS - 1] + "…")
    return "<code>" + re.sub(r"[^\w ,.:;/=+-]|_", lambda match: f"&#{ord(match[0])};", text) + "</code>" if text else ""


def _table(
    title: str,
    heads: Sequence[str],
    entries: list[Any],
    total: int,
    row: Callable[[Any], Sequence[str]],
    *,
    folded: bool = True,
) -> Iterator[str]:
    if total:
        yield from (f"<details{' open' * (not folded)}><summary>{title} ({total:,})</summary>", "")
        yield from ("| " + " | ".join(cells) + " |" for cells in (heads, ["---"] * len(heads)))
        size = 0
        shown = [
            line
            for entry in entries[:_ROWS]
            if (size := size + len(line := "| " + " | ".join(map(code, row(entry))) + " |")) < _TABLE_CHARS
        ]
        yield from shown
        yield from ("", f"And {total - len(shown):,} more.") if total > len(shown) else ()
        yield from ("", "</details>", "")


def review(answer: Answer[Any]) -> Iterator[str]:
    result = answer.result
    yield from (f"## {changes.verdict(result)}. Risk: {result['risk']}", "")
    trust = "Complete." if answer.complete else f"**Not complete:** {count(answer.gaps_total, 'gap')} could hide more."
    sizes = f"{count(result['changed_total'], 'symbol')} changed since {code(changes.base(result))}"
    yield from (f"{sizes}, {result['affected_total']:,} affected. {trust}", "")
    yield from (f"- Unknown because {code(why)}" for why in result["risk_unknown_because"])
    yield from (
        f"- Gate {g['name']} {'passed' if g['passed'] else '**failed**'}: {code(g['detail'])}" for g in result["gates"]
    )
    yield ""
    at, name = changes.at, changes.name

    def use(entry: dict[str, Any]) -> Sequence[str]:
        return at(entry), name(entry), changes.why(entry), next(iter(entry["texts"]), "")

    sections: tuple[tuple[str, str, Sequence[str], Callable[[Any], Sequence[str]]], ...] = (
        ("Callers left behind", "broken_callers", _OF_USES, use),
        ("Possibly broken", "possibly_broken", _OF_USES, use),
        ("Entry points reached", "entries", ("Kind", "Name", "Where", "Handler"), changes.entry_row),
        ("Waived", "waived", _OF_USES, use),
        ("Waivers that are no longer needed", "unused_waivers", ("Where", "Reason"), changes.waiver_row),
        (
            "Changed",
            "changed",
            ("Change", "Where", "Symbol", "Detail"),
            lambda c: (c["change"], at(c), name(c), changes.detail(c)),
        ),
        ("No test is known to reach", "untested", ("Where", "Symbol"), lambda u: (at(u), name(u))),
        ("Affected", "affected", ("Where", "Symbol", "Chain"), lambda a: (at(a), name(a), changes.chain(a))),
        ("Likely tests", "likely", ("Where", "Test", "Chain"), lambda t: (at(t), name(t), changes.chain(t))),
    )
    for number, (title, key, heads, row) in enumerate(sections):
        yield from _table(title, heads, result[key], result[f"{key}_total"], row, folded=number > 2)
    factors = [factor for factor in result["risk_factors"] if factor["points"]]
    yield from _table(
        "Risk",
        ("Factor", "Points", "Why"),
        factors,
        len(factors),
        lambda f: (f["name"], f"{f['points']}/{f['most']}", f["detail"]),
    )
    yield from _table(
        "Gaps",
        ("Kind", "Where", "Why"),
        answer.gaps,
        answer.gaps_total,
        lambda g: (g["kind"], place(g["file"], g["line"]), g["reason"]),
    )
    yield from _table(
        "Notes", ("On", "Note"), result["notes"], len(result["notes"]), lambda n: (n["target"], n["note"])
    )
    yield changes.selection(result)
    script = [safe(command["command"]) for command in result["commands"]]
    if script and sum(map(len, script)) > _COMMAND_CHARS:
        yield "`lsp-indexer tests` prints the commands."
    elif script:
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", "".join(script))))
        yield from ("", f"{fence}sh", *script, fence)

"""The state of an index: after a run, in `status`, and in `coverage`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from .layout import count, place, table

_CAUSES_SHOWN = 6
_FILES_SHOWN = 20
_LONG_RUN_SECONDS = 30


def percent(share: float) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{math.floor(share * 1000 + 1e-9) / 10:.1f}%"


def _states(tally: dict[str, Any]) -> str:
    return ", ".join(f"{number:,} {state}" for state, number in tally["states"].items() if number)


def _share(tally: dict[str, Any]) -> str:
    """No site at all is 100% only if every file was read for them."""
    return percent(tally["coverage"]) if tally["sites"] or tally["files"] == tally["states"]["precise"] else "-"


def _unread(result: dict[str, Any]) -> Iterator[str]:
    if result["unread"]:
        yield "Not read: " + ", ".join(f"{name} ({count(n, 'file')})" for name, n in result["unread"].items())


def _tallies(tallies: list[dict[str, Any]]) -> Iterator[str]:
    rows = ((t["name"], _share(t), f"of {count(t['sites'], 'site')}", _states(t)) for t in tallies)
    return table(rows, right=(1,))


def _totals(result: dict[str, Any]) -> Iterator[str]:
    total = result["total"]
    if not result["languages"]:
        yield "No source files were found. Check the folder, and the `include` and `exclude` settings."
        yield from _unread(result)
        return
    parts = ", ".join(
        f"{total[f'sites_{kind}']:,} {kind}" for kind in ("internal", "external", "dynamic", "unresolved")
    )
    some = total["files"] < sum(language["files"] for language in result["languages"])
    accounted = f"{_share(total)} of {count(total['sites'], 'call site')} accounted for ({parts})"
    yield accounted + ", in the languages that count" * some if _share(total) != "-" else "No call site was counted"
    yield from _tallies(result["languages"])
    yield from _unread(result)
    if result["causes"]:
        yield ""
        yield "Not accounted for:"
    for cause in result["causes"][:_CAUSES_SHOWN]:
        size = f"{count(cause['sites'], 'site')} in {count(cause['files'], 'file')}"
        yield f"  {cause['language']}: {cause['reason']}, {size} ({', '.join(cause['examples'])})"
        yield f"    To mend: {cause['remedy']}"


def _left_out(result: dict[str, Any]) -> Iterator[str]:
    entries = list(result["left_out"].items())
    if entries:
        listed = ", ".join(f"{path} ({why})" for path, why in entries[:5])
        yield f"Left out: {listed}" + f" and {len(entries) - 5} more" * (len(entries) > 5)


def _set_up(result: dict[str, Any]) -> Iterator[str]:
    for one in result["environments"][:_CAUSES_SHOWN]:
        where = f" of {one['project']}" * (one["project"] != ".")
        yield f"Python environment{where}: {one['path'] or 'none'}, since {one['why']}"
    for one in result["warnings"][:_CAUSES_SHOWN]:
        yield f"Warning: {one['file']} {one['message']}. {one['remedy']}"
    if (more := len(result["warnings"]) - _CAUSES_SHOWN) > 0:
        yield f"  ... and {count(more, 'more warning')} (--json lists them all)"


def _drift(result: dict[str, Any]) -> Iterator[str]:
    drift = result["drift"]
    kinds = [kind for kind in ("modified", "added", "removed") if drift and drift[kind]]
    yield ""
    if not kinds:
        yield "Up to date with the files on disk." if drift else "Not compared with any source."
        return
    yield "Stale. Run `lsp-indexer update`."
    for kind in kinds:
        total = drift[f"{kind}_total"]
        yield f"  {total:,} {kind}: {', '.join(drift[kind][:5])}" + ", ..." * (total > 5)


def _size(result: dict[str, Any]) -> str:
    files = sum(language["files"] for language in result["languages"])
    fields = f"{count(result['fields'], 'field')}, " if result["fields"] else ""
    return f"{count(files, 'file')}, {count(result['symbols'], 'symbol')}, {fields}{count(result['edges'], 'edge')}"


def has_failed(result: Mapping[str, Any]) -> bool:
    return any(language["states"]["failed"] for language in result["languages"])


def gates(result: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"Gate {g['name']} {'passed' if g['passed'] else 'FAILED'}: {g['detail']}" for g in result["gates"])


def indexed(result: dict[str, Any]) -> Iterator[str]:
    yield f"Indexed {_size(result)} in {result['seconds']:.1f} s: {result['graph']}"
    yield from _totals(result)
    yield from _left_out(result)
    yield from _set_up(result)
    for failure in result["failures"]:
        others = [language["name"] for language in result["languages"] if not language["states"]["failed"]]
        flags = " ".join(f"--language {name}" for name in others) or "--language NAME for each other language"
        yield ""
        yield f"Failed: {count(failure['files'], 'file')}, because {failure['reason']}. Their edges are syntactic."
        yield from (f"  {line}" for line in failure["hint"].splitlines())
        if failure["log"]:
            yield f"  Its log: {failure['log']}"
        yield f"  To leave {failure['language']} out, pass {flags}, or use the `languages` setting."
    yield from gates(result)
    if result["asked"].get("pyright", 0) * 2 > sum(result["asked"].values()) and result["seconds"] > _LONG_RUN_SECONDS:
        yield "Tip: `--server ty` indexes Python several times faster."


def watching(result: dict[str, Any]) -> Iterator[str]:
    yield from indexed(result)
    yield "Watching for changes. Ctrl-C stops."


def updated(result: dict[str, Any]) -> Iterator[str]:
    total = result["total"]
    yield f"Updated in {result['seconds']:.1f} s: {_share(total)} accounted for; {_states(total)}"
    yield from (f"  {count(failure['files'], 'file')} failed: {failure['reason']}" for failure in result["failures"])


def status(result: dict[str, Any]) -> Iterator[str]:
    servers = ", ".join(f"{name} {version}" for name, version in result["servers"].items())
    yield f"A {result['mode']} index of {_size(result)}" + f" ({servers})" * bool(servers)
    if result["frameworks"] or result["entries"]:
        yield f"Frameworks: {', '.join(result['frameworks']) or 'none'}; {count(result['entries'], 'entry point')}"
    yield from _totals(result)
    yield from _left_out(result)
    yield from _set_up(result)
    yield from _drift(result)


def coverage(result: dict[str, Any]) -> Iterator[str]:
    yield from _totals(result)
    if result["gap_causes"]:
        yield ""
        yield "Why callers may be missing, by the number of functions:"
    for cause in result["gap_causes"][:_CAUSES_SHOWN]:
        yield f"  {cause['symbols']:,}: {cause['reason']} ({', '.join(cause['examples'])})"
        yield from [f"    To mend: {cause['remedy']}"] * bool(cause["library"])
    yield ""
    yield "By folder:"
    yield from _tallies(result["folders"])
    if hidden := result["folders_total"] - len(result["folders"]):
        yield f"  ... and {hidden:,} more (--limit 0 lists all)"
    few = result["files_total"] <= _FILES_SHOWN
    files = [file for file in result["files"] if few or file["coverage"] != "precise"]
    yield ""
    yield "By file:" if few else "Files that are not precise, most unresolved first:"
    yield from table(
        (f["file"], f["coverage"], f["reason"] or count(f["sites"], "site"), "stale" * f["stale"]) for f in files
    )
    if len(files) == len(result["files"]) < result["files_total"]:
        yield f"  ... of {result['files_total']:,} files (--limit 0 lists all)"
    yield from _drift(result)


def audit(result: dict[str, Any]) -> Iterator[str]:
    yield f"{count(result['contradictions_total'], 'contradiction')} in {count(result['calls'], 'recorded call')}"
    rows = result["contradictions"]
    yield from table(
        (place(c["caller"]["file"], c["line"]), c["caller"]["name"], "->", c["callee"]["id"]) for c in rows
    )
    if result["admitted"]:
        yield f"{result['admitted']:,} more are lacking from answers that say they are not complete."

"""Searches, descriptions and overviews as text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import calls
from .calls import heading, notes, short
from .layout import count, place, table


def _span(entry: dict[str, Any]) -> str:
    return place(entry["file"], entry["line"]) + (f"-{entry['end_line']}" if entry["end_line"] != entry["line"] else "")


def _some(title: str, result: dict[str, Any], key: str, names: list[str]) -> Iterator[str]:
    if total := result[f"{key}_total"]:
        yield f"  {title} ({total:,}): {', '.join(names)}" + ", ..." * (total > len(names))


def search(result: dict[str, Any]) -> Iterator[str]:
    sure = f"confidence {result['confidence']} ({result['fusion']})"
    yield f"{len(result['hits'])} of {count(result['hits_total'], 'hit')}; {sure}"
    for hit in result["hits"]:
        if "text" in hit:
            yield f"  {hit['file']}:{hit['lines'][0]}  {calls.name(hit)}  {hit['text']}"
        else:
            about = f"[{', '.join(hit['matched_in'])}]  {hit['doc'][:100]}".rstrip()
            yield f"  {_span(hit)}  {hit['kind']} {short(hit['id'])}  {about}"
    if result["recommended_reads"] and result["mode"] != "text":
        yield "Read: " + ", ".join(
            f"{r['file']}:{r['start_line']}-{r['end_line']}" for r in result["recommended_reads"]
        )
    yield from (f"Try: {step}" for step in result["try_next"])


def _definition(symbol: dict[str, Any]) -> Iterator[str]:
    yield f"{symbol['id']}  {symbol['kind']}, {_span(symbol) or 'a library'}"
    yield from (f"  {line}" for line in (symbol["signature"], *symbol["doc"].splitlines()) if line)


def symbols(result: dict[str, Any]) -> Iterator[str]:
    for symbol in result["symbols"]:
        yield from _definition(symbol)


def _outline(entries: list[dict[str, Any]]) -> Iterator[str]:
    for entry in entries:
        about = f"{entry['signature'] or entry['name']}  {entry['doc']}".rstrip()
        yield f"  {'  ' * entry['depth']}{entry['line']}-{entry['end_line']} {about}"


def outline(result: dict[str, Any]) -> Iterator[str]:
    for file in result["files"]:
        yield f"{file['file']}: {count(file['symbols_total'], 'symbol')}  {file['doc']}".rstrip()
        yield from _outline(file["symbols"])


def context(result: dict[str, Any]) -> Iterator[str]:
    for target in result["targets"]:
        yield from _definition(target["symbol"])
        yield from _some("Entry points", target, "entries", [short(entry["id"]) for entry in target["entries"]])
        yield from _outline(target["outline"])
        if hidden := target["outline_total"] - len(target["outline"]):
            yield f"  ... and {hidden} more (`outline` lists all)"
        yield from _some("Fields", target, "fields", [field["name"] for field in target["fields"]])
        uses = [f"{calls.name(u)} {calls.verb(u)} ({u['file']}:{u['lines'][0]})" for u in target["uses"]]
        yield from _some("Uses", target, "uses", uses)
        callers = [f"{calls.name(c)} ({c['file']}:{c['lines'][0]})" for c in target["callers"]]
        yield from _some("Callers", target, "callers", callers)
        yield from _some("Callees", target, "callees", [short(callee["id"]) for callee in target["callees"]])
        yield from _some("Bases", target, "bases", target["bases"])
        yield from _some("Derived", target, "derived", target["derived"])
        yield from _some("Tests", target, "tests", [test["id"] for test in target["tests"]])
        yield from _some("Imports", target, "imports", target["imports"])
        yield from _some("Dependants", target, "dependants", target["dependants"])
        yield from notes(target)


def explain(result: dict[str, Any]) -> Iterator[str]:
    yield from search(result)
    yield ""
    yield from context(result)


def source(result: dict[str, Any]) -> Iterator[str]:
    for excerpt in result["sources"]:
        yield f"{excerpt['id']}  {_span(excerpt)}"
        yield from excerpt["text"].split("\n")


def tokens(result: dict[str, Any]) -> Iterator[str]:
    yield f"Reading {heading(result['symbol'])} costs about {count(result['tokens'], 'token')}"
    yield from table((f"{way['tokens']:,}", way["command"]) for way in result["cheaper"])


def deps(result: dict[str, Any]) -> Iterator[str]:
    yield f"Deleting {result['file']} is {result['deletion']}: {result['deletion_reason']}"
    for key in ("dependants", "dependencies"):
        yield from [f"{key.capitalize()} ({result[f'{key}_total']:,})"] if result[key] else ()
        yield from table(
            (
                entry["file"],
                count(entry["edges"], "edge"),
                f"{short(step['source'])} {calls.verb(step)} {short(step['target'])}",
            )
            for entry in result[key]
            for step in entry["evidence"][-1:]
        )
    for key in ("libraries", "related", "tests"):
        yield from _some(key.capitalize(), result, key, result[key][:12])


def traverse(result: dict[str, Any]) -> Iterator[str]:
    yield f"{count(result['nodes_total'], 'node')} from {heading(result['symbol'])}, by depth"
    yield from table(
        (
            str(n["depth"]),
            place(n["file"], n["line"]) or "(library)",
            f"{short(n['step']['source'])} {calls.verb(n['step'])} {short(n['step']['target'])}",
        )
        for n in result["nodes"]
    )


def architecture(result: dict[str, Any]) -> Iterator[str]:
    yield count(result["subsystems_total"], "subsystem")
    yield from table(
        (s["name"], count(s["files_total"], "file"), ", ".join(map(short, s["hubs"]))) for s in result["subsystems"]
    )
    yield from ["Links, heaviest first"] if result["links"] else ()
    yield from table((link["source"], f"-> {link['target']}", count(link["edges"], "edge")) for link in result["links"])
    yield from (f"In a cycle: {', '.join(cycle)}" for cycle in result["cycles"])
    yield from ["Reading order"] if result["reading_order"] else ()
    yield from table((place(e["file"], e["line"]), short(e["id"]), e["reason"]) for e in result["reading_order"])


def hotspots(result: dict[str, Any]) -> Iterator[str]:
    yield f"The top {len(result['hotspots'])} of {count(result['hotspots_total'], 'called symbol')}"
    yield from table(
        (
            place(h["file"], h["line"]),
            short(h["id"]),
            f"{count(h['callers'], 'caller')} in {count(h['files'], 'file')}",
            count(h["callees"], "callee"),
        )
        for h in result["hotspots"]
    )


def orphans(result: dict[str, Any]) -> Iterator[str]:
    withheld = f"{result['withheld']:,} more that a gap might reach"
    yield f"{count(result['orphans_total'], 'symbol')} that nothing here uses; {withheld}"
    yield from table(
        (_span(o), short(o["id"]), "public, so other projects may" * o["public"]) for o in result["orphans"]
    )
    if result["test_only_total"]:
        yield f"{count(result['test_only_total'], 'symbol')} that only tests use"
        yield from table((_span(o), short(o["id"])) for o in result["test_only"])
    if result["kept_total"]:
        yield f"{count(result['kept_total'], 'symbol')} kept off the list"
        yield from table((place(k["file"], k["line"]), short(k["id"]), k["reason"]) for k in result["kept"])


def listed_notes(result: dict[str, Any]) -> Iterator[str]:
    yield count(result["notes_total"], "note")
    yield from notes(result)


def note_change(result: dict[str, Any]) -> Iterator[str]:
    yield f"Note {result['note']['id']} {result['status']}"


def code_map(result: dict[str, Any]) -> Iterator[str]:
    yield from result["text"].splitlines()

"""Score an indexed application: its routes, how often answers are complete, and whether those lie.

    applications.py NAME=CHECKOUT=FOLDER...

FOLDER holds `routes.json`, the running application's own list as objects with `method`, `path` and `own`, and may
hold `truth.json`, as for score_trace.py. A route is `own` unless it comes wholly from a library's table.

A lie is a call that ran and that a complete `callers` answer lacks. Where a library's frames stood between the two
functions, the answer names the entry point, class or template for which the library made the call, so there
the lie is counted if it names none. `impact` lies if it is complete and lacks test code that made such a call.
"""

from __future__ import annotations

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import common
import score_trace

from lsp_indexer import Index

_FOR_A_LIBRARY = ("handler", "middleware", "framework", "template", "string")
_PARAMETER = re.compile(r"\(\?P<\w+>(?:[^()]|\([^()]*\))*\)|\([^()]*\)|<[^>]*>|\{[^}]*\}|[:*]\w+|\.?\*")
COLUMNS = ("routes", "found", "not in the list", "functions", "callers complete", "impact complete")
COLUMNS += ("traced pairs", "callers lies", "impact lies", "orphans")


def shape(method: str, path: str) -> str:
    """Without the parameters' names, which frameworks write in many ways, or a last slash, which some ignore."""
    return f"{method} " + re.sub(r"[\\$?]", "", _PARAMETER.sub("{}", path)).rstrip("/")


def routes(index: Index, listed: list[dict[str, Any]], counts: Counter[str]) -> Iterator[str]:
    ours = {shape(*entry["name"].split(" ", 1)) for entry in index.entries(kind="route", limit=0).result["entries"]}
    own = {shape(route["method"], route["path"]) for route in listed if route["own"]}
    others = ours.difference(shape(route["method"], route["path"]) for route in listed)
    counts.update({"routes": len(own), "found": len(own & ours), "not in the list": len(others)})
    yield from (f"missed route\t{route}" for route in sorted(own - ours))
    yield from (f"other route\t{route}" for route in sorted(others))


def completeness(index: Index, counts: Counter[str]) -> Iterator[str]:
    graph = index.to_networkx()
    for id, node in graph.nodes(data=True):
        if node["kind"] in ("function", "method") and not (node.get("test") or graph.nodes[node["file"]].get("test")):
            counts["functions"] += 1
            for name, answer in (("callers", index.callers(id, limit=0)), ("impact", index.impact(id, limit=0))):
                counts[f"{name} complete"] += answer.complete
                yield from (f"{name} gap\t{id}\t{g['file']}:{g['line']} {g['reason']}" for g in answer.gaps)


def lies(index: Index, truth: dict[str, Any], counts: Counter[str]) -> Iterator[str]:
    traced, details = score_trace.count(truth, index)
    counts["traced pairs"] = traced["pairs"]
    tests = {id for id, node in index.to_networkx().nodes(data=True) if node["kind"] == "file" and node.get("test")}
    for verdict, caller, callee, place, way in (line.split("\t") for line in details):
        if verdict != "lie":
            continue
        callers = index.callers(callee, limit=0).result["callers"]
        if way == "direct" or not any(one["via"] in _FOR_A_LIBRARY for one in callers):
            counts["callers lies"] += 1
            yield f"callers lie\t{caller}\t{callee}\t{place}\t{way}"
        impact = index.impact(callee, limit=0)
        if (
            impact.complete
            and caller.partition("::")[0] in tests
            and all(one["id"] != caller for one in impact.result["symbols"])
        ):
            counts["impact lies"] += 1
            yield f"impact lie\t{caller}\t{callee}\t{place}\t{way}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("applications", nargs="+", metavar="NAME=CHECKOUT=FOLDER")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each route, gap, lie and orphan in doubt")
    options = parser.parse_args()
    common.row("Application", *COLUMNS)
    common.row(*["---"] * (len(COLUMNS) + 1))
    for name, checkout, folder in (text.split("=", 2) for text in options.applications):
        code, truth, counts = Path(checkout).resolve(), Path(folder, "truth.json"), Counter[str]()
        common.indexer(code, "index", "--precise")
        index = Index(graph=code / ".lsp-indexer" / "graph.graphml")
        details = [*routes(index, json.loads(Path(folder, "routes.json").read_text()), counts)]
        details += completeness(index, counts)
        details += lies(index, json.loads(truth.read_text()), counts) if truth.exists() else ()
        details += [f"orphan\t{orphan['id']}" for orphan in index.orphans(limit=0).result["orphans"]]
        counts["orphans"] = sum(line.startswith("orphan") for line in details)
        shares = {key: f"{counts[key] / counts['functions']:.0%}" for key in COLUMNS if key.endswith("complete")}
        common.row(name, *(shares.get(key, f"{counts[key]:,}") for key in COLUMNS))
        print(*details, sep="\n") if options.verbose else None


if __name__ == "__main__":
    main()

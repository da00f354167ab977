"""Score the call graph, a plain index and a peer against the truth, and print the table of docs/accuracy.md."""

from __future__ import annotations

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import common
import honesty
from score import Claim, read_claims, score

PEER = "code-review-graph==2.3.9"
SERVERS = {
    **dict.fromkeys(("click", "werkzeug", "sqlparse", "mako"), ("pyright", "ty")),
    **dict.fromkeys(("zod", "rxjs"), ("typescript",)),
    "golib": ("gopls",),
}
FIGURES = ("recall", "precision", "extracted_precision", "unspelled", "executed_recall", "honest", "complete")


def peer_claims(work: Path, code: Path) -> list[Claim]:
    query = """SELECT e.file_path, e.line, n.file_path, n.line_start, n.name, e.kind FROM edges e
        JOIN nodes n ON n.qualified_name = e.target_qualified WHERE e.kind IN ('CALLS', 'REFERENCES')"""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "code").resolve()
        subprocess.run(["git", "clone", "-q", code, copy], check=True)
        subprocess.run([common.python_peer(work, PEER), "build"], cwd=copy, check=True, capture_output=True)
        with closing(sqlite3.connect(copy / ".code-review-graph" / "graph.db")) as db:
            rows = db.execute(query).fetchall()
    start = len(str(copy)) + 1
    return [
        Claim(file[start:], line, target[start:], at, name, "inferred" if kind == "CALLS" else "reference")
        for file, line, target, at, name, kind in rows
    ]


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("corpora", nargs="*", default=list(SERVERS))
    parser.add_argument("-v", "--verbose", action="store_true", help="list each missed, refuted and unspelled edge")
    options = parser.parse_args()
    common.row("Corpus", "Tool", *FIGURES)
    common.row(*["---"] * (len(FIGURES) + 2))
    for name in options.corpora:
        code = common.corpus(options.work, name)
        truth = json.loads((code.parent / "truth.json").read_text())
        for tool in (PEER, "plain", *SERVERS[name]):
            precise = tool in SERVERS[name]
            if tool != PEER:
                common.indexer(code, "index", "--full", *(("--precise", "--server", tool) if precise else ()))
            claims = (
                peer_claims(options.work, code) if tool == PEER else read_claims(code / ".lsp-indexer/graph.graphml")
            )
            figures, details = score(truth, claims)
            if not precise:
                del figures["extracted_precision"]
            elif "executed" in truth:
                admitted, hidden = honesty.measure(truth, code)
                figures, details = figures | admitted, details + hidden
            label = (
                f"`--precise`, {tool}" if precise else "plain `index`" if tool == "plain" else tool.replace("==", " ")
            )
            common.row(name, label, *(f"{figures[key]:.4f}" if key in figures else "" for key in FIGURES))
            if options.verbose and precise:
                print("\n".join(details))


if __name__ == "__main__":
    main()

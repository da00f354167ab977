"""Index each checkout precisely, and score `callers` against the calls that its tests made.

    traced.py chi=../chi=chi.json hono=../hono=hono.json

trace_go.go and trace_js.cjs write the truth, and score_trace.py defines the figures.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import common
import score_trace

import lsp_indexer

FIGURES = ("pairs", "recall", "precision", "complete", "lies")


def project(text: str) -> tuple[str, Path, Path]:
    name, checkout, truth = text.split("=", 2)
    for path in (checkout, truth):
        if not Path(path).exists():
            raise argparse.ArgumentTypeError(f"{path} does not exist")
    return name, Path(checkout).resolve(), Path(truth)


def cell(figure: float | None) -> str:
    return "" if figure is None else f"{figure:.4f}" if isinstance(figure, float) else f"{figure:,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="+", type=project, metavar="NAME=CHECKOUT=TRUTH")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each lie, admitted miss and refuted edge")
    options = parser.parse_args()
    common.row("Project", *FIGURES)
    common.row(*["---"] * (len(FIGURES) + 1))
    for name, code, truth in options.projects:
        common.indexer(code, "index", "--full", "--precise")
        counts, details = score_trace.count(json.loads(truth.read_text()), lsp_indexer.Index(code))
        figures = score_trace.figures(counts)
        common.row(name, *(cell(figures[key]) for key in FIGURES))
        if options.verbose:
            print("\n".join(details))


if __name__ == "__main__":
    main()

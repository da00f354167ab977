"""Write the graph, or a part of it, in another tool's format."""

from __future__ import annotations

import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TypedDict

from lsp_indexer_graph import files
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.exports import graphml, page, pictures, records, scip
from lsp_indexer_graph.exports.part import Part

from ..explore.quoting import Lines
from ..project.discovery import Tree

PICTURES = ("html", "dot", "mermaid", "svg", "png")
FORMATS = ("graphml", "graphml-strict", "json", "jsonl", "csv", "scip", *PICTURES)
_EXTENSIONS = {name: name for name in FORMATS} | {"mmd": "mermaid", "gv": "dot", "htm": "html", "ndjson": "jsonl"}
_BINARY = ("scip", "png")


class Exported(TypedDict):
    """`cut` says how the export was cut down, and `caps` what a drawing left out."""

    format: str
    files: list[str]
    nodes: int
    edges: int
    cut: str | None
    caps: list[str]


class Rendered(NamedTuple):
    contents: list[bytes]
    nodes: int
    edges: int
    caps: tuple[str, ...] = ()


def choose_format(name: str | None, output: Path | None, allowed: tuple[str, ...], *, terminal: bool = False) -> str:
    """The format that was named, or else the one that the file's extension stands for."""
    chosen = name or _EXTENSIONS.get(output.suffix[1:].lower() if output else "")
    if chosen not in allowed:
        subject = f"the name {output.name!r}" if output else "standard output"
        message = f"{chosen!r} is not a format of this command." if chosen else f"No format follows from {subject}."
        raise IndexerError("usage", message, f"Give --format, one of: {', '.join(allowed)}.")
    if output is None and (chosen == "csv" or (terminal and chosen in _BINARY)):
        why = "is two files" if chosen == "csv" else "is binary, and standard output is a terminal"
        raise IndexerError("usage", f"The {chosen} format {why}.", f"Give -o FILE, such as -o graph.{chosen}.")
    return chosen


def render(part: Part, format: str, limit: int, tree: Tree | None, lines: Lines | None) -> Rendered:
    if format in ("graphml", "graphml-strict"):
        graph = graphml.graph_of(part)
        nodes = len(graph.externals()) + sum(1 + len(record.symbols) for record in graph.files.values())
        text = graphml.render(graph) if format == "graphml" else graphml.render_strictly(graph)
        return Rendered([text], nodes, sum(len(r.edges) for r in graph.files.values()))
    if format == "jsonl":
        return Rendered([records.as_jsonl(part).encode()], len(records.symbols(part)), 0)
    if format == "html":
        calls = sum(len(part.calls(node_id)) for node_id in part.nodes)
        return Rendered(
            [page.render_page(part, (lines or Lines(lambda _: "")).quote).encode()], len(page.shown(part)), calls
        )
    if format in PICTURES:
        drawing = pictures.picture(part, limit, pictures.MERMAID_EDGES if format == "mermaid" else 0)
        text = (pictures.as_mermaid if format == "mermaid" else pictures.as_dot)(drawing).encode()
        content = _graphviz(text, format) if format in ("svg", "png") else text
        return Rendered([content], len(drawing.nodes), len(drawing.hops), tuple(drawing.caps))
    if format == "scip":
        from importlib import metadata

        from .columns import Columns

        columns = Columns(tree, part.view, lines) if tree and lines else None
        index = scip.as_scip(part, tree.root.as_uri() if tree else "file:///", metadata.version("lsp-indexer"), columns)
        caps = ("with no source, every range is empty; give --root for real ones",) * (columns is None)
        return Rendered([index], len(part.nodes), len(part.edges), caps)
    contents = [text.encode() for text in (records.as_csv(part) if format == "csv" else [records.as_json(part)])]
    return Rendered(contents, len(part.nodes), len(part.edges))


def _graphviz(source: bytes, format: str) -> bytes:
    program = shutil.which("dot")
    if program is None:
        hint = "Install Graphviz (`apt-get install graphviz`, `brew install graphviz`), or write .html, .dot or .mmd."
        raise IndexerError("missing_tool", f"Drawing {format} needs Graphviz's `dot`, which is not on PATH.", hint)
    hint = "Draw less, with a lower --limit or --depth, or write .html."
    try:
        done = subprocess.run([program, f"-T{format}"], input=source, capture_output=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise IndexerError("graphviz", f"Graphviz did not finish: {error}.", hint) from None
    if done.returncode:
        raise IndexerError("graphviz", f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}", hint)
    return done.stdout


def write_all(contents: dict[Path, bytes]) -> None:
    """No file is replaced until all are written."""
    try:
        with ExitStack() as stack:
            for path, content in contents.items():
                stream = path.exists() and not path.is_file()  # a pipe or a device must not be replaced
                target = path if stream else stack.enter_context(files.replacing(Path(os.path.realpath(path))))
                target.write_bytes(content)
    except OSError as error:
        message = f"Cannot write {' and '.join(map(str, contents))}: {error.strerror}."
        raise IndexerError("disk", message, "Check that the folder exists, is writable and has room.") from None

"""Search by meaning, on a small local model. Needs the `vector` extra."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from typing import Any

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.explore import words
from lsp_indexer_graph.explore.ranking import Ranked, prior
from lsp_indexer_graph.explore.scope import Filters, users
from lsp_indexer_graph.view import Node, View
from lsp_indexer_servers.places import cache_dir

MODEL = "Xenova/all-MiniLM-L6-v2"
_CANDIDATES = 100
_MAX_TOKENS = 64


def is_available() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


@cache
def _model() -> tuple[Any, Any]:
    if not is_available():
        raise IndexerError(
            "usage", "Search by meaning needs the `vector` extra.", "Install lsp-indexer with `[vector]`."
        )
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tokenizers import Tokenizer

    def fetch(name: str) -> str:
        held = try_to_load_from_cache(MODEL, name, cache_dir=cache_dir() / "models")
        return held if isinstance(held, str) else hf_hub_download(MODEL, name, cache_dir=cache_dir() / "models")

    try:
        tokenizer, weights = Tokenizer.from_file(fetch("tokenizer.json")), fetch("onnx/model_quantized.onnx")
    except (OSError, ValueError) as error:
        message = f"The model {MODEL} could not be downloaded ({type(error).__name__})."
        raise IndexerError("model", message, "Search once where huggingface.co can be reached.") from None
    return tokenizer, onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])


def _embed(text: str) -> bytes:
    """One text at a time: a quantized model's output would otherwise depend on the rest of its batch."""
    import numpy as np

    tokenizer, session = _model()
    encoded = tokenizer.encode(text)
    *start, last = [int(i) for i, real in zip(encoded.ids, encoded.attention_mask, strict=True) if real]  # no padding
    ids = np.array([[*start[:_MAX_TOKENS], last]], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return (mean / np.linalg.norm(mean)).astype(np.float16).tobytes()


def _text(node: Node) -> str:
    return f"{' '.join(words.split(node.qualname))}. {' '.join(node.doc.split())[:240]}"


def similar(view: View, query: str, filters: Filters) -> list[Ranked]:
    wanted = _embed(query.encode("utf-8", "replace").decode())
    import numpy as np

    nodes = [node for node in view.nodes("file != '' AND NOT test") if filters.lists(node, fields=False)]
    if not nodes or not query.strip():
        return []
    rows: list[bytes] = []
    with closing(sqlite3.connect(cache_dir() / "models" / "vectors.sqlite", timeout=600)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        for number, text in enumerate(map(_text, nodes)):
            key = hashlib.sha256(f"{MODEL}\n{text}".encode()).digest()[:16]
            if (row := db.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()) is None:
                db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", (key, *(row := (_embed(text),))))
            rows.append(row[0])
            if number % 500 == 0:
                db.commit()
        db.commit()
    matrix = np.frombuffer(b"".join(rows), np.float16).reshape(len(rows), -1).astype(np.float32)
    cosines, used = (matrix @ np.frombuffer(wanted, np.float16).astype(np.float32)).tolist(), users(view)
    ranked = [
        Ranked(n, cosine * prior(view, n, used[n.id]), ["meaning"], cosine)
        for n, cosine in zip(nodes, cosines, strict=True)
    ]
    return sorted(ranked, key=lambda entry: (-entry.score, entry.node.id))[:_CANDIDATES]

"""Measure search, the map's budget and orphans, and print the figures of docs/exploring.md."""

from __future__ import annotations

import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import common
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import lsp_indexer
from lsp_indexer.api.text import explore as render
from lsp_indexer_graph.explore.words import terms

TOKENIZER = "openai-community/gpt2"
BUDGETS = (500, 1000, 2000, 5000, 10_000, 20_000, 50_000)


def sources(code: Path) -> dict[Path, str]:
    paths = (path for path in sorted(code.rglob("*")) if path.suffix in (".py", ".go", ".ts") and path.is_file())
    return {path: path.read_text(errors="replace") for path in paths}


def questions(work: Path, count, half: str, embeddings: bool, verbose: bool) -> None:
    rows = [line.split("\t") for line in (common.HERE / "questions.tsv").read_text().splitlines() if line[0] != "#"]
    right: Counter[bool] = Counter()
    ours, grep = [], []
    texts, sizes = {name: sources(common.corpus(work, name)) for name in {row[0] for row in rows}}, {}
    for name, question, labels in (asked := rows[half == "held-out" :: 2]):
        index = lsp_indexer.Index(common.corpus(work, name))
        for used in (False, True)[: 1 + embeddings]:
            result = index.search(question, embeddings=used, limit=3).result
            names = [re.sub(r"#\d+$", "", hit["id"].partition("::")[2]) for hit in result["hits"]]
            right[used] += (found := not set(labels.split()).isdisjoint(names))
            if verbose and not found:
                print(f"missed{' with embeddings' * used}: {question}: {names}")
        result = index.search(question, embeddings=False).result
        lines = (
            texts[name][common.corpus(work, name) / r["file"]].split("\n")[r["start_line"] - 1 : r["end_line"]]
            for r in result["recommended_reads"]
        )
        ours.append(count("\n".join(render.search(result))) + sum(count("\n".join(part)) for part in lines))
        # grep at its best: the question's rarest word, and no more than three of its files read.
        hits = [[path for path, text in texts[name].items() if word in text.lower()] for word in terms(question)]
        for path in (files := min(filter(None, hits), key=len, default=[])[:3]):
            sizes[path] = sizes.get(path) or count(texts[name][path])
        grep.append(sum(sizes[path] for path in files))
    shares = ", ".join(
        f"{right[used]} {'with' if used else 'without'} embeddings" for used in (False, True)[: 1 + embeddings]
    )
    print(
        f"{half}: in the top three, of {len(asked)}: {shares}. "
        f"Median tokens: {median(ours):,.0f}; by grep {median(grep):,.0f}"
    )


def budgets(work: Path, count) -> None:
    index = lsp_indexer.Index(common.corpus(work, "django"))
    shapes = [(detail, as_json) for detail in ("tree", "summary", "signatures") for as_json in (False, True)]
    shares = [
        count(index.map(detail=d, max_tokens=n, as_json=j).result["text"]) / n for d, j in shapes for n in BUDGETS
    ]
    print(f"map: the fullest of {len(shares)} used {max(shares):.1%} of its budget, the median {median(shares):.1%}")


def orphans(work: Path, names: list[str]) -> None:
    """Print 30 at random, each with every other line that spells its name, and whether it ran in the tests."""
    found = [
        (name, o)
        for name in names
        for o in lsp_indexer.Index(common.corpus(work, name)).orphans(limit=0).result["orphans"]
    ]
    by_corpus = defaultdict(list)
    for name, orphan in random.Random(1).sample(found, 30):
        by_corpus[name].append(orphan)
    print(f"orphans: 30 of {len(found)}")
    for name, sample in by_corpus.items():
        code = common.corpus(work, name)
        truth = json.loads(path.read_text()) if (path := code.parent / "truth.json").exists() else {}
        ran, texts = {function for entered in truth.get("tests", {}).values() for function in entered}, sources(code)
        for orphan in sample:
            pattern = re.compile(rf"(?m)^(?!\s*(//|#|\*|func |def |class )).*(?<![\w$]){re.escape(orphan['name'])}\b.*")
            lines = [
                m[0].strip()[:70] for text in texts.values() if orphan["name"] in text for m in pattern.finditer(text)
            ]
            print(f"  {name} {orphan['id']}{' RAN' * (orphan['id'] in ran)}: {len(lines)} {lines[:2]}")


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=["held-out", "map", "orphans"], help="also: tuning")
    parser.add_argument("--no-embeddings", action="store_true")
    parser.add_argument("-v", "--verbose", action="store_true")
    options = parser.parse_args()
    names = ["click", "werkzeug", "golib", "django", "zod"]
    for name in names:
        if not ((code := common.corpus(options.work, name)) / ".lsp-indexer/graph.graphml").exists():
            common.indexer(code, "index", "--precise", "--server", "ty")
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))

    def count(text: str) -> int:
        return len(tokenizer.encode(text).ids)

    for half in {"tuning", "held-out"} & set(options.parts):
        questions(options.work, count, half, not options.no_embeddings, options.verbose)
    if "map" in options.parts:
        budgets(options.work, count)
    if "orphans" in options.parts:
        orphans(options.work, names)


if __name__ == "__main__":
    main()

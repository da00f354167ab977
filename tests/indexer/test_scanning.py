"""Whatever is done to a file, scanning and linking it raises nothing."""

import random
import re
from pathlib import Path

import pytest

import lsp_indexer
from lsp_indexer.project import file_types
from support import projects

MARKERS = sorted(Path(__file__).parents[1].glob("markers/*.txt"))


def mangled(text, chance):
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(chance.randint(1, 6) if tokens else 0):
        at = chance.randrange(len(tokens))
        tokens[at : at + chance.randint(1, 4)] = chance.choice(
            [[""], [chance.choice(tokens)], [chance.choice("()[]{}.,:=*@<>'\"`")]]
        )
    return "".join(tokens)


@pytest.mark.parametrize("path", MARKERS, ids=lambda path: path.stem)
def test_mangled_sources(path, root):
    chance = random.Random(path.stem)
    sources = {
        name: text
        for name, text in projects.split(path.read_text("utf-8"))[1].items()
        if file_types.language_of(name, file_types.GRAMMARS)
    }
    files = {
        f"copy{n}/{name}": mangled(re.sub(r"(#|//) @@.*", "", text), chance)
        for name, text in sources.items()
        for n in range(40)
    }

    total = lsp_indexer.index(projects.write(root, files)).result["total"]

    assert total["states"]["syntactic"] == total["files"] > 0

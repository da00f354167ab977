"""Which doubts a walk keeps."""

import pytest

import lsp_indexer
from support import projects

SHOP = """
-- shop.py --
class Cart:
    def total(self): ...

def checkout(other):
    Cart().total()
    other.total()
"""


@pytest.mark.parametrize(
    ("more", "lines"),
    [
        ("", []),
        ("def stranger(other):\n    other.total()\n", [8]),
        ("def giver(other):\n    Cart().total()\n    return other.total\n", [9]),
    ],
)
def test_an_unresolved_call_is_no_gap_in_code_that_is_reached_anyway(root, more, lines):
    lsp_indexer.index(projects.write(root, SHOP + more), precise=True, servers=["ty"])
    assert [gap["line"] for gap in lsp_indexer.Index(root).impact("Cart.total").gaps] == lines


def test_a_file_that_was_not_read_is_one_gap_for_a_whole_walk(root):
    text = "-- a.py --\ndef low(): ...\ndef middle(): low()\ndef high(): middle()\n"
    lsp_indexer.index(projects.write(root, text))
    answer = lsp_indexer.Index(root).impact("low")
    assert [(gap["kind"], gap["file"]) for gap in answer.gaps] == [("unread", "a.py")]

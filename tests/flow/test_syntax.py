"""Syntax that a scanner has no rule for must let its operands escape."""

import pytest
from tree_sitter import Parser

from lsp_indexer import languages
from lsp_indexer.scan.facts import Escape, Scan, Way

FILES = [("python", "a.py", b"x"), ("typescript", "a.tsx", b"x"), ("typescript", "a.ts", b"x"), ("go", "a.go", b"x")]


class Wrapping:
    """A node of any kind, around a real one."""

    def __init__(self, kind, child):
        self.type, self.named_children = kind, [child]


def kinds_of(grammar):
    numbers = range(grammar.node_kind_count)
    return {grammar.node_kind_for_id(number) for number in numbers if grammar.node_kind_is_named(number)}


@pytest.mark.parametrize(("group", "path", "text"), FILES)
def test_a_kind_without_a_rule_lets_its_operand_escape_and_gives_the_unknown(group, path, text):
    language = languages.load(group)
    grammar = language.grammar(path)
    name = Parser(grammar).parse(text + b"\n").root_node.named_descendant_for_byte_range(0, 1)
    assert name.type == "identifier"
    unruled = kinds_of(grammar) - language.walker.handlers.keys()
    assert unruled
    for kind in unruled:
        scan = Scan(path, group, "", text=text)
        assert language.walker(scan).visit(Wrapping(kind, name)) is None, kind
        assert [(e.value.name, e.way) for e in scan.effects if isinstance(e, Escape)] == [("x", Way.SYNTAX)], kind


@pytest.mark.parametrize(
    ("group", "paths"), [("python", ["a.py"]), ("typescript", ["a.ts", "a.tsx", "a.js"]), ("go", ["a.go"])]
)
def test_every_rule_is_for_a_kind_that_the_grammar_has(group, paths):
    language = languages.load(group)
    assert language.walker.handlers.keys() <= set().union(*(kinds_of(language.grammar(path)) for path in paths))

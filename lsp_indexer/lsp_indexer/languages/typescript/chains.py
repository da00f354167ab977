"""Tell the files whose call hierarchy TypeScript could take hours over.

Its servers walk the receiver of each member access twice, so every link of `a.b().c().d()` doubles the work.
"""

from __future__ import annotations

from functools import cache

from tree_sitter import Language, Query, QueryCursor, Tree

_FREE_VISITS = 20_000
_VISITS_EACH = 16


@cache
def _accesses(grammar: Language) -> Query:
    return Query(grammar, "[(member_expression) (subscript_expression)] @access")


def has_long_chains(tree: Tree) -> bool:
    nodes = QueryCursor(_accesses(tree.language)).captures(tree.root_node).get("access", [])
    allowed = _FREE_VISITS + _VISITS_EACH * len(nodes)
    around: list[int] = []  # the ends of the accesses that hold the current one
    for node in sorted(nodes, key=lambda node: (node.start_byte, -node.end_byte)):
        while around and around[-1] <= node.start_byte:
            around.pop()
        allowed -= 1 << len(around)
        if allowed < 0:
            return True
        around.append(node.end_byte)
    return False

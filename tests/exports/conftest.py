import pytest

from lsp_indexer.project.state import stored
from lsp_indexer_graph.model import Edge, FileRecord, Graph, Symbol
from support.projects import ask, write

SHOP = """
    -- lib/store.py --
    import json

    class Store:
        def save(self, item):
            return encode(item)

    class Disk(Store):
        def save(self, item):
            return json.dumps(item)

    def encode(item: str) -> str:
        return json.dumps(item)

    def notify():
        pass
    -- lib/limits.py --
    print("loaded")
    -- app/cart.py --
    from lib.store import Store, encode

    def checkout(store: Store):
        import lib.limits
        store.save("a")
        return encode("b")

    def finish(unknown):
        unknown.notify()
    -- main.py --
    from app.cart import checkout
    from lib.store import Disk, notify

    def main():
        checkout(Disk())

    HOOKS = [notify]
    -- web/cart.test.ts --
    export function fill() {}
    describe("cart", () => {
      beforeEach(() => { fill(); });
      it("adds", () => {});
    });
"""


@pytest.fixture
def shop(root):
    ask(write(root, SHOP), "index")
    return root


@pytest.fixture
def hostile(root):
    """A stored graph whose path and name are markup in every format: its file, the path and the name."""
    path = '=cmd|"a" \'b\'/</script><img src=x onerror="document.title=1">.py'
    name = '=1+1|"]; x --> y `z` <!--<script></script> &amp; /*data*/ __é__ \\N\\'
    odd = Symbol(f"{path}::{name}", "function", name, name, 1, 2, signature=name, doc=f"{name}\n{name}")
    plain = Symbol(f"{path}::plain", "function", "plain", "plain", 3, 4)
    edges = (
        *(Edge(path, symbol.id, "contains", "extracted", "parser") for symbol in (odd, plain)),
        Edge(plain.id, odd.id, "calls", "extracted", "scope", "4"),
    )
    record = FileRecord(path, "python", "precise", line_count=4, symbols=(odd, plain), edges=edges)
    (root / "hostile.graphml").touch()
    stored(root / "hostile.graphml").save(Graph({"mode": "precise"}, {path: record}))
    return root / "hostile.graphml", path, name

import pytest

import lsp_indexer
from support import projects

FILES = '''
-- lsp-indexer.toml --
servers = ["ty"]
rules = [{ name = "Prices know no totals", from = "price", to = "total" }]
-- shop.py --
def price(amount: int) -> str:
    """Render cents with a currency sign: 支払い."""
    return str(amount)


def total():
    return price(1)


def unused(thing):
    return thing.total()
-- test_shop.py --
import shop


def test_total():
    shop.total()
'''


@pytest.fixture
def unindexed(root):
    projects.commit(projects.write(root, FILES))
    return root


@pytest.fixture
def project(unindexed):
    lsp_indexer.index(unindexed, precise=True)
    return unindexed

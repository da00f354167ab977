import pytest

import lsp_indexer
from support import projects

FILES = '''
-- shop/__init__.py --
-- shop/cart.py --
"""Shopping carts."""
from shop.money import formatPrice


class Cart:
    """Holds what a customer wants to buy."""

    def add_item(self, sku: str, quantity: int) -> None:
        """Put a product in the basket."""
        self.sku = sku

    def total(self) -> str:
        amount = 1
        return formatPrice(amount)


def checkout(cart: Cart):
    """Charge the customer's card. 支払いを処理する"""
    return cart.total()  # TODO: retry "twice"
-- shop/money.py --
def formatPrice(amount: int) -> str:
    """Render cents with a currency sign."""
    return str(amount)


def _unused():
    _unused()


def as_key(x): ...


def stored(): ...


TABLE = {"a": stored}
sorted([], key=as_key)
-- lone.py --
-- test_cart.py --
from shop.cart import Cart, checkout


def test_checkout():
    checkout(Cart())
'''


@pytest.fixture
def index(root):
    lsp_indexer.index(projects.write(root, FILES), precise=True, servers=["ty"])
    return lsp_indexer.Index(root)

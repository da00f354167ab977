import pytest

import lsp_indexer
from support import projects

SHOP = """
-- lsp-indexer.toml --
servers = ["ty"]
-- shop/__init__.py --
-- shop/store.py --
class Order:
    def total(self):
        return 1


def load():
    return Order()
-- shop/web.py --
from flask import Flask, render_template

from shop import store

app = Flask(__name__)


@app.get("/orders/<int:id>")
def show(id):
    return render_template("order.html", order=store.load())


@app.post("/ping")
def ping():
    return "pong"
-- shop/templates/order.html --
<p>{{ order.total() }}</p>
-- ui/orders.js --
export function fetchOrder(id) {
  return fetch(`/orders/${id}`);
}
-- tests/test_web.py --
from shop.web import app


def test_show():
    app.test_client().get("/orders/1")


def test_ping():
    app.test_client().post("/ping")
"""


@pytest.fixture
def shop(root):
    projects.commit(projects.write(root, SHOP))
    lsp_indexer.index(root, precise=True)
    return root


@pytest.fixture
def edit(shop):
    def replace(name, old, new):
        text = (shop / name).read_text()
        assert old in text
        projects.write(shop, {name: text.replace(old, new)})
        lsp_indexer.update(shop)

    return replace

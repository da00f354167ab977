import html
import json

import pytest

import lsp_indexer
from support import answers, projects
from support.projects import ask, ids, run

ORDER = "GET /orders/{id}"


def names(answer):
    return [entry["name"] for entry in answer["result"]["entries"]]


def test_entries_are_listed_and_a_route_is_a_symbol(shop):
    listed = ask(shop, "entries")

    answers.validate(listed, "entries")
    assert listed["complete"] and names(listed) == [ORDER, "POST /ping"]
    assert listed["result"]["entries"][0]["handler"] == "shop/web.py::show"
    assert names(ask(shop, "entries", "--kind", "task")) == []
    assert "route" in ask(shop, "entries", "--kind", "url", code=2)["error"]["hint"]
    assert ask(shop, "status")["result"]["frameworks"] == ["Flask"]
    callers = ask(shop, "callers", ORDER)
    assert callers["complete"]
    assert ids(callers["result"]["callers"]) == ["tests/test_web.py::test_show", "ui/orders.js::fetchOrder"]


def test_what_a_template_uses_reaches_its_route_and_the_front_end(shop):
    impact = ask(shop, "impact", "Order.total")

    assert names(impact) == names({"result": ask(shop, "context", "Order.total")["result"]["targets"][0]}) == [ORDER]
    assert {"shop/templates/order.html", "ui/orders.js::fetchOrder"} <= set(ids(impact["result"]["symbols"]))
    assert ids(impact["result"]["tests"]) == ["tests/test_web.py::test_show"]


def test_source_shows_entry_points_and_templates(shop):
    routes = "const app = require('express')();\napp.get('/in', () => {\n  1;\n});\n"
    routes += "function out() {}\napp.get('/out', out);\n"
    lsp_indexer.update(projects.write(shop, {"routes.js": routes}))

    def texts(symbol):
        return [one["text"] for one in ask(shop, "source", symbol)["result"]["sources"]]

    assert texts("POST /ping") == ['@app.post("/ping")\ndef ping():\n    return "pong"']
    assert texts("GET /in") == ["app.get('/in', () => {\n  1;\n});"]
    assert texts("GET /out") == ["app.get('/out', out);", "function out() {}"]
    assert texts("shop/templates/order.html") == ["<p>{{ order.total() }}</p>"]


def test_text_is_found_in_templates_and_in_files_not_yet_indexed(shop):
    projects.write(shop, {"new.py": "order.total()\n"})

    hits = ask(shop, "search", "order.total", "--mode", "text")["result"]["hits"]

    assert ids(hits) == ["new.py", "shop/templates/order.html"]


def test_each_review_format_names_the_routes_reached(shop, edit):
    edit("shop/store.py", "return Order()", "return Order() or None")

    review = ask(shop, "review", "--html", shop.parent / "review.html")

    answers.validate(review, "review")
    assert names(review) == [ORDER] and review["result"]["untested"] == []
    for form in ("text", "markdown"):
        text = html.unescape(run(shop, "review", "--format", form).stdout)
        assert -1 < text.find(ORDER) < text.find("shop/store.py")
    results = json.loads(run(shop, "review", "--format", "sarif").stdout)["runs"][0]["results"]
    assert [r["ruleId"] for r in results] == ["entry-point-reached"]
    assert ORDER in (shop.parent / "review.html").read_text()


@pytest.mark.parametrize(("old", "new"), [('@app.get("/orders/<int:id>")\n', ""), ("/orders/", "/purchases/")])
def test_a_route_that_goes_leaves_its_clients_behind(shop, edit, old, new):
    edit("shop/web.py", old, new)

    broken = ask(shop, "review", "--fail-on-broken-callers", code=6)["result"]["broken_callers"]

    assert {one["file"] for one in broken} == {"ui/orders.js", "tests/test_web.py"}


def test_a_route_that_moves_with_its_clients_breaks_nothing(shop, edit):
    for name in ("shop/web.py", "ui/orders.js", "tests/test_web.py"):
        edit(name, "/orders/", "/purchases/")

    assert ask(shop, "review", "--fail-on-broken-callers")["result"]["broken_callers"] == []


def test_an_edited_template_is_stale_until_an_update_equals_a_full_build(shop):
    projects.write(shop, {"shop/templates/order.html": "{% include 'sum.html' %}\n"})
    projects.write(shop, {"shop/templates/sum.html": "\n{{ order.total() }}\n", "shop/plain.html": "<p>total</p>"})

    stale = ask(shop, "callers", "Order.total")
    lsp_indexer.update(shop)
    updated = projects.graph_path(shop).read_bytes()
    lsp_indexer.index(shop, precise=True, full=True)

    assert stale["stale"] == 2 and not stale["complete"]
    assert updated == projects.graph_path(shop).read_bytes()
    assert ids(ask(shop, "callers", "Order.total")["result"]["callers"]) == ["shop/templates/sum.html"]
    assert names(ask(shop, "review")) == [ORDER]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_template_reads_alike_however_it_is_saved(shop, encoding):
    projects.write(shop, {"shop/templates/order.html": "<p>é\r\n{{ order.total() }}</p>\r\n".encode(encoding)})
    lsp_indexer.update(shop)

    assert ("shop/templates/order.html", "shop/store.py::Order.total", "2") in projects.edges(shop)

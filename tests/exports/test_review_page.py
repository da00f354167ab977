"""The page of a review, in headless Chromium."""

import json

import pytest

from support import projects
from support.browser import ids, opened, show_all, texts
from support.projects import ask, write

SITE = """
-- lib.py --
def price(item): ...
def measure(): ...
def spare(): ...
-- views.py --
from flask import Flask
import lib
app = Flask(__name__)
def total(): return lib.price("<b>")
def width(): return lib.measure()
@app.get("/total")
def show(): return total()
-- test_views.py --
import views
def test_total(): views.total()
def test_width(): views.width()
"""
EDITED = {"lib.py": "def price(item, tax): ...\ndef spare(): print(1)\n"}
LISTS = ("changed", "broken_callers", "affected", "entries", "tests", "likely", "untested")


@pytest.fixture
def edited(root):
    projects.commit(write(root, SITE))
    ask(root, "index", "--precise", "--server", "ty")
    return write(root, EDITED)


def reviewed(root, *flags):
    return json.loads(projects.run(root, "review", "--json", "--html", "../review.html", *flags).stdout)


def test_the_page_holds_what_the_json_does(edited):
    result = reviewed(edited, "--update", "--limit", "0", "--fail-on-broken-callers")["result"]
    with opened(edited.parent / "review.html", 390) as page:
        show_all(page)
        assert texts(page, "#review-verdict h2") == [result["verdict"]] == ["broken"] and page.is_hidden("#notice")
        assert f"risk {result['risk']}" in (heading := page.inner_text("#review-verdict"))
        assert result["gates"][0]["detail"] in heading
        for name in LISTS:
            assert ids(page, f"#review-{name} .item") == [one["id"] for one in result[name]] != [], name
        assert texts(page, ".command") == [one["command"] for one in result["commands"] + result["likely_commands"]]
        assert texts(page, "#review-changed pre") == ["- def price(item)\n+ def price(item, tax)"]
        assert texts(page, "#review-changed s") == ["measure"]
        for shown, one in zip(texts(page, "#review-broken_callers .item"), result["broken_callers"], strict=True):
            assert one["why"] in shown and f"{one['lines'][0]}  {one['texts'][0]}" in shown
        assert page.evaluate("$('review').scrollWidth <= innerWidth")

        page.click("#review-entries a"), page.reload()
        assert texts(page, ".chain a") == ["price", "total", "show", "GET /total"]

        page.click("#review-broken_callers a")
        assert ids(page, ".centre.broken") == ["views.py::total"] and ids(page, ".box.modified") == ["lib.py::price"]
        assert "Broken by this change" in page.inner_text("#details")


def test_a_limit_or_a_stale_index_has_a_banner(edited):
    reviewed(edited, "--update", "--limit", "1")
    with opened(edited.parent / "review.html") as page:
        assert "A limit has cut this review short" in page.inner_text("#notice")
        assert "Only the first 1" in page.inner_text("#review-changed")

    reviewed(write(edited, {"new.py": "x = 1\n"}))
    with opened(edited.parent / "review.html") as page:
        assert "The index is stale" in page.inner_text("#notice")

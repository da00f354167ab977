"""The page, in headless Chromium."""

import pytest

from lsp_indexer import Index
from support.browser import box, find, ids, is_within, opened, show_all, texts
from support.projects import ask, write

ENCODE, CHECKOUT = "lib/store.py::encode", "app/cart.py::checkout"
SITE = """
-- site/views.py --
from flask import Flask
app = Flask(__name__)
class Order:
    def total(self):
        return 1
def order(): ...
@app.get("/orders/<id>")
def show(id):
    return Order().total()
"""


def exported(root, *flags):
    ask(root, "export", *flags, "-o", "page.html")
    return root / "page.html"


def centre(page):
    return ids(page, ".box.centre")


@pytest.fixture
def hub(root):
    callers = "".join(f"def f{n}(x):\n    hub()\ndef g{n}():\n    f{n}(1)\n" for n in range(130))
    ask(write(root, {"a.py": f"def hub():\n    leaf()\ndef leaf(): ...\nHOOKS = [hub]\n{callers}"}), "index")
    ask(root, "graph", "hub", "--depth", "0", "-o", "page.html")
    return root / "page.html"


def test_boxes_open_and_close_and_each_view_is_in_the_history(shop):
    with opened(exported(shop)) as page:
        find(page, "encode")
        first = sorted(ids(page))
        assert first == [CHECKOUT, "external::python::json.dumps", "lib/store.py::Store.save", ENCODE]
        assert "(item: str) -> str" in page.inner_text("#details") and "app/cart.py:6" in page.inner_text("#details")

        box(page, CHECKOUT).click()
        page.reload()
        assert sorted(ids(page)) == [*first, "main.py::main"] and texts(page, "#details h2") == ["checkout"]

        page.click("#show-coverage")
        page.click(".tile:has-text('lib/')")
        page.reload()
        assert "store.py" in page.inner_text("#coverage .tiles") and page.is_hidden("#calls")

        page.go_back(), page.go_back()
        page.wait_for_selector(".box.selected:has-text('checkout')")
        box(page, CHECKOUT).click()
        assert sorted(ids(page)) == first

        find(page, "disk.save")
        assert "app/cart.py:5 · inferred (dispatch)" in texts(page, ".edge.inferred")


def test_a_link_to_a_missing_symbol_says_so(shop):
    with opened(file := exported(shop)) as page:
        page.goto(f"{file.as_uri()}#{ENCODE}")
        page.wait_for_selector(".box.centre")
        assert centre(page) == [ENCODE]
        page.goto(f"{file.as_uri()}#old.py::encode")
        assert "no symbol “old.py::encode”" in page.inner_text("#missing") and ids(page) == []
        page.click("#details .row")
        assert centre(page) == [ENCODE]


def test_the_page_and_the_queries_agree_on_what_is_complete(shop):
    ask(shop, "index", "--precise", "--server", "ty", "--language", "python")
    index, seen = Index(shop), set()
    with opened(exported(shop)) as page:
        for name in (ENCODE, "lib/store.py::notify", "lib/store.py::Disk.save", "app/cart.py::finish"):
            find(page, name)
            wanted = [index.callers(name).complete, index.callees(name).complete]
            assert [text.startswith("No other") for text in texts(page, "#details .verdict")] == wanted
            assert page.locator(".centre circle").count() == (not wanted[0])
            seen |= {*enumerate(wanted)}
    assert len(seen) == 4 and index.callers("encode").complete

    with opened(exported(shop, "--path", "lib")) as page:
        find(page, "encode")
        assert "callers outside this cut-down page: 1" in page.inner_text("#callers-verdict")
        assert "cut down" in page.inner_text("#notice")


@pytest.mark.parametrize("width", [390, 1280, 1920])
def test_everything_drawn_is_on_the_screen(hub, width):
    with opened(hub, width) as page:
        frame = page.locator("#graph").bounding_box()
        drawn = [one.bounding_box() for one in page.locator(".box, .box circle").all()]
        assert len(drawn) > 15 and all(is_within(one, frame) for one in drawn)
        assert texts(page, ".more") == ["118 more callers"]
        for view in ("calls", "project", "coverage"):
            page.click(f"#show-{view}")
            assert page.evaluate("[document.body, $(address().view)].every((e) => e.scrollWidth <= innerWidth)")


def test_zoom_pan_and_fit_keep_what_the_pointer_is_on(hub):
    with opened(hub) as page:
        first = box(page, ids(page)[3])
        start = first.locator("rect").bounding_box()
        x, y = start["x"] + start["width"] / 2, start["y"] + start["height"] / 2

        def offset():
            now = first.locator("rect").bounding_box()
            return round(now["x"] + now["width"] / 2 - x), round(now["y"] + now["height"] / 2 - y)

        page.mouse.click(x, y)
        assert len(ids(page)) == 15 and offset() == (0, 0)
        page.mouse.wheel(0, -200)
        page.wait_for_function("camera.scale > 1.3")
        assert max(map(abs, offset())) <= 1

        page.mouse.down(), page.mouse.move(x + 70, y + 40, steps=3), page.mouse.up()
        assert offset() == pytest.approx((70, 40), abs=1) and len(ids(page)) == 15
        page.click("#fit")
        frame = page.locator("#graph").bounding_box()
        assert all(is_within(one.bounding_box(), frame) for one in page.locator(".box").all())

        page.click(".box.more")
        assert texts(page, ".more") == ["106 more callers"]
        page.eval_on_selector("#details", "(panel) => panel.scrollTop = 300")
        find(page, "f1")
        assert page.eval_on_selector("#details", "(panel) => panel.scrollTop") == 0


def test_gaps_are_counted_by_kind_and_all_can_be_reached(hub):
    ask(
        write(hub.parent, {"b.py": "import a, absent\nabsent.keep(a)\n" + "absent.get().hub()\n" * 20}),
        "index",
        "--precise",
        "--server",
        "ty",
    )
    answer = Index(hub.parent).callers("hub", limit=0)
    kinds = [gap["kind"] for gap in answer.gaps]
    with opened(exported(hub.parent)) as page:
        find(page, "hub")
        assert len({*kinds}) > 1 and f"{answer.gaps_total} gaps" in page.inner_text("#callers-verdict")
        assert {*texts(page, "#callers-verdict summary")} == {f"{kind} ({kinds.count(kind)})" for kind in kinds}
        for folded in page.locator("#callers-verdict details:not([open]) summary").all():
            folded.click()
        show_all(page)
        assert page.locator("#callers-verdict .gap").count() == answer.gaps_total


def test_search_takes_what_the_command_line_takes(root):
    ask(write(root, SITE), "index")
    forms = ["order", "Order", "views.py:5", "site.views.Order.total", "site.Order.total", "GET /orders/{id}"]
    with opened(exported(root)) as page:
        for form in forms:
            find(page, form)
            assert centre(page) == [Index(root).callers(form).result["symbol"]["id"]], form


def test_the_keyboard_reaches_everything(shop):
    with opened(exported(shop)) as page:

        def tab_to(selector):
            for _ in range(60):
                page.keyboard.press("Tab")
                if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                    return page.keyboard.press("Enter")
            raise AssertionError(f"Tab never reaches {selector}")

        page.keyboard.type("/encode"), page.keyboard.press("ArrowDown"), page.keyboard.press("Enter")
        assert centre(page) == [ENCODE]
        tab_to(f'.box[data-id="{CHECKOUT}"]')
        assert "main.py::main" in ids(page) and ids(page, ":focus") == [CHECKOUT]

        before = page.get_attribute("#scene", "transform")
        page.keyboard.press("ArrowLeft"), page.keyboard.press("+")
        assert page.get_attribute("#scene", "transform") != before

        tab_to("#details a.action")
        assert centre(page) == [CHECKOUT]
        tab_to("#show-coverage")
        tab_to("#coverage a.tile")
        assert len(texts(page, "#coverage .crumbs a")) == 2


def test_it_opens_on_entry_points_and_the_calls_between_folders(shop):
    ask(write(shop, SITE), "index")
    with opened(exported(shop)) as page:
        assert "GET /orders/{id}" in page.inner_text("#entries")
        assert texts(page, "#parts .tile:has(.name:text-is('app/')) summary") == ["3→ lib/"]
        page.click("#parts .name:text-is('app/')")
        assert texts(page, "#parts summary") == ["3→ /lib/"]


def test_coverage_has_the_figures_of_the_command_line(root):
    files = {
        "a.py": "def f(x):\n    x.one()\n    len(x), len(x)\n",
        "b.py": "def g(x):\n    x.one()\n    x.two()\n",
        "c.py": "print(1)\n",
        "init.lua": "unknown.call(other.call())\n",
        "Main.kt": "fun main() {}\n",
    }
    ask(write(root, files), "index", "--precise", "--server", "ty", "--language", "python")
    assert Index(root).status().result["total"]["coverage"] == 0.5
    with opened(exported(root)) as page:
        page.click("#show-coverage")
        assert "50.0%" in page.inner_text("#share") and "50.0%" in page.inner_text("#summary")
        assert "kotlin (1 file)" in page.inner_text("#unread")
        assert [text[:4] for text in texts(page, "#worst .row")][:2] == ["b.py", "a.py"]
        page.click("#worst .row")
        assert texts(page, "#coverage .gap code") == ["x.one()", "x.two()"]


def test_markup_stays_text(root, hostile):
    source, path, name = hostile
    ask(root, "graph", f"{path}::{name}", "--graph", source, "-o", "page.html")
    with opened(root / "page.html") as page:
        assert texts(page, "h2, pre") == [name, name] and sorted(ids(page)) == [f"{path}::{name}", f"{path}::plain"]
        page.click("#details .row"), page.reload()
        assert centre(page) == [f"{path}::plain"]
        page.click("#show-project"), page.click("#show-coverage")
        assert page.locator("img").count() == 0 and page.title() == "Call graph"

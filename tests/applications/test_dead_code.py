import lsp_indexer
from support import answers, projects
from support.projects import ask, ids

SPARE = """
def ping(): pong()
def pong(): ping(); helper()
def helper(): ...
def tested(): ...
# lsp-indexer: keep the night job imports it
def commented(): used_by_kept()
def used_by_kept(): ...
def listed(): ...
"""


def test_dead_clusters_are_listed_apart_from_what_tests_use_and_what_is_kept(shop):
    settings = 'servers = ["ty"]\n[keep]\n"shop/spare.py::list*" = "a plug-in calls it"\n'
    test = "from shop.spare import tested\n\ndef test_it():\n    tested()\n"
    projects.write(shop, {"shop/spare.py": SPARE, "tests/test_spare.py": test, "lsp-indexer.toml": settings})
    lsp_indexer.update(shop)

    found = ask(shop, "orphans", "--language", "python")

    answers.validate(found, "orphans")
    assert sorted(one["name"] for one in found["result"]["orphans"]) == ["helper", "ping", "pong"]
    assert ids(found["result"]["test_only"]) == ["shop/spare.py::tested"]
    assert {one["name"]: one["reason"] for one in found["result"]["kept"]} == {
        "commented": "the night job imports it",
        "listed": "a plug-in calls it",
    }


def test_a_kept_symbol_needs_a_reason(shop):
    projects.write(shop, {"lsp-indexer.toml": 'keep = ["load"]\n'})

    assert "gives each symbol a reason" in ask(shop, "orphans", code=2)["error"]["message"]


def test_a_go_library_with_an_init_function_is_still_a_library(tmp_path):
    source = "package codec\n\nfunc init() {}\nfunc Encode() { pack() }\nfunc pack() {}\nfunc spare() {}\nfunc _() {}\n"
    root = projects.write(tmp_path, {"go.mod": "module example.com/codec\n\ngo 1.22\n", "codec.go": source})
    lsp_indexer.index(root, precise=True)
    assert [o["name"] for o in lsp_indexer.Index(root).orphans().result["orphans"]] == ["spare", "Encode"]

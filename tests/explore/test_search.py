import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lsp_indexer.explore import vectors
from support import projects
from support.projects import ask, ids, run


@pytest.mark.parametrize(
    ("query", "mode", "name", "field"),
    [
        ("format price", "hybrid", "formatPrice", "name"),
        ("AddItem", "symbol", "add_item", "name"),
        ("who charges cards", "hybrid", "checkout", "doc"),
        ("quantity: int", "signature", "add_item", "signature"),
        ("処理", "hybrid", "checkout", "doc"),
        ('retry "twice"', "text", "checkout", "text"),
    ],
)
def test_each_mode_finds_and_says_where(index, query, mode, name, field):
    result = index.search(query, mode=mode, embeddings=False).result
    best = result["hits"][0]
    assert best["name"] == name and field in best["matched_in"]
    assert result["recommended_reads"][0] == {
        "file": best["file"],
        "start_line": best["lines"][0],
        "end_line": best["lines"][1],
    }


def test_filters_and_advice(index):
    assert ids(index.search("cart", kind="class", embeddings=False).result["hits"]) == ["shop/cart.py::Cart"]
    result = index.search("unused", public_only=True, path="shop", language="python").result
    assert (result["confidence"], result["hits"]) == ("none", []) and "--public-only" in result["try_next"][0]


def test_meaning_finds_what_shares_no_word(index):
    query = "take payment from a shopper"
    assert "checkout" not in [hit["name"] for hit in index.search(query, embeddings=False).result["hits"]]
    assert "checkout" in [hit["name"] for hit in index.search(query, mode="vector", limit=3).result["hits"]]
    assert index.search(query).result["fusion"].startswith("reciprocal rank")


def test_without_the_extra_hybrid_works_and_says_so(index, monkeypatch):
    monkeypatch.setattr(vectors, "is_available", lambda: False)
    result = index.search("format price").result
    assert result["hits"][0]["name"] == "formatPrice" and "not installed" in result["fusion"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    st.lists(
        st.sampled_from(['"', "*", "-", "AND", "NEAR(", "name:", "^", "日本", "\0", "\udc80", " ", "'", "%"])
        | st.text(max_size=4)
    ).map("".join)
)
def test_any_text_is_a_query(index, query):
    for mode in ("hybrid", "symbol", "signature", "text"):
        result = index.search(query, mode=mode, embeddings=False).result
        assert (result["confidence"] == "none") == (result["hits_total"] == 0)


@pytest.mark.parametrize("words", [[], [""], ["-"], ["-x"], ["--", "--limit"], ['"a" AND *']])
def test_the_command_takes_any_query(index, root, words):
    done = run(root, "search", "--no-embeddings", *words)
    assert done.returncode == 0 and "confidence" in done.stdout


def test_search_follows_the_index_and_survives_its_cache(index, root):
    assert not index.search("refund").result["hits"]
    ask(projects.write(root, {"new.py": "def refund(): ...\n"}), "update")
    assert index.search("refund").result["confidence"] == "high"
    cache = root / ".lsp-indexer/queries.search-bodies.sqlite"
    cache.write_bytes(cache.read_bytes()[:9000])
    assert ids(index.search("refund").result["hits"]) == ["new.py::refund"]


def test_symbol_and_explain(index):
    assert ids(index.symbol("shop/cart.py:13").result["symbols"]) == ["shop/cart.py::Cart.total"]
    (target, *_) = index.explain("formatPrice").result["targets"]
    assert ids(target["callers"]) == ["shop/cart.py::Cart.total"] and ids(target["tests"]) == [
        "test_cart.py::test_checkout"
    ]

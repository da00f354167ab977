from hypothesis import given
from hypothesis import strategies as st

from lsp_indexer_servers import positions, uris

LINE = st.text(st.characters(codec="utf-8", exclude_characters="\n"))
PART = st.text(st.characters(codec="utf-8", exclude_characters="/\\\0"), min_size=1)
PATH = st.lists(PART, min_size=1, max_size=4).map("/".join)


@given(LINE, LINE)
def test_columns_are_utf16_units_both_ways(before, after):
    line, units = (before + after).encode(), len(before.encode("utf-16-le")) // 2
    assert positions.utf16_column(line, len(before.encode())) == units
    assert positions.byte_column(line, units) == len(before.encode())


@given(*[st.tuples(st.integers(0, 10**7), st.integers(0, 10**6))] * 2)
def test_packed_positions_keep_their_order_and_parts(a, b):
    assert (positions.pack(*a) < positions.pack(*b)) == (a < b)
    assert positions.to_lsp(positions.pack(*a)) == {"line": a[0], "character": a[1]}
    assert positions.from_lsp(positions.to_lsp(positions.pack(*a))) == positions.pack(*a)


@given(PATH)
def test_paths_survive_being_uris(path):
    for absolute, windows in ((f"/{path}", False), (f"C:/{path}", True), (f"//host/{path}", True)):
        uri = uris.to_uri(absolute, windows=windows)
        assert uri.isascii() and not set(uri) & set(" #?")
        assert uris.to_path(uri, windows=windows) == absolute


def test_servers_spell_uris_in_their_own_ways():
    assert uris.to_path("file:///c%3A/a%20b/%5Bid%5D.ts", windows=True) == "C:/a b/[id].ts"
    assert uris.to_path("file:/a/b%20c.java", windows=False) == "/a/b c.java"
    assert uris.to_path("file:/c:/a.java", windows=True) == "C:/a.java"
    assert uris.to_path("file:///a/[id]/@x.ts", windows=False) == "/a/[id]/@x.ts"

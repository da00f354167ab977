from lsp_indexer_graph import reasons


def test_an_escape_is_told_with_its_place():
    value = reasons.escaped("a|b: c.py", 7, "is handed to a library: os.walk")
    assert reasons.exit_of(value) == ("a|b: c.py", 7, "is handed to a library: os.walk")
    assert reasons.sentence(value) == "is handed to a library: os.walk, at a|b: c.py:7"

import shutil
import subprocess

import lsp_indexer
from support import projects
from support.projects import ask, run

FILE = "lsp-indexer.notes.jsonl"


def test_the_same_source_and_id_is_the_same_note(index, root):
    add = ["notes", "add", "checkout", "--source", "scanner", "--external-id", "7", "--note"]
    results = [ask(root, *add, text, "--data", '{"a": 1}')["result"] for text in ("slow", "slow", "slower\n\u2028")]

    assert [result["status"] for result in results] == ["created", "unchanged", "updated"]
    (note,) = index.notes().result["notes"]
    assert (note["note"], note["data"]) == ("slower\n\u2028", {"a": 1})
    ask(root, "notes", "remove", note["id"]), ask(root, "notes", "remove", note["id"], code=3)
    assert "not JSON" in ask(root, *add, "x", "--data", "{", code=2)["error"]["message"]


def test_notes_saved_again_as_utf_16_are_read_and_added_to(index, root):
    ask(root, "notes", "add", "checkout", "--note", "é")
    saved = (root / FILE).read_text().replace("\n", "\r\n").encode("utf-16")
    (root / FILE).write_bytes(saved + b"x")
    assert "one encoding" in ask(root, "notes", "add", "checkout", "--note", "b", code=2)["error"]["message"]
    assert (root / FILE).read_bytes() == saved + b"x"

    (root / FILE).write_bytes(saved)
    ask(root, "notes", "add", "checkout", "--note", "b")
    assert [note["note"] for note in index.notes().result["notes"]] == ["é", "b"]
    assert len((root / FILE).read_text("utf-8").splitlines()) == 2


def test_notes_show_in_context_impact_and_review(index, root):
    ask(root, "notes", "add", "checkout->formatPrice", "--note", "rounds twice")
    projects.commit(root)
    projects.write(root, {"shop/money.py": (root / "shop/money.py").read_text().replace("str(amount)", "repr(amount)")})

    for command in (["context", "checkout"], ["impact", "formatPrice"], ["review"], ["review", "--format", "markdown"]):
        assert "rounds twice" in run(root, *command).stdout


def test_a_note_follows_its_symbol_and_outlives_it(root):
    go = "package m\n\nfunc init() {\n\tprintln(1)\n}\n"
    lsp_indexer.index(projects.write(root, {"a.go": go}))
    lsp_indexer.Index(root).add_note("init", "the first")

    for files, target, orphaned in (
        ({"a.go": go.replace("m\n", "m\n\nfunc init() {}\n", 1)}, "a.go::init#2", False),
        ({"a.go": None, "b.go": go}, "b.go::init", False),
        ({"b.go": "package m\n"}, "a.go::init", True),
    ):
        shutil.rmtree(root / ".lsp-indexer")
        lsp_indexer.index(projects.write(root, files))
        (note,) = lsp_indexer.Index(root).notes().result["notes"]
        assert (note["target"], note["orphaned"]) == (target, orphaned)


def test_concurrent_writers_and_unreadable_lines_lose_nothing(index, root):
    projects.write(root, {FILE: '<<<<<<< ours\n{"format": 9, "id": "later"}\n'})
    command = [*projects.COMMAND, "notes", "add", "Cart", "--note"]
    writers = [subprocess.Popen([*command, str(n)], cwd=root, stdout=subprocess.DEVNULL) for n in range(8)]

    assert [writer.wait() for writer in writers] == [0] * 8
    answer = index.notes("shop/cart.py")
    assert sorted(note["note"] for note in answer.result["notes"]) == list("01234567")
    assert [gap["line"] for gap in answer.gaps] == [1, 2] and (root / FILE).read_text().startswith("<<<<<<< ours\n{")

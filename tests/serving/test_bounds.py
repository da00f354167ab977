import json

import pytest

import lsp_indexer
from support import mcp, projects

MOST = 4000 * 3.3


def pages(agent, tool, part, **arguments):
    """Every reply, from the first to the last page of one list."""
    while True:
        text = agent.text(tool, **arguments)
        assert len(text.encode()) <= arguments.get("max_tokens", 4000) * 3.3
        yield (reply := json.loads(text))
        if not (onward := [cursor for cursor in reply.get("next", ()) if cursor.startswith(f"{part}:")]):
            return
        arguments["cursor"] = onward[0]


@pytest.mark.long
def test_five_thousand_callers_come_in_bounded_pages(root):
    files = {
        f"m{n}.py": "from hub import hub\n" + "".join(f"def f{i}(): hub()\n" for i in range(100)) for n in range(50)
    }
    files |= {
        "hub.py": "def hub(): ...\n\ndef guess(x): x.hub()\ndef keep(): return [hub]\n",
        "lsp-indexer.toml": 'servers = ["ty"]',
    }
    lsp_indexer.index(projects.write(root, files), precise=True)
    projects.write(root, {"new.py": "hub()\n"})
    with mcp.serving(root, "--no-watch") as agent:
        for limit in (10**30, 0, -1, 100):
            for tool, part in (("callers", "callers"), ("impact", "symbols")):
                text = agent.text(tool, symbol="hub.py::hub", limit=limit)
                reply = json.loads(text)
                assert MOST * 0.8 < len(text) <= MOST
                total, shown = reply["result"][f"{part}_total"], len(reply["result"][part])
                assert total >= 5000 and f"{part}:{shown}/{total}" in reply["next"]
                assert (reply["complete"], reply["stale"]) == (False, 1)
                assert {gap["kind"] for gap in reply["gaps"]} == {"truncated", "unresolved", "escapes", "unread"}
        replies = list(pages(agent, "callers", "callers", symbol="hub.py::hub", max_tokens=25_000))
        whole = lsp_indexer.Index(root).callers("hub.py::hub", limit=0)
        assert [caller for reply in replies for caller in reply["result"]["callers"]] == whole.result["callers"]
        assert all(len({gap["kind"] for gap in reply["gaps"]}) == 4 and reply["stale"] == 1 for reply in replies)
        assert len(agent.text("callers", symbol="hub.py::hub", limit=0, max_tokens=10**9)) <= 25_000 * 3.3
        assert len(agent("callers", symbol="hub.py::hub", limit=3, cursor="callers:3/5000")["result"]["callers"]) == 3

        errors = [reply["error"] for reply in pages(agent, "callers", "candidates", symbol="f7", max_tokens=500)]
        assert sorted(c for error in errors for c in error["candidates"]) == sorted(f"m{n}.py::f7" for n in range(50))


@pytest.mark.long
def test_no_tool_passes_its_bound_whatever_is_large(root):
    name = "very_" * 60
    body = "".join(f"    hub()  # 支払い {n}\n" for n in range(3000))
    files = {
        "hub.py": f'def hub():\n    """{"word " * 3000}"""\n\n\ndef long():\n{body}    return "{"x" * 900}"\n',
        "test_hub.py": "import hub\n" + "".join(f"def test_{name}{n}(): hub.hub()\n" for n in range(300)),
        "test_other.py": "def test_other(): ...\n",
        "lsp-indexer.toml": '[[rules]]\nname = "Keep out"\nfrom = "test_hub.py"\nto = "hub.py::hub"\n',
        **{f"folder{n}/same.py": "def twin(x): x.hub()\n" for n in range(300)},
    }
    projects.commit(projects.write(root, files))
    projects.write(root, {"hub.py": files["hub.py"].replace("def hub()", "def hub(a)")})
    lsp_indexer.index(root)
    lsp_indexer.Index(root).add_note("hub.py::hub", "note " * 2000, data=list(range(5000)))
    given = {"symbol": "hub.py::hub", "query": "hub", "file": "test_hub.py", "source": "long", "target": "hub.py::hub"}
    given["action"] = "rename"
    with mcp.serving(root, "--no-watch", "--profile", "full") as agent:
        for tool in (tool for tool in agent.tools() if "max_tokens" in tool.input_schema["properties"]):
            arguments = {name: given[name] for name in tool.input_schema.get("required", ())}
            for tokens in (1000, 4000):
                text = agent.text(tool.name, **arguments, max_tokens=tokens)
                assert json.loads(text)["ok"] and len(text.encode()) <= tokens * 3.3, (tool.name, tokens, text[:300])

        caller = agent("callers", symbol="hub.py::hub")["result"]["callers"][0]
        assert caller["lines_total"] == 3000 > len(caller["lines"])
        texts = [r["result"]["sources"][0]["text"] for r in pages(agent, "source", "text", symbol="long")]
        assert len(texts) > 1 and "".join(texts) == lsp_indexer.Index(root).source("long").result["sources"][0]["text"]
        review = agent("review")["result"]
        whole = lsp_indexer.Change(root).review().result
        for key in ("commands", "likely_commands"):  # whole, or counted and absent
            shown, every = ([entry["command"] for entry in result[key]] for result in (review, whole))
            assert shown == every or (shown, review[f"{key}_total"]) == ([], len(every))
        first = agent("callers", symbol="hub.py::hub")
        rest = pages(agent, "callers", "gaps", symbol="hub.py::hub", cursor=first["next"][-1])
        seen = {(gap["file"], gap["reason"]) for reply in rest for gap in reply["gaps"]}
        assert seen >= {(g["file"], g["reason"]) for g in lsp_indexer.Index(root).callers("hub.py::hub", limit=0).gaps}

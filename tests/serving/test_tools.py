import json
import re
import subprocess
import urllib.error
import urllib.request

import pytest

import lsp_indexer
from lsp_indexer_cli import main, playbook
from support import faults, mcp, projects, tools

# A tool, its arguments, and the command that must give the same.
SAME = [
    ("map", {"max_tokens": 1000, "detail": "signatures"}, "map --max-tokens 900 --detail signatures"),
    ("search", {"query": "price", "kind": "function"}, "search price --kind function"),
    ("search", {"query": "支払い", "mode": "text"}, "search 支払い --mode text"),
    ("context", {"symbol": "total"}, "context total"),
    ("source", {"symbol": "shop.py", "collapse": True}, "source shop.py --collapse"),
    ("callers", {"symbol": "total"}, "callers total"),
    ("callees", {"symbol": "total"}, "callees total"),
    ("impact", {"symbol": "price", "depth": 1}, "impact price --depth 1"),
    ("review", {}, "review"),
    ("status", {}, "status"),
    ("docs", {}, "agent playbook"),
    ("plan", {"action": "rename", "symbol": "price"}, "plan rename price"),
    ("refs", {"symbol": "price"}, "refs price"),
    ("path", {"source": "test_total", "target": "price"}, "path test_total price"),
    ("symbol", {"symbol": "shop.py:7"}, "symbol shop.py:7"),
    ("explain", {"query": "price"}, "explain price"),
    ("outline", {"file": "shop.py"}, "outline shop.py"),
    ("tokens", {"symbol": "shop.py"}, "tokens shop.py"),
    ("deps", {"file": "shop.py"}, "deps shop.py"),
    ("traverse", {"symbol": "price", "direction": "in", "edges": "calls,contains"}, None),
    ("architecture", {}, "architecture"),
    ("hotspots", {"path": "shop.py"}, "hotspots --path shop.py"),
    ("orphans", {}, "orphans"),
    ("coverage", {"path": "shop.py"}, "coverage shop.py"),
    ("diff", {"base": "HEAD"}, "diff --since HEAD"),
    ("tests", {}, "tests"),
    ("tests", {"symbol": "price"}, "tests price"),
    ("risk", {"symbol": "price"}, "risk price"),
    ("check", {}, "check"),
    ("audit", {}, "audit"),
    ("notes", {}, "notes list"),
    ("entries", {"kind": "route"}, "entries --kind route"),
]


def test_each_tool_gives_its_commands_json(project, capsys):
    def command(words):
        assert main.run([*words.split(), "--root", str(project), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    projects.write(project, {"shop.py": (project / "shop.py").read_text().replace("amount: int", "amount: int, sign")})
    lsp_indexer.update(project)
    with mcp.serving(project, "--no-watch", env={"LSP_INDEXER_PROFILE": "full"}) as agent:
        added = agent("add_note", symbol="price", note="rounds", data='{"n": 1}', source="t", external_id="1")
        for tool, arguments, words in SAME:
            assert agent(tool, **arguments) == command(words or "traverse price --direction in --edge calls,contains")
        assert agent("review")["result"]["broken_callers"][0]["id"] == "shop.py::total"
        removed = agent("remove_note", id=added["result"]["note"]["id"])
        assert command('notes add price --note rounds --data {"n":1} --source t --external-id 1') == added
        assert command(f"notes remove {added['result']['note']['id']}") == removed
        assert {tool.name for tool in agent.tools()} == {row[0] for row in SAME} | {"add_note", "remove_note"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_listing_is_small_and_suits_strict_clients(project, mode):
    with mcp.serving(project, "--no-watch", mode=mode) as agent:
        listing = [tool.model_dump(by_alias=True, exclude_none=True) for tool in agent.tools()]
        assert agent.client.instructions == playbook.brief() and len(playbook.brief().encode()) < 2048
    assert len(listing) == 12 and len(json.dumps(listing)) < 9000
    assert all(f"`{tool['name']}`" in playbook.brief() for tool in listing if tool["name"] != "docs")
    with mcp.serving(project, "--no-watch", "--profile", "full", mode=mode) as agent:
        for tool in agent.tools():
            assert re.search(r"`\w+`", tool.description), "it names a signal to check"
            assert tool.input_schema.keys() <= {"type", "properties", "required"}
            for argument in tool.input_schema["properties"].values():
                assert argument["type"] in ("string", "integer", "boolean") and argument["description"]
                assert argument.keys() <= {"type", "description", "enum"}


def test_an_error_says_what_to_call_next(project):
    with mcp.serving(project, "--no-watch") as agent:
        missing = agent("callers", symbol="prise")["error"]
        assert missing["candidates"] == ["shop.py::price"] and "`search`" in missing["hint"]
        assert "symbol, limit" in agent("callers", name="price")["error"]["hint"]
        assert "`symbol` is missing" in agent("callers")["error"]["message"]
        assert "integer" in agent("callers", symbol="price", limit="many")["error"]["message"]
        assert "without `cursor`" in agent("callers", symbol="price", cursor="callers:1/9")["error"]["hint"]
        assert "lsp-indexer risk" in agent("risk", symbol="price")["error"]["hint"]
        assert len(agent.text("callers", symbol="x" * 100_000)) < 2000
        assert agent("callers", symbol="price", limit="5", cursor=None)["result"]["callers_total"] == 1


def test_a_stored_graph_is_served_read_only(project, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    stored = projects.graph_path(project).rename(elsewhere / "g.graphml")
    with mcp.serving(elsewhere, "--graph", stored, "--profile", "full") as agent:
        reply = agent("callers", symbol="price")
        assert projects.ids(reply["result"]["callers"]) == ["shop.py::total"] and reply["stale"] is None
        assert not {"add_note", "review", "source"} & {tool.name for tool in agent.tools()}
        assert agent("add_note", symbol="price", note="x")["error"]["code"] == "usage"
    assert list(elsewhere.iterdir()) == [stored]
    assert projects.run(elsewhere, "serve", "--graph", "none.graphml", input="").returncode == 4


def test_http_answers_on_the_loopback_alone(project):
    command = [*projects.COMMAND, "serve", "--http", "--port", "0", "--no-watch"]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            for mode in ("auto", "legacy"):
                with mcp.connected(url, mode=mode) as agent:
                    assert agent("callers", symbol="price") == projects.ask(project, "callers", "price")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for header in ({"Origin": "http://example.com"}, {"Host": "example.com"}):
                with pytest.raises(urllib.error.HTTPError) as refusal:
                    direct.open(urllib.request.Request(url, b"{}", {"Content-Type": "application/json", **header}))
                assert refusal.value.code in (403, 421)
            taken = projects.run(project, "serve", "--http", "--no-watch", "--port", url.split(":")[2].split("/")[0])
            assert taken.returncode == 2 and "--port" in taken.stderr
        finally:
            faults.terminate(server)


TYPESCRIPT = """
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
(async () => {
  const [command, ...args] = JSON.parse(process.argv[1]);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  const { tools } = await client.listTools();
  const reply = await client.callTool({ name: "callers", arguments: { symbol: "price" } });
  console.log(JSON.stringify([tools.length, JSON.parse(reply.content[0].text)]));
  await client.close();
})();
"""


def test_the_typescript_sdk_is_served(project):
    server = json.dumps([*projects.COMMAND, "serve", "--no-watch", "--root", str(project)])
    done = subprocess.run(
        ["node", "-e", TYPESCRIPT, server], cwd=tools.node_modules().parent, capture_output=True, text=True, timeout=60
    )
    assert json.loads(done.stdout or "null") == [12, projects.ask(project, "callers", "price")], done.stderr


def test_each_tool_has_a_text_form(project):
    with mcp.serving(project, "--no-watch", "--profile", "full", "--format", "text") as agent:
        for tool, arguments, _ in (row for row in SAME if row[0] not in ("docs", "tokens")):
            text = agent.text(tool, **arguments)
            assert "omplete" in text and not text.startswith("{"), (tool, text)
        assert agent.text("callers", symbol="price").split("\n") == [
            line for line in projects.run(project, "callers", "price").stdout.split("\n") if line
        ]
        assert agent("callers", symbol="price", format="json") == projects.ask(project, "callers", "price")

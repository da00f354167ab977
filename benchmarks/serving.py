"""The latency of a warm MCP server on Django, against the same questions as commands. See docs/performance.md."""

from __future__ import annotations

import asyncio
import json
import os
import random
import statistics
import time
from pathlib import Path

import common
import psutil
from mcp import Client, StdioServerParameters

import lsp_indexer

QUESTIONS = 200
COMMANDS = 40


async def warm(code: Path, tool: str, symbols: list[str]) -> list[float]:
    """The round trip through the official client. No symbol is asked about twice."""
    server = StdioServerParameters(command=common.INDEXER, args=["serve"], cwd=code, env=common.environment(code))
    async with Client(server) as client:
        await client.call_tool(tool, {"symbol": "django/utils/text.py::slugify"})
        while psutil.cpu_percent(3) > 20:  # the watcher is reading the project
            pass
        times = []
        for symbol in symbols:
            started = time.perf_counter()
            reply = await client.call_tool(tool, {"symbol": symbol})
            times.append(time.perf_counter() - started)
            assert not reply.is_error and json.loads(reply.content[0].text)["stale"] == 0
        return times


def one_shot(code: Path, tool: str, symbol: str) -> float:
    started = time.perf_counter()
    common.indexer(code, tool, symbol, "--json")
    return time.perf_counter() - started


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    code = common.corpus(common.arguments(__doc__).parse_args().work, "django")
    common.indexer(code, "index", "--precise", "--server", "ty")
    graph = lsp_indexer.Index(code).to_networkx()
    called = {target for _, target, kind in graph.edges(data="kind") if kind == "calls"}
    functions = sorted(name for name in called if graph.nodes[name]["kind"] in ("function", "method"))
    symbols = random.Random(1).sample(functions, QUESTIONS)
    common.row("Tool", "Median", "95th percentile", "The command's median", "Median against it", "95th against median")
    common.row(*["---"] * 6)
    for tool in ("callers", "impact"):
        times = asyncio.run(warm(code, tool, symbols))
        command = statistics.median(one_shot(code, tool, symbol) for symbol in symbols[:COMMANDS])
        figures = statistics.median(times), statistics.quantiles(times, n=20)[-1], command
        common.row(
            f"`{tool}`",
            *(f"{1000 * figure:,.1f} ms" for figure in figures),
            f"{figures[0] / command:.3f}",
            f"{figures[1] / figures[0]:.1f}",
        )


if __name__ == "__main__":
    main()

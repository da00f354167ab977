"""Drive the real MCP server with the official client, from plain tests."""

import json
import os
import sys
from contextlib import contextmanager

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from . import faults, projects


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def text(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert len(result.content) == 1 and result.structured_content is None, "a reply is sent once"
        assert result.is_error == result.content[0].text.startswith('{"schema":1,"ok":false')
        return result.content[0].text

    def __call__(self, tool, **arguments):
        return json.loads(self.text(tool, **arguments))

    def settled(self):
        """Wait for the index to be precise and current."""
        return faults.wait_until(lambda: (r := self("status"))["ok"] and "indexing" not in r and not r["stale"] and r)


@contextmanager
def connected(server, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
        yield Agent(portal, client)


def serving(root, *flags, env=None, **options):
    arguments = [*projects.COMMAND[1:], "serve", *map(str, flags)]
    env = {**os.environ, **(env or {})}
    return connected(StdioServerParameters(command=sys.executable, args=arguments, cwd=root, env=env), **options)


def running(word):
    """This test's descendants that have the word as an argument, guards left out."""
    found = []
    for process in faults.alive(faults.descendants(os.getpid())):
        try:
            words = process.cmdline()
        except psutil.Error:
            continue
        found += [process] if word in words and not any(w.endswith("guard.py") for w in words) else []
    return found

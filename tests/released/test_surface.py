"""Everything that 17aae80 released is still there: commands, JSON fields, MCP tools and Python signatures."""

import pytest

import lsp_indexer
from released import surface
from released.compatibility import call_breaks, schema_breaks


def test_commands_and_their_flags():
    assert list(call_breaks(surface.recorded("commands"), surface.commands())) == []


def test_json_fields(root):
    released, current = surface.recorded("schema"), surface.schema(root)
    commands = [name for name in released if name.islower()]
    assert {"callers", "review", "agent", "error"} <= set(commands)
    assert [found for command in commands for found in schema_breaks(released, current, command)] == []


@pytest.mark.parametrize("profile", surface.PROFILES)
def test_mcp_tools(root, profile):
    assert list(call_breaks(surface.recorded(f"tools-{profile}"), surface.tools(root, profile))) == []


def test_python_signatures():
    assert list(call_breaks(surface.recorded("python"), surface.python())) == []


def test_the_attributes_of_an_error():
    error = lsp_indexer.IndexerError("usage", "What.", "How.", ("a",))
    assert (error.code, error.message, error.hint, error.candidates) == ("usage", "What.", "How.", ["a"])
    assert isinstance(error, Exception) and str(error) == "What."

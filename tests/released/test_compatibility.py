"""The comparisons accept growth and a new style, and nothing else."""

import pytest

from released.compatibility import call_breaks, schema_breaks

FLAG = {"type": "str", "spellings": ["--mode", "-m"], "default": "a", "choices": ["a", "b"], "env": "MODE"}
TEXT, NULL = {"type": "string"}, {"type": "null"}


@pytest.mark.parametrize(
    ("current", "breaks"),
    [
        ({"run": {"--mode": FLAG, "--new": {"type": "flag"}}, "new": {"0": {"required": True}}}, False),
        ({"run": {"--way": FLAG | {"spellings": ["--way", "--mode", "-m"], "choices": ["a", "b", "c"]}}}, False),
        ({}, True),
        ({"run": {}}, True),
        ({"run": {"--mode": FLAG, "0": {"required": True}}}, True),
        *(
            ({"run": {"--mode": FLAG | {fact: value}}}, True)
            for fact, value in {
                "type": "int",
                "spellings": ["--mode"],
                "default": "b",
                "choices": ["a"],
                "env": None,
                "required": True,
                "min": 1,
                "position": 1,
            }.items()
        ),
    ],
)
def test_calls(current, breaks):
    assert any(call_breaks({"run": {"--mode": FLAG}}, current)) == breaks


def holding(field, name="Row", required=("field",)):
    row = {"type": "object", "required": required, "properties": {"field": field} if field else {}}
    return {"run": {"type": "array", "items": {"$ref": f"#/$defs/{name}"}}, name: row}


@pytest.mark.parametrize(
    ("old", "current", "breaks"),
    [
        (TEXT, holding(TEXT | {"title": "Field"}, name="Renamed"), False),
        (TEXT, holding({"enum": ["a", "b"]}), False),
        ({"anyOf": [TEXT, NULL]}, holding({"type": ["null", "string"]}), False),
        ({"enum": [1]}, holding({"const": 1, "type": "integer"}), False),
        ({"enum": ["a"]}, holding({"enum": ["a", "b"]}), False),
        ({"$ref": "#/$defs/Row"}, holding({"$ref": "#/$defs/Row"}), False),
        (TEXT, {}, True),
        (TEXT, holding(None), True),
        (TEXT, holding(TEXT, required=()), True),
        (TEXT, holding({"type": "integer"}), True),
        (TEXT, holding({"anyOf": [TEXT, NULL]}), True),
        ({"enum": ["a", "b"]}, holding({"enum": ["a"]}), True),
        ({"enum": ["a"]}, holding(TEXT), True),
    ],
)
def test_schemas(old, current, breaks):
    assert any(schema_breaks(holding(old), current, "run")) == breaks

"""List the ways in which a surface breaks a released one. One that has only grown breaks nothing."""

import json
import math

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def _includes(old, new):
    return set(old or ()) <= set(new or ())


# How a fact about a parameter may change. Any other must stay as it is. None is a fact that is absent.
_ALLOWED = {
    "spellings": _includes,
    "negations": _includes,
    "choices": lambda old, new: new is None or (old is not None and _includes(old, new)),
    "required": lambda old, new: old or not new,
    "repeatable": lambda old, new: new or not old,
    "env": lambda old, new: old in (None, new),
    "min": lambda old, new: new is None or new <= (-math.inf if old is None else old),
    "max": lambda old, new: new is None or new >= (math.inf if old is None else old),
}


def call_breaks(released, current):
    """For commands, tools and Python callables: each maps a name to its parameters, and those to their facts."""
    for name, parameters in released.items():
        if name not in current:
            yield f"{name} is gone"
            continue
        known = {spelling: key for key, facts in current[name].items() for spelling in facts.get("spellings", [key])}
        for key, old in parameters.items():
            if key not in known:
                yield f"{name}: {key} is gone"
                continue
            new = current[name][known[key]]
            for fact in sorted((old.keys() | new.keys()) - ({"default"} if old.get("required") else set())):
                was, now = old.get(fact), new.get(fact)
                if not (_ALLOWED[fact](was, now) if fact in _ALLOWED else json.dumps(was) == json.dumps(now)):
                    yield f"{name}: {key}: {fact} was {was!r}, and is {now!r}"
        for key in current[name].keys() - {known.get(key) for key in parameters}:
            if current[name][key].get("required"):
                yield f"{name}: {key} is new and required"


def _alternatives(schema, definitions):
    """The schemas that a value may match, each with one `type`, and with no reference, union or `const`."""
    schema = {} if schema is True else schema
    if "$ref" in schema:
        return _alternatives(definitions[schema["$ref"].removeprefix("#/$defs/")], definitions)
    if union := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return [found for member in union for found in _alternatives(member, definitions)]
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        return [{"type": _JSON_TYPES[type(value)]} | ({} if value is None else {"is": value}) for value in values]
    types = schema.get("type", "any")
    return [schema | {"type": name} for name in ([types] if isinstance(types, str) else types)]


def schema_breaks(released, current, command):
    """Both are the `$defs` of a schema. Only the name of the command's own definition has to stay."""

    def compare(old_schema, new_schema, path, above):
        if (pair := (id(old_schema), id(new_schema))) in above:  # a recursive type
            return
        old, new = _alternatives(old_schema, released), _alternatives(new_schema, current)
        old_types, new_types = ({one["type"] for one in side} for side in (old, new))
        if old_types != new_types:
            yield f"{path} was {sorted(old_types)}, and is {sorted(new_types)}"
            return
        for one in old:
            options = [other for other in new if other["type"] == one["type"]]
            if "is" not in one:
                yield from min((list(inside(one, other, path, above | {pair})) for other in options), key=len)
            elif not any(other.get("is") == one["is"] for other in options):
                yield f"{path} has lost the value {one['is']!r}"

    def inside(old, new, path, above):
        for name, field in old.get("properties", {}).items():
            if name not in new.get("properties", {}):
                yield f"{path}.{name} is gone"
                continue
            if name in old.get("required", ()) and name not in new.get("required", ()):
                yield f"{path}.{name} is no longer required"
            yield from compare(field, new["properties"][name], f"{path}.{name}", above)
        for key in ("items", "additionalProperties"):
            if key in old:
                yield from compare(old[key], new.get(key) or {}, f"{path}[]", above)

    if command not in current:
        return [f"{command} is gone"]
    return list(compare(released[command], current[command], command, frozenset()))

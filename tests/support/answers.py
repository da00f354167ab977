"""Check an answer against the schema of its command."""

from functools import cache

from jsonschema.validators import validator_for

from lsp_indexer.api import schemas


@cache
def _validator():
    """Checking the schema itself takes a second, so it is done once."""
    document = schemas.document()
    kind = validator_for(document)
    kind.check_schema(document)
    return kind(document)


def validate(answer, command):
    _validator().evolve(schema={"$ref": f"#/$defs/{command}"}).validate(answer)

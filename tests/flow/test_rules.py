import ast

import pytest

from lsp_indexer.flow.checking import check
from lsp_indexer.flow.models import Models, Rule
from lsp_indexer.languages import libraries


@pytest.mark.parametrize("group", sorted(path.name for path in libraries.folder().iterdir()))
def test_every_shipped_rule_can_be_applied(group):
    models = Models(libraries.catalogue_of(group).shipped)
    assert models.all_rules()
    for rule in models.all_rules():
        check(rule)
        for node in (node for step in (*rule.steps, rule.result) for node in ast.walk(step)):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "function":
                assert models.of(node.args[0].value), ast.unparse(node)


@pytest.mark.parametrize(
    ("does", "message"),
    [("keep(other)", "cannot say `other`"), ("keep()", "missing a required argument"), ("x + x", "cannot say `x . x`")],
)
def test_a_rule_that_makes_no_sense_is_refused(does, message):
    with pytest.raises(ValueError, match=message):
        check(Rule(takes="x", does=does))

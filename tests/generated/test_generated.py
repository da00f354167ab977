"""A few generated programs in each language. benchmarks/generated.py runs more, and writes out one that fails."""

import pytest
from generator.judging import judge
from generator.programs import FAMILY, generate

from lsp_indexer_servers.places import cache_dir

SEEDS = range(7100, 7100 + FAMILY)  # these use libraries but no reflection, which could excuse every miss


@pytest.mark.parametrize(("language", "server"), [("python", "ty"), ("javascript", None), ("go", None)])
def test_complete_answers_hold_every_call_whatever_the_files_are_named(language, server):
    verdict = judge(language, [generate(language, seed) for seed in SEEDS], cache_dir() / "test-tools", server)
    findings = [*verdict.lies, *verdict.unstable]
    if findings:
        pytest.fail("\n".join(map(str, findings)), pytrace=False)
    assert verdict.counts["target complete"], "where no answer is complete, none can lie"

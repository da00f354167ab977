"""Read exports with their own formats' readers."""

import csv
import json
import os
import subprocess
from pathlib import Path

from support import tools

SCIP_MODULES = os.environ.get("SCIP_NODE_MODULES") or Path(__file__).parents[2] / ".venv/scip/node_modules"


def table(path):
    with open(path, newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def decoded(path):
    definition = Path(SCIP_MODULES, "@sourcegraph/scip-typescript/dist/src/scip.js")
    assert definition.is_file(), "Run scripts/test, which installs SCIP's protobuf definition."
    script = """const [definition, file] = process.argv.slice(1);
        console.log(JSON.stringify(require(definition).scip.Index.deserialize(fs.readFileSync(file)).toObject()))"""
    return json.loads(subprocess.run(["node", "-e", script, definition, path], capture_output=True, check=True).stdout)


def loaded_by_jgrapht(path):
    """The nodes' `id` attributes, and the number of edges."""
    command = ["java", "-cp", tools.jgrapht() / "*", Path(__file__).with_name("LoadGraph.java"), path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    *ids, edges = done.stdout.splitlines()
    return set(ids), int(edges)

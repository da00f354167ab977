"""jdtls, set up as the docs say."""

import os
import re
from pathlib import Path

import pytest

from support import faults, projects, tools

JAVA = """
-- src/shop/Shape.java --
package shop;
public abstract class Shape {
    abstract int area();
    int twice() { return 2 * area(); }
    static <T> T same(T value) { return value; }
}
-- src/shop/Box.java --
package shop;
public class Box extends Shape {
    static final Box UNIT = new Box(1);
    Box(int side) {}
    int area() { return 1; }
    Box grown() { return this; }
    int chained() {
        return same(UNIT)
            .grown()
            .twice();
    }
}
"""
BOX, SHAPE = "src/shop/Box.java::Box", "src/shop/Shape.java::Shape"


@pytest.mark.long
def test_jdtls_gives_each_call_on_the_line_of_its_name(root, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/adding-a-language.md").read_text()
    faults.configure("jdtls", re.search(r"(?s)servers/jdtls\.toml\n(.*?)```", page)[1])
    home = tools.jdtls()
    env = {"CONDA_PREFIX": home, "JAVA_HOME": home / "lib/jvm", "PATH": f"{os.environ['PATH']}:{home}/bin"}
    for name, value in (env | {"LSP_INDEXER_CACHE": tmp_path / "cache"}).items():
        monkeypatch.setenv(name, str(value))
    projects.commit(projects.write(root, JAVA))
    assert "needs --trust" in projects.run(root, "index", "--precise").stdout

    projects.ask(root, "index", "--precise", "--trust")

    assert projects.edges(root) == {
        (f"{SHAPE}.twice", f"{SHAPE}.area", "4"),
        (f"{BOX}.chained", f"{SHAPE}.same", "8"),
        (f"{BOX}.chained", f"{BOX}.grown", "9"),
        (f"{BOX}.chained", f"{SHAPE}.twice", "10"),
        (BOX, f"{BOX}.Box", "3"),
        (BOX, BOX, "3"),
    }
    assert projects.ids(projects.ask(root, "callers", "Box.area")["result"]["callers"]) == [f"{SHAPE}.twice"]
    assert projects.git(root, "status", "--porcelain") == ""

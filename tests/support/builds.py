"""Compare an updated graph with a new one."""

import difflib
import shutil

import lsp_indexer
from support import projects

STALE = {
    "a.py": "class A:\n    def go(self): ...\nclass B:\n    def go(self): ...\ndef make():\n    return A()\n",
    "b.py": "from a import make as create\n",
    "c.py": "from b import create\ndef run():\n    create().go()\n",
    "far.py": "def far():\n    far()\n",
    "tsconfig.json": '{"compilerOptions": {"paths": {"@x": ["./x.ts"]}}}',
    "x.ts": "export function f() {}\n",
    "y.ts": "export function f() {}\n",
    "z.ts": 'import { f } from "@x";\nf();\n',
}


def assert_equals_full_build(root, servers=(), note=""):
    copy = root.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(root, copy, ignore=shutil.ignore_patterns(".lsp-indexer", ".git"))
    lsp_indexer.index(copy, precise=True, servers=servers, full=True)
    ours, full = (
        projects.graph_path(folder).read_text().replace("],[", "],\n[").splitlines() for folder in (root, copy)
    )
    assert ours == full, "\n".join([note, *difflib.unified_diff(ours, full, n=0)])[:3000]

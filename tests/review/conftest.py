import pytest

import lsp_indexer
from support import projects

FILES = {
    "lib.py": """\
def gone(x):
    return x + 1


def kept(a):
    return a * 2


def lonely():
    return 0
""",
    "app.py": "import lib\n\n\ndef uses_gone():\n    return lib.gone(1)\n"
    "\n\ndef uses_kept():\n    return lib.kept(1)\n",
    "test_app.py": "import app\n\n\ndef test_gone():\n    app.uses_gone()\n\n\ndef test_kept():\n    app.uses_kept()\n",
    "lsp-indexer.toml": 'servers = ["ty"]\n',
}


@pytest.fixture
def files():
    return FILES


@pytest.fixture
def project(root):
    projects.commit(projects.write(root, FILES))
    lsp_indexer.index(root, precise=True)
    return root


@pytest.fixture
def edit(project):
    def replace(name, old, new, *, update=True):
        text = (project / name).read_text()
        assert old in text
        projects.write(project, {name: text.replace(old, new)})
        if update:
            lsp_indexer.update(project)

    return replace

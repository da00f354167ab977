"""Which Python environment a project gets."""

import subprocess
import sys
import venv

import pytest

import lsp_indexer
from support import projects, tools
from support.projects import ask, write

APP = {
    ".gitignore": ".venv\n",
    "pyproject.toml": '[project]\nname = "My_Shop"\nversion = "1"\n[tool.hatch.envs.default]\nskip-install = true\n',
    "mail.py": "class Mailer:\n    def send(self): ...\n",
    "app.py": "from factory import build\nfrom mail import Mailer\ndef main(): build(Mailer).send()\n",
}
FACTORY = 'from typing import TypeVar\nT = TypeVar("T")\ndef build(cls: type[T]) -> T: ...\n'
SITE = f"lib/python3.{sys.version_info.minor}/site-packages"


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "POETRY_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    return tmp_path


def made(folder, *, with_factory=True):
    venv.create(folder)
    return write(folder, {f"{SITE}/factory.py": FACTORY} if with_factory else {})


def chosen(root):
    return [(one["path"], one["why"]) for one in lsp_indexer.Index(root).status().result["environments"]]


def gate_after_a_rename(root):
    write(root, {"mail.py": APP["mail.py"].replace("send", "post")})
    projects.git(root, "add", "mail.py")
    return ask(root, "review", "--staged", "--update", "--fail-on-broken-callers", code=6)["result"]["verdict"]


@pytest.mark.long
@pytest.mark.parametrize(
    ("command", "why"),
    [
        (["poetry", "env", "use", sys.executable], "Poetry"),
        (["hatch", "env", "create"], "Hatch"),
        (["pipenv", "--python", sys.executable], "Pipenv"),
        (["uv", "lock", "--offline", "--python", sys.executable], "UV_PROJECT_ENVIRONMENT"),
    ],
    ids=["poetry", "hatch", "pipenv", "uv"],
)
def test_a_managers_environment_comes_before_the_active_one(root, home, monkeypatch, command, why):
    projects.commit(write(root, APP))
    subprocess.run([tools.package_managers() / command[0], *command[1:]], cwd=root, check=True, capture_output=True)
    if command[0] == "uv":
        monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(made(home / "elsewhere")))
    (own,) = (mark.parent for mark in home.rglob("pyvenv.cfg"))
    write(own, {f"{SITE}/factory.py": FACTORY})
    monkeypatch.setenv("VIRTUAL_ENV", str(made(home / "hosts", with_factory=False)))

    ask(root, "index", "--precise", "--server", "ty")

    ((path, reason),) = chosen(root)
    assert path == str(own) and why in reason and gate_after_a_rename(root) == "broken"


@pytest.mark.parametrize(
    ("folder", "files", "why"),
    [
        ("project/.pixi/envs/default", {}, "pixi"),
        ("project/conda", {}, "the only one"),
        ("envs/shop", {"project/environment.yml": "name: shop\n"}, "environment.yml"),
        ("pdm/shop", {"project/.pdm-python": "../pdm/shop/bin/python", "pdm/shop/pyvenv.cfg": ""}, "PDM"),
    ],
)
def test_environments_that_files_name_are_found_and_are_no_source(root, home, monkeypatch, folder, files, why):
    write(home, {f"{folder}/conda-meta/history": "", f"{folder}/{SITE}/a.py": "", f"{folder}/lib/os.py": "", **files})
    write(home, {".conda/environments.txt": f"{home / folder}\n"})
    monkeypatch.setenv("HOME", str(home))

    ask(write(root, APP), "index")

    ((path, reason),) = chosen(root)
    assert (root / path).resolve() == home / folder and why in reason
    assert set(projects.states(root)) == {"app.py", "mail.py"}


def test_an_index_remembers_the_one_that_was_active(root, home, monkeypatch):
    projects.commit(write(root, APP))
    monkeypatch.setenv("VIRTUAL_ENV", str(first := made(home / "first")))
    ask(root, "index", "--precise", "--server", "ty")
    assert str(home) not in projects.graph_path(root).read_text()

    monkeypatch.setenv("VIRTUAL_ENV", str(second := made(home / "second", with_factory=False)))
    assert gate_after_a_rename(root) == "broken" and chosen(root)[0][0] == str(first)
    assert f"Python environment: {first}, since it was active" in projects.run(root, "status").stdout

    ask(root, "index")
    assert chosen(root)[0][0] == str(second)


def test_condas_base_is_no_projects(root, home, monkeypatch):
    monkeypatch.setenv("CONDA_PREFIX", str(write(home / "conda", {"condabin/conda": "", f"{SITE}/a.py": ""})))
    ask(write(root, APP), "index")
    assert chosen(root)[0][0] is None

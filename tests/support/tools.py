"""Programs that only the tests need, installed once into the user's cache."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from lsp_indexer_servers.places import cache_dir

NPM = ["vitest@3.2.4", "jest@29.7.0", "@microsoft/jest-sarif@1.0.0-beta.0", "@modelcontextprotocol/sdk@1.32.3"]
NPM += ["mocha@11.7.5", "@playwright/test@1.56.1", "yarn@1.22.22"]
UV, MANAGERS = "uv==0.13.15", ["poetry==2.5.3", "hatch==1.18.2", "pipenv==2026.14.2"]
DJANGO = "django==5.2.20"
ACTIONLINT = "github.com/rhysd/actionlint/cmd/actionlint@v1.7.12"


def _once(name, command, env=None):
    home = cache_dir() / "test-tools" / name
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        if not (home / "done").exists() or (home / "done").read_text() != str(command):
            subprocess.run(command, cwd=home, env={**os.environ, **(env(home) if env else {})}, check=True)
            (home / "done").write_text(str(command))
    return home


def node_modules():
    flags = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund"]
    return _once("npm", ["npm", "install", *flags, "--prefix", ".", *NPM]) / "node_modules"


def django():
    """A folder for PYTHONPATH."""
    return _once("django", [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", ".", DJANGO])


def package_managers():
    """A folder of programs."""
    install = f"{shlex.quote(sys.executable)} -m venv env && env/bin/pip install --quiet {UV}"
    install += f" && env/bin/uv pip install --quiet --python env {' '.join(MANAGERS)}"
    return _once("managers", ["sh", "-c", install]) / "env" / "bin"


def jdtls():
    """A conda environment, with the Java that it needs."""
    return _from_conda_forge("jdtls", "jdtls=1.57.0")


def _from_conda_forge(name, package):
    flags = ["--quiet", "--yes", "--prefix", "./env", "--channel", "conda-forge"]
    return _once(name, ["micromamba", "create", *flags, package]) / "env"


def python_with_monitoring():
    """3.12 or later."""
    if sys.version_info >= (3, 12):
        return sys.executable
    return _from_conda_forge("python", "python=3.13") / "bin" / "python"


def jgrapht():
    """A folder of jars."""
    pom = Path(__file__).with_name("jgrapht.pom.xml")
    jars = cache_dir() / "test-tools" / "jgrapht"
    return _once("jgrapht", ["mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={jars}"])


def actionlint():
    flags = {"CGO_ENABLED": "0", "GOGC": "400"}  # as for gopls, whose build of the standard library it then reuses
    return _once("go", ["go", "install", ACTIONLINT], lambda home: {"GOBIN": str(home), **flags}) / "actionlint"

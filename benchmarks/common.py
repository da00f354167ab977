"""The corpora and peers that the benchmarks share. All of it lives in a work folder outside the repository."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from lsp_indexer_servers.places import cache_dir

HERE = Path(__file__).parent
INDEXER = str(Path(sys.executable).with_name("lsp-indexer"))
CORPORA = {
    "click": "python click==8.5.1",
    "werkzeug": "python werkzeug==3.1.3 pytest-timeout cryptography watchdog ephemeral-port-reserve cffi",
    "sqlparse": "python sqlparse==0.5.3",
    "mako": "python Mako==1.3.10",
    "zod": "npm zod@4.6.7",
    "rxjs": "npm rxjs@7.8.2",
    "golib": "go text html archive compress image regexp database encoding/xml",
    "django": "wheel django==5.2.20",
}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--work", type=Path, default=cache_dir() / "benchmarks", help="where corpora and peers are kept"
    )
    return parser


def corpus(work: Path, name: str) -> Path:
    """The corpus's code, fetched on first use. Its truth is beside it."""
    home = work / name
    if not (home / "code" / ".git").exists():
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run(["bash", HERE / "corpus.sh", home, *CORPORA[name].split()], check=True, stdout=sys.stderr)
    return (home / "code").resolve()


def environment(code: Path) -> dict[str, str]:
    env = {key: value for key, value in os.environ.items() if key not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    return env | ({"VIRTUAL_ENV": str(code.parent / "venv")} if (code.parent / "venv").exists() else {})


def indexer(code: Path, *words: str) -> str:
    done = subprocess.run([INDEXER, *words], cwd=code, env=environment(code), capture_output=True, text=True)
    sys.stderr.write(done.stderr if done.returncode else "")
    done.check_returncode()
    return done.stdout


def python_peer(work: Path, requirement: str) -> Path:
    name = requirement.partition("==")[0]
    home = work / "peers" / name
    if not (home / "bin" / name).exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin" / "pip", "install", "-q", requirement], check=True, stdout=sys.stderr)
    return home / "bin" / name


def npm_peer(work: Path, package: str, name: str) -> Path:
    home = work / "peers" / name
    if not (home / "node_modules" / ".bin" / name).exists():
        subprocess.run(["npm", "install", "-s", "--ignore-scripts", "--prefix", home, package], check=True)
    return home / "node_modules" / ".bin" / name


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)

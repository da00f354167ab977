"""Provision a server through multilspy, which needs an environment of its own: it pins a pygls older than ours."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import config, process, uris
from .errors import SetupError, UnknownServer
from .places import cache_dir

_SECONDS = 1800


def provision(asked: str, notify: Callable[[str], None]) -> str:
    """`asked` is a server or its language. Returns the server's name, which now has a description."""
    from filelock import FileLock

    catalogue = tomllib.loads((config.shipped_dir() / "multilspy" / "servers.toml").read_text("utf-8"))
    servers, version = catalogue["servers"], catalogue["version"]
    name = next((name for name, entry in servers.items() if asked in (name, entry["known_as"])), None)
    if name is None:
        raise UnknownServer(f"multilspy provisions no server `{asked}` for us", f"It has {', '.join(servers)}.")
    home = cache_dir() / "servers" / f"multilspy-{version}"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock", timeout=_SECONDS):
            python = _environment(home, version, notify)
            described = _describe(name, servers[name], python, home, notify)
        config.provisioned_dir().mkdir(parents=True, exist_ok=True)
        staged = config.provisioned_dir() / f"{name}.partial"
        staged.write_text(json.dumps(described, indent=1), "utf-8")
        staged.replace(staged.with_suffix(".json"))
    except OSError as error:
        hint = "Make that writable, or name other folders in LSP_INDEXER_CACHE and LSP_INDEXER_CONFIG."
        raise SetupError(f"{name} could not be installed ({error.filename}: {error.strerror})", hint) from None
    return name


def _must(command: list[str], home: Path, failure: str) -> None:
    done = process.run(command, cwd=home, timeout=_SECONDS)
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).strip().splitlines()[-3:])
        raise SetupError(failure, f"It said: {said}\nMend that, then run the same command again.")


def _environment(home: Path, version: str, notify: Callable[[str], None]) -> Path:
    folder = home / "env"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "done").exists() or not python.exists():
        notify(f"Installing multilspy {version} from the package index that pip is set to use, into {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        _must([sys.executable, "-I", "-m", "venv", str(folder)], home, "No environment could be made for multilspy")
        install = [str(python), "-I", "-m", "pip", "install", "--quiet", "--no-cache-dir", f"multilspy=={version}"]
        _must(install, home, "multilspy could not be installed")
        (folder / "done").touch()
    return python


def _describe(name: str, entry: dict[str, Any], python: Path, home: Path, notify: Callable[[str], None]) -> Any:
    def works(program: str) -> bool:  # rustup has a stand-in for a component that is not installed
        return not process.run([program, "--version"], cwd=Path(home.anchor), timeout=60).returncode

    program = next(filter(works, process.programs(entry["program"])), None) if "program" in entry else None
    if program:
        notify(f"multilspy is given {program}, and downloads no server")
    else:
        listing = next(home.glob(f"env/**/language_servers/{entry['folder']}/runtime_dependencies.json"))
        text = listing.read_text("utf-8")
        sources = sorted(set(re.findall(r'"url": *"(https?://[^/"]+/[^/"]+)', text)))
        sources += ["the registry that npm is set to use"] * ("npm install" in text)
        notify(f"multilspy will now download {name}, without checksums, from {', '.join(sources)}")
    with TemporaryDirectory(dir=home) as scratch:
        (root := Path(scratch, "root")).mkdir()
        (solution := root / "any.sln").touch()  # OmniSharp is not set up without one
        output = Path(scratch, "launch.json")
        bridge = [str(python), "-I", str(Path(__file__).with_name("multilspy_bridge.py"))]
        arguments = [entry["known_as"], program or "", str(home), str(root), str(output)]
        _must([*bridge, *arguments], home, f"multilspy could not provision {name}")
        text = output.read_text("utf-8")
    for known, placeholder in ((uris.to_uri(str(root)), "{root_uri}"), (solution, "{root}"), (root, "{root}")):
        text = text.replace(json.dumps(str(known))[1:-1], placeholder)
    described = json.loads(text)
    if "-data" in (command := described["command"]):  # jdtls keeps one project's state there
        command[command.index("-data") + 1] = "{apart}/data"
    return {"description": f"{entry['known_as']}, provisioned by multilspy"} | entry.get("server", {}) | described

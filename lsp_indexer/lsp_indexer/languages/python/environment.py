"""Find a project's virtual environment and read what is installed in it, without running any of it."""

from __future__ import annotations

import os
import site
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...project.environments import is_environment
from . import managers


class Choice(NamedTuple):
    path: Path | None
    why: str


def site_packages(venv: Path) -> list[Path]:
    if venv.parent.name == "__pypackages__":
        return [venv / "lib"]
    return sorted([*venv.glob("lib/*/site-packages"), *venv.glob("Lib/site-packages")])[-1:]


def own(project: Path) -> Choice | None:
    for folder, why in managers.candidates(project):
        if os.path.isdir(folder) and (is_environment(folder) or folder.parent.name == "__pypackages__"):
            return Choice(folder, why)
    return None


def otherwise(checkout: Path, active: Path | None) -> Choice:
    """For a project that no manager knows."""
    if active and site_packages(active):
        return Choice(active, "it was active at `index`, and the project has none of its own")
    if len(inside := list(filter(is_environment, checkout.iterdir()))) == 1:
        return Choice(inside[0], "it is the only one in the project")
    return Choice(None, "the project has none of its own, and none was active at `index`")


def library_paths(venv: Path | None, root: Path) -> list[Path]:
    """Its site-packages, and the folders outside the project that its .pth files list as plain paths."""
    paths = site_packages(venv) if venv else []
    for listing in [listing for folder in paths for listing in sorted(folder.glob("*.pth")) if listing.is_file()]:
        with suppress(OSError, ValueError):
            for line in listing.read_text("utf-8", "replace").splitlines():
                folder = (listing.parent / line.strip()).resolve()
                named = line.strip() and not line.startswith(("#", "import ", "import\t"))
                if named and folder.is_dir() and not folder.is_relative_to(root) and folder not in paths:
                    paths.append(folder)
    return paths


def installed(venv: Path | None) -> list[str]:
    """The entries of site-packages, which name each distribution and its version. With no venv, our own."""
    names: set[str] = set()
    for folder in site_packages(venv) if venv else map(Path, site.getsitepackages()):
        with suppress(OSError):
            names.update(os.listdir(folder))
    return sorted(names - {"__pycache__"})

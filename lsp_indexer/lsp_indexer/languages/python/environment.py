"""Find a project's virtual environment and read what is installed in it, without running any of it."""

from __future__ import annotations

import os
import site
from contextlib import suppress
from pathlib import Path

_FOLDERS = (".venv", "venv", "env", ".env")


def site_packages(venv: Path) -> list[Path]:
    return sorted([*venv.glob("lib/*/site-packages"), *venv.glob("Lib/site-packages")])[-1:]


def own_venv(folder: Path) -> Path | None:
    return next((folder / name for name in _FOLDERS if (folder / name / "pyvenv.cfg").is_file()), None)


def active_venv() -> Path | None:
    named = (os.environ.get(variable) for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    return next((Path(folder).absolute() for folder in named if folder and site_packages(Path(folder))), None)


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

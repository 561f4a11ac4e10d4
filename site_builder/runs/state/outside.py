"""Naming files outside the root without revealing the user's name."""

import getpass
import os
from contextlib import suppress
from pathlib import Path

from site_builder.paths import relative
from site_builder.project.file_names import folded

_USER = "$USER"


def name_outside(root: Path, path: str) -> str:
    """A path from the root, as in `../method/fit.py`, or from `~` if that hides the home folder."""
    home, file = Path(os.path.expanduser("~")), Path(path)  # noqa: PTH111 (pathlib's can raise)
    if file.is_relative_to(home) and not root.is_relative_to(home):
        return f"~/{file.relative_to(home).as_posix()}"
    user, parts = folded(_user()), relative(file, root).split("/")
    return "/".join(_USER if folded(part) == user else part for part in parts)


def find_outside(root: Path, name: str) -> str:
    """The absolute path on this machine for a name that `name_outside` gave."""
    path = os.path.expanduser(name.replace(_USER, _user()))  # noqa: PTH111
    return os.path.normpath(root / path)


def _user() -> str:
    with suppress(KeyError, OSError, ImportError):
        return getpass.getuser()
    return _USER

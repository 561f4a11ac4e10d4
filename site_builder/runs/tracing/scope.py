"""Which files a run's observers watch."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from ...project.file_names import composed
from .files import SCRIPT_MEMOS, is_clutter, is_site

SCOPE_FILE = "scope.json"
PACKAGE = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
API_PACKAGE = os.path.join(os.path.dirname(PACKAGE), "claimbook")
_STUDIED = ("gate", "knockoffs")


class TraceScope(NamedTuple):
    """What every process of a run is told about the files to watch."""

    root: str  # Absolute. Under `verify`, the workspace.
    skipped: tuple[str, ...]  # Relative paths, each with a trailing slash.
    since: float = 0  # When the run began.
    links: tuple[tuple[str, str], ...] = ()  # Where each link leads, and its own relative path.
    cache_folders: tuple[str, ...] = ()  # Where earlier runs left files.
    # These three are set only under `verify`.
    sandbox: str = ""  # The folder that holds the workspace.
    original: str = ""  # The real root.
    backup: str = ""  # The folder of the backup of the files outside the root.

    def covers(self, path: str) -> bool:
        """Whether a read of this path makes a dependency."""
        if f"{path}/".startswith(self.skipped) or os.path.isabs(path) or SCRIPT_MEMOS in path:
            return False
        return not any(map(is_clutter, path.split("/")))

    def names(self, folder: str) -> list[str]:
        """The names in a folder, without those that are never dependencies."""
        prefix = "" if folder == "." else f"{folder}/"
        try:
            with os.scandir(os.path.join(self.root, folder)) as entries:
                names = [e.name for e in entries if not (e.is_dir() and is_site(e.path))]
        except OSError:
            return []
        return sorted(name for name in map(composed, names) if self.covers(prefix + name))


def own_library(root: str) -> list[str]:
    """The paths to skip if the root is claimbook's repository: all code but the studied methods."""
    api = os.path.join(root, "claimbook")
    if not (os.path.isdir(api) and os.path.isdir(os.path.join(root, "site_builder", "runs"))):
        return []
    rest = (name for name in sorted(os.listdir(api)) if name not in _STUDIED)
    return ["site_builder", *(f"claimbook/{name}" for name in rest if not is_clutter(name))]


def read_scope(folder: str) -> TraceScope:
    """The scope that the run left in its attempt's folder."""
    with open(os.path.join(folder, SCOPE_FILE), encoding="utf-8") as file:
        root, skipped, *rest = json.load(file)
    return TraceScope(root, tuple(skipped), *rest)

"""Keeping a rerun's Python processes from changing the user's files.

The workspace links to whatever was too large to copy. Before a write would pass through such a
link, the link is replaced by a copy. A write to the real root is refused. A file elsewhere is
backed up before it is overwritten or deleted, so that `verify` can restore it.
"""

from __future__ import annotations

import errno
import os
from contextlib import suppress

from ...project.file_names import folded
from .entry_points import files_below
from .files import is_clutter, is_environment
from .links import is_link, is_shared_file, link
from .scope import TraceScope


class Guard:
    """Does nothing outside `verify`. Takes absolute paths."""

    def __init__(self, scope: TraceScope) -> None:
        self._scope = scope

    def change(self, path: str, *, keeps_content: bool = True) -> None:
        """Call before writing to a file."""
        if self._is_sandboxed(path):
            self._unshare(os.path.dirname(path))
            if is_shared_file(path):
                _copy_in_place(path, keeps_content=keeps_content)
        else:
            self._refuse_original(path)

    def replace(self, path: str) -> None:
        """Call before making, moving or deleting a name."""
        if self._is_sandboxed(path):
            self._unshare(os.path.dirname(path))
        else:
            self._refuse_original(path)

    def open_database(self, path: str) -> None:
        """Call before opening a database. An existing one is not copied, since it may be huge."""
        if self._is_sandboxed(path) and not os.path.exists(path):
            self.replace(path)

    def back_up(self, path: str, *, as_tree: bool) -> None:
        """Call before a file or folder outside the logbook is overwritten or deleted."""
        scope = self._scope
        if path.startswith(("/dev/", "/proc/", "/sys/")) or self._is_sandboxed(path):
            return
        paths = [path, *files_below(path)] if as_tree else [path]
        for file in map(os.path.realpath, paths):
            predates_run = os.path.isfile(file) and os.stat(file).st_ctime < scope.since
            if predates_run and _below(file, scope.original) is None and not _belongs_to_tool(file):
                # Imported late, so that a run does not load these into every process.
                from pathlib import Path

                from ..backup import Backup

                Backup(Path(scope.backup)).save(file)

    def redirect(self, path: str) -> str:
        """The workspace's version of a folder in the real root. Other paths stay as they are."""
        name = _below(path, self._scope.original)
        if name is None or _belongs_to_tool(name) or is_environment(self._top(name)):
            return path
        return os.path.join(self._scope.root, name).rstrip(os.sep)

    def _top(self, name: str) -> str:
        return os.path.join(self._scope.original, name.split(os.sep)[0])

    def _is_sandboxed(self, path: str) -> bool:
        name = _below(path, self._scope.sandbox)
        return name is not None and not _belongs_to_tool(name)

    def _refuse_original(self, path: str) -> None:
        if not (path and self._scope.original):
            return
        name = _below(os.path.realpath(path), self._scope.original)
        if name and not _belongs_to_tool(name) and not is_environment(self._top(name)):
            message = (
                "claimbook verify changes none of your files. "
                "Build this path from the working directory or __file__"
            )
            raise PermissionError(errno.EACCES, message, path)

    def _unshare(self, folder: str) -> None:
        """Turn each link on the way to a folder into a folder of links."""
        if not _below(folder, self._scope.sandbox):
            return
        self._unshare(os.path.dirname(folder))
        if is_link(folder) and os.path.isdir(folder):
            target = os.path.realpath(folder)
            # A link that leads into the sandbox is one that the rerun made itself.
            if _below(target, self._scope.sandbox) is None:
                _spread(folder, target)


def _spread(folder: str, target: str) -> None:
    """Replace a link by a folder of links to its entries. Other workers may be doing the same."""
    try:
        os.unlink(folder)
    except OSError:  # Which error a real folder gives depends on the system.
        if is_link(folder):
            raise
    os.makedirs(folder, exist_ok=True)
    for name in os.listdir(target):
        with suppress(FileExistsError):
            link(os.path.join(target, name), os.path.join(folder, name))


def _copy_in_place(file: str, *, keeps_content: bool) -> None:
    """Replace a link by a copy of its target, or just remove it if the write truncates."""
    if keeps_content:
        from ..backup import draft_copy

        os.replace(draft_copy(file, beside=file), file)
    else:
        os.unlink(file)


def _below(path: str, folder: str) -> str | None:
    """The path relative to the folder, or None if it lies outside."""
    prefix = os.path.join(folder, "")
    if not folder or not folded(os.path.join(path, "")).startswith(folded(prefix)):
        return None
    return os.sep.join(path.split(os.sep)[prefix.count(os.sep) :])


def _belongs_to_tool(name: str) -> bool:
    return any(is_clutter(part) and part != ".cache" for part in name.split(os.sep))

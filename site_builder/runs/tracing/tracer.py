"""Turning what a process does to files into events. Both observers report through this."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

from ...project.file_names import folded
from .events import EventKind
from .files import (
    ABSENT,
    WRITE_AHEAD_LOGS,
    database_of,
    fingerprint,
    is_bookkeeping,
    is_clutter,
    is_environment,
    is_memo,
    is_site,
)
from .scope import API_PACKAGE, PACKAGE, TraceScope

# Clutter in which a script's own cache may still lie.
_CACHE_FOLDERS = (".cache", "__pycache__")
_SKEW = 60  # Seconds by which a file server's clock may be ahead.
# claimbook's checkout, the standard library, and the places for what a system installs.
_NEVER_CODE: tuple[str, ...] = (
    os.path.join(os.path.dirname(PACKAGE), "experiments", ""),
    os.path.join(os.path.dirname(os.__file__), ""),
    *("/etc/", "/lib/", "/lib64/", "/nix/store/", "/opt/homebrew/", "/System/", "/Library/"),
    *(f"/usr/{name}" for name in ("bin/", "lib", "share/", "local/lib", "local/cuda")),
)
if sys.platform == "darwin":
    _NEVER_CODE += ("/usr/local/Cellar/", "/usr/local/opt/", "/opt/local/", "/Applications/")
if sys.platform == "win32":
    _PLACES = map(os.environ.get, ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)"))
    _NEVER_CODE += tuple(os.path.join(place, "") for place in _PLACES if place)


class Tracer:
    """Takes absolute paths, and hands each event to `emit` once."""

    def __init__(self, scope: TraceScope, emit: Callable[[EventKind, str, str], None]) -> None:
        self.scope, self._emit = scope, emit
        self._prefix = os.path.join(scope.root, "")
        installed = [PACKAGE, sys.prefix, sys.base_prefix]
        if os.path.dirname(API_PACKAGE) != scope.root:  # Else the scope tells its parts apart.
            installed.append(API_PACKAGE)
        homes = (os.path.join(home, "") for home in installed)
        self._foreign = tuple(home for home in homes if not self._prefix.startswith(home))
        self._installed = tuple(map(folded, self._foreign + _NEVER_CODE))
        self._links = [(os.path.join(target, ""), f"{link}/") for target, link in scope.links]
        self._cache_folders = frozenset(scope.cache_folders)
        self._apart: dict[str, bool] = {}  # The answers of `_is_in_environment_or_site`.
        self._aliases: dict[str, str] = {}
        self._outside: set[str] = set()
        self._seen: set[object] = set()

    def note(self, kind: EventKind, subject: str, detail: str = "") -> None:
        """Emit an event, unless the same one has been emitted before."""
        if self._is_new((kind, subject, detail)):
            self._emit(kind, subject, detail)

    def read(self, path: str) -> None:
        """Note a read. If the file is absent, its later appearance makes the run stale."""
        subject = self.relative(path) or path
        if is_bookkeeping(subject) or (_is_journal(path) and not path.endswith(WRITE_AHEAD_LOGS)):
            return
        if not self.scope.covers(subject):
            if os.path.dirname(subject) in self._cache_folders or (
                is_memo(path) and self._may_be_cache(subject)
            ):
                self.note(EventKind.RECALL, subject)
            return
        try:
            status = os.stat(path)
            version: object = (subject, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        except OSError:
            version = subject
        if self._is_new(version) and (found := self._fingerprint(path)):
            self._emit(EventKind.READ, subject, found)

    def miss(self, path: str) -> None:
        """Note that a file was absent when the run looked for it, even if it exists now."""
        if (subject := self._covered(path)) and not path.endswith(("-shm", "-journal")):
            self.note(EventKind.READ, subject, ABSENT)

    def write(self, path: str, kind: EventKind = EventKind.WRITE) -> None:
        """Note a file that was made or overwritten, if a later run might take it for a cache."""
        if _is_journal(path):
            self.read(path)  # What others log there is part of the database.
        elif self._may_be_cache(subject := self.relative(path) or path):
            self.note(kind, subject)

    def delete(self, path: str) -> None:
        if (subject := self._covered(path)) and not _is_journal(path):
            self.note(EventKind.DELETE, subject)

    def listing(self, path: str) -> None:
        """Note a folder's names, the first time that it is listed."""
        subject = self._covered(os.path.join(path, ""))
        if (
            subject
            and self._is_new((EventKind.LIST, subject))
            and not self._is_in_environment_or_site(path)
        ):
            self._emit(EventKind.LIST, subject, "/".join(self._names(subject)))

    def source(self, path: str, kind: EventKind) -> None:
        """Note whether a Python file was run or read as text, even in an untraced folder."""
        if path.endswith(".py") and (subject := self.relative(path)):
            self.note(kind, subject)

    def outside_code(self, path: str) -> bool:
        """Note code that is not the logbook's, unless it is installed. Says whether it counts."""
        if folded(path).startswith(self._installed) or any(map(is_clutter, path.split(os.sep))):
            return False
        try:
            # An archive or another machine's clock can date a file in the future.
            is_generated = self.scope.since <= os.stat(path).st_mtime <= time.time() + _SKEW
        except OSError:
            return False
        # PyTorch keeps the code that it compiled in an earlier run.
        if "torchinductor" in path or self._is_in_environment_or_site(os.path.dirname(path)):
            return False
        if not is_generated or path in self._outside:
            self._outside.add(path)
            self.note(EventKind.OUTSIDE, path, self._fingerprint(path))
        return True

    def relative(self, path: str) -> str | None:
        """A path as the logbook names it, also when it was reached by resolving a link."""
        folder = os.path.join(path, "")
        if folder.startswith(self._foreign):
            return None
        for prefix, name in ((self._prefix, ""), *self._links):
            if folder.startswith(prefix):
                relative = (name + folder[len(prefix) :])[:-1].replace(os.sep, "/") or "."
                return None if self._is_in_environment_or_site(os.path.dirname(path)) else relative
        if alias := self._alias_above(os.path.dirname(path)):
            return self.relative(self._prefix + path[len(alias) :].lstrip(os.sep))
        return None

    def _alias_above(self, folder: str) -> str:
        """This folder or one above it, if that is the root by another name. Otherwise "".

        On macOS `/tmp` is `/private/tmp`, and Windows has short names and mapped drives.
        """
        if folder not in self._aliases:
            parent = os.path.dirname(folder)
            above = self._alias_above(parent) if parent != folder else ""
            is_root = not above and _is_same(folder, self.scope.root)
            self._aliases[folder] = folder if is_root else above
        return self._aliases[folder]

    def _fingerprint(self, path: str) -> str:
        return fingerprint(path)

    def _names(self, folder: str) -> list[str]:
        return self.scope.names(folder)

    def _covered(self, path: str) -> str | None:
        subject = self.relative(path)
        return subject if subject and self.scope.covers(subject) else None

    def _may_be_cache(self, subject: str) -> bool:
        *folders, name = subject.replace(os.sep, "/").split("/")
        is_tools = any(is_clutter(part) and part not in _CACHE_FOLDERS for part in folders)
        return not (is_tools or ".pyc" in name or subject.startswith(self._foreign))

    def _is_in_environment_or_site(self, folder: str) -> bool:
        """Whether a folder lies in a Python environment or a built site."""
        if folder not in self._apart:
            parent = os.path.dirname(folder)
            holds_root = parent == folder or self._prefix.startswith(os.path.join(folder, ""))
            self._apart[folder] = not holds_root and (
                is_environment(folder) or is_site(folder) or self._is_in_environment_or_site(parent)
            )
        return self._apart[folder]

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _is_same(one: str, other: str) -> bool:
    try:
        status = os.stat(one)  # Some drives on Windows give every file the number 0.
        return bool(status.st_ino) and os.path.samestat(status, os.stat(other))
    except OSError:
        return False


def _is_journal(path: str) -> bool:
    database = database_of(path)
    return database is not None and os.path.isfile(database)

"""File names on macOS and Windows, where several spellings name one file.

A record has to use the spelling that git gives a clone on Linux. Every traced process loads
this module, whatever its version of Python, so it imports only the standard library.
"""

from __future__ import annotations

import os
import sys

IGNORES_CASE = sys.platform in ("darwin", "win32")
# macOS may list "é" as an "e" and an accent. It opens either form, and git commits the "é".
DECOMPOSES = sys.platform == "darwin"


def composed(path: str) -> str:
    """A name that was read from the disk, with its accents as git would commit them."""
    if not DECOMPOSES or path.isascii():
        return path
    from unicodedata import normalize

    return normalize("NFC", path)


def folded(path: str) -> str:
    """A key that is equal for all the spellings that name one file on this system."""
    return caseless(composed(path)) if IGNORES_CASE else path


def caseless(name: str) -> str:
    """A key that is equal for names which differ only in case, whichever system this is."""
    return name.casefold()


class Spelling:
    """Finds the name under which a file is stored. Each folder is listed once."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._folders: dict[str, dict[str, str]] = {}

    def stored(self, path: str) -> str:
        """A POSIX path from the root as the disk spells it, as far as the path exists."""
        if not IGNORES_CASE or os.path.isabs(path):
            return path
        parts: list[str] = []
        for name in composed(path).split("/"):
            folder = os.path.join(self._root, *parts)
            names = self._names(folder)
            found = names.get(name) or names.get(folded(name), name)
            # A volume can be case-sensitive even on macOS or Windows.
            is_same = found == name or os.path.lexists(os.path.join(folder, name))
            parts.append(found if is_same else name)
        return "/".join(parts)

    def _names(self, folder: str) -> dict[str, str]:
        """A folder's entries, each under its own name and under its folded name."""
        if folder not in self._folders:
            try:
                names = list(map(composed, os.listdir(folder)))
            except OSError:
                names = []
            # An exact spelling wins over a folded one.
            self._folders[folder] = {folded(n): n for n in names} | {n: n for n in names}
        return self._folders[folder]

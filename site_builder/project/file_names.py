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
    """A form that is equal for all the spellings which this system takes for one name."""
    return composed(path).lower() if IGNORES_CASE else path


class Spelling:
    """Finds the name under which a file is stored. Each folder is listed once."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._folders: dict[str, dict[str, str]] = {}

    def stored(self, path: str) -> str:
        """Respell a POSIX path from the root, as far as it exists."""
        if not IGNORES_CASE or os.path.isabs(path):
            return path
        parts: list[str] = []
        for name in composed(path).split("/"):
            folder = os.path.join(self._root, *parts)
            names = self._names(folder)
            found = names.get(name) or names.get(folded(name), name)
            # A volume may tell upper from lower case, though the system's own does not.
            is_same = found == name or os.path.lexists(os.path.join(folder, name))
            parts.append(found if is_same else name)
        return "/".join(parts)

    def _names(self, folder: str) -> dict[str, str]:
        if folder not in self._folders:
            try:
                names = list(map(composed, os.listdir(folder)))
            except OSError:
                names = []
            self._folders[folder] = {form(n): n for form in (folded, str) for n in names}
        return self._folders[folder]

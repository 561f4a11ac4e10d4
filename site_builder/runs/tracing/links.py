"""Links, also where symbolic ones need a privilege, as on Windows, or do not exist."""

from __future__ import annotations

import errno
import os
import stat
import sys
from contextlib import suppress

from .files import WRITE_AHEAD_LOGS


def is_link(path: str | os.PathLike[str]) -> bool:
    """Whether it is a symbolic link or a junction, which Python takes for a plain folder."""
    if sys.platform == "win32":
        with suppress(OSError):
            if os.lstat(path).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
                return True
    return os.path.islink(path)


def is_shared_file(path: str) -> bool:
    """Whether writing to this file would change one of another name."""
    return os.path.isfile(path) and (os.path.islink(path) or os.stat(path).st_nlink > 1)


def link(source: str, place: str) -> None:
    """Make `source` readable at `place`: by a symbolic link, a junction or hard link, or a copy."""
    is_folder = os.path.isdir(source)
    try:
        os.symlink(source, place, target_is_directory=is_folder)
    except OSError:
        if os.path.lexists(place):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), place) from None
        source = os.path.realpath(source)
        if (_junction if is_folder else _hard_link)(source, place):
            return
        if os.path.realpath(place).startswith(os.path.join(source, "")):  # A copy would not end.
            raise
        from shutil import copy2, copytree

        (copytree if is_folder else copy2)(source, place)


def _junction(folder: str, place: str) -> bool:
    if sys.platform == "win32":
        from _winapi import CreateJunction

        with suppress(OSError):
            CreateJunction(folder, place)
            if os.path.samefile(folder, place):  # One to a network drive leads nowhere.
                return True
        with suppress(OSError):
            os.rmdir(place)
    return False


def _hard_link(file: str, place: str) -> bool:
    """Try to make a hard link. Returns False where a copy is safer.

    Deleting a read-only link would make the file itself writable. A linked database would merge
    the copy of its write-ahead log into the original.
    """
    has_log = any(os.path.exists(file + ending) for ending in WRITE_AHEAD_LOGS)
    if os.stat(file).st_mode & stat.S_IWRITE and not has_log:
        with suppress(OSError):
            os.link(file, place)
            return True
    return False

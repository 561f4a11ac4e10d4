"""Recognising kinds of file by their names, and fingerprinting files cheaply."""

from __future__ import annotations

import hashlib
import os
import stat

ABSENT = "absent"
LIBRARY_FOLDERS = ("site-packages", "dist-packages")
# A database keeps its latest rows in such a file, beside its own.
WRITE_AHEAD_LOGS = ("-wal", ".wal")
# joblib names the cache of a script's own function after the script's absolute path.
SCRIPT_MEMOS = "joblib/__main__-"

_HASH_UP_TO = 2**20
_CLUTTER = frozenset(
    (
        *LIBRARY_FOLDERS,
        *(".git", ".claimbook", ".venv", ".tox", ".pixi", "node_modules", "pyvenv.cfg"),
        *("__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"),
        *(".ipynb_checkpoints", ".DS_Store", "Thumbs.db", ".gitkeep"),
    )
)


def is_clutter(name: str) -> bool:
    """Whether a file or folder belongs to an environment, a cache or version control."""
    return name in _CLUTTER or name.endswith(".egg-info")


def is_environment(folder: str) -> bool:
    """Whether it is a virtual or a conda environment."""
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta"))


def is_site(folder: str) -> bool:
    """Whether a folder is a logbook's site, as built or as rendered."""
    marks = ("verdicts.json", "assets/claimbook.css")
    return any(
        all(os.path.exists(os.path.join(folder, inner, mark)) for mark in marks)
        for inner in ("", "docs")
    )


def is_memo(path: str) -> bool:
    """Whether joblib or Numba keeps what it computed in a file of this name."""
    folder, name = os.path.split(path)
    return name.endswith(".nbc") or (name == "output.pkl" and len(os.path.basename(folder)) == 32)


def is_bookkeeping(path: str) -> bool:
    """Whether it is the index of a joblib or Numba cache, or LMDB's table of readers."""
    names = ("func_code.py", "lock.mdb")
    return path.endswith((".nbi", ".mdb-lock", ".lmdb-lock")) or os.path.basename(path) in names


def database_of(path: str) -> str | None:
    """The path of the database, if this is named like its journal or lock. Otherwise None."""
    endings = (*WRITE_AHEAD_LOGS, "-shm", "-journal")
    return next((path.removesuffix(end) for end in endings if path.endswith(end)), None)


def is_there(path: str) -> bool:
    """Whether a file exists. A database's empty write-ahead log does not count."""
    return os.path.isfile(path) and not (path.endswith(WRITE_AHEAD_LOGS) and _is_empty(path))


def fingerprint(path: str) -> str:
    """A value that changes when the file does: its hash, or for a large file its size and time.

    It is ABSENT for a missing file, and empty for one that is unreadable or not regular.
    """
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return ""
        if not status.st_size and path.endswith(WRITE_AHEAD_LOGS):
            return ABSENT
        if status.st_size > _HASH_UP_TO:
            return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:
        return ""


def source_of(bytecode: str) -> str:
    """The source of a file of bytecode, or "" unless that is in a `__pycache__`."""
    from importlib.util import source_from_cache

    try:
        return source_from_cache(bytecode)
    except ValueError:
        return ""


def library_of(path: str) -> str | None:
    """The path of the installed package that holds a file, or None."""
    for folder in LIBRARY_FOLDERS:
        head, found, tail = path.partition(f"{os.sep}{folder}{os.sep}")
        if found:
            name = tail.replace(f"__pycache__{os.sep}", "").split(os.sep)[0]
            return head + found + name.split(".")[0]
    return None


def library_fingerprint(location: str) -> str:
    """A value that changes when the package at this `library_of` path is upgraded."""
    return fingerprint(os.path.join(location, "__init__.py")) + fingerprint(f"{location}.py")


def _is_empty(path: str) -> bool:
    try:
        return not os.path.getsize(path)
    except OSError:
        return True

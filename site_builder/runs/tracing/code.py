"""Telling the user's code, wherever it lies, from installed libraries."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from .caller import Caller
from .events import EventKind
from .files import library_fingerprint, library_of, source_of
from .tracer import Tracer

_CODE = (".py", ".so", ".pyd", ".dll", ".dylib")


class CodeTracer:
    """Notes each file of code as the user's or as a library's. Takes absolute paths."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._libraries: set[str] = set()
        self._releases: dict[str, bool] = {}

    def opened(self, path: str, caller: Caller) -> None:
        """Note that a Python file or its bytecode was opened."""
        if library_of(path) or not path.endswith(".pyc"):
            self.note(path, is_run=caller.reads_source())
        elif caller.is_importer() and self._is_own(source_of(path)):
            # Refuse cached bytecode, so that the import reads the source. Python would take the
            # bytecode for current after an edit within the same second that keeps the size.
            raise FileNotFoundError(path)

    def note(self, path: str, *, is_run: bool) -> None:
        """Note a file of code. `is_run` is False if it is only read as text."""
        if not (location := library_of(path)):
            self._tracer.source(path, EventKind.IMPORT if is_run else EventKind.QUOTE)
            self._is_own(path)
        elif is_run and location not in self._libraries:
            self._libraries.add(location)
            self._tracer.note(EventKind.LIBRARY, location, library_fingerprint(location))

    def _is_own(self, path: str) -> bool:
        """Whether a file is the user's code. If it lies outside the root, this also notes it."""
        if not path.endswith(_CODE):
            return False
        if self._tracer.relative(path):
            return True
        return not self._is_release(os.path.dirname(path)) and self._tracer.outside_code(path)

    def _is_release(self, folder: str) -> bool:
        """Whether an installer filled this folder, as `pip install --target` does."""
        if folder not in self._releases:
            names: list[str] = []
            # Inside the root, the observer of system calls would take it for the run's listing.
            if folder in sys.path and not self._tracer.relative(folder):
                with suppress(OSError):
                    names = os.listdir(folder)
            parent = os.path.dirname(folder)
            self._releases[folder] = any(name.endswith(".dist-info") for name in names) or (
                parent != folder and folder not in sys.path and self._is_release(parent)
            )
        return self._releases[folder]

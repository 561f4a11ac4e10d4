"""Noticing that a logbook's files have changed, for `mkdocs serve`.

MkDocs' own watcher loses a folder that is deleted, and cannot wait for a file that is not there.
So it watches one signal file, which this module touches.
"""

import os
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from site_builder.paths import CLAIMS_FILE
from site_builder.publish.pages.site import Site
from site_builder.runs.state.outside import find_outside

_PAUSE = 0.4  # seconds between scans
_REST = 10  # Pause at least this many times as long as a scan took, as it may cover much data.

_Stamp = dict[str, tuple[int, ...]]


class WatchedPath(NamedTuple):
    """A file or folder to watch, which need not exist."""

    path: Path
    is_deep: bool = True  # False for a folder of which only the list of names matters


def standard_paths(root: Path) -> set[WatchedPath]:
    """What every logbook has. Git's log is watched since a commit can change a check's history."""
    names = (CLAIMS_FILE, "templates", "experiments", ".git/logs/HEAD")
    return {WatchedPath(root / name) for name in names}


def paths_read_by(site: Site) -> set[WatchedPath]:
    """All that a site was built from: results, figures, and whatever a run record names."""
    logbook = site.logbook
    names, listed = {*logbook.manifest.results_dirs, *site.prose.files}, set[str]()
    for status in logbook.statuses.values():
        experiment = status.experiment
        names.update(status.reads, experiment.outputs, filter(None, [experiment.source]))
        if record := status.record:
            names.update(find_outside(logbook.root, name) for name in record.outside_code)
            listed.update(record.listings)
    deep = {WatchedPath(logbook.root / name) for name in names}
    return deep | {WatchedPath(logbook.root / name, is_deep=False) for name in listed}


class Watcher:
    """Looks at its targets from a thread, and touches `signal` when one has changed."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="claimbook-")
        self._stamps: dict[WatchedPath, _Stamp] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.signal = Path(self._folder.name, "logbook-changed")
        self.signal.touch()

    def add(self, targets: Iterable[WatchedPath]) -> None:
        """Watch these too, from their present state."""
        for target in set(targets) - self._stamps.keys():
            self._stamps[target] = _stamp(target)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()
        self._folder.cleanup()

    def _run(self) -> None:
        pause = _PAUSE
        while not self._stopped.wait(pause):
            start, before = time.monotonic(), self._stamps.copy()
            now = {target: _stamp(target) for target in before}
            if now != before:
                self._stamps.update(now)
                self.signal.touch()
            pause = max(_PAUSE, _REST * (time.monotonic() - start))


def _stamp(target: WatchedPath) -> _Stamp:
    stamp: _Stamp = {}
    for path in _files(target):
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            stamp[path] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return stamp


def _files(target: WatchedPath) -> Iterator[str]:
    if not (target.is_deep and target.path.is_dir()):
        yield str(target.path)
        return
    for folder, inner, names in os.walk(target.path):
        inner[:] = [name for name in inner if not name.startswith((".", "__pycache__"))]
        yield from (f"{folder}/{name}" for name in names if not name.startswith("."))

"""Tracking the cache files that earlier runs left, and whether other code or data made them.

After each run, failed or not, a ledger notes its undeclared files with a record of what it depended
on. A later run that reads one of those files inherits those dependencies.
"""

import json
import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from site_builder.paths import WORK_DIR
from site_builder.project.manifest import Experiment, within
from site_builder.runs.state.changes import Changes
from site_builder.runs.state.hashing import digest_file
from site_builder.runs.state.inspector import Inspector
from site_builder.runs.state.outside import find_outside, name_outside
from site_builder.runs.state.reasons import StateReason
from site_builder.runs.state.record import Record, from_json
from site_builder.runs.state.storage import store_json
from site_builder.runs.tracing.files import ABSENT, database_of, fingerprint, is_memo
from site_builder.runs.tracing.trace import Trace

_HASH_UP_TO = 2**16  # Nobody edits a larger file by hand and keeps its size.
_NAMED_IN_RECORD = 1000
# Binary dumps, which a script may write again but nobody edits by hand.
_DUMPS = (".pkl", ".pickle", ".joblib", ".npy", ".npz", ".rds", ".jld2")


class LedgerEntry(NamedTuple):
    """The files that one run left, each with a signature by which to recognise it."""

    time: float  # When it was noted, which also tells entries apart. 0 if from a record.
    experiment: str
    record: Record  # What that run depended on.
    files: dict[str, str]  # A digest for each, or the size of a large one.


class Caches:
    """The cache files that earlier runs left, as they are before this experiment runs."""

    def __init__(self, inspector: Inspector, experiment: Experiment, record: Record | None) -> None:
        self._inspector, self._experiment, self._root = inspector, experiment, inspector.root
        self._ledger = self._root / WORK_DIR / "written" / f"{experiment.name}.json"
        ledgers = self._ledger.parent.glob("*.json")
        entries = [entry for file in ledgers for entry in _read_ledger(file)]
        if record:  # A clone has no ledger, only the record.
            entries.append(LedgerEntry(0, experiment.name, record, record.caches))
        self._known = {
            path: entry
            for entry in sorted(entries, key=lambda entry: entry.time)
            for path, signature in entry.files.items()
            if self._signature(path) == signature and not self._is_declared(path, entry)
        }
        # Dumps that the script has written again outside `claimbook run`.
        self._remade = {
            path: entry
            for entry in filter(self._is_own, entries)
            for path in entry.files.keys() - self._known.keys()
            if path.endswith(_DUMPS) and not self._is_declared(path, entry)
        }
        makers = {entry.time: entry for entry in self._known.values()}
        self._old = {when for when, entry in makers.items() if self._is_outdated(entry)}

    @property
    def known(self) -> Collection[str]:
        """The files that a run is known to have left, and that nobody has declared or edited."""
        return self._known.keys() | self._remade.keys()

    @property
    def folders(self) -> tuple[str, ...]:
        """The folders that hold a known cache."""
        return tuple({os.path.dirname(path) for path in self.known})  # noqa: PTH120

    @property
    def refillable(self) -> set[str]:
        """The caches that this experiment would make again if they were absent.

        A file that another experiment left is an input, unless its name marks it as a cache.
        """
        return self._remade.keys() | {
            path
            for path, entry in self._known.items()
            if self._is_own(entry) or is_memo(path) or "cache" in path.lower()
        }

    def read_by(self, trace: Trace) -> set[str]:
        """The caches that a run read."""
        read, known = trace.found | trace.recalled, self.known
        return {path for path in read if path in known or is_memo(path)}

    def fold_into(self, trace: Trace) -> None:
        """Add to a trace the dependencies of the runs that made the caches which it read."""
        read = self.read_by(trace)
        makers = self._remade | self._known
        for entry in {makers[path].time: makers[path] for path in read & makers.keys()}.values():
            self._inherit(entry.record, trace)
        for path in list(trace.reads):
            owner = database_of(path) or path
            if owner in read and not trace.is_unchanged(path):  # It added to its cache.
                del trace.reads[path]
                trace.recalled.add(owner)

    def annotate(self, record: Record, trace: Trace) -> Record:
        """The record with its `caches` and `old_caches` filled in."""
        read = self.read_by(trace)
        old = sorted({self._name(path) for path in read if self._is_old(path, record)})
        left = list(filter(trace.scope.covers, self._left_by(trace)))
        committed = sorted(set(left) - self._inspector.git.ignored(left))[:_NAMED_IN_RECORD]
        kept = read & record.dependencies.keys() & {*self.refillable, *filter(is_memo, read)}
        signatures = {
            path: signature
            for path in sorted({*kept, *committed})
            if (signature := self._signature(path))
        }
        return replace(record, caches=signatures, old_caches=tuple(old[:_NAMED_IN_RECORD]))

    def remember(self, record: Record, trace: Trace) -> None:
        """Note the files that a run left, with its record as far as it got."""
        files = {
            path: signature for path in self._left_by(trace) if (signature := self._signature(path))
        }
        if not files:
            return
        entries = [LedgerEntry(time.time(), self._experiment.name, record, files)]
        for entry in _read_ledger(self._ledger):
            kept = {
                p: m for p, m in entry.files.items() if p not in files and m == self._signature(p)
            }
            if kept:
                entries.append(entry._replace(files=kept))
        rows = [[when, name, asdict(maker), left] for when, name, maker, left in entries]
        store_json(self._ledger, rows)

    def _left_by(self, trace: Trace) -> set[str]:
        """The undeclared files that a run wrote, and the caches that it added to."""
        read = self.read_by(trace) & self._known.keys()
        extended = {path for path in read if self._signature(path) != self._known[path].files[path]}
        manifest = self._inspector.manifest
        left = (path for path in trace.written | extended if not manifest.producer(path))
        # A notebook that was executed in place is no cache.
        return {path for path in left if not path.endswith(".ipynb")}

    def _inherit(self, record: Record, trace: Trace) -> None:
        """Add a record's dependencies to a trace, as they are now."""
        scope = trace.scope
        trace.programs.update(record.unseen_programs)
        for path in (*record.dependencies, *record.absent):
            is_traceable = scope.covers(path) and not within(path, record.sized)
            if is_traceable and path not in self._known and not path.endswith("/"):
                found = fingerprint(str(self._root / path))
                if found and (found == ABSENT) == (path in record.absent):
                    trace.reads.setdefault(path, {found})
        for folder in filter(scope.covers, record.listings):
            trace.listings.setdefault(folder, set(scope.names(folder)))
        for file in (find_outside(self._root, name) for name in record.outside_code):
            if Path(file).is_file():
                trace.outside.setdefault(file, {fingerprint(file)})

    def _is_old(self, path: str, record: Record) -> bool:
        """Whether other code or data made this cache."""
        if path in self._known:
            return self._known[path].time in self._old
        # No known run made it, so it is old if it predates the code.
        sources = (self._root / key for key in record.dependencies if key.endswith(".py"))
        with suppress(OSError):
            made = (self._root / path).stat().st_mtime
            return any(source.stat().st_mtime > made for source in sources)
        return False

    def _is_outdated(self, entry: LedgerEntry) -> bool:
        maker = self._inspector.manifest.experiments.get(entry.experiment, self._experiment)
        reasons = Changes(self._inspector, maker, replace(entry.record, outputs={})).reasons
        return bool(entry.record.old_caches) or any(map(self._outdates, reasons))

    def _outdates(self, reason: StateReason) -> bool:
        """Whether this change makes a cache old. A change to the caches themselves does not."""
        return reason.cause.is_change_of_code_or_data and not any(
            within(path, [reason.subject]) for path in self._known
        )

    def _is_own(self, entry: LedgerEntry) -> bool:
        source = self._experiment.source
        return entry.experiment == self._experiment.name or source in entry.record.dependencies

    def _is_declared(self, path: str, entry: LedgerEntry) -> bool:
        """Whether the manifest has since declared this file as an input or an output."""
        inputs = (p for p in self._experiment.inputs if f"{p}/" not in entry.record.dependencies)
        return within(path, inputs) or self._inspector.manifest.producer(path) is not None

    def _name(self, path: str) -> str:
        """A cache's name for the record. Only the folder is named for joblib or a declared one."""
        path = Path(path).as_posix()
        if "/joblib/" in path or path.startswith("joblib/"):
            path = path[: f"/{path}".index("/joblib/")] + "joblib"
        if Path(path).is_absolute():
            return name_outside(self._root, path)
        private = (*self._experiment.inputs, *self._experiment.untraced)
        return next((folder for folder in private if within(path, [folder])), path)

    def _signature(self, path: str) -> str | None:
        """A file's digest, or its size if it is large. None if it is empty or absent."""
        file = self._root / path
        with suppress(OSError):
            if file.is_file() and (size := file.stat().st_size):
                return digest_file(file) if size <= _HASH_UP_TO else f"{size} bytes"
        return None


def _read_ledger(file: Path) -> Iterator[LedgerEntry]:
    with suppress(OSError, ValueError, TypeError, KeyError):
        for when, name, record, files in json.loads(file.read_bytes()):
            yield LedgerEntry(float(when), name, from_json(Record, record), dict(files))

"""Knowing which files earlier runs left behind, and whether other code or data made them.

After each run, failed or not, its undeclared files are noted with a record of what it depended on.
A later run that reads one depends on all of that too, though it never opens those files itself.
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
_DUMPS = (".pkl", ".pickle", ".joblib", ".npy", ".npz", ".rds", ".jld2")  # Nor any of these.


class Batch(NamedTuple):
    """The files that one run left, each with a mark by which to know it again."""

    time: float  # When it was noted, which also tells batches apart. 0 if from a record.
    experiment: str
    record: Record  # What that run depended on.
    files: dict[str, str]  # A digest for each, or the size of a large one.


class Caches:
    """The state of things before a run of this experiment begins."""

    def __init__(self, inspector: Inspector, experiment: Experiment, record: Record | None) -> None:
        self._inspector, self._experiment, self._root = inspector, experiment, inspector.root
        self._ledger = self._root / WORK_DIR / "written" / f"{experiment.name}.json"
        batches = [b for file in self._ledger.parent.glob("*.json") for b in _read_ledger(file)]
        if record:  # All that a clone has to go by.
            batches.append(Batch(0, experiment.name, record, record.caches))
        self._known = {
            path: batch
            for batch in sorted(batches, key=lambda batch: batch.time)
            for path, mark in batch.files.items()
            if self._mark(path) == mark and not self._is_declared(path, batch)
        }
        # The script has made these again, though not under claimbook.
        self._remade = {
            path: batch
            for batch in filter(self._is_own, batches)
            for path in batch.files.keys() - self._known.keys()
            if path.endswith(_DUMPS) and not self._is_declared(path, batch)
        }
        makers = {batch.time: batch for batch in self._known.values()}
        self._old = {when for when, batch in makers.items() if self._is_outdated(batch)}

    @property
    def known(self) -> Collection[str]:
        """The files that a run is known to have left, and that nobody has declared or edited."""
        return self._known.keys() | self._remade.keys()

    @property
    def folders(self) -> tuple[str, ...]:
        """Those that hold a known cache."""
        return tuple({os.path.dirname(path) for path in self.known})  # noqa: PTH120

    @property
    def refillable(self) -> set[str]:
        """Those that this experiment would make again. Another's plain files are its inputs."""
        return self._remade.keys() | {
            path
            for path, batch in self._known.items()
            if self._is_own(batch) or is_memo(path) or "cache" in path.lower()
        }

    def read_by(self, trace: Trace) -> set[str]:
        """The caches that a run read."""
        read, known = trace.found | trace.recalled, self.known
        return {path for path in read if path in known or is_memo(path)}

    def fold_into(self, trace: Trace) -> None:
        """Make a trace read as if the run had computed afresh what it took from caches."""
        read = self.read_by(trace)
        makers = self._remade | self._known
        for batch in {makers[path].time: makers[path] for path in read & makers.keys()}.values():
            self._inherit(batch.record, trace)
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
        travelling = sorted(set(left) - self._inspector.git.ignored(left))[:_NAMED_IN_RECORD]
        kept = read & record.dependencies.keys() & {*self.refillable, *filter(is_memo, read)}
        marks = {path: mark for path in sorted({*kept, *travelling}) if (mark := self._mark(path))}
        return replace(record, caches=marks, old_caches=tuple(old[:_NAMED_IN_RECORD]))

    def remember(self, record: Record, trace: Trace) -> None:
        """Note the files that a run left, with its record as far as it got."""
        files = {path: mark for path in self._left_by(trace) if (mark := self._mark(path))}
        if not files:
            return
        batches = [Batch(time.time(), self._experiment.name, record, files)]
        for batch in _read_ledger(self._ledger):
            kept = {p: m for p, m in batch.files.items() if p not in files and m == self._mark(p)}
            batches += [batch._replace(files=kept)] if kept else []
        store_json(
            self._ledger, [[b.time, b.experiment, asdict(b.record), b.files] for b in batches]
        )

    def _left_by(self, trace: Trace) -> set[str]:
        read = self.read_by(trace) & self._known.keys()
        extended = {path for path in read if self._mark(path) != self._known[path].files[path]}
        manifest = self._inspector.manifest
        left = (path for path in trace.written | extended if not manifest.producer(path))
        return {path for path in left if not path.endswith(".ipynb")}  # It was run in place.

    def _inherit(self, record: Record, trace: Trace) -> None:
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
        if path in self._known:
            return self._known[path].time in self._old
        # No run made it, so only the files' times can tell.
        sources = (self._root / key for key in record.dependencies if key.endswith(".py"))
        with suppress(OSError):
            made = (self._root / path).stat().st_mtime
            return any(source.stat().st_mtime > made for source in sources)
        return False

    def _is_outdated(self, batch: Batch) -> bool:
        maker = self._inspector.manifest.experiments.get(batch.experiment, self._experiment)
        reasons = Changes(self._inspector, maker, replace(batch.record, outputs={})).reasons
        return bool(batch.record.old_caches) or any(map(self._outdates, reasons))

    def _outdates(self, reason: StateReason) -> bool:
        """That caches have come, gone or grown says nothing about what is in them."""
        return reason.cause.is_change_of_code_or_data and not any(
            within(path, [reason.subject]) for path in self._known
        )

    def _is_own(self, batch: Batch) -> bool:
        source = self._experiment.source
        return batch.experiment == self._experiment.name or source in batch.record.dependencies

    def _is_declared(self, path: str, batch: Batch) -> bool:
        """Whether the manifest has since called it an output, or data."""
        inputs = (p for p in self._experiment.inputs if f"{p}/" not in batch.record.dependencies)
        return within(path, inputs) or self._inspector.manifest.producer(path) is not None

    def _name(self, path: str) -> str:
        """A folder that the manifest declares keeps the names in it private, as joblib's does."""
        path = Path(path).as_posix()
        if "/joblib/" in path or path.startswith("joblib/"):
            path = path[: f"/{path}".index("/joblib/")] + "joblib"
        if Path(path).is_absolute():
            return name_outside(self._root, path)
        private = (*self._experiment.inputs, *self._experiment.untraced)
        return next((folder for folder in private if within(path, [folder])), path)

    def _mark(self, path: str) -> str | None:
        """None for what can hold no result."""
        file = self._root / path
        with suppress(OSError):
            if file.is_file() and (size := file.stat().st_size):
                return digest_file(file) if size <= _HASH_UP_TO else f"{size} bytes"
        return None


def _read_ledger(file: Path) -> Iterator[Batch]:
    with suppress(OSError, ValueError, TypeError, KeyError):
        for when, name, record, files in json.loads(file.read_bytes()):
            yield Batch(float(when), name, from_json(Record, record), dict(files))

"""One try at running an experiment in place, which ends in a new record or changes nothing."""

import json
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace

from site_builder.paths import MANIFEST_FILE
from site_builder.runs.running.caches import Caches
from site_builder.runs.running.execution import Resources, RunFailed, checkpoints_in, execute
from site_builder.runs.running.spares import Spares
from site_builder.runs.state import Status, provenance
from site_builder.runs.state.inspector import Inspector
from site_builder.runs.state.outside import name_outside
from site_builder.runs.state.record import CHANGED_DURING_RUN, Record, now, save
from site_builder.runs.state.storage import remove, store_json
from site_builder.runs.state.transaction import Transaction
from site_builder.runs.tracing.events import PYTHON, SYSTEM_CALLS, EventKind, Log
from site_builder.runs.tracing.trace import Trace, read_trace


class Attempt:
    """One run of an experiment. The caller holds the transaction's lock."""

    def __init__(self, inspector: Inspector, status: Status, transaction: Transaction) -> None:
        self._inspector, self._transaction = inspector, transaction
        self._experiment, self._previous = status.experiment, status.record
        self._folder = transaction.folder / "attempt"
        self._unaccounted = self._folder / "unaccounted.json"
        self._scope = inspector.scope(self._experiment)
        self._gists: dict[str, str] = {}  # Of the source and inputs, as the run began.
        self.kept: list[tuple[list[str], str]] = []  # Replaced files, and where their copy is.

    def run(self, resources: Resources, *, resume: bool) -> Record:
        """Run it and save its record, or raise RunFailed with the previous outputs back."""
        inspector, experiment, transaction = self._inspector, self._experiment, self._transaction
        path = inspector.manifest.record_path(experiment.name)
        (inspector.root / path).parent.mkdir(parents=True, exist_ok=True)
        self._account_for_interrupted()
        caches = Caches(inspector, experiment, self._previous)
        declared, before = inspector.declared(experiment), self._irreplaceable()
        self._gists = inspector.gists(experiment, declared)
        self._prepare(declared, resume=resume)
        spares = Spares(inspector.manifest, transaction)
        self.kept += spares.settle()  # A killed run may have left some.
        spares.take(experiment, without=caches.known)
        store_json(self._unaccounted, [experiment.command, declared])
        started, commit = now(), provenance.current_commit(inspector.root)
        try:
            with transaction.protecting(experiment, in_place=True):
                seconds = execute(
                    inspector.manifest,
                    experiment,
                    self._scope._replace(cache_folders=caches.folders),
                    self._folder,
                    resources,
                    transaction,
                )
                record = self._account(caches, self.trace(), experiment.command, declared)
                record = self._complete(record, started, seconds, commit)
                if lost := [p for p, digest in before.items() if record.outputs.get(p) != digest]:
                    self.kept.append((lost, transaction.keep(lost)))
                save(inspector.root, path, record)
        except RunFailed:
            self._account_for_interrupted(caches)
            raise
        finally:
            self.kept += spares.settle()
        remove(self._folder)
        remove(transaction.previous)
        return record

    def trace(self) -> Trace:
        """What its processes were seen to do, also after a failure."""
        return read_trace(self._folder, self._scope)

    def _irreplaceable(self) -> dict[str, str]:
        """The outputs that no run here made."""
        record = self._previous
        made = record.outputs if record and not record.self_reported else {}
        current = self._inspector.outputs(self._experiment, record)
        return {path: digest for path, digest in current.items() if made.get(path) != digest}

    def _prepare(self, declared: Mapping[str, str], *, resume: bool) -> None:
        """Keep an interrupted attempt's checkpoints only if it would do the same work again."""
        path = self._folder / "basis.json"
        own_version = provenance.installed_version("claimbook")
        basis = [self._experiment.command, declared, self._scope.skipped, sys.version, own_version]
        with suppress(OSError, ValueError):
            if (
                resume
                and any(checkpoints_in(self._folder).iterdir())
                and json.loads(path.read_bytes()) == json.loads(json.dumps(basis))
                and (trace := self.trace()).observers
                and trace.is_current()
            ):
                # The trace is kept too: the finished work depends on what was read for it.
                with closing(Log(str(self._folder), PYTHON)) as log:
                    log.add(EventKind.RESUME, "")
                return
        remove(path)  # First, so that a half-deleted attempt is never resumed.
        remove(self._folder)
        store_json(path, basis)

    def _account_for_interrupted(self, caches: Caches | None = None) -> None:
        """A run that failed or was killed has left its caches too."""
        try:
            command, declared = json.loads(self._unaccounted.read_bytes())
        except (OSError, ValueError):
            return
        caches = caches or Caches(self._inspector, self._experiment, self._previous)
        trace = self.trace()
        if trace.written or caches.read_by(trace):
            self._account(caches, trace, tuple(command), declared)
        remove(self._unaccounted)

    def _account(
        self, caches: Caches, trace: Trace, command: tuple[str, ...], declared: Mapping[str, str]
    ) -> Record:
        """A record of what the run depended on, which is noted for the files that it left."""
        inspector, experiment = self._inspector, self._experiment
        caches.fold_into(trace)
        keys = sorted({*declared, *trace.found})
        dependencies = {key: self._digest(key, key, trace, declared.get(key)) for key in keys}
        names = {name_outside(inspector.root, path): path for path in sorted(trace.outside)}
        outside = {name: self._digest(name, path, trace) for name, path in names.items()}
        record = Record(
            command=command,
            dependencies=dependencies,
            outputs={},
            versions=provenance.versions(trace.libraries, python=experiment.is_python),
            commit=None,
            hardware=provenance.hardware(trace.gpus),
            started="",
            seconds=None,
            self_reported=False,
            untraced=experiment.untraced,
            traced=SYSTEM_CALLS in trace.observers
            or (experiment.is_python and PYTHON in trace.observers),
            sized=experiment.sized,
            absent=tuple(path for path in trace.absent if path not in dependencies),
            listings={at: tuple(sorted(names)) for at, names in sorted(trace.listings.items())},
            in_clone=inspector.digests_in_clone(experiment),
            gists=inspector.gists(experiment, dependencies | outside, trace.quoted),
            outside_code=outside,
            unseen_programs=tuple(sorted(trace.programs)),
        )
        record = caches.annotate(record, trace)
        caches.remember(record, trace)
        return record

    def _digest(self, key: str, path: str, trace: Trace, before: str | None = None) -> str:
        inspector, experiment = self._inspector, self._experiment
        # Hashed before it is compared, so that an edit between the two is not missed.
        digest = inspector.digest(experiment, key)
        is_steady = trace.is_unchanged(path) and (
            before in (None, digest)
            # The run may have added files of its own to a declared folder.
            or before == inspector.digest(experiment, key, without=trace.written | trace.fetched)
        )
        if digest and not is_steady and key in self._gists:  # As a notebook that runs in place.
            after = inspector.gists(experiment, {key: digest}, trace.quoted)
            is_steady = after.get(key) == self._gists[key]
        return digest if digest and is_steady else CHANGED_DURING_RUN

    def _complete(
        self, record: Record, started: str, seconds: float, commit: provenance.Checkout
    ) -> Record:
        inspector, experiment = self._inspector, self._experiment
        outputs = inspector.hasher.each(experiment.outputs)
        own = (key for key in record.dependencies if key not in record.caches)
        # Another experiment's results are accounted for by its own record.
        sources = [key for key in own if not inspector.manifest.producer(key)]
        differing = commit.uncommitted([*sources, MANIFEST_FILE])
        return replace(
            record,
            outputs=outputs,
            gists=(record.gists or {}) | inspector.gists(experiment, outputs),
            started=started,
            seconds=round(seconds, 2),
            commit=commit.id,
            uncommitted=tuple(sorted(set(differing) - inspector.git.ignored(differing))),
        )

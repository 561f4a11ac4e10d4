"""Bringing experiments up to date, each after those whose results it reads."""

import sys
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from site_builder.errors import InputError, Problems, suggest
from site_builder.paths import MANIFEST_FILE
from site_builder.phrases import abridge, counted
from site_builder.project.manifest import Experiment, Manifest
from site_builder.runs.running.attempt import Attempt
from site_builder.runs.running.execution import Resources, RunFailed
from site_builder.runs.running.refresh import follow_renames, refresh
from site_builder.runs.state import StateCause
from site_builder.runs.state.inspector import Inspector
from site_builder.runs.state.record import Record
from site_builder.runs.state.status import State, Status, lacks_output, own_status
from site_builder.runs.state.transaction import Transaction
from site_builder.runs.state.weaknesses import in_order, own_weaknesses

_MANY_NAMES = 20


class RunOutcome(Enum):
    """What `claimbook run` did about one experiment. Its summary prints the names."""

    FRESH = auto()  # Nothing needed doing.
    UPDATED = auto()  # Only its record changed, after a harmless edit or a new name.
    RAN = auto()  # It ran, and has a new record.
    SKIPPED = auto()  # It lacks a command or an input, or reads the results of a failure.
    FAILED = auto()  # It gave no usable outputs, or its source is missing.


_NOT_RERUN = (RunOutcome.FRESH, RunOutcome.UPDATED)


class Session:
    """One `claimbook run`."""

    def __init__(self, manifest: Manifest, resources: Resources, *, force: bool) -> None:
        self.outcomes: dict[str, RunOutcome] = {}
        self.problems = Problems()
        self._manifest, self._resources, self._force = manifest, resources, force
        self._inspector = Inspector(manifest)
        self._selected: set[str] = set()
        self._named: set[str] = set()
        self._visited: set[str] = set()
        self._needs: dict[str, list[str]] = {}  # The absent files that keep each from running.
        self._traced: dict[str, list[str]] = {}  # What each was seen to read in its latest run.
        self._finished: list[str] = []  # Those that ran successfully, in order.

    def run(self, names: Sequence[str]) -> None:
        """Update these experiments, or all if none is named, and fill in `outcomes`."""
        selected = self._manifest.select(names)
        self._selected, self._named = {item.name for item in selected}, set(names)
        self.outcomes |= dict.fromkeys(follow_renames(self._manifest), RunOutcome.UPDATED)
        for experiment in selected:
            self._ensure(experiment)
        self._rerun_overtaken()
        self._inspector.hasher.save()

    def _rerun_overtaken(self) -> None:
        """Rerun each experiment that listed a folder to which a later one has written."""
        for name in self._finished[:-1]:
            experiment = self._manifest.experiments[name]
            status = own_status(self._inspector, experiment)
            if status.state is State.STALE and status.record and status.record.listings:
                self._update(experiment, force=False)

    def _ensure(self, experiment: Experiment) -> None:
        """Update an experiment once, after the experiments whose results it reads."""
        name = experiment.name
        if name in self._visited:
            return
        self._visited.add(name)
        force = self._force and name in self._selected
        self._ensure_producers(name, own_status(self._inspector, experiment).reads)
        self._update(experiment, force=force)
        # The run may have revealed that it reads a result which the manifest does not declare.
        while self._ensure_producers(name, self._traced.pop(name, [])):
            self._update(experiment, force=force and self.outcomes[name] is RunOutcome.FAILED)

    def _ensure_producers(self, name: str, paths: Iterable[str]) -> bool:
        """Update the experiments that write these paths. Returns whether any of them ran."""
        count = len(self._finished)
        for producer in self._manifest.upstream(name, paths):
            self._ensure(self._manifest.experiments[producer])
        return len(self._finished) > count

    def _update(self, experiment: Experiment, *, force: bool, reason: str = "forced") -> None:
        """Do the least that makes one experiment fresh, and note the outcome."""
        name = experiment.name
        status = own_status(self._inspector, experiment)
        if not force:
            status = self._refresh_record(status)
        if not force and not self._is_due(status):
            self.outcomes.setdefault(name, RunOutcome.FRESH)
        elif obstacle := self._obstacle(status, force=force):
            print(f"{name}: skipped; {obstacle}", flush=True)
            self.outcomes[name] = RunOutcome.SKIPPED
        elif experiment.source and not self._inspector.is_present(experiment.source):
            self.problems.add(self._missing_source(name, experiment.source))
            self.outcomes[name] = RunOutcome.FAILED
        else:
            self.outcomes[name] = self._run_locked(experiment, force=force, reason=reason)

    def _refresh_record(self, status: Status) -> Status:
        """Update the record if only harmless edits made it stale. Returns the status after that."""
        experiment = status.experiment
        causes = {reason.cause for reason in status.reasons}
        if causes.isdisjoint((StateCause.RESTYLED, StateCause.CHANGED)):
            return status
        with Transaction(self._manifest, experiment.name).locked():
            if refresh(self._inspector, own_status(self._inspector, experiment)):
                self.outcomes[experiment.name] = RunOutcome.UPDATED
            return own_status(self._inspector, experiment)

    def _run_locked(self, experiment: Experiment, *, force: bool, reason: str) -> RunOutcome:
        transaction = Transaction(self._manifest, experiment.name)
        with transaction.locked():
            # Another command may have run it while this one waited for the lock.
            status = own_status(self._inspector, experiment)
            if not force and not self._is_due(status):
                return RunOutcome.FRESH
            why = status.reason or (reason if force else "its output is absent")
            print(f"{experiment.name}: running ({why})", flush=True)
            return self._attempt(status, transaction, resume=not force)

    def _is_due(self, status: Status) -> bool:
        """Whether it should run: it is not fresh, lacks all outputs, or was named and lacks one."""
        experiment = status.experiment
        absent = [not self._inspector.is_present(path) for path in experiment.required]
        is_wanted = all(absent) or (any(absent) and experiment.name in self._named)
        return status.state is not State.FRESH or is_wanted

    def _obstacle(self, status: Status, *, force: bool) -> str | None:
        """Why it cannot run, or None. This first makes the absent results that it reads."""
        experiment, name = status.experiment, status.experiment.name
        if not experiment.command:
            return f"it has no command. Make its outputs, then use `claimbook record {name}`"
        needs = self._needs[name] = list(status.missing)
        for producer in self._manifest.upstream(name, status.reads):
            source = self._manifest.experiments[producer]
            is_lacking = lacks_output(self._manifest, status, source)
            if is_lacking and not needs and self.outcomes.get(producer) in _NOT_RERUN:
                self._update(source, force=True, reason=f"{name} needs its output")
            if producer in self._manifest.upstream(name, experiment.declared):
                if self.outcomes.get(producer) is RunOutcome.FAILED:
                    return f"it reads the results of {producer}, which failed"
                if lacks_output(self._manifest, status, source):
                    needs += self._needs.get(producer) or source.outputs
        if not needs:
            return None
        has_inputs = all(map(self._inspector.is_present, experiment.inputs))
        if has_inputs and set(needs).isdisjoint(experiment.inputs) and status.state is State.STALE:
            # Only the last run's trace says that it needs them, and the code may have changed.
            if force:
                return None
            return f"its last run read {abridge(needs)}, absent here. --force tries anyway"
        return f"it needs {abridge(needs)}, absent here"

    def _attempt(self, status: Status, transaction: Transaction, *, resume: bool) -> RunOutcome:
        experiment, name = status.experiment, status.experiment.name
        before = any(map(self._inspector.is_present, experiment.outputs))
        attempt = Attempt(self._inspector, status, transaction)
        try:
            record = attempt.run(self._resources, resume=resume)
        except RunFailed as error:
            self._traced[name] = list(attempt.trace().reads)
            notes = ["The previous results are untouched."] if before else []
            notes += transaction.note_on_discarded()
            print(f"{name}: failed; {error}.", *notes, file=sys.stderr, flush=True)
            _mention_copies(attempt)
            return RunOutcome.FAILED
        self._traced[name] = [*record.dependencies, *record.absent]
        self._finished.append(name)
        print(f"{name}: done in {record.seconds:.1f} s", flush=True)
        _mention_copies(attempt)
        for weakness in in_order(own_weaknesses(self._manifest, experiment, record, None)):
            if weakness.remedy:
                print(f"  {weakness.flaw.value.capitalize()}: {weakness}. {weakness.remedy}")
        self._mention_private_names(name, record)
        return RunOutcome.RAN

    def _mention_private_names(self, name: str, record: Record) -> None:
        listed = {f"{at}/{entry}" for at, names in record.listings.items() for entry in names}
        named = {*record.dependencies, *listed}
        private = self._inspector.git.ignored(named) if len(named) > _MANY_NAMES else set()
        if len(private) > _MANY_NAMES:
            print(
                f"  Its record names {counted(len(private), 'file')} that git ignores, "
                f"such as {min(private)}. "
                f"To publish no names, add their folder to 'inputs' of [{name}]."
            )

    def _missing_source(self, name: str, source: str) -> InputError:
        root = self._manifest.root
        nearby = (root / source).parent.glob("*.py")
        hint = suggest(source, (path.relative_to(root).as_posix() for path in nearby))
        return InputError(MANIFEST_FILE, f"[{name}] runs {source}, which does not exist. {hint}")


def _mention_copies(attempt: Attempt) -> None:
    for files, place in attempt.kept:
        print(f"  No run here had made {abridge(files)}. A copy stays in {place}.")

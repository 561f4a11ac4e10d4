"""Comparing one experiment's record with the files as they are now."""

import posixpath
import shlex
from contextlib import suppress
from pathlib import Path

from site_builder.project.manifest import Experiment, within
from site_builder.runs.state.absence import Absences
from site_builder.runs.state.hashing import digest_folder
from site_builder.runs.state.inspector import Inspector
from site_builder.runs.state.outside import find_outside
from site_builder.runs.state.reasons import StateCause, StateReason
from site_builder.runs.state.record import (
    CHANGED_DURING_RUN,
    UNKNOWN,
    Record,
    UnusableRecord,
    load_record,
)
from site_builder.runs.state.storage import contents
from site_builder.runs.tracing.files import is_site, is_there
from site_builder.runs.tracing.links import is_link


class Changes:
    """The differences between a record and today's files.

    `reasons` make the record stale. `unchecked` files are absent for a good reason, such as data
    that git ignores, and leave it fresh.
    """

    def __init__(self, inspector: Inspector, experiment: Experiment, record: Record) -> None:
        self._inspector, self._experiment, self._record = inspector, experiment, record
        self._absence = Absences(inspector, record)
        self.reasons = _declaration_changes(experiment, record)
        self.unchecked: list[str] = []
        for key, recorded in record.dependencies.items():
            self._compare_dependency(key, recorded)
        for name, recorded in record.outside_code.items():
            self._compare_outside_code(name, recorded)
        added = (path for path in record.absent if is_there(str(inspector.root / path)))
        self.reasons += [StateReason(StateCause.ADDED, path) for path in added]
        self._compare_listings()
        self._compare_outputs()
        missing, unchecked = self._absence.judge()
        self.reasons += [StateReason(StateCause.MISSING, path) for path in missing]
        self.unchecked += unchecked
        self._compare_with_producers()

    def _compare_dependency(self, key: str, recorded: str) -> None:
        inspector, experiment, record = self._inspector, self._experiment, self._record
        if recorded == CHANGED_DURING_RUN:
            self.reasons.append(StateReason(StateCause.CHANGED_DURING_RUN, key))
        elif recorded == UNKNOWN:
            self.unchecked.append(key)
        elif (current := inspector.digest(experiment, key)) is None:
            if record.in_clone.get(key) == digest_folder(key, []):
                self.unchecked.append(key)
            elif key not in record.caches:
                self._absence.add(key)
        elif current == recorded:
            return
        elif current == record.in_clone.get(key):
            self.unchecked.append(key)
        elif (key.rstrip("/") in record.sized) != (key.rstrip("/") in experiment.sized):
            self.reasons.append(StateReason(StateCause.RESIZED, key))
        elif not inspector.has_same_gist(experiment, record, key, recorded):
            self.reasons.append(StateReason(StateCause.CHANGED, key))
        elif inspector.holds_code(experiment, key):
            self.reasons.append(StateReason(StateCause.RESTYLED, key))

    def _compare_outside_code(self, name: str, recorded: str) -> None:
        """Outside code is missing if its folder is here without it, and unchecked if not."""
        file = Path(find_outside(self._inspector.root, name))
        if file.is_file():
            self._compare_dependency(name, recorded)
        elif file.parent.is_dir() and not self._inspector.root.is_relative_to(file.parent):
            self.reasons.append(StateReason(StateCause.MISSING, name))
        else:
            self.unchecked.append(name)

    def _compare_listings(self) -> None:
        if not self._record.listings:
            return
        root, scope = self._inspector.root, self._inspector.scope(self._experiment)
        for folder, names in self._record.listings.items():
            current = set(scope.names(folder))
            for name in sorted(current.symmetric_difference(names)):
                path = posixpath.normpath(f"{folder}/{name}")
                if name in current:
                    if not _holds_only_sites(root / path) and not _is_in_site(root, folder):
                        self.reasons.append(StateReason(StateCause.ADDED, path))
                elif scope.covers(path) and not (root / path).exists():
                    self._absence.add_listed(path)

    def _compare_outputs(self) -> None:
        experiment, record = self._experiment, self._record
        current = self._inspector.outputs(experiment, record)
        for path, recorded in record.outputs.items():
            if path in current and current[path] != recorded:
                self.reasons.append(StateReason(StateCause.OUTPUT_CHANGED, path))
            elif path not in current and within(path, experiment.outputs):
                self._absence.add(path)
        self.reasons += [
            StateReason(StateCause.FOREIGN_OUTPUT, p) for p in current if p not in record.outputs
        ]
        for path in experiment.required:
            if not any(within(file, [path]) for file in (*record.outputs, *current)):
                self.reasons.append(StateReason(StateCause.NEW_OUTPUT, path))

    def _compare_with_producers(self) -> None:
        """Compare each absent output of another experiment with that experiment's record."""
        manifest, record = self._inspector.manifest, self._record
        absent = [key for key in self.unchecked if record.dependencies.get(key, UNKNOWN) != UNKNOWN]
        for name in manifest.upstream(self._experiment.name, absent):
            source = None
            with suppress(UnusableRecord):
                source = load_record(manifest.root, manifest.record_path(name))
            outputs = manifest.experiments[name].outputs
            for key in absent:
                if source and within(key, outputs) and not _saw_version_of(source, record, key):
                    self.reasons.append(StateReason(StateCause.REMADE, key, name))


def _holds_only_sites(path: Path) -> bool:
    """Whether it is a folder that holds nothing but built sites. A build may have emptied it."""
    if not path.is_dir() or is_link(path):
        return False
    entries = (entry for entry in contents(path) if not entry.name.startswith("."))
    return is_site(str(path)) or all(map(_holds_only_sites, entries))


def _is_in_site(root: Path, folder: str) -> bool:
    places = (Path(folder), *Path(folder).parents)
    return any(is_site(str(root / place)) for place in places if place.parts)


def _saw_version_of(source: Record, reader: Record, key: str) -> bool:
    """False if the two records prove that `reader` saw another version than `source` made."""
    place = key.rstrip("/")
    if any(within(path, [place]) for path in (*reader.sized, *reader.untraced)):
        return True  # Its digest does not cover the same contents.
    if not key.endswith("/"):
        return source.outputs.get(key) == reader.dependencies[key]
    made = [(path, digest) for path, digest in source.outputs.items() if path.startswith(key)]
    made.sort(key=lambda file: file[0].split("/"))
    return digest_folder(place, made) == reader.dependencies[key]


def _declaration_changes(experiment: Experiment, record: Record) -> list[StateReason]:
    reasons = []
    if experiment.command != record.command:
        was = shlex.join(record.command) or "none"
        reasons.append(StateReason(StateCause.COMMAND, detail=was))
    recorded = {key.rstrip("/") for key in record.dependencies}
    reasons += [
        StateReason(StateCause.NEW_INPUT, path)
        for path in experiment.declared
        if path not in recorded
    ]
    traced_again = (path for path in record.untraced if not within(path, experiment.untraced))
    return reasons + [StateReason(StateCause.TRACED_AGAIN, path) for path in traced_again]

"""Rerunning an experiment away from its stored results, and comparing the two."""

import filecmp
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from site_builder.errors import ClaimbookError, InputError
from site_builder.phrases import abridge
from site_builder.project.formats import is_result
from site_builder.project.manifest import Experiment, Manifest
from site_builder.results.loading import load_result
from site_builder.results.sheet import Sheet
from site_builder.runs.running.caches import Caches
from site_builder.runs.running.comparison import Difference, RerunComparison
from site_builder.runs.running.execution import Resources, RunFailed, execute
from site_builder.runs.running.strays import undo_strays
from site_builder.runs.running.workspace import Workspace
from site_builder.runs.state import provenance
from site_builder.runs.state.hashing import files_under
from site_builder.runs.state.inspector import Inspector
from site_builder.runs.state.record import Record, Verification, now
from site_builder.runs.state.status import Status
from site_builder.runs.state.storage import remove
from site_builder.runs.state.transaction import Transaction
from site_builder.runs.tracing.trace import Trace, read_trace

_MOST_CELLS = 25_000_000  # Of a table that is compared value by value.


class Unverifiable(Exception):
    """The rerun ended well, but proves nothing."""


@dataclass(frozen=True)
class Rerun:
    """A finished rerun, compared with the stored results."""

    comparison: RerunComparison
    files: dict[str, Path | None]  # The rerun's version of each result file.
    not_compared: list[str]  # Outputs that are figures, ignored, unreadable or too large.
    verification: Verification  # What `--record` would save.


@contextmanager
def rerun(
    inspector: Inspector, status: Status, transaction: Transaction, resources: Resources
) -> Iterator[Rerun]:
    """Rerun in a workspace, whose files last as long as the block. The caller holds the lock."""
    experiment, folder = status.experiment, transaction.folder / "verify"
    sandbox, attempt = folder / "sandbox", folder / "attempt"
    try:
        remove(folder)
        caches = Caches(inspector, experiment, status.record)
        inside = {path for path in caches.refillable if not Path(path).is_absolute()}
        workspace = _make_workspace(sandbox, inspector.manifest, status, inside)
        real = {str(inspector.root / path) for path in inside}
        scope = inspector.scope(experiment)._replace(
            root=str(workspace.root),
            cache_folders=(*caches.folders, *{str(Path(path).parent) for path in real}),
            sandbox=str(sandbox),
            original=str(inspector.root),
            backup=str(transaction.new_kept_folder()),
        )
        # A program other than Python can still reach the real outputs by an absolute path.
        with transaction.protecting(experiment, in_place=False):
            try:
                execute(inspector.manifest, experiment, scope, attempt, resources, transaction)
            finally:
                trace = read_trace(attempt, scope)
                undo_strays(workspace, trace, transaction, inspector.manifest)
                _refuse_strays(workspace, transaction, experiment)
        read = caches.read_by(trace) | (real & trace.recalled)
        if reached := sorted(filter(os.path.isabs, read)):
            raise Unverifiable(
                f"it read the cache {abridge(reached)}, which cannot be hidden from it. "
                "Delete that, or keep it in the logbook under a relative path"
            )
        yield _compare(inspector, status, workspace.root, trace)
    finally:
        remove(folder)
        if transaction.journal() is None:
            remove(transaction.previous.folder)


def failure(inspector: Inspector, status: Status, error: RunFailed) -> Verification:
    """The verification of a rerun that gave nothing to compare."""
    blank = _verification(inspector, status, RerunComparison(status.experiment.verify), [], [])
    return replace(blank, matched=False, failure=str(error))


def _make_workspace(
    sandbox: Path, manifest: Manifest, status: Status, caches: set[str]
) -> Workspace:
    try:
        return Workspace(sandbox, manifest, status, caches)
    except OSError as error:
        message = f"{status.experiment.name}: the logbook cannot be copied for the rerun: {error}."
        if sys.platform == "win32":
            message += (
                " If that path has over 259 characters, enable long paths or move the logbook."
            )
        raise ClaimbookError(message) from None


def _refuse_strays(workspace: Workspace, transaction: Transaction, experiment: Experiment) -> None:
    if strayed := transaction.changed_outputs(list(experiment.outputs)):
        raise RunFailed(
            f"it wrote to the stored {abridge(strayed)}, now restored. "
            "Use a path that is relative to the working directory"
        )
    if altered := workspace.altered():
        print(f"  {abridge(altered)} changed during the rerun, which had links to them.")


def _compare(inspector: Inspector, status: Status, root: Path, trace: Trace) -> Rerun:
    experiment = status.experiment
    stored, made = (
        {file for path in experiment.outputs for file in files_under(top, path)}
        for top in (inspector.root, root)
    )
    comparison = RerunComparison(experiment.verify)
    files: dict[str, Path | None] = {}
    for file in sorted(stored | made):
        if not is_result(file) or comparison.ignores_file(file) or file in status.unchecked:
            continue
        if file in stored and file in made:
            if not _compare_file(comparison, file, inspector.root / file, root / file):
                continue
        else:
            sides = ("a file" if file in side else "nothing" for side in (stored, made))
            comparison.differences.append(Difference(file, "", *sides))
        files[file] = root / file if file in made else None
    left_out = sorted((stored | made) - files.keys())
    verification = _verification(inspector, status, comparison, trace.libraries, trace.gpus)
    verification = replace(verification, not_compared=tuple(filter(is_result, left_out)))
    return Rerun(comparison, files, left_out, verification)


def _compare_file(comparison: RerunComparison, file: str, stored: Path, made: Path) -> bool:
    """Add one file to the comparison. Returns False if it cannot be compared."""
    try:
        was = load_result(stored, file)
    except InputError:  # It is kept, but no page here can read it either.
        return False
    if isinstance(was, Sheet) and (cells := was.size * len(was.columns)) > _MOST_CELLS:
        is_identical = filecmp.cmp(stored, made, shallow=False)
        if is_identical:
            comparison.compared += cells
        return is_identical
    try:
        new = load_result(made, file)
    except InputError as error:
        raise RunFailed(f"its new {error}".rstrip(".")) from None
    comparison.add(file, *(data.rows() if isinstance(data, Sheet) else data for data in (was, new)))
    return True


def _verification(
    inspector: Inspector,
    status: Status,
    comparison: RerunComparison,
    libraries: Iterable[str],
    gpus: Iterable[str],
) -> Verification:
    experiment, hardware = status.experiment, provenance.hardware(gpus)
    return Verification(
        matched=not comparison.differences,
        date=now()[:10],
        other_machine=_is_other_machine(status.record, hardware),
        differences=len(comparison.differences),
        compared=comparison.compared,
        outputs=inspector.outputs(experiment, status.record),
        rules=json.loads(json.dumps(asdict(experiment.verify))),  # With lists, as when loaded.
        versions=provenance.versions(libraries, python=experiment.is_python),
        hardware=hardware,
        not_compared=(),
        run=status.record.identity if status.record else "",
    )


def _is_other_machine(record: Record | None, hardware: dict[str, str]) -> bool:
    """Whether the hardware differs from the run's. Cores and GPUs can differ on one machine."""
    recorded = record.hardware if record else {}
    labels = [label for label in ("System", "Processor", "Memory") if label in recorded]
    if recorded.get("System", "").endswith(f" {recorded.get('Processor')}"):
        labels.remove("Processor")  # The record names no model, only the architecture again.
    return any(recorded[label] != hardware[label] for label in labels)

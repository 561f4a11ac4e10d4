"""Backing up the results that no run could make again, in case a script overwrites one.

These are not the running experiment's declared outputs, which its transaction protects.
"""

from collections.abc import Collection
from contextlib import suppress

from site_builder.errors import InputError
from site_builder.project.formats import is_result
from site_builder.project.manifest import Experiment, Manifest
from site_builder.runs.backup import Backup
from site_builder.runs.state.hashing import files_under
from site_builder.runs.state.record import load_record

_BYTES = 2**28
_FILES = 1000


def save_spares(
    backup: Backup, manifest: Manifest, experiment: Experiment, *, without: Collection[str]
) -> None:
    """Copy as many as the budget allows: results before other files, and small ones first."""
    sizes = _files_at_risk(manifest, experiment)
    ranked = sorted(
        sizes.keys() - without, key=lambda file: (not is_result(file), sizes[file], file)
    )
    room = _BYTES
    for file in ranked[:_FILES]:
        if sizes[file] <= room:
            room -= sizes[file]
            with suppress(FileNotFoundError, PermissionError):
                backup.save(file)


def _files_at_risk(manifest: Manifest, experiment: Experiment) -> dict[str, int]:
    """The size of each result that is self-reported or has no record."""
    places = set(manifest.results_dirs)
    skipped = {manifest.records_dir, *experiment.untraced}
    for other in manifest.experiments.values():
        if other.name == experiment.name or _was_run(manifest, other):
            skipped.update(other.outputs)
        else:
            places.update(other.outputs)
    return {
        file: status.st_size
        for place in places - skipped
        for file, status in files_under(manifest.root, place, without=skipped).items()
    }


def _was_run(manifest: Manifest, experiment: Experiment) -> bool:
    with suppress(InputError):
        record = load_record(manifest.root, manifest.record_path(experiment.name))
        return record is not None and not record.self_reported
    return False

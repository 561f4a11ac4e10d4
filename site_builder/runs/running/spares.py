"""Copies of the results that no run here made, in case a script overwrites one on the side."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from site_builder.errors import InputError
from site_builder.project.formats import is_result
from site_builder.project.manifest import Experiment, Manifest
from site_builder.runs.state.hashing import files_under
from site_builder.runs.state.record import load_record
from site_builder.runs.state.storage import remove
from site_builder.runs.state.transaction import Transaction

_BYTES = 2**28
_FILES = 1000


class Spares:
    """The caller holds the transaction's lock, and that sees to the experiment's own outputs."""

    def __init__(self, manifest: Manifest, transaction: Transaction) -> None:
        self._manifest, self._root, self._transaction = manifest, manifest.root, transaction
        self._folder = transaction.folder / "spares"

    def take(self, experiment: Experiment, *, without: Collection[str]) -> None:
        """Results come before other files, and small ones first, as far as the budget goes."""
        sizes = self._at_risk(experiment)
        ranked = sorted(sizes.keys() - without, key=lambda f: (not is_result(f), sizes[f], f))
        draft, room = self._folder.with_suffix(".draft"), _BYTES
        remove(draft)
        for file in ranked[:_FILES]:
            if sizes[file] <= room:
                room -= sizes[file]
                (draft / file).parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileNotFoundError, PermissionError):
                    shutil.copy2(self._root / file, draft / file)
        if draft.exists():
            draft.rename(self._folder)

    def settle(self) -> list[tuple[list[str], str]]:
        """Keep the copies whose originals are lost, if any. Returns them, with their place."""
        copies = (path for path in sorted(self._folder.rglob("*")) if path.is_file())
        files = (copy.relative_to(self._folder).as_posix() for copy in copies)
        lost = [file for file in files if not _starts_with(self._root / file, self._folder / file)]
        shelf = self._transaction.new_shelf()
        for file in lost:
            (shelf / file).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / file).rename(shelf / file)
        remove(self._folder)
        return [(lost, shelf.relative_to(self._root).as_posix())] if lost else []

    def _at_risk(self, experiment: Experiment) -> dict[str, int]:
        manifest = self._manifest
        places = list(manifest.results_dirs)
        skipped = [manifest.records_dir, *experiment.untraced]
        for other in manifest.experiments.values():
            is_safe = other.name == experiment.name or self._was_run(other)
            (skipped if is_safe else places).extend(other.outputs)
        found = (files_under(self._root, at, without=skipped) for at in set(places) - set(skipped))
        return {file: status.st_size for files in found for file, status in files.items()}

    def _was_run(self, experiment: Experiment) -> bool:
        with suppress(InputError):
            record = load_record(self._root, self._manifest.record_path(experiment.name))
            return record is not None and not record.self_reported
        return False


def _starts_with(file: Path, copy: Path) -> bool:
    """A log that has only grown has lost nothing."""
    with suppress(OSError), file.open("rb") as new, copy.open("rb") as old:
        chunks = iter(lambda: old.read(2**20), b"")
        return all(new.read(len(chunk)) == chunk for chunk in chunks)
    return False

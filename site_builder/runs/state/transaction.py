"""Keeping an experiment's previous outputs safe while it writes new ones.

The steps, each of which may be cut short by a kill: back up the outputs, write the journal, delete
the outputs, run, replace the run record, delete the journal. Replacing the record is the moment of
success. So a journal whose lock nobody holds is settled by one rule: if the record is still the
one that the journal names, restore the previous outputs.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from site_builder.paths import WORK_DIR
from site_builder.project.atomic import delete, patiently
from site_builder.project.manifest import Experiment, Manifest
from site_builder.runs.backup import Backup
from site_builder.runs.state.hashing import digest_file, files_under
from site_builder.runs.state.record import now, remove_unfinished
from site_builder.runs.state.storage import contents, file_lock, remove, store_json

if TYPE_CHECKING:
    from filelock import BaseFileLock

_JOURNAL = "journal.json"


class Journal(TypedDict):
    """What the next command needs to know to undo a run that was killed."""

    outputs: list[str]  # As the manifest declared them then.
    record: str | None  # The digest of the record that the previous outputs belong to, if any.
    record_path: str  # From the root.
    in_place: bool  # False under `verify`, which is not expected to touch the outputs.
    supervisor: tuple[int, float] | None  # Its process ID and start time, once it has started.


class KeptFiles(NamedTuple):
    """Files of which a copy stays until the user deletes it."""

    files: list[str]
    place: str  # The folder of the copies, from the root.


class Transaction:
    """One experiment's lock, journal and backups."""

    def __init__(self, manifest: Manifest, name: str) -> None:
        self._root = manifest.root
        self._name = name
        self._record_path = manifest.record_path(name)
        self.folder = manifest.root / WORK_DIR / "runs" / name
        self.previous = Backup(self.folder / "previous", self._root)  # Its own outputs.
        self.spares = Backup(self.folder / "spares", self._root)  # Other results at risk.
        self._discarded = self.folder / "discarded"  # What an undone run had written.

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the experiment's lock, waiting for it if need be, and undo a killed run first."""
        from filelock import Timeout

        lock = self._lock()
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            print(f"{self._name}: waiting for another command that is running it", flush=True)
            lock.acquire()
        try:
            self._settle()
            yield
        finally:
            lock.release()

    @contextmanager
    def protecting(self, experiment: Experiment, *, in_place: bool) -> Iterator[None]:
        """Undo any change to the outputs, unless the block replaces the record. Needs the lock.

        With `in_place`, the outputs are deleted first.
        """
        remove(self.previous.folder)
        remove(self._discarded)
        for path in experiment.outputs:
            self.previous.save(path)
        journal = Journal(
            outputs=list(experiment.outputs),
            record=_digest(self._root / self._record_path),
            record_path=self._record_path,
            in_place=in_place,
            supervisor=None,
        )
        try:
            store_json(self.folder / _JOURNAL, journal)
            if in_place:
                for path in experiment.outputs:
                    for entry in self._entries(path):
                        remove(self._root / entry)
            yield
        finally:
            self._settle()

    def new_kept_folder(self) -> Path:
        """A path for a backup that no later command deletes. The folder is not yet made."""
        name = f"{now().replace(':', '')}-{os.urandom(4).hex()}"
        return self._root / WORK_DIR / "kept" / self._name / name

    def keep(self, backup: Backup, files: list[str], *, with_record: bool = False) -> KeptFiles:
        """Copy these files from a temporary backup to a lasting one."""
        kept = Backup(self.new_kept_folder(), self._root)
        kept.save_from(backup, files)
        if with_record:
            kept.save(self._record_path)
        return KeptFiles(files, kept.folder.relative_to(self._root).as_posix())

    def settle_spares(self) -> list[KeptFiles]:
        """Keep the spares whose originals have lost content, and delete the others."""
        lost = list(filter(self.spares.has_lost_content, self.spares.files()))
        kept = [self.keep(self.spares, lost)] if lost else []
        remove(self.spares.folder)
        return kept

    def note_supervisor(self, pid: int, created: float) -> None:
        """Say in the journal which processes to end if this command is killed."""
        store_json(self.folder / _JOURNAL, {**(self.journal() or {}), "supervisor": (pid, created)})

    def journal(self) -> Journal | None:
        """The journal of a run that is under way or was killed, or else None."""
        try:
            journal: Journal = json.loads(patiently((self.folder / _JOURNAL).read_bytes))
        except (FileNotFoundError, NotADirectoryError):
            return None
        return journal

    def set_aside(self) -> dict[str, Path | None] | None:
        """During a run: where each output's previous version is, or None for a new output."""
        journal = self.journal()
        if not journal or not journal["in_place"] or self._succeeded(journal):
            return None
        files: dict[str, Path | None] = {}
        for path in journal["outputs"]:
            saved, written = files_under(self.previous.folder, path), files_under(self._root, path)
            if not saved and not written:
                files[path] = None
            files |= dict.fromkeys(written)
            files |= {file: self.previous.copy_of(file) for file in saved}
        return files

    def changed_outputs(self, outputs: list[str]) -> list[str]:
        """The outputs that differ from their backup."""
        saved = self.previous.folder
        return [path for path in outputs if _tree(self._root, path) != _tree(saved, path)]

    def recover(self) -> bool:
        """Undo a run that was killed. A live run, or a read-only logbook, is left alone."""
        with suppress(OSError), self._lock().acquire(blocking=False):  # Timeout is an OSError.
            if self._settle():
                message = f"{self._name}: undid a run that was interrupted."
                print(message, *self.note_on_discarded(), file=sys.stderr)
                return True
        return False

    def note_on_discarded(self) -> list[str]:
        """A sentence on where the files of an undone run went, if it wrote any."""
        if not self._discarded.exists():
            return []
        return [
            f"The unfinished files are in {self._discarded.relative_to(self._root).as_posix()}."
        ]

    def _settle(self) -> bool:
        """Finish whatever the journal describes, and say whether outputs were put back."""
        journal = self.journal()
        if journal is None:
            return False
        if journal["supervisor"]:
            from site_builder.runs.state.process_group import stop_orphan

            stop_orphan(*journal["supervisor"], root=self._root)
        changed = [] if self._succeeded(journal) else self.changed_outputs(journal["outputs"])
        for path in changed:
            self._discard(path)
            self.previous.restore(path)
        delete(self.folder / _JOURNAL)
        remove_unfinished(self._root, journal["record_path"])
        return bool(changed)

    def _discard(self, path: str) -> None:
        """Move what an undone run wrote to this output out of the way."""
        remove(self._discarded / path)
        for entry in self._entries(path):
            (self._discarded / entry).parent.mkdir(parents=True, exist_ok=True)
            patiently(partial(shutil.move, self._root / entry, self._discarded / entry))

    def _entries(self, path: str) -> list[str]:
        """What to remove to empty an output. A folder stays, since it may be a link or a mount."""
        if self.previous.copy_of(path).is_dir() and (self._root / path).is_dir():
            return [f"{path}/{entry.name}" for entry in contents(self._root / path)]
        return [path] if os.path.lexists(self._root / path) else []

    def _succeeded(self, journal: Journal) -> bool:
        return _digest(self._root / journal["record_path"]) != journal["record"]

    def _lock(self) -> "BaseFileLock":
        return file_lock(self._root, f"runs/{self._name}/lock")


def recover(manifest: Manifest) -> list[str]:
    """Put back the outputs of every run that was killed, and name those experiments."""
    journals = (manifest.root / WORK_DIR / "runs").glob(f"*/{_JOURNAL}")
    names = sorted(journal.parent.name for journal in journals)
    return [name for name in names if Transaction(manifest, name).recover()]


def _digest(path: Path) -> str | None:
    return digest_file(path) if path.is_file() else None


def _tree(root: Path, path: str) -> dict[str, tuple[int, str]]:
    files = files_under(root, path).items()
    return {file: (status.st_size, digest_file(root / file)) for file, status in files}

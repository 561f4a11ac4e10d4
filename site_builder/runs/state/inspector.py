"""Digests and gists of an experiment's files, as its record holds them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from site_builder.project.git import WorkTree
from site_builder.project.manifest import Experiment, Manifest, within
from site_builder.runs.state import gists
from site_builder.runs.state.hashing import Files, Hasher, digest_folder, files_under
from site_builder.runs.state.outside import find_outside
from site_builder.runs.state.record import Record
from site_builder.runs.state.storage import contents
from site_builder.runs.tracing.scope import TraceScope, own_library

_GISTS_PER_FOLDER = 2000


class Inspector:
    """Examines a logbook's files. A `key` is a path as in a record: a folder's ends in "/"."""

    def __init__(self, manifest: Manifest, *, snapshot: bool = False) -> None:
        self.manifest = manifest
        self.root = manifest.root
        self.hasher = Hasher(manifest.root, snapshot=snapshot)
        self.git = WorkTree(manifest.root)

    def own_files(self, experiment: Experiment) -> tuple[str, ...]:
        """The paths that are never this experiment's dependencies, even in a declared folder."""
        return (*experiment.outputs, *experiment.untraced, self.manifest.records_dir)

    def scope(self, experiment: Experiment) -> TraceScope:
        """The files to trace. Declared folders are left out, since one digest covers each."""
        folders = [path for path in experiment.inputs if (self.root / path).is_dir()]
        skipped = [*self.own_files(experiment), *folders, *own_library(str(self.root))]
        return TraceScope(str(self.root), tuple(f"{path}/" for path in skipped))

    def is_present(self, path: str) -> bool:
        """Whether a file or folder is here. An empty folder counts as absent."""
        target = self.root / path
        return bool(contents(target)) if target.is_dir() else target.exists()

    def declared(self, experiment: Experiment) -> dict[str, str]:
        """The digests of the source and the declared inputs, where they exist."""
        keys = [f"{p}/" if (self.root / p).is_dir() else p for p in experiment.declared]
        return {key: digest for key in keys if (digest := self.digest(experiment, key))}

    def digest(
        self, experiment: Experiment, key: str, *, without: Collection[str] = ()
    ) -> str | None:
        """The digest of a file or folder, or None. `without` are files to leave out of a folder."""
        if not key.endswith("/"):
            if key in experiment.sized and (self.root / key).is_file():
                return self.hasher.folder(key, files_under(self.root, key), sized=True)
            return self.hasher.file(self._place(key))
        if not (self.root / key).is_dir():
            return None
        files = {p: s for p, s in self._files(experiment, key).items() if p not in without}
        return self.hasher.folder(key[:-1], files, sized=key[:-1] in experiment.sized)

    def digests_in_clone(self, experiment: Experiment) -> dict[str, str]:
        """For each declared folder with files that git ignores: its digest without them."""
        digests = {}
        for key in (f"{path}/" for path in experiment.inputs if (self.root / path).is_dir()):
            if self.git.ignores(key) and not self.git.tracked_under(key):
                digests[key] = digest_folder(key, [])
            elif ignored := self.git.ignored(self._files(experiment, key)):
                digests[key] = str(self.digest(experiment, key, without=ignored))
        return digests

    def outputs(self, experiment: Experiment, record: Record | None) -> dict[str, str]:
        """Each output's digest, or the recorded one if only trailing white space has changed."""
        current = self.hasher.each(experiment.outputs)
        if record is None:
            return current
        for path, recorded in record.outputs.items():
            has_changed = current.get(path, recorded) != recorded
            if (
                has_changed
                and path.endswith(gists.TRIMMABLE)
                and self.has_same_gist(experiment, record, path, recorded)
            ):
                current[path] = recorded
        return current

    def gists(
        self, experiment: Experiment, digests: dict[str, str], quoted: Iterable[str] = ()
    ) -> dict[str, str]:
        """The gists of the files that still have these digests.

        `quoted` files were read as text, so their comments count and they get no gist.
        """
        quoted = set(quoted)
        folders = {f"{folder.as_posix()}/" for path in quoted for folder in Path(path).parents}
        found = {}
        for key in sorted(digests.keys() - quoted - folders):
            forms = self._gists(experiment, key)
            if forms and digests[key] not in forms and self.digest(experiment, key) == digests[key]:
                found[key] = forms[0]
        return found

    def has_same_gist(self, experiment: Experiment, record: Record, key: str, digest: str) -> bool:
        """Whether it differs from the recorded version only in what cannot change a result."""
        gist = (record.gists or {}).get(key, digest)
        return gist in self._gists(experiment, key)

    def holds_code(self, experiment: Experiment, key: str) -> bool:
        """Whether it is a Python file or a notebook, or a folder with one."""
        files = self._files(experiment, key) if key.endswith("/") else [key]
        return any(file.endswith(gists.CODE) for file in files)

    def _gists(self, experiment: Experiment, key: str) -> tuple[str, ...]:
        if within(key, experiment.sized):
            return ()
        if not key.endswith("/"):
            return self._file_gists(experiment, key)
        files = self._files(experiment, key)
        chosen = {file for file in files if self._has_gist(experiment, file)}
        if not 0 < len(chosen) <= _GISTS_PER_FOLDER:
            return ()
        parts = ((file, self._gist_or_digest(experiment, file)) for file in files)
        return (digest_folder(key[:-1], parts),)

    def _gist_or_digest(self, experiment: Experiment, path: str) -> str:
        found = self._file_gists(experiment, path)
        return found[0] if found else str(self.hasher.file(path))

    def _has_gist(self, experiment: Experiment, path: str) -> bool:
        if path.endswith(".ipynb"):  # A notebook that an experiment wrote is data, outputs and all.
            return self.manifest.producer(path) is None
        if path.endswith(gists.CODE):
            return not within(path, experiment.outputs)
        return path.endswith(gists.TRIMMABLE) and self.manifest.producer(path) is not None

    def _file_gists(self, experiment: Experiment, path: str) -> tuple[str, ...]:
        file = self.root / self._place(path)
        with suppress(OSError):
            if self._has_gist(experiment, path) and file.stat().st_size <= gists.LIMIT:
                if path.endswith(gists.TRIMMABLE):
                    return gists.trimmed_gists(file.read_bytes())
                if gist := gists.code_gist(path, file.read_bytes()):
                    return (gist,)
        return ()

    def _place(self, key: str) -> str:
        # On Windows, code on another drive has an absolute key.
        is_outside = key.startswith(("../", "~/")) or Path(key).is_absolute()
        return find_outside(self.root, key) if is_outside else key

    def _files(self, experiment: Experiment, key: str) -> Files:
        inner = [path for path in self.own_files(experiment) if path.startswith(key)]
        # A sized folder inside this one has its own digest.
        inner += [path for path in experiment.sized if path.startswith(key)]
        return files_under(self.root, key[:-1], without=inner)

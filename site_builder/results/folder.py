"""`results`: the results folders as nested names. A file is parsed when it is first read."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from site_builder.errors import ClaimbookError, InputError
from site_builder.project.file_names import composed
from site_builder.project.formats import KINDS, is_primary, is_result
from site_builder.project.manifest import Manifest
from site_builder.project.remarks import Concern
from site_builder.results.basis import Advice, Basis, Read, Source, reading
from site_builder.results.loading import load_result
from site_builder.results.stored import traced_file, unshared
from site_builder.results.values import Traced, as_key, resting_on, stored_name

# Files that stand in for results: a rerun's, or the previous ones while a run is under way.
# None means that the result does not exist yet.
StandIns = Mapping[str, Path | None]
# Names for a copy of one run among others.
_ALIAS = re.compile(r"(best|current|last|latest)([\W_][a-z]+)?", re.IGNORECASE)


class NotRun(Exception):
    """The manifest declares the file that was asked for, and it does not exist yet."""

    def __init__(self, experiment: str) -> None:
        self.experiment = experiment


@dataclass
class ResultFiles:
    """Finds, parses and caches the result files of one logbook, for all its `Folder`s."""

    manifest: Manifest
    replaced: StandIns
    on_read: Callable[[str], None] = lambda path: None  # told the path whenever a file is read
    loaded: dict[str, Any] = field(default_factory=dict)  # each entry's value, or its error

    def locate(self, path: str) -> Path:
        """The file to open for a path from the root, which may be a stand-in.

        Raises `NotRun` if an experiment has yet to make it, and `InputError` if it leads out of the
        logbook.
        """
        file = self.manifest.root / path
        if not file.resolve().is_relative_to(self.manifest.root.resolve()):
            raise InputError(path, "lies outside the logbook. Copy it into the results folder.")
        found = self.replaced.get(path, file)
        if not (found and found.exists()) and (producer := self.manifest.producer(path)):
            raise NotRun(producer.name)
        return found or file

    def source(self, path: str) -> Source:
        """The `Source` of a whole file, with the experiment that makes it."""
        producer = self.manifest.producer(path)
        return Source(path, run=producer.name if producer else None)

    def read(self, entry: str) -> Any:
        """A file's value, or a `Folder` for a path that ends in "/"."""
        if entry not in self.loaded:
            self.loaded[entry] = self._load(entry)
        if isinstance(loaded := self.loaded[entry], ClaimbookError):
            raise loaded.with_traceback(None)
        if not isinstance(loaded, Folder):
            self.on_read(entry)
        return unshared(loaded)

    def _load(self, entry: str) -> Any:
        path = entry.rstrip("/")
        try:
            file = self.locate(path)
            if entry.endswith("/"):
                return Folder(self, [path])
            return traced_file(load_result(file, path), self.source(path))
        except ClaimbookError as error:
            return error


class Folder(Traced, Mapping[str, Any]):
    """A folder of results, as a mapping from names to its files' values and its subfolders.

    `results` itself is one, and may span several `paths`. Iterating gives only the entries that
    count as rows, while a name reaches any entry.
    """

    def __init__(self, files: ResultFiles, paths: Sequence[str]) -> None:
        self.paths, self._files = paths, files
        self._listing = _Listing(files, paths)

    def __getitem__(self, name: str) -> Any:
        entries = self._listing.names[self._stored(name) or name]
        if len(entries) > 1:
            choices = " or ".join(f'["{self._listing.exact_name(entry)}"]' for entry in entries)
            raise ValueError(f"'{name}' is ambiguous in {self}. Write {choices}")
        return resting_on(self._files.read(entries[0]), self.basis)

    def __contains__(self, name: object) -> bool:
        return self._stored(name) is not None

    def __iter__(self) -> Iterator[str]:
        for entry in self._listing.rows:
            basis = self.basis | reading(self._files.source(entry))
            yield as_key(self._listing.name(entry), self.basis if entry.endswith("/") else basis)

    def __len__(self) -> int:
        return len(self._listing.rows)

    def __str__(self) -> str:
        return " or ".join(f"{path}/" for path in self.paths)

    @property
    def every_name(self) -> list[str]:
        """The names of all its entries, even those that do not count as rows."""
        return list(map(self._listing.name, self._listing.entries))

    @property
    def listing_basis(self) -> Basis:
        """What the folder's rows rest on, taken together."""
        return self.basis | self._listing.basis

    def why_not(self, name: str) -> str:
        """Why a file or folder of this name here is not a result, or "" if there is none."""
        manifest = self._files.manifest
        for path in self.paths:
            if f"{path}/{name}" == manifest.records_dir:
                return f"{path}/runs/ is reserved for run records. Give your folder another name."
            for file in sorted((manifest.root / path).glob("*")):
                if name in (file.name, file.name.partition(".")[0], file.stem):
                    return f"{path}/{file.name} cannot be a result. Save it as {KINDS}."
        return ""

    def _stored(self, name: object) -> str | None:
        return stored_name(name, self._listing.names, any_case=False)


class _Listing:
    """What a folder holds. Entries are paths from the root, and those of folders end in "/"."""

    def __init__(self, files: ResultFiles, paths: Sequence[str]) -> None:
        self._files, self._paths, self._root = files, paths, files.manifest.root

    @cached_property
    def entries(self) -> list[str]:
        """Result files and folders, present or declared."""
        manifest, found = self._files.manifest, set()
        declared = [path for run in manifest.experiments.values() for path in run.outputs]
        for folder in self._paths:
            present = (self._root / folder).glob("[!.]*")
            found |= {f"{folder}/{composed(item.name)}{'/' * item.is_dir()}" for item in present}
            for path in [*declared, *self._files.replaced]:
                if path.startswith(f"{folder}/"):
                    name, slash, _ = path.removeprefix(f"{folder}/").partition("/")
                    found.add(f"{folder}/{name}{slash or '/' * (not PurePosixPath(name).suffix)}")
        found.discard(f"{manifest.records_dir}/")
        return sorted(entry for entry in found if entry.endswith("/") or is_result(entry))

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """The entries that each stem, full name or path may mean. JSON and CSV hide the rest."""
        names = defaultdict(list)
        for entry in self.entries:
            for name in {_stem(entry), _full_name(entry), entry}:
                names[name].append(entry)
        return {
            name: [e for e in entries if e.endswith("/") or is_primary(e)] or entries
            for name, entries in names.items()
        }

    def name(self, entry: str) -> str:
        """The entry's stem, or a longer name if that is ambiguous."""
        return _stem(entry) if self.names[_stem(entry)] == [entry] else self.exact_name(entry)

    def exact_name(self, entry: str) -> str:
        return _full_name(entry) if self.names[_full_name(entry)] == [entry] else entry

    @cached_property
    def rows(self) -> list[str]:
        return [entry for entry in self.entries if entry not in self._left_out]

    @cached_property
    def basis(self) -> Basis:
        sources = {self._files.source(entry) for entry in self.rows if not entry.endswith("/")}
        for entry in self.rows:
            if entry.endswith("/"):
                sources |= self._files.read(entry).listing_basis.sources
        advice = (
            Advice(Concern.DOUBTFUL_ROWS, f"is not among the folder's rows: {why}.", entry)
            for entry, why in self._left_out.items()
        )
        return Basis.of(*advice, *[Read(frozenset(sources))] * bool(sources))

    @cached_property
    def _left_out(self) -> dict[str, str]:
        """The entries that are not rows, each with the reason."""
        primary = {entry for entry in self.entries if entry.endswith("/") or is_primary(entry)}
        left_out = {
            e: "JSON, CSV or folders lie beside it" for e in self.entries if e not in primary
        }
        left_out = left_out if primary else {}
        files = {entry: self._root / entry for entry in self.entries if entry not in left_out}
        aliases = {e for e, file in files.items() if file.is_symlink() or _is_alias(e)}
        originals = {file.resolve(): entry for entry, file in files.items() if entry not in aliases}
        for entry in sorted(aliases, key=lambda entry: (files[entry].is_symlink(), entry)):
            file = files[entry]
            twin = originals.get(file.resolve())
            if not twin and _is_alias(entry):
                twin = next((e for f, e in originals.items() if _is_copy(file, f)), None)
            if twin and (file.is_symlink() or not _is_alias(twin)):
                left_out[entry] = f"it repeats {_full_name(twin)}"
            else:
                originals[file.resolve()] = entry
        return left_out


def _is_alias(entry: str) -> bool:
    return bool(_ALIAS.fullmatch(_stem(entry)))


def _is_copy(path: Path, original: Path) -> bool:
    """Whether two files have the same bytes, or a folder's result files are all in the other."""
    if not path.is_dir():
        return path.is_file() and original.is_file() and filecmp.cmp(path, original, shallow=False)
    files = [file for file in path.iterdir() if is_result(file.name)]
    return bool(files) and all(_is_copy(file, original / file.name) for file in files)


def _full_name(entry: str) -> str:
    return PurePosixPath(entry).name + "/" * entry.endswith("/")


def _stem(entry: str) -> str:
    return PurePosixPath(entry).name if entry.endswith("/") else PurePosixPath(entry).stem

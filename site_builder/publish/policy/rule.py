"""Whether a file may be published. The site, `render` and both exports all ask here."""

import os
from collections.abc import Container, Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from site_builder.logbook.loading import Logbook
from site_builder.paths import CLAIMS_FILE, MANIFEST_FILE
from site_builder.project.formats import is_primary
from site_builder.project.git import WorkTree
from site_builder.project.manifest import within
from site_builder.project.remarks import Concern
from site_builder.publish.prose import Prose
from site_builder.templating.figures import Figure

CODE = (
    *(".py", ".r", ".jl", ".sh", ".m"),
    *(".bash", ".c", ".cc", ".cpp", ".cu", ".do", ".f90", ".go", ".h", ".hpp", ".ipynb", ".java"),
    *(".pl", ".pyx", ".qmd", ".rmd", ".rs", ".smk", ".sql", ".stan"),
)
_TEMPLATES = (".j2", ".jinja", ".md", ".css")
# A copy of the logbook needs .gitignore to tell data that it never had from data that was deleted.
_DEFINITION = (CLAIMS_FILE, MANIFEST_FILE, "Makefile", ".gitignore")


class WhyWithheld(StrEnum):
    """Why a file is withheld. Each value is the clause that its notice gives."""

    OUTSIDE = "it is a link that leads out of the logbook"
    BROKEN = "it is a link that leads nowhere"
    HIDDEN = "it is hidden"
    IGNORED = "git ignores it"
    DATA = "it is in data/ and not committed"
    UNTRACKED = "git does not track it, and it is neither a result nor code"


class Publisher:
    """Decides which of a logbook's files may be published. Paths are POSIX, from its root."""

    def __init__(self, logbook: Logbook, prose: Prose) -> None:
        self.git = WorkTree(logbook.root)
        self.read = prose.files  # Every result and figure that a page reads.
        pieces = (piece for passage in prose.passages for piece in passage.draft.pieces)
        self._figures = {piece.path for piece in pieces if isinstance(piece, Figure)}
        self._logbook, self.root = logbook, logbook.root
        self._sources = {run.source for run in logbook.manifest.experiments.values()}

    @cached_property
    def listed(self) -> list[str]:
        """The files that `publish` in the manifest names, which are always published.

        A folder there stands for the files below it, other than hidden ones and links.
        """
        return sorted(
            {file for place in self._logbook.manifest.publish for file in self._at(place)}
        )

    @cached_property
    def _opened(self) -> set[str | None]:
        return set(map(self._target, self.read))

    def withheld(
        self, paths: Iterable[str], *, code: Container[str] = ()
    ) -> dict[str, WhyWithheld]:
        """The paths that may not be published, each with the reason.

        Those in `code` are files of which the site is made, and need not be committed. A link is
        judged by its target too.
        """
        chosen = {*self._figures, *self.listed}
        targets = {path: self._target(path) for path in paths if path not in chosen}
        self.git.ignored([*targets, *filter(None, targets.values())])
        reasons = {path: self._judge(path, to, path in code) for path, to in targets.items()}
        return {path: reason for path, reason in reasons.items() if reason}

    def announce(self, withheld: dict[str, WhyWithheld]) -> None:
        """Give the author a notice for each withheld file, with the way to publish it."""
        advice = f"To publish it, list it under `publish` in {MANIFEST_FILE}."
        for path, reason in sorted(withheld.items()):
            self._logbook.remarks.add(
                Concern.UNPUBLISHED, path, f"is not published, as {reason}. {advice}"
            )

    def files_at(self, places: Iterable[str], *, without: Iterable[str] = ()) -> list[str]:
        """The files at or below `places` and not below `without`, for `withheld` to judge.

        Hidden and linked folders are not searched, and one that git ignores gives only its tracked
        files.
        """
        waiting, seen = {place.rstrip("/") for place in places}, set(without)
        files: set[str] = set()
        while waiting := waiting - seen:
            seen |= waiting
            files.update(name for name in waiting if (self.root / name).is_file())
            folders = [f"{name}/" for name in waiting if _is_plain_folder(self.root, name)]
            ignored = self.git.ignored(folders)
            waiting = {file for folder in ignored for file in self.git.tracked_under(folder)}
            for folder in set(folders) - ignored:
                waiting.update(folder + child.name for child in (self.root / folder).iterdir())
        return sorted(files)

    def _judge(self, path: str, target: str | None, is_code: bool) -> WhyWithheld | None:
        names = {path, target or path}
        if any(_is_hidden(name.removesuffix(".gitignore")) for name in names):
            return WhyWithheld.HIDDEN
        if self.git.ignored(names):
            return WhyWithheld.IGNORED
        if (self.root / path).is_symlink() and not (self.root / path).exists():
            return WhyWithheld.BROKEN
        if target is None:
            return None if self._leads_to_committed(path) else WhyWithheld.OUTSIDE
        if self.git.tracks(target) or self._is_result(target) or self._is_code(target):
            return None
        if target.startswith("data/"):
            return WhyWithheld.DATA
        return WhyWithheld.UNTRACKED if self.git.is_repository and not is_code else None

    def _leads_to_committed(self, link: str) -> bool:
        """Whether a link out of the logbook leads to a tracked file of the repository around it."""
        target, top = (self.root / link).resolve(), self.git.top
        if top is None or not target.is_relative_to(top):
            return False
        name = target.relative_to(top).as_posix()
        return not _is_hidden(name) and WorkTree(top).tracks(name)

    def _is_result(self, path: str) -> bool:
        """A file whose format may hold settings or weights is a result only if a page reads it."""
        manifest = self._logbook.manifest
        if manifest.producer(path):
            return True
        return within(path, manifest.results_dirs) and (is_primary(path) or path in self._opened)

    def _is_code(self, path: str) -> bool:
        if path in _DEFINITION or path in self._sources or path.endswith("/.gitignore"):
            return True
        return path.lower().endswith(_TEMPLATES if path.startswith("templates/") else CODE)

    def _target(self, path: str) -> str | None:
        real = Path(os.path.realpath(self.root / path))  # `resolve` raises on a loop of links.
        return real.relative_to(self.root).as_posix() if real.is_relative_to(self.root) else None

    def _at(self, place: str) -> Iterator[str]:
        path = self.root / place
        if path.is_file():
            yield place
        elif path.is_dir():
            for child in path.iterdir():
                if not _is_hidden(child.name) and not child.is_symlink():
                    yield from self._at(f"{place}/{child.name}")


def _is_hidden(path: str) -> bool:
    return any(part.startswith((".", "__pycache__")) for part in path.split("/"))


def _is_plain_folder(root: Path, name: str) -> bool:
    return (root / name).is_dir() and not (root / name).is_symlink() and not _is_hidden(name)

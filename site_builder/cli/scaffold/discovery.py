"""What a project already has: folders of results, and the programs that may have written them."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from site_builder.paths import CLAIMS_FILE
from site_builder.project.formats import is_result
from site_builder.project.manifest import DEFAULT_RESULTS_DIR
from site_builder.runs.tracing.files import is_environment

_MOST_DEPTH = 3  # of a results folder below the root
_MOST_FILES = 20_000  # that one walk looks at
_MOST_PROGRAMS = 500
_MOST_BYTES = 5_000_000  # of one program
_MOST_OUTPUTS = 8  # listed singly
_RESULT_WORD = re.compile(
    r"(^|[\W_])(results?|outputs?|out|runs|metrics|scores|evals?|evaluations?|tables|sweeps?)"
    r"($|[\W_\d])",
    re.IGNORECASE,
)
_GENERATED = {"__pycache__", "node_modules", "site", "rendered", "vendor", "build", "dist"}
_NO_RESULTS = re.compile(
    r"(.*[\W_])?(data|datasets?|conf|configs?|docs?|tests?|templates|checkpoints|models?|cache)",
    re.IGNORECASE,
)
# These hold settings or weights as often as results.
_AMBIGUOUS = re.compile(r".*\.(ya?ml|np[yz])|(.*[\W_])?(config|args|h?params)\.json", re.I)
_INTERPRETERS = {".py": "python", ".r": "Rscript", ".jl": "julia", ".sh": "bash", ".ipynb": ""}
_WRITES = re.compile(
    r"""to_(csv|json|parquet|feather)|dump|write|save(?!fig)|> |['"][wa]b?\\?['"]"""
)
_READS = re.compile(r"read|load|['\"]rb?['\"]", re.IGNORECASE)


class Maker(NamedTuple):
    """A script or notebook that names some results, and so may have written them."""

    path: str
    outputs: list[str]

    @property
    def interpreter(self) -> str:
        """The program that runs it, or "" for a notebook."""
        return _INTERPRETERS[PurePosixPath(self.path).suffix.lower()]

    @property
    def name(self) -> str:
        """A valid name for its experiment."""
        return re.sub(r"[^A-Za-z0-9_]+", "-", self.path.rpartition(".")[0]).strip("-") or "run"


def find_results_dirs(root: Path) -> list[str]:
    """The folders that are named for results and hold some, or else any that hold some.

    The first takes the run records, so it has no `runs/` of its own, and may not exist yet.
    """
    named = [*_named_for_results(root, root, _MOST_DEPTH)]
    others = (folder for folder in _folders(root) if not _NO_RESULTS.fullmatch(folder.name))
    found = [
        folder.relative_to(root).as_posix() for folder in named or filter(_holds_results, others)
    ]
    usual = [name for name in (DEFAULT_RESULTS_DIR, "results") if name in found]
    choices = (*usual, DEFAULT_RESULTS_DIR, "records")
    first = next((name for name in choices if not _has_own_runs(root / name)), "run-records")
    return [first, *(name for name in found if not f"{name}/".startswith(f"{first}/"))]


def loose_results(root: Path) -> list[str]:
    """Files in the root itself that look like results. No page can read them there."""
    names = sorted(path.name for path in root.glob("[!.]*") if is_result(path.name))
    return [
        name
        for name in names
        if name != CLAIMS_FILE and not _AMBIGUOUS.fullmatch(name)
        if _RESULT_WORD.search(name) or not name.lower().endswith(".json")
    ]


def find_makers(root: Path, results_dirs: Sequence[str]) -> list[Maker]:
    """Each result goes to the program that most plainly writes it, by the program's text alone."""
    results = [
        path.relative_to(root).as_posix()
        for folder in results_dirs
        for path in _files(root / folder)
        if is_result(path.name)
    ]
    programs = (path for path in _files(root) if path.suffix.lower() in _INTERPRETERS)
    texts = {
        path.relative_to(root).as_posix(): path.read_text("utf-8", "replace")
        for path in islice(programs, _MOST_PROGRAMS)
        if os.access(path, os.R_OK) and path.is_file() and path.stat().st_size < _MOST_BYTES
    }
    texts = {program: text for program, text in texts.items() if _WRITES.search(text)}
    kinds: dict[tuple[str, ...], list[str]] = {}
    for result in results:
        kinds.setdefault(_clues(result), []).append(result)
    made: dict[str, list[str]] = {}
    for clues, files in islice(kinds.items(), _MOST_PROGRAMS):
        scores = {program: _score(text, clues) for program, text in texts.items()}
        if any(scores.values()):
            made.setdefault(max(scores, key=scores.__getitem__), []).extend(files)
    return [
        Maker(path, _shortened(files, results, results_dirs[0])) for path, files in made.items()
    ]


def readable_files(folder: Path) -> Iterator[str]:
    """The files below a folder that a page could read."""
    return (path.relative_to(folder).as_posix() for path in _files(folder) if is_result(path.name))


def _clues(result: str) -> tuple[str, ...]:
    """Patterns by which a program could name a file, surest first. Numbers may be computed."""
    path = PurePosixPath(result)
    name = r"[^/\n]{0,40}".join(map(re.escape, re.split(r"\d+", path.name)))
    folder = re.split(r"\d", path.parent.name)[0] or path.parts[0]
    computed = r"""(/?\\?["']|/[^"'\s]*[{$%])"""  # and not the start of another file's name
    return rf"(?<![\w-]){name}", rf"""["'/]{re.escape(folder)}{computed}"""


def _score(text: str, clues: tuple[str, ...]) -> int:
    """How plainly a program writes a file. A line that only reads it is no sign."""
    for weight, clue in zip((4, 1), clues, strict=True):
        places = (match.start() for match in islice(re.finditer(clue, text), 20))
        lines = [
            text[max(at - 100, 0) : at].rpartition("\n")[2] + text[at : at + 100].partition("\n")[0]
            for at in places
        ]
        if any(map(_WRITES.search, lines)):
            return 2 * weight
        if lines:
            return 0 if all(map(_READS.search, lines)) else weight
    return 0


def _shortened(files: list[str], results: list[str], first_dir: str) -> list[str]:
    """Many files as their folder, if it holds no other result."""
    folder = PurePosixPath(os.path.commonpath(files).replace(os.sep, "/")).as_posix()
    is_whole = sum(result.startswith(f"{folder}/") for result in results) == len(files)
    if len(files) > _MOST_OUTPUTS and is_whole and folder != first_dir:
        return [folder]
    return sorted(files)


def _named_for_results(root: Path, folder: Path, depth: int) -> Iterator[Path]:
    for inner in _folders(folder):
        if _RESULT_WORD.search(inner.name):
            yield from filter(_holds_results, [inner])
        elif depth > 1 and not _NO_RESULTS.fullmatch(inner.name):
            yield from _named_for_results(root, inner, depth - 1)


def _holds_results(folder: Path) -> bool:
    names = (PurePosixPath(name).name for name in readable_files(folder))
    return any(not _AMBIGUOUS.fullmatch(name) for name in names)


def _has_own_runs(folder: Path) -> bool:
    return any(readable_files(folder / "runs"))


def _folders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.is_dir() and _is_users(path))


def _is_users(folder: Path) -> bool:
    name = folder.name
    return not (name.startswith(".") or name in _GENERATED or is_environment(str(folder)))


def _files(folder: Path) -> Iterator[Path]:
    def walk() -> Iterator[Path]:
        for parent, inner, names in os.walk(folder):
            kept = (name for name in inner if _is_users(Path(parent, name)))
            inner[:] = sorted(kept, key=lambda name: (bool(_NO_RESULTS.fullmatch(name)), name))
            yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))

    return islice(walk(), _MOST_FILES)

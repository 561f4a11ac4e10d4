"""When each result was first committed, itself or in a run's record, and where it has moved."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from site_builder.logbook.history.commits import Commit, LogEntry
from site_builder.logbook.likeness import paired
from site_builder.project.formats import is_result


class First(NamedTuple):
    """The commit that first held a result, or a run record that lists it."""

    commit: Commit
    run: int | None = None  # The ancestry of the commit from which its record says it was made.


class Recorded:
    """Collects each result's first commits and its moves. Paths are from the repository's top."""

    def __init__(self, records_dir: str) -> None:
        self.firsts: dict[str, list[First]] = {}  # Several, if branches added it side by side.
        self.moves: dict[str, str] = {}  # Of files whose content stayed the same.
        self._records_dir = records_dir

    def is_record(self, path: str) -> bool:
        """Whether a path is that of a run record, of a logbook in any folder."""
        folder, _, name = path.rpartition("/")
        return name.endswith(".json") and f"/{folder}".endswith(f"/{self._records_dir}")

    def concerns(self, entry: LogEntry) -> bool:
        """Whether a commit adds a result, or changes a run record."""
        edits = entry.edits.items()
        return any(
            is_result(path) and (not edit.old or self.is_record(path)) for path, edit in edits
        )

    def add(
        self,
        entry: LogEntry,
        commit: Commit,
        texts: Mapping[str, str],
        ancestries: Mapping[str, int],
    ) -> None:
        """Take in the next commit, after its parents.

        `texts` holds the records by blob, and `ancestries` the mask of each commit so far.
        """
        renamed = dict(_renames(entry))
        for new, old in renamed.items():
            self._note(new, self.firsts.get(old, []))
            if entry.edits[new].new == entry.edits[old].old:
                self.moves[old] = new
        for path, edit in entry.edits.items():
            if edit.new and self.is_record(path):
                outputs, origin = _run_in(texts[edit.new])
                former = renamed.get(path, path)
                root, old_root = self._root(path), self._root(former)
                for output in outputs:
                    first = First(commit, ancestries.get(origin))
                    self._note(root + output, [*self.firsts.get(old_root + output, []), first])
        for path, edit in entry.edits.items():
            if not edit.old and is_result(path):
                self._note(path, [First(commit)])

    def _root(self, record: str) -> str:
        return record.rpartition("/")[0].removesuffix(self._records_dir)

    def _note(self, path: str, firsts: Iterable[First]) -> None:
        known = self.firsts.setdefault(path, [])
        for first in list(firsts):
            if not any(other.commit.is_in(first.commit.ancestry) for other in known):
                known.append(first)


def _renames(entry: LogEntry) -> Iterator[tuple[str, str]]:
    """The results that a commit moved, as (new, old) paths: by content, or by a unique name."""
    edits = {path: edit for path, edit in entry.edits.items() if is_result(path)}
    gone = [path for path, edit in edits.items() if not edit.new]
    added = [path for path, edit in edits.items() if not edit.old]
    names = Counter(map(_name, [*gone, *added]))

    def blob(path: str) -> str:
        return edits[path].old or edits[path].new

    likenesses = (
        lambda path: (blob(path), _name(path)),
        blob,
        lambda path: names[_name(path)] == 2 and _name(path),
    )
    return ((new, old) for old, new in paired(gone, added, likenesses) if old and new)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _run_in(text: str) -> tuple[list[str], str]:
    """A record's results and commit. A damaged record has neither."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        record = json.loads(text)
        return list(filter(is_result, record["outputs"].keys())), str(record.get("commit"))
    return [], ""

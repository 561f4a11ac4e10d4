"""Reading commits, and telling which came first.

Only git's plumbing is called, whose output no setting of the user's alters.
"""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from site_builder.project.git import GitError, git, git_bytes

_LINK = "120000"


class Commit(NamedTuple):
    """A commit, with its ancestry as a bit mask, so that ordering two needs no call to git."""

    id: str  # "" for the working tree
    time: int  # the committer's, in seconds since 1970
    bit: int  # Its place in a mask. Only commits that touch a check or a result have their own.
    ancestry: int  # The mask of itself and its ancestors.

    def is_in(self, ancestry: int) -> bool:
        """Whether this commit is among those of an `ancestry` mask. The working tree never is."""
        return bool(self.id and ancestry >> self.bit & 1)

    def precedes(self, other: "Commit") -> bool:
        """Whether it came before the other: by ancestry, or by the clock on separate branches."""
        if self.id == other.id or not self.id or other.is_in(self.ancestry):
            return False
        return self.is_in(other.ancestry) or self.time < other.time

    def __str__(self) -> str:
        if not self.id:
            return "not committed yet"
        return f"commit {self.id[:7]} of {datetime.fromtimestamp(self.time, UTC):%Y-%m-%d}"


WORKING_TREE = Commit("", 0, 0, -1)


class Timing(Enum):
    """When a commit was made, relative to a check's first recorded result."""

    BEFORE = auto()  # It precedes every first result.
    TOGETHER = auto()  # It is the commit that added one.
    AFTER = auto()  # A first result precedes it.
    UNORDERED = auto()  # It is on another branch, and has the same time.
    NO_RESULT = auto()  # Git holds no result yet.


def timing(commit: Commit, results: Collection[Commit]) -> Timing:
    """When a commit was made, relative to the commits that first recorded some results."""
    if not results:
        return Timing.NO_RESULT
    if any(result.precedes(commit) for result in results):
        return Timing.AFTER
    if commit in results:
        return Timing.TOGETHER
    return Timing.BEFORE if all(map(commit.precedes, results)) else Timing.UNORDERED


class Edit(NamedTuple):
    """What a commit did to one file."""

    old: str  # the blob's ID before, or "" if the file was added
    new: str  # the blob's ID after, or "" if the file was deleted
    is_link: bool  # It is now a symbolic link.


class LogEntry(NamedTuple):
    """A commit as git's log gives it, with the files that it changed."""

    id: str
    time: int
    parents: list[str]
    edits: dict[str, Edit]  # Against the first parent, by path from the repository's top.


def read_log(top: Path, head: str) -> list[LogEntry]:
    """Every commit up to `head`, parents first."""
    listing = _plumb(top, "rev-list", "--topo-order", "--reverse", "--timestamp", "--parents", head)
    entries = {
        name: LogEntry(name, int(time), parents, {})
        for time, name, *parents in map(str.split, listing.splitlines())
    }
    pairs = (" ".join([entry.id, *entry.parents[:1]]) for entry in entries.values())
    options = ("--stdin", "-r", "--root", "--raw", "--no-abbrev", "--no-renames", "-z")
    fields = iter(_plumb(top, "diff-tree", *options, lines=pairs).split("\0")[:-1])
    edits: dict[str, Edit] = {}
    for field in fields:
        if field.startswith(":"):
            _, mode, old, new, status = field.split()
            edits[next(fields)] = Edit(old * (status != "A"), new * (status != "D"), mode == _LINK)
        else:
            edits = entries[field].edits
    return list(entries.values())


def read_blobs(top: Path, names: Collection[str]) -> dict[str, str]:
    """The text of each blob, by its ID. One that the clone lacks raises `GitError`."""
    batch, stdin = ("--no-replace-objects", "cat-file", "--batch"), "\n".join([*names, ""])
    output = git_bytes(top, *batch, stdin=stdin, GIT_FLUSH="0") if names else b""
    texts, start = {}, 0
    for name in names:
        header, _, _ = output[start : start + 200].partition(b"\n")
        if header.endswith(b"missing"):
            raise GitError(f"this clone lacks the object {name}")
        start += len(header) + 1
        end = start + int(header.split()[2])
        texts[name], start = as_text(output[start:end]), end + 1
    return texts


def as_text(content: bytes) -> str:
    """Decode a file's bytes as reading it would: without a BOM, and with Unix line ends."""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def _plumb(top: Path, *arguments: str, lines: Iterable[str] = ()) -> str:
    stdin = "".join(f"{line}\n" for line in lines)
    return git(top, "--no-replace-objects", *arguments, stdin=stdin, accept=(0,), GIT_FLUSH="0")

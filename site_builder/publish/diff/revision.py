"""A logbook as it was at a revision, without touching the working tree or the index."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from site_builder.errors import ClaimbookError
from site_builder.logbook.history.historian import Revision
from site_builder.project.git import GitError, git

_SUBMODULE_MODE = "160000"


@contextmanager
def checked_out(root: Path, revision: str) -> Iterator[tuple[Path, Revision]]:
    """Copy a revision to a temporary folder, and give the logbook's root there and its `Revision`.

    Raises `ClaimbookError` if git does not know the revision. `git archive` is not used, since it
    would honour export-ignore.
    """
    try:
        top = Path(git(root, "rev-parse", "--show-toplevel")).resolve()
    except GitError as error:
        raise ClaimbookError(f"`claimbook diff` cannot read the history: {error}") from None
    try:
        commit = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        raise ClaimbookError(
            f"'{revision}' is not a revision of this repository. Give a branch, tag or commit, "
            "such as main or HEAD~1. In a shallow clone, fetch it first."
        ) from None
    with tempfile.TemporaryDirectory(prefix="claimbook-diff-") as scratch:
        copy = Path(scratch, "tree").resolve()
        _copy_commit(top, top / ".git", commit, copy, Path(scratch, "index"))
        yield copy / root.relative_to(top), Revision(root, commit)


def _copy_commit(original: Path, git_dir: Path, commit: str, copy: Path, index: Path) -> None:
    """Write a commit's files to `copy`, and those of its submodules as far as they were cloned.

    `original` is the repository's own working tree, which a removed submodule no longer has.
    """
    (copy / ".git").mkdir(parents=True)  # Marks the top, from where ignore rules apply.
    places = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(copy), "GIT_INDEX_FILE": str(index)}
    run = partial(git, copy, stdin="", accept=(0,), **places)
    run("read-tree", "--no-sparse-checkout", "--no-recurse-submodules", commit)
    run("checkout-index", "--all")
    for entry in run("ls-files", "--stage", "-z").split("\0"):
        if entry.startswith(_SUBMODULE_MODE):
            fields, _, path = entry.partition("\t")
            kept = copy / run("rev-parse", "--git-path", f"modules/{path}")
            if found := [place for place in (original / path / ".git", kept) if place.exists()]:
                try:
                    _copy_commit(original / path, found[0], fields.split()[1], copy / path, index)
                except GitError as error:
                    raise ClaimbookError(
                        f"`claimbook diff` cannot read the submodule {path} at that revision. "
                        f"Run `git fetch` in it. {error}"
                    ) from None

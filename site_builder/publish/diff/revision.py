"""A logbook as it was at a revision, without touching the working tree or the index."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from site_builder.errors import ClaimbookError
from site_builder.logbook.history.historian import Revision
from site_builder.project.git import GitError, git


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
        copy, index = Path(scratch, "tree").resolve(), f"{scratch}/index"
        (copy / ".git").mkdir(parents=True)  # Marks the top, from where ignore rules apply.
        git(top, "read-tree", "--no-sparse-checkout", commit, GIT_INDEX_FILE=index)
        git(top, "checkout-index", "--all", f"--prefix={copy.as_posix()}/", GIT_INDEX_FILE=index)
        yield copy / root.relative_to(top), Revision(root, commit)

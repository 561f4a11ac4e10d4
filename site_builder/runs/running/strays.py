"""Undoing stray writes: those that a rerun made to the user's files instead of the workspace's."""

from pathlib import Path

from site_builder.phrases import abridge
from site_builder.project.manifest import Manifest
from site_builder.runs.backup import Backup
from site_builder.runs.running.workspace import Workspace
from site_builder.runs.state.storage import remove
from site_builder.runs.state.transaction import Transaction
from site_builder.runs.tracing.trace import Trace


def undo_strays(
    workspace: Workspace, trace: Trace, transaction: Transaction, manifest: Manifest
) -> None:
    """Restore the files that the rerun was seen to change, and report those that stay changed."""
    root, changed = manifest.root, set(workspace.changed_originals())
    backup = Backup(Path(trace.scope.backup))  # The hook has saved files outside the root in it.
    for path in changed & trace.strays:
        backup.save(str(root / path), source=workspace.root / path)
    _restore_all(backup)

    without_copy = (path for path in trace.strays - changed if not manifest.producer(path))
    if written := sorted(path for path in without_copy if (root / path).exists()):
        print(f"  The rerun wrote {abridge(written)} in the logbook itself. That is not undone.")

    # An unobserved program may have changed these, or else the user edited them meanwhile.
    if trace.programs and (doubtful := sorted(changed - trace.strays)):
        place = transaction.keep(Backup(workspace.root, root), doubtful).place
        print(f"  {abridge(doubtful)} changed during the rerun. A copy stays in {place}.")


def _restore_all(backup: Backup) -> None:
    """Restore every changed file, and delete the backup unless one cannot be restored."""
    restored, failed = [], []
    for path in backup.files():
        try:
            if not backup.is_unchanged(path):
                backup.restore(path)
                restored.append(path)
        except OSError:
            failed.append(path)
    if restored:
        print(f"  Put back {abridge(restored)}, which the rerun had replaced or deleted.")
    if failed:
        print(f"  Could not put back {abridge(failed)}. A copy stays in {backup.folder}.")
    else:
        remove(backup.folder)

"""Putting back the user's files that a rerun reached by an absolute path."""

import filecmp
import shutil
from pathlib import Path

from site_builder.phrases import abridge
from site_builder.runs.state.storage import remove
from site_builder.runs.tracing.guard import DRAFT, path_from_shelf


def shelve(file: Path, copy: Path) -> None:
    """Copy a file with its times, making the folders on the way."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(file, copy)


def put_back(shelf: Path) -> None:
    """The shelf holds each file under its absolute path. It stays if one cannot go back."""
    copies = [file for file in shelf.rglob("*") if file.is_file() and file.suffix != DRAFT]
    restored, failed = [], []
    for copy in sorted(copies):
        file = Path(path_from_shelf(str(copy.relative_to(shelf))))
        try:
            if not (file.is_file() and filecmp.cmp(copy, file, shallow=False)):
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy, file)
                restored.append(str(file))
        except OSError:
            failed.append(str(file))
    if restored:
        print(f"  Put back {abridge(restored)}, which the rerun had replaced or deleted.")
    if failed:
        print(f"  Could not put back {abridge(failed)}. A copy stays in {shelf}.")
    else:
        remove(shelf)

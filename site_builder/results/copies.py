"""Finding the entries of a folder that may be copies of other entries."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from pathlib import Path

from site_builder.results.suspect_rows import SuspectRow, without_numbers


def possible_copies(files: Mapping[str, list[Path]]) -> Iterator[SuspectRow]:
    """The entries whose result files have the same bytes as another's, given by name.

    Numbered entries, such as seed1 and seed2, are runs that gave the same result, and no copies.
    """
    series_sizes = Counter(map(without_numbers, files))
    numbered = {name for name in files if series_sizes[without_numbers(name)] > 1}

    def groups(names: Iterable[str], measure: Callable[[Path], Hashable]) -> list[list[str]]:
        alike = defaultdict(list)
        for name in names:
            alike[tuple(map(measure, files[name]))].append(name)
        return [group for group in alike.values() if len(group) > 1 and set(group) - numbered]

    if len(numbered) == len(files):
        return
    present = (name for name, paths in files.items() if paths and all(map(Path.is_file, paths)))
    for same_size in groups(present, lambda path: path.stat().st_size):
        for group in groups(same_size, _digest):
            original = next((name for name in group if name in numbered), group[-1])
            for name in group:
                if name != original and name not in numbered:
                    twins = tuple(other for other in group if other != name)
                    reason = f"has the same contents as {original!r}, and may be a copy"
                    yield SuspectRow("key", name, reason, twins)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()

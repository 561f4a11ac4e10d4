"""The finished replications of each call to `replicate`, kept for a run that is interrupted.

`claimbook run` supplies a folder that belongs to one version of the code and inputs. This module
tells the script's calls apart, and keeps a file for each.
"""

import hashlib
import pickle
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import cloudpickle

_calls: Counter[Path] = Counter()


@dataclass(frozen=True)
class Checkpoint:
    """A file of pickled batches, one after another."""

    path: Path

    @classmethod
    def of_call(cls, folder: Path, function: object, seed: tuple[int, ...]) -> Self:
        """The file for this call to `replicate`, which is the same when the script runs again."""
        # Calls that look alike may still differ by state that no pickle holds, so they are counted.
        call = folder / _digest((function, seed))
        _calls[call] += 1
        folder.mkdir(parents=True, exist_ok=True)
        return cls(call.with_suffix(f".{_calls[call]}.pickle"))

    def load(self) -> dict[int, Any]:
        """The results by index. A batch that a kill cut short is dropped from the file."""
        results: dict[int, Any] = {}
        with self.path.open("a+b") as file:
            file.seek(0)
            while True:
                end = file.tell()
                try:
                    results.update(pickle.load(file))
                except Exception:  # The end, or a batch that a kill cut short: it runs again.
                    file.truncate(end)
                    return results

    def add(self, results: dict[int, Any]) -> None:
        """Append one batch's results, by index."""
        try:
            # By name where possible, so that a resumed script gets instances of its own classes.
            pickled = pickle.dumps(results)
        except (pickle.PicklingError, AttributeError, TypeError):
            pickled = cloudpickle.dumps(results)
        with self.path.open("ab") as file:
            file.write(pickled)


def _digest(value: object) -> str:
    """A digest of a value. A function's covers its arguments, closure and a script's globals."""
    digest = hashlib.sha256()
    _StablePickler(SimpleNamespace(write=digest.update)).dump(value)
    return digest.hexdigest()


class _StablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves out what differs between processes: the order of sets, and random IDs of classes."""

    def persistent_id(self, value: object) -> str | None:
        if type(value) is set or type(value) is frozenset:
            return repr((type(value), sorted(map(_digest, value))))
        if isinstance(value, type) and "<locals>" not in value.__qualname__:
            return f"{value.__module__}.{value.__qualname__}"
        return None

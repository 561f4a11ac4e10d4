"""The kinds of file that hold results, each known by its suffix."""

from enum import Enum, auto
from pathlib import PurePosixPath


class Format(Enum):
    """How a result file is read."""

    JSON = auto()
    JSON_LINES = auto()
    CSV = auto()  # with any separator
    YAML = auto()
    NPY = auto()
    NPZ = auto()
    ARROW = auto()  # Parquet or Feather


_BY_SUFFIX = {
    ".json": Format.JSON,
    ".jsonl": Format.JSON_LINES,
    ".ndjson": Format.JSON_LINES,
    ".csv": Format.CSV,
    ".tsv": Format.CSV,
    ".yaml": Format.YAML,
    ".yml": Format.YAML,
    ".npy": Format.NPY,
    ".npz": Format.NPZ,
    ".parquet": Format.ARROW,
    ".pq": Format.ARROW,
    ".feather": Format.ARROW,
    ".arrow": Format.ARROW,
}
KINDS = "JSON, JSON Lines, CSV, TSV, YAML, Parquet, Feather, .npy or .npz"


def format_of(name: str) -> Format | None:
    """The format of a file of this name, or None if it cannot be a result."""
    return _BY_SUFFIX.get(PurePosixPath(name).suffix.lower())


def is_result(name: str) -> bool:
    """Whether a file of this name can be read as a result."""
    return format_of(name) is not None


def is_primary(name: str) -> bool:
    """Whether a file of this name is JSON, JSON Lines, CSV or TSV.

    Beside one of those, a file of another format is more often settings or weights than a result.
    """
    return format_of(name) in (Format.JSON, Format.JSON_LINES, Format.CSV)

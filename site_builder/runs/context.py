"""What `claimbook run` tells an experiment, through environment variables."""

import os
from pathlib import Path

JOBS = "CLAIMBOOK_JOBS"
SCHEDULER = "CLAIMBOOK_SCHEDULER"
CHECKPOINTS = "CLAIMBOOK_CHECKPOINTS"
ROOT = "CLAIMBOOK_ROOT"


def jobs() -> int:
    """How many processes to use: `--jobs`, or else every core that this process may use."""
    if chosen := os.environ.get(JOBS):
        return int(chosen)
    from joblib import cpu_count

    return int(cpu_count())


def scheduler() -> str | None:
    """The address of the Dask scheduler, if one was given."""
    return os.environ.get(SCHEDULER) or None


def checkpoints() -> Path | None:
    """A folder for finished work. The next attempt gets it if the code and data are unchanged."""
    return _path(CHECKPOINTS)


def root() -> Path | None:
    """The folder that the run started in, or None outside a run."""
    return _path(ROOT)


def _path(variable: str) -> Path | None:
    return Path(value) if (value := os.environ.get(variable)) else None

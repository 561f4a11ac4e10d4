"""What git can show of a check, as typed values. `sentences` puts them in words."""

from enum import Enum, auto
from typing import NamedTuple

from site_builder.logbook.checks.comparison import Outcome
from site_builder.logbook.checks.spec import Role
from site_builder.logbook.history.commits import Commit


class Timing(Enum):
    """When a commit was made, relative to a check's first recorded result."""

    NO_RESULT = auto()  # Git holds no result yet.
    BEFORE = auto()  # It precedes every first result.
    TOGETHER = auto()  # It is the commit that added one.
    UNORDERED = auto()  # It is on another branch, and has the same time.
    SINCE_RUN = auto()  # No result precedes it, but a run was made from a commit without it.
    AFTER_UPSTREAM = auto()  # A result that the check's results were made from precedes it.
    AFTER = auto()  # One of the check's own results precedes it.

    @property
    def is_early(self) -> bool:
        return self in (Timing.NO_RESULT, Timing.BEFORE)

    @property
    def follows_result(self) -> bool:
        """Whether git held a result already. That makes it late to add a check."""
        return self in (Timing.AFTER_UPSTREAM, Timing.AFTER)

    @property
    def follows_run(self) -> bool:
        """Whether a run may have been seen already. That makes it late to change a check."""
        return self.follows_result or self is Timing.SINCE_RUN


class Obstacle(Enum):
    """Why git cannot tell a check's history."""

    NO_REPOSITORY = auto()
    SHALLOW_CLONE = auto()
    UNREADABLE_REPOSITORY = auto()  # It is another user's or damaged, or git is not installed.
    LINKED_TEMPLATE = auto()
    UNTRACKED_TEMPLATE = auto()
    UNTRACKED_RESULTS = auto()
    UNREADABLE_VERSION = auto()  # The template's previous version is broken.

    @property
    def hides_repository(self) -> bool:
        """Whether there is a repository, and it cannot be read whole."""
        return self in (Obstacle.SHALLOW_CLONE, Obstacle.UNREADABLE_REPOSITORY)


class HistoryUnknown(Exception):
    """Git cannot tell the history of any of a claim's checks."""

    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


class KeyChange(NamedTuple):
    """One key of a check that differs between two forms. A key that is not given has ""."""

    key: str
    old: str
    new: str


class EarlierOutcome(NamedTuple):
    """What an earlier form of a check comes to."""

    role: Role
    outcome: Outcome | None  # None if it can be evaluated on no results at all
    results_of: Commit | None = None  # None for today's results


class CheckChange(NamedTuple):
    """What one commit did to a check or to the scope."""

    commit: Commit
    timing: Timing
    differences: list[KeyChange]
    earlier: EarlierOutcome | None = None  # None for the scope and for an `untested` part
    removed: Commit | None = None  # If set, that commit removed it, and `commit` brought it back.


class CheckRemoval(NamedTuple):
    """The removal of a check that has not come back."""

    commit: Commit
    timing: Timing
    definition: dict[str, str]
    earlier: EarlierOutcome | None

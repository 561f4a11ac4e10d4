"""A claim's history, as pages, exports and `explain` tell it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from site_builder.logbook.history.commits import Commit, Timing

BOUND_MOVED = "bound moved"
RESULT = "the first recorded result"
UNEVALUABLE = "can no longer be evaluated"
_READS_BOUND = "Its bound is read from the results, where a change is not seen."
_SHORT = 90  # characters of a change that fit on a check's line


class CheckChange(NamedTuple):
    """What one commit did to a check, or to the scope, with or after its first result."""

    verb: str  # "changed" or "removed"
    commit: Commit
    timing: Timing  # of the commit, against the first result
    differences: list[tuple[str, str, str]]  # Each key, from what to what.
    earlier: str = ""  # What the form before it makes of today's results.

    @property
    def what(self) -> str:
        """The difference in words, such as "at_most from 0.05 to 0.1"."""
        if self.verb == "removed":
            return "it had " + ", ".join(f"{key}: {old}" for key, old, _ in self.differences)
        return "; ".join(
            f"{key} from {old or 'none'} to {new or 'none'}" for key, old, new in self.differences
        )

    @property
    def when(self) -> str:
        """The verb with its timing, such as "changed after the first recorded result"."""
        relation = {Timing.AFTER: "after", Timing.TOGETHER: "together with"}
        return f"{self.verb} {relation.get(self.timing, 'on a branch beside')} {RESULT}"

    def __str__(self) -> str:
        earlier = f" The earlier check {self.earlier}." if self.earlier else ""
        return f"{self.when} ({self.commit}): {self.what}.{earlier}"


@dataclass(frozen=True)
class CheckHistory:
    """When one check was committed, and how it has changed since it had a result."""

    name: str
    origin: str  # A sentence on the form that it had at its first result, or when it was added.
    changes: list[CheckChange] = field(default_factory=list)  # oldest first
    is_restored: bool = False  # It was changed, and then changed back.
    reads_bound: bool = False  # Its bound comes from the results, so git shows no change to it.

    @property
    def is_late(self) -> bool:
        """Whether today's form is younger than its result."""
        changed = any(change.timing is Timing.AFTER for change in self.changes)
        return self.origin.startswith("Added") or (changed and not self.is_restored)

    @property
    def line(self) -> str:
        """The history in a sentence or two, to stand beside the check."""
        text = self.origin
        if late := [change for change in self.changes if change.timing is Timing.AFTER]:
            last = late[-1]
            if self.is_restored:
                text += " It was changed since, and changed back."
            elif len(late) > 1:
                text = f"Changed after {RESULT}, {len(late)} times (last: {last.commit})."
            else:
                keys = ", ".join(key for key, *_ in last.differences)
                what = last.what if len(last.what) <= _SHORT else keys
                text = f"Changed after {RESULT} ({last.commit}): {what}."
        return " ".join([text, *self._caution])

    @property
    def lines(self) -> list[str]:
        """The history in full: a sentence on its origin, and one on each change."""
        changes = (f"{text[0].upper()}{text[1:]}" for text in map(str, self.changes))
        origin = self.origin
        if self.is_late and self.changes and not origin.startswith("Added"):
            origin = ""  # It is about a form that is gone.
        return list(filter(None, [origin, *changes, *self._caution]))

    @property
    def _caution(self) -> list[str]:
        return [_READS_BOUND] * self.reads_bound


@dataclass(frozen=True)
class ClaimHistory:
    """The histories of a claim's checks, and what else git shows of its template."""

    checks: list[CheckHistory]  # One for each of the claim's checks.
    notes: list[str] = field(default_factory=list)  # Removed checks, scope, unreadable versions.
    moved: list[str] = field(default_factory=list)  # What "bound moved" rests on.

    @property
    def qualifiers(self) -> dict[str, list[str]]:
        """Each qualifier that the history gives the verdict, with its grounds."""
        return {BOUND_MOVED: self.moved} if self.moved else {}

    @property
    def changes(self) -> list[str]:
        """Every change to today's checks, each with the check's name."""
        return [f"{called(c.name)} was {change}" for c in self.checks for change in c.changes]


def called(name: str) -> str:
    """A check's name as a sentence's subject: `The check "…"`.

    Any Jinja in the name becomes "…", since only the results of its own time could fill it in.
    """
    outline = re.sub(r"\{\{.*?\}\}|\{%.*%\}", "…", name)
    return f'The check "{outline}"'

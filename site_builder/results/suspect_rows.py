"""Rows that may be no observations, such as a row of means or a copy of a run."""

import re
from typing import NamedTuple

from site_builder.project.listed_names import SUMMARIES

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_WORD = re.compile(r"[^\W_]+")


class SuspectRow(NamedTuple):
    """The rows that have one label in one column. They are in doubt until the author decides."""

    column: str
    label: str | None  # None for a row that has none
    reason: str  # a clause that follows the row's name
    twins: tuple[str, ...] = ()  # If it may be a copy, it misleads only beside one of these rows.


def without_numbers(label: str) -> str:
    """The label with "0" for each number, which is the same for a series such as run1 and run2."""
    return _NUMBER.sub("0", label)


def is_summary_label(label: str) -> bool:
    """Whether its last word is on the list of summaries, as in "Mean" and "macro avg"."""
    words = _WORD.findall(label.casefold())
    return bool(words) and words[-1] in SUMMARIES

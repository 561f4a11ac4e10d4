"""Titles for claims that have none, made from their own words so that no two are alike."""

import re
from collections import defaultdict
from collections.abc import Iterable

from site_builder.templating.delimiters import FORMULA

_ROOM = 90  # characters
# For claims that begin alike: the characters kept at the start, and after the last difference.
_OPENING, _WINDOW = 36, 30
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # Chinese and Japanese characters
# A formula is never split. Each word keeps the space before it.
_WORD = re.compile(rf" ?(?:(?:{FORMULA}|[^ {_UNSPACED}]){{1,30}}|[{_UNSPACED}])")
_ABBREVIATION = re.compile(
    r"(?i)\W*(al|app|approx|cf|cor|def|eqs?|figs?|no|prop|sec|tab|thm|vs|\w)\."
)
_CONJUNCTION = re.compile(
    r" (and|because|but|by|compared|so|than|using|when|where|whereas|which|while)"
)
_WEAK_ENDING = re.compile(r" (an?|and|as|at|by|for|from|in|is|of|on|or|than|that|the|to|with|\W+)")
_REFERENCE = re.compile(r" \((?:[A-Z]\w*\.?|§) ?[A-Z]?\.?\d[^()$]*\)(?=\.?$)")

_Words = list[str]


def default_titles(texts: Iterable[str]) -> dict[str, str]:
    """A short title for each claim's text, keyed by the text. "…" marks what is left out."""
    alike: dict[str, list[str]] = defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[_title(text)].append(text)
    titles: dict[str, str] = {}
    for title, group in alike.items():
        titles |= _told_apart(group) if len(group) > 1 else {group[0]: title}
    return titles


def _title(text: str) -> str:
    """The text if it is short, or else its first sentence, or else that one's first clauses."""
    if len(text := " ".join(text.split())) <= _ROOM:
        return text
    words = _words(_REFERENCE.sub("", text))
    fitting = _fitting(words, _ROOM)
    ends = [n for n in range(4, fitting + 1) if _ends_sentence(words, n)]
    if ends or fitting == len(words):
        return "".join(words[: min([*ends, fitting])])
    pauses = (n for n in range(fitting, _fitting(words, _ROOM // 2), -1) if _ends_clause(words, n))
    return _opening(words[: next(pauses, fitting)]) + " …"


def _told_apart(texts: list[str]) -> dict[str, str]:
    """Titles for texts that begin alike: each one's opening, and the words where they differ."""
    words = {text: _words(" ".join(text.split())) for text in texts}
    titles: dict[str, str] = {}
    waiting = [(texts, 0, list[int]())]
    while waiting:
        group, at, forks = waiting.pop()
        if len(group) == 1 or at > len(words[group[0]]):
            titles |= {text: _excerpt(words[text], forks) for text in group}
            continue
        branches: dict[str, list[str]] = defaultdict(list)
        for text in group:
            branches["".join(words[text][at : at + 1])].append(text)
        forks = [*forks, at] if len(branches) > 1 else forks
        waiting += [(branch, at + 1, forks) for branch in branches.values()]
    return titles


def _excerpt(words: _Words, forks: list[int]) -> str:
    """The opening words, and those around each of the `forks`, where other texts differ."""
    if _fitting(words, _ROOM) == len(words):
        return "".join(words)
    opening = _fitting(words, _OPENING)
    kept = set(range(opening))
    context = 3 if len(forks) < 3 else 1  # words before each fork
    for fork in forks:
        kept.update(range(max(fork - context, 0), fork + 1))
    last = max(kept)
    kept.update(range(last, last + _fitting(words[last:], _WINDOW)))
    shown = ""
    for position, word in enumerate(words):
        if position in kept:
            shown += word
        elif position - 1 in kept:
            shown += " … "
    return " ".join(shown.split())


def _words(text: str) -> _Words:
    return [match[0] for match in _WORD.finditer(text)]


def _fitting(words: _Words, room: int) -> int:
    """How many words fit in `room` characters, and at least one. TeX counts as it prints."""
    for count, word in enumerate(words):
        room -= len(re.sub(r"\\[a-zA-Z]+|[{}$^_]", "", word)) + word.count("\\")
        if room < 0:
            return max(count, 1)
    return len(words)


def _ends_sentence(words: _Words, count: int) -> bool:
    word, following = words[count - 1], "".join(words[count : count + 1])
    is_stop = word.endswith((".", "?", "!")) and following[1:2].isupper()
    return word == "。" or (is_stop and not _ABBREVIATION.fullmatch(word) and word.count(".") < 2)


def _ends_clause(words: _Words, count: int) -> bool:
    before = "".join(words[:count])
    is_pause = before.endswith(tuple(",;:，；")) or words[count].startswith((" (", " —"))
    is_in_brackets = before.count("(") > before.count(")")
    return (is_pause or bool(_CONJUNCTION.fullmatch(words[count]))) and not is_in_brackets


def _opening(words: _Words) -> str:
    """The words as text, without a last word such as "of", on which a title should not end."""
    while len(words) > 1 and _WEAK_ENDING.fullmatch(words[-1]):
        words = words[:-1]
    return "".join(words).rstrip(",;:，；")

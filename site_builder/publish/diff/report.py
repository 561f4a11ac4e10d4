"""Changes as text for a terminal, or as Markdown for a pull request."""

import re
from collections.abc import Iterator

from site_builder.publish.diff.changes import Change, ChangeKind

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#@]|(?<=\w):(?=[\w/])|(?<=www)\.")


def as_text(changes: list[Change], revision: str) -> str:
    """The report for a terminal, with a `-` and a `+` line for each change."""
    lines = [_headline(changes, revision)]
    for kind, group in _groups(changes):
        lines += ["", kind]
        for change in group:
            what = f", {change.what}" if change.what else ""
            lines += [
                f"  {change.subject}{what}",
                f"    - {change.before}",
                f"    + {change.after}",
            ]
    return "\n".join(map(_printable, lines))


def as_markdown(changes: list[Change], revision: str) -> str:
    """The report with a table for each kind of change. The logbook's own text is escaped."""
    lines = [_escaped(_headline(changes, revision))]
    for kind, group in _groups(changes):
        lines += ["", f"### {kind}", "", "| Where | Before | After |", "| --- | --- | --- |"]
        for change in group:
            where = f"**{_escaped(change.subject)}** {_escaped(change.what)}".rstrip()
            lines.append(f"| {where} | {_escaped(change.before)} | {_escaped(change.after)} |")
    return "\n".join(lines)


def _headline(changes: list[Change], revision: str) -> str:
    if not changes:
        return f"No verdict, goalpost or checked number has changed since {revision}."
    return f"Changes since {revision}:"


def _groups(changes: list[Change]) -> Iterator[tuple[ChangeKind, list[Change]]]:
    for kind in ChangeKind:
        if group := [change for change in changes if change.kind is kind]:
            yield kind, group


def _printable(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line)


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", _printable(text))

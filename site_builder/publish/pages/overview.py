"""Putting the home page together, and moving a claim's words to the pages that list it."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import quote

from site_builder.templating.markup import ROOT

_FRONT_MATTER = re.compile(r"(?s)\s*---[ \t]*\n.*?\n(?:---|\.\.\.)[ \t]*(?:\n|$)")
_HEADING = re.compile(r"\s*(?:# [^\n]*|[^\n]+\n=+[ \t]*)(?:\n|$)")
_RELATIVE_LINK = re.compile(rf"(?<=\]\()(?![/<{ROOT}]|[a-zA-Z][\w+.-]*:)([^\s)#]*)")
_WIDE = "---\nhide: [toc]\n---\n"


@dataclass(frozen=True)
class Home:
    """The generated parts of the home page, as Markdown."""

    summary: str | None  # None if the logbook has no `templates/index.md.j2`
    tally: str
    scoreboard: str

    def around(self, document: str) -> str:
        """The whole page, given `docs/index.md`. A summary replaces all but its front matter."""
        front_matter, document = _split(_FRONT_MATTER, document)
        heading, text = _split(_HEADING, document if self.summary is None else self.summary)
        if not heading and not re.search(r"(?m)^(# |<h1)", text):
            heading = "# Claims"
        parts = [heading, self.tally, text] if heading else [text, self.tally]
        body = "\n\n".join(part.strip("\n") for part in (*parts, self.scoreboard) if part.strip())
        return f"{front_matter.lstrip() or _WIDE}\n{body}\n"


def portable(markdown: str, page: str) -> str:
    """A sentence of `page` as one line that fits a table cell, with links that work anywhere."""

    def from_root(link: re.Match[str]) -> str:
        folder, name = posixpath.split(quote(page))
        return ROOT + posixpath.normpath(posixpath.join(folder, link[1] or name))

    pieces = re.split(r"(`+.+?`+)", " ".join(markdown.split()))
    pieces[::2] = [
        re.sub(r"\\?\|", "&#124;", _RELATIVE_LINK.sub(from_root, piece)) for piece in pieces[::2]
    ]
    return "".join(pieces)


def _split(opening: re.Pattern[str], text: str) -> tuple[str, str]:
    match = opening.match(text)
    return (match[0], text[match.end() :]) if match else ("", text)

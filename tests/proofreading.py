"""Finding text in a built site that was meant for a machine, and not for its reader."""

import re
from html.parser import HTMLParser

MISTAKES = {
    "a row of a Markdown table": r"(?m)^\s*\|.*\|\s*$|\|\s*:?-{2,}:?\s*\|",
    "Markdown emphasis": r"\*\*\S|\S\*\*",
    "a Markdown link": r"\]\([^\s)]+\)",
    "a Markdown heading or fence": r"(?m)^(#{1,6} \w|```)",
    "Jinja": r"\{[{%#]|[%#]\}",
    "HTML": r"</[a-z]+>|<[a-z]+ [a-z-]+=|&#?\w+;",
    "TeX": r"\\[a-zA-Z]{2,}|\$[^\s$\d][^$\n]*\$",
    "a placeholder": "[\ue000-\ue003]",
    "two sentences without a space": r"[a-z)]{2}[.?!][A-Z][a-z]*[ ,]",
    "a Python value": r"\bobject at 0x|\bUndefined\b|\b\w+\.[A-Z_]{3,}: '|\bnp\.\w+\(",
}
VERBATIM = {"code", "pre", "script", "style", "math", "svg"}
INLINE = {"a", "abbr", "b", "em", "i", "small", "span", "strong", "sub", "sup"}


class Reader(HTMLParser):
    """Collects prose, with a line for each block and a mark in place of code and drawings."""

    def __init__(self):
        super().__init__()
        self.pieces, self._verbatim = [], []

    def handle_starttag(self, tag, attrs):
        if tag in VERBATIM:
            self._verbatim.append(tag)
            self.pieces.append("□")
        elif tag not in INLINE and not self._verbatim:
            self.pieces.append("\n")

    def handle_endtag(self, tag):
        if tag in VERBATIM:
            self._verbatim.pop()
        elif tag not in INLINE and not self._verbatim:
            self.pieces.append("\n")

    def handle_data(self, data):
        if not self._verbatim:
            self.pieces.append(data)


def mistakes_in(html):
    """Each mistake in a page's article, folded parts included, with the words around it."""
    reader = Reader()
    reader.feed(html.partition("<article")[2].partition(">")[2].rpartition("</article>")[0])
    text = "".join(reader.pieces)
    assert text.strip()
    return [
        f"{mistake}: {text[max(found.start() - 40, 0) : found.end() + 40]!r}"
        for mistake, pattern in MISTAKES.items()
        if (found := re.search(pattern, text))
    ]


def mistakes_on(site):
    """The mistakes of each page that has any."""
    pages = sorted(site.rglob("index.html"))
    assert pages
    found = {str(p.parent.relative_to(site)): mistakes_in(p.read_text("utf-8")) for p in pages}
    return {page: mistakes for page, mistakes in found.items() if mistakes}

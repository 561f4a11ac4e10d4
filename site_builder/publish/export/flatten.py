"""An author's prose, reduced to the Markdown that Trackio shows.

It goes through HTML, so that it is understood as it is on the site. Printed values and maths stay
placeholders until the end, and are never parsed.
"""

import re
from collections.abc import Callable
from html.parser import HTMLParser

import markdown

from site_builder.publish.export import simple_markdown as simple
from site_builder.templating.delimiters import FORMULA, substitute, tex_of
from site_builder.templating.draft import CODE, Draft, Exhibit
from site_builder.templating.figures import Figure
from site_builder.templating.plots import Plot
from site_builder.templating.tables import PrintedTable

Block = str | Figure | Plot
Resolve = Callable[[str], str | None]  # A link's target in the export, if it has one.

_EXTENSIONS = ["admonition", "extra", "pymdownx.details"]
_BLOCK_TAGS = re.compile(r"p|div|li|d[dt]|h[1-6]|pre|blockquote|details|summary|figcaption|hr")
_MATHS = re.compile(rf"{CODE}|{FORMULA}|\\\$")
_HELD = re.compile("(\ue001\\d+\ue002)")


def flatten(prose: Draft, resolve: Resolve) -> list[Block]:
    """Prose as a list of blocks: paragraphs and tables in simple Markdown, figures and plots.

    `resolve` gives each link's target in the export. A link without one becomes plain text.
    """
    draft = Draft(prose.text, list(prose.pieces))

    def hold_maths(match: re.Match[str]) -> str:
        if tex := tex_of(match):
            return f"<code>{draft.hold(Draft(tex, draft.pieces).fill())}</code>"
        return "$" if match[0] == r"\$" else match[0]

    text = substitute(_MATHS, hold_maths, draft.text)
    writer = _BlockWriter(draft, resolve)
    writer.feed(markdown.markdown(text, extensions=_EXTENSIONS) + "<p>")
    return writer.blocks


class _BlockWriter(HTMLParser):
    def __init__(self, draft: Draft, resolve: Resolve) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self._draft, self._resolve = draft, resolve
        self._line = self._prefix = ""
        self._open: list[tuple[str, int, dict[str, str | None]]] = []
        self._rows: list[list[str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if _BLOCK_TAGS.fullmatch(tag) or tag == "table":
            self._end_block()
        if tag == "li":
            self._prefix = "- "
        elif re.fullmatch("h[1-6]", tag):
            self._prefix = "#" * min(max(int(tag[1]), 2), 4) + " "
        elif tag == "tr":
            self._rows.append([])
        if tag in ("br", "img"):
            self._line += simple.literal(dict(attrs).get("alt") or " ")
        else:
            self._open.append((tag, len(self._line), dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        if not self._within(tag):
            return
        while (opened := self._open.pop())[0] != tag:
            pass
        _, start, attributes = opened
        before, inner = self._line[:start], self._line[start:]
        if tag == "pre":
            self.blocks.append(simple.code_block(inner))
            self._line = ""
        elif tag in ("td", "th") and self._rows:
            self._rows[-1].append(inner.strip())
            self._line = ""
        elif tag == "table" and self._rows:
            self.blocks.append(simple.table(self._rows[0], self._rows[1:]))
            self._rows = []
        elif inner and not self._within("pre"):
            self._line = before + self._styled(tag, attributes, inner)
        if _BLOCK_TAGS.fullmatch(tag):
            self._end_block()

    def handle_data(self, data: str) -> None:
        if self._within("script") or self._within("style"):
            return
        words = ""
        for part in _HELD.split(data):
            piece = self._draft.pieces[int(part[1:-1])] if _HELD.fullmatch(part) else part
            if isinstance(piece, str):
                words += piece
                continue
            self._line += simple.literal(words)
            words = ""
            self._end_block()
            self.blocks += _blocks(piece)
        self._line += words if self._within("pre") else simple.literal(words)

    def _styled(self, tag: str, attributes: dict[str, str | None], inner: str) -> str:
        kind = attributes.get("class")
        if tag == "code":
            return simple.code(inner)
        if tag in ("strong", "b", "summary") or kind == "admonition-title":
            return f"**{inner}**"
        if kind == "footnote-ref":
            return f" (note {inner})"
        if kind == "footnote-backref":
            return ""
        href = Draft(attributes.get("href") or "", self._draft.pieces).fill()
        return simple.link(inner, target) if href and (target := self._resolve(href)) else inner

    def _within(self, tag: str) -> bool:
        return any(name == tag for name, _, _ in self._open)

    def _end_block(self) -> None:
        if line := self._line.strip():
            self.blocks.append(self._prefix + line if self._prefix else simple.paragraph(line))
            self._prefix = ""
        self._line = ""


def _blocks(piece: Exhibit) -> list[Block]:
    if isinstance(piece, Plot):
        notes = [simple.paragraph(simple.literal(note)) for note in piece.notes]
        values = _table(piece.values) if piece.values.rows else ["The plot has nothing to draw."]
        return [piece, *notes, *values] if piece.series else [*notes, *values]
    return _table(piece) if isinstance(piece, PrintedTable) else [piece]


def _table(table: PrintedTable) -> list[Block]:
    rows = ([simple.literal(cell) for cell in row] for row in table.rows)
    blocks: list[Block] = [simple.table([simple.with_tex(label) for label in table.header], rows)]
    notes = [simple.with_tex(table.caption)]
    if len(table.rows) < table.total_rows:
        notes.append(f"(The first {len(table.rows)} of {table.total_rows} rows.)")
    return [*blocks, *filter(None, [simple.paragraph(" ".join(notes).strip())])]

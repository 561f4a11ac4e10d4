"""The Markdown that Trackio shows: headings, bold, code, links, flat lists and tables.

It has no escapes, so an invisible word joiner breaks up text that it would take for markup.
"""

import re
from collections.abc import Iterable, Sequence

from site_builder.templating.delimiters import FORMULA, matches, tex_of
from site_builder.templating.markup import Shown, fence_for

_JOINER = "\u2060"
_MARKUP = re.compile(r"\*(?=\*)|\](?=\()|<(?=!--)")
_BLOCK_START = re.compile(r"#|- |---|>|\||~~~")
# A column with such a header would be drawn as tick boxes or badges, and lose its numbers.
_SPECIAL_HEADER = re.compile(r"(?i)(?=status|state|progress|complete|done|assign|owner|who$).")


def literal(text: str) -> str:
    """Text on one line, changed so that Trackio takes none of it for markup."""
    return _MARKUP.sub(rf"\g<0>{_JOINER}", re.sub(r"\s+", " ", text).replace("`", "ˋ"))


def with_tex(text: str) -> str:
    """`literal` text, in which each formula that the site typesets is shown as TeX in code."""
    if not (isinstance(text, Shown) and "<math" in text.markdown):
        return literal(text.replace(r"\$", "$") if isinstance(text, Shown) else text)
    parts, end = [], 0
    for match in matches(re.compile(FORMULA), text):
        parts += [literal(text[end : match.start()]), code(tex_of(match))]
        end = match.end()
    return "".join([*parts, literal(text[end:])]).replace(r"\$", "$")


def code(text: str) -> str:
    """Text as inline code. A backtick in it becomes a character that looks like one."""
    return f"`{literal(text).strip()}`"


def code_block(text: str) -> str:
    body = text.strip("\n").replace("<!--", f"<{_JOINER}!--")
    return f"{fence_for(body)}\n{body}\n{fence_for(body)}"


def link(label: str, target: str) -> str:
    """A link. Square brackets in the label, which would end it, become round ones."""
    return f"[{label.replace('[', '(').replace(']', ')')}]({target})"


def paragraph(line: str) -> str:
    """A line as a paragraph, even if it starts as a heading, a list or a table would."""
    return _JOINER + line if _BLOCK_START.match(line) else line


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table, from a header and cells that are Markdown already."""
    labels = [_SPECIAL_HEADER.sub(rf"\g<0>{_JOINER}", label) for label in header]
    lines = [labels, ["---"] * len(labels), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)

r"""Finding the formulas in a text.

`\(` and `\[` are also Markdown's escapes for brackets, as in `\[1\]`. So they open a formula only
if what they enclose reads as one.
"""

import re
from collections.abc import Callable, Iterator

from site_builder.templating.maths import MathsError, mathml

# As in Pandoc, "$5 or $10" is not maths: a formula has no space just inside its dollars.
FORMULA = (
    r"(?<!\\)\$\$(?P<display>(?:[^$\\]|\\[\s\S])+?)\$\$"
    r"|(?<!\\)\$(?!\s)(?P<inline>(?:[^$\\\n`]|\\.|\n(?!\s*\n))+?)(?<!\s)\$(?!\d)"
    r"|\\(?<!\\\\)(?:(?P<square>\[)|\()"
    r"(?P<enclosed>(?:[^$\\\n`]|\\[^()\[\]]|\n(?!\s*\n))+)\\(?(square)\]|\))"
)
MAY_HAVE_FORMULA = re.compile(r"\$|\\[(\[]")
_COMMAND = re.compile(r"(?<!\b[A-Z]:)\\[a-zA-Z]{2}")  # but not C:\temp
_SCRIPT = re.compile(r"[\w)}|]\^|_\{|\\[,;%]|\\\|.+\\\|")
_SYMBOLS = re.compile(r"(?:[\w\s=<>≤≥≈≠±×·+\-−*/|(),.;'!\[\]{}\ue001\ue002]|\\[{}])+")
_OPERATOR = re.compile(r"[=<>≤≥≈≠±×·+]|\s[-−]\s")
_WORD = r"(?!(?:log|exp|sin|cos|tan|max|min)\b)\b[^\W\d_]{3,}"
_PHRASE = re.compile(rf"[^\W\d_]{{2}},?\s+[^\W\d_]{{2}}|{_WORD},?\s+\w|\w\s+{_WORD}|\*\*|\w\.\w\.")
_NUMBERS = re.compile(r"(?!-)[\d\s,;\ue001\ue002-]+")
_NESTING = re.compile(r"[-*+:>]|\d+[.)]|!!!|\?\?\?|===|\[\^|<")  # what may have an indented body


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """`finditer` for a pattern that includes `FORMULA`, less brackets that enclose no formula."""
    position = 0
    while match := pattern.search(text, position):
        if match["enclosed"] and not _is_formula(match):
            position = match.start() + 1
        else:
            position = match.end()
            yield match


def substitute(pattern: re.Pattern[str], write: Callable[[re.Match[str]], str], text: str) -> str:
    """As `re.sub`, over the matches that `matches` accepts."""
    parts, end = [], 0
    for match in matches(pattern, text):
        parts += [text[end : match.start()], write(match)]
        end = match.end()
    return "".join([*parts, text[end:]])


def tex_of(match: re.Match[str]) -> str:
    """A formula's TeX without its delimiters, or "" if the match is something else."""
    return match["display"] or match["inline"] or match["enclosed"] or ""


def is_display(match: re.Match[str]) -> bool:
    return bool(match["display"] or match["square"])


def _is_formula(match: re.Match[str]) -> bool:
    tex, before = match["enclosed"], match.string[: match.start()]
    if _is_code(before):
        return False
    if _COMMAND.search(tex):
        return True
    if not (_SCRIPT.search(tex) or _reads_as_symbols(match, before)):
        return False
    try:
        mathml(re.sub("[\ue001\ue002]", "", tex), display=False)
    except MathsError:
        return False
    return True


def _reads_as_symbols(match: re.Match[str], before: str) -> bool:
    tex = match["enclosed"]
    if not _SYMBOLS.fullmatch(tex) or _NUMBERS.fullmatch(tex) or _PHRASE.search(tex):
        return False
    has_operator = bool(_OPERATOR.search(tex))
    if re.search(r"\w$", before[-1:], re.ASCII) or (re.search(_WORD, tex) and not has_operator):
        return False
    if not match["square"]:
        return True
    line = before.rpartition("\n")[2] + match.string[match.end() :].partition("\n")[0]
    is_alone, is_padded = not line.strip(), tex[0].isspace() and tex[-1].isspace()
    return (is_alone or is_padded) and (has_operator or bool(re.search(r"[_(]|^\n", tex)))


def _is_code(before: str) -> bool:
    """Whether what follows is inside an HTML code element or an indented block of code."""
    if any(before.rfind(f"<{tag}") > before.rfind(f"</{tag}") for tag in ("code", "pre", "script")):
        return True
    if not before.rpartition("\n")[2].startswith(("    ", "\t")):
        return False
    blocks = re.split(r"\n[ \t]*\n", before)
    outer = next((b for b in reversed(blocks) if b.strip() and b[0] not in " \t"), "")
    return outer is not blocks[-1] and not any(map(_NESTING.match, outer.splitlines()))

"""MathML as one line of plain text, for places that cannot typeset it, such as a browser's tab."""

import html
import re
import unicodedata
from functools import cache
from xml.etree import ElementTree

_MATH = re.compile(r"(?s)<math\b.*?</math>")
_ENTITY = re.compile(r"&\w+;")
_ATOM = re.compile(r"[\d.]+|[^\W\d][^\s+−/=<>×·,]*|\([^()]*\)|√\w+|\S")
_RAISED = dict(zip("0123456789+−=()niT′∗⊤", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵀ′*ᵀ", strict=True))
_LOWERED = dict(zip("0123456789+−=()aeijkmnoptx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₘₙₒₚₜₓ", strict=True))
_ACCENTS = dict(
    zip("^ˆ¯‾~˜˙¨→", "\u0302\u0302\u0304\u0304\u0303\u0303\u0307\u0308\u20d7", strict=True)
)
_RELATIONS = "=<>≤≥≠≈∼≡∝→⇒⇔∈∉⊂⊆≪≫"


def without_mathml(markup: str) -> str:
    """HTML in which each formula is text, as in 1/2 or √n."""
    return _MATH.sub(lambda match: html.escape(_formula(match[0]), quote=False), markup)


@cache
def _formula(markup: str) -> str:
    try:
        tree = ElementTree.fromstring(
            _ENTITY.sub(lambda m: html.escape(html.unescape(m[0])), markup)
        )
    except ElementTree.ParseError:  # MathML that an author typed need not be XML.
        return html.unescape(re.sub("<[^>]*>", "", markup))
    text = "".join(map(_ordinary, _read(tree)))
    text = re.sub(r"(?<=\w)\u2063|\u2061(?!\s*\()", " ", text)
    return " ".join(re.sub(r"[\u2061-\u2064\ufe00\ufe01]", "", text).split())


def _read(element: ElementTree.Element) -> str:
    parts, text = [_read(child) for child in element], element.text or ""
    match element.tag, parts:
        case "mo", _ if text and text[0] in _RELATIONS:
            return f" {text} "
        case "mi", _ if len(text) > 1 and text.isascii():  # such as log
            return f"\u2063{text}"
        case "mspace" | "mphantom" | "annotation", _:
            return " "
        case "mfrac", [top, bottom] if element.get("linethickness", "1").startswith("0"):
            return f"{top} choose {bottom}"
        case "mfrac", [top, bottom]:
            return f"{_grouped(top)}/{_grouped(bottom)}"
        case "msqrt", _:
            return f"√{_grouped(''.join(parts))}"
        case "mroot", [base, index]:
            return f"{_script(index, _RAISED, '')}√{_grouped(base)}"
        case "mover", [base, mark] if _is_accent(mark.strip()):
            return _grouped(base) + _ACCENTS.get(mark.strip(), mark.strip())
        case "msup" | "mover", [base, above]:
            return base + _script(above, _RAISED, "^")
        case "msub" | "munder", [base, below]:
            return base + _script(below, _LOWERED, "_")
        case "msubsup" | "munderover", [base, below, above]:
            return base + _script(below, _LOWERED, "_") + _script(above, _RAISED, "^")
        case "mtable" | "mtr", _:
            return ("; " if element.tag == "mtable" else " ").join(parts)
    return _joined([text, *parts], ["", *(child.tag for child in element)])


def _joined(parts: list[str], tags: list[str]) -> str:
    """A fraction is kept apart from its neighbours: 1/2 times x is not 1/2x."""
    for at, tag in enumerate(tags):
        before, after = "".join(parts[:at])[-1:], "".join(parts[at + 1 :])[:1]
        if tag == "mfrac" and (before.isalnum() or after.isalnum() or after == "√"):
            parts[at] = f"({parts[at]})"
    return "".join(parts)


def _is_accent(mark: str) -> bool:
    return mark in _ACCENTS or (len(mark) == 1 and bool(unicodedata.combining(mark)))


def _script(text: str, letters: dict[str, str], sign: str) -> str:
    tight = "".join(text.split())
    if all(char in letters for char in tight):
        return "".join(letters[char] for char in tight)
    return sign + _grouped(text)


def _grouped(text: str) -> str:
    return text.strip() if _ATOM.fullmatch(text.strip()) else f"({text.strip()})"


def _ordinary(char: str) -> str:
    """The plain letter for a mathematical bold or italic one, so that search finds it."""
    return unicodedata.normalize("NFKC", char) if "\U0001d400" <= char <= "\U0001d7ff" else char

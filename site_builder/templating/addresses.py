"""Printed values in the target of a link: web and mail addresses and relative paths, no more."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import quote

# The HTML attributes whose value a browser may follow.
URL_ATTRIBUTE = re.compile(
    r"(?i)(xlink:)?href|src(set)?|(form)?action|background|cite|data|ping|poster"
)
_ALLOWED = re.compile(r"(?i)\s*<?(https?://|mailto:)")
_SCHEME = re.compile(r"[^/?#]*:")


def is_allowed(address: str) -> bool:
    """Whether it is a web or mail address, the only absolute kinds to which a result may link."""
    return bool(_ALLOWED.match(address))


def inert(text: str) -> str:
    """The text with any other scheme, such as "javascript:", broken by an invisible character."""
    return text if is_allowed(text) or not _SCHEME.match(text) else text.replace(":", "\u2060:", 1)


def address(parts: Sequence[str], write: Callable[[str], str] | None = None) -> str:
    """A link's target, from `parts` in which the author's text and printed values alternate.

    An address of another kind becomes a relative path, unless the author typed its scheme. `write`
    escapes the values of one that is allowed. By default they are percent-encoded.
    """
    whole = "".join(parts)
    if _SCHEME.match(whole) and not (_SCHEME.match(parts[0]) or is_allowed(whole)):
        whole = "".join(_encoded(part) if n % 2 else part for n, part in enumerate(parts))
        return whole.replace(":", "%3A")
    written = list(parts)
    for n in range(1, len(parts), 2):
        opens = is_allowed(whole) and not is_allowed("".join(parts[:n]))
        safe = "/:#?=&%+,;@" if opens else "/#"
        written[n] = write(parts[n]) if write else _encoded(parts[n], safe)
    return "".join(written)


def _encoded(text: str, safe: str = "/#") -> str:
    return quote(text, safe=safe, errors="replace")

"""The work that a logbook, a study or a claim reproduces."""

import re
from dataclasses import dataclass

_WEB = re.compile(r"(?i)https?://\S+")
_SHORT_FORMS = {
    r"(?i)(?:doi:\s*)?(10\.\d{4,}/\S+)": "https://doi.org/{}",
    r"(?i)arxiv:\s*(\S+)": "https://arxiv.org/abs/{}",
    r"(\d{4}\.\d{4,5}(?:v\d+)?)": "https://arxiv.org/abs/{}",
    r"(?i)((?:[a-z\d-]+\.)+[a-z]{2,}/\S*)": "https://{}",
}
NO_ADDRESS = "is not a web address, a DOI or an arXiv number"


@dataclass(frozen=True)
class Citation:
    """A paper or other work, from `source` in front matter."""

    title: str
    url: str  # a full web address, or ""
    authors: str  # as one line of text, or ""


def web_address(text: str) -> str:
    """The full address for a URL, a DOI or an arXiv number, or "" if the text is none of them."""
    if _WEB.fullmatch(text):
        return text
    for form, address in _SHORT_FORMS.items():
        if match := re.fullmatch(form, text):
            return address.format(match[1])
    return ""

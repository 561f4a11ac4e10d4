"""The site's navigation, in the form that MkDocs and Zensical both read."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from site_builder.templating.markup import Shown, unlinked
from site_builder.templating.plain_maths import without_mathml

Nav = list[Any]

# Every page lists its section's siblings, so long sections would make a build quadratic.
_MOST_SIBLINGS = 40
_GROUP_SIZE = 10
_HEADING = re.compile(
    r'(?s)<h[1-6] [^>]*?\bid="([^"]*)"[^>]*>(.*?)(?:<a class="headerlink"|</h[1-6]>)'
)


def label(title: str) -> str:
    """A title that stays text, though themes print labels without escaping them."""
    if isinstance(title, Shown) and ("<math" in title.markdown or r"\$" in title):
        return label_of_html(unlinked(title).markdown)
    text = " ".join(title.split())
    # A word joiner keeps < and & from starting a tag or an entity.
    return re.sub(r"[<&](?=\S)", "\\g<0>\u2060", text).replace('"', "”")


def label_of_html(markup: str) -> str:
    """As `label`, for a heading that has been typeset."""
    return label(html.unescape(re.sub("<[^>]*>", "", without_mathml(markup))))


def labels_of_headings(content: str) -> dict[str, str]:
    """For the headings in a page's HTML that have maths, by their anchors."""
    headings = _HEADING.findall(content)
    return {
        html.unescape(name): label_of_html(inner) for name, inner in headings if "<math" in inner
    }


def grouped(entries: Nav) -> Nav:
    """Many entries as numbered groups."""
    if len(entries) <= _MOST_SIBLINGS:
        return entries
    size = _GROUP_SIZE
    while len(entries) > size * _MOST_SIBLINGS:
        size *= _GROUP_SIZE
    return [
        {f"{start + 1}–{min(start + size, len(entries))}": grouped(entries[start : start + size])}
        for start in range(0, len(entries), size)
    ]


def merge(generated: Nav, own: Nav | None, documents: Iterable[str]) -> Nav:
    """The generated sections, then the logbook's `nav`, or else its documents by folder."""
    taken = set(pages(generated))
    if own is None:
        return generated + _by_folder(sorted(set(documents) - taken), "")
    return generated + _without(own, taken)


def pages(nav: Any) -> Iterable[str]:
    """The path of every page in a navigation, at any depth."""
    if isinstance(nav, str):
        return [nav]
    return [
        page for item in (nav.values() if isinstance(nav, dict) else nav) for page in pages(item)
    ]


def _without(nav: Nav, taken: set[str]) -> Nav:
    return [entry for entry in nav if not taken.issuperset(pages(entry))]


def _by_folder(paths: list[str], prefix: str) -> Nav:
    own: list[str] = []
    folders: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        folder, slash, _ = path.removeprefix(prefix).partition("/")
        (folders[folder] if slash else own).append(path)
    own.sort(key=lambda path: not path.endswith(("index.md", "README.md")))
    sections = [
        {re.sub("[-_]", " ", name).capitalize(): _by_folder(members, f"{prefix}{name}/")}
        for name, members in folders.items()
    ]
    return [*own, *sections]

"""A PDF or an HTML file, shown inside a page."""

import re

from site_builder.templating.figures import Figure
from site_builder.templating.markup import escape

# It may run its own scripts, and reach neither the site nor the network.
_PREAMBLE = (
    '<meta http-equiv="Content-Security-Policy" '
    """content="default-src 'unsafe-inline' 'unsafe-eval' data: blob:">"""
    '<base href="about:srcdoc">'
)
_ENTITIES = {ord(char): f"&#{ord(char)};" for char in '\t\n\r"&<>\\`[]{}|\ue000\ue001\ue002'}
_LOADED = re.compile(
    r"""<(?:(?:script|img|iframe)\b[^<>]{0,500}\ssrc|link\b(?=[^<>]{0,500}stylesheet)[^<>]{0,500}"""
    r"""\shref)\s*=\s*["']?(?!data:|blob:|about:)([^\s"'<>]+)""",
    re.IGNORECASE,
)
_SCRIPT_TEXT = re.compile(r"(?is)(<script\b[^<>]*>).*?(?:</script|\Z)|<!--.*?(?:-->|\Z)")
_PDF = re.compile(r'(<object class="cb-frame"[^<>]*)(><a href=("[^"]*"))')


def html_frame(figure: Figure) -> str:
    """The file is in the page, so no address serves it as HTML with the site's origin."""
    source = (_PREAMBLE + figure.html).translate(_ENTITIES)
    attributes = f'class="cb-frame" sandbox="allow-scripts" title="{escape(figure.alt)}"'
    return f'<iframe {attributes} srcdoc="{source}"></iframe>'


def unloaded(figure: Figure) -> str:
    """A sentence for the caption, if an HTML file is not self-contained."""
    match = _LOADED.search(_SCRIPT_TEXT.sub(r"\1", figure.html))
    return f"It may be incomplete, as {match[1][:100]} is not part of its file." if match else ""


def pdf_frame(figure: Figure, link: str) -> str:
    """Browsers refuse to show a PDF in a sandboxed frame, and isolate their viewer themselves.

    A builder corrects the address of a Markdown link only. So the frame gets its own from the link
    inside it, through `with_addresses` or the site's script.
    """
    attributes = f'class="cb-frame" type="application/pdf" aria-label="{escape(figure.alt)}"'
    return f"<object {attributes}>{link}</object>"


def with_addresses(html: str) -> str:
    """The page with each embedded PDF pointed at the address that MkDocs gave its link."""
    return _PDF.sub(r"\1 data=\3\2", html)

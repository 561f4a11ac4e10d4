"""A figure or a plot as HTML that needs no other file."""

import html
from pathlib import Path

from site_builder.publish.export.media_types import data_uri
from site_builder.publish.export.simple_markdown import literal
from site_builder.publish.pages.chart import chart
from site_builder.publish.pages.frames import html_frame
from site_builder.templating.environment import SHIPPED_TEMPLATES
from site_builder.templating.figures import Figure
from site_builder.templating.plots import Plot

_PAPER = "padding:1em;background:#fff;color:#111;font-family:sans-serif"


def picture(shown: Figure | Plot, root: Path) -> str:
    """The HTML of a figure or a plot, with its image or styles embedded. A PDF becomes a link."""
    if isinstance(shown, Plot) or shown.html:
        styles = (SHIPPED_TEMPLATES / "layouts/figures.css").read_text("utf-8")
        content = chart(shown) if isinstance(shown, Plot) else html_frame(shown)
        return f'<style>{styles}</style><div style="{_PAPER}">{content}</div>'
    source = data_uri(root / shown.path)
    alt = html.escape(literal(shown.alt))
    if shown.is_pdf:
        name = html.escape(literal(Path(shown.path).name))
        return f'<p style="{_PAPER}"><a href="{source}" download="{name}">{alt} (PDF)</a></p>'
    return f'<img src="{source}" alt="{alt}" style="max-width:100%">'

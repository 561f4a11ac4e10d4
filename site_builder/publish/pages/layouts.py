"""Filling the layouts under `templates/layouts/`."""

import shlex
from collections.abc import Callable
from typing import Any

from site_builder.logbook.checks import wording
from site_builder.logbook.checks.plain_text import duration
from site_builder.logbook.claims.template import EVIDENCE
from site_builder.logbook.loading import Logbook
from site_builder.project.repository import Repository
from site_builder.project.site_config import read_config
from site_builder.publish import headline
from site_builder.publish.pages import comparisons
from site_builder.publish.pages.plot import axis, plot
from site_builder.publish.pages.run_code import instructions
from site_builder.templating import markup
from site_builder.templating.engine import Snippet
from site_builder.templating.environment import SHIPPED_TEMPLATES, Environment

HOME_PAGE = "index.md"
_BASE_STYLES = "claimbook.css"


class Layouts:
    """The Jinja environment of the layouts, in which a logbook's own come first."""

    def __init__(self, logbook: Logbook) -> None:
        self._engine, self._root = logbook.engine, logbook.root
        self._jinja = Environment(
            logbook.root,
            extensions=["jinja2.ext.do"],
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._jinja.filters.update(
            maths=markup.with_maths,
            code=markup.code_span,
            code_block=markup.code_block,
            unlinked=markup.unlinked,
            duration=duration,
            shell=shlex.join,
            instructions=instructions,
        )
        self._jinja.globals.update(
            logbook=logbook,
            repository=Repository.of(read_config(logbook.root)),
            EVIDENCE=EVIDENCE,
            wording=wording,
            axis=axis,
            plot=plot,
            link=markup.link,
            download=markup.download,
            run_page=markup.run_page,
            claim_page=markup.claim_page,
            study_page=markup.study_page,
            external_link=markup.external_link,
            headline=headline,
            comparisons=comparisons,
            **logbook.engine.provided,
        )

    def page(self, path: str, layout: str, **context: Any) -> str:
        """The Markdown of the page at `path`, with its links made relative to it."""
        with self._engine.located(Snippet("", f"templates/layouts/{layout}", 1)):
            text = self._jinja.get_template(f"layouts/{layout}").render(context)
        return text.strip().replace(markup.ROOT, "../" * path.count("/")) + "\n"

    def provide(self, **functions: Callable[..., Any]) -> None:
        """Give every layout these functions."""
        self._jinja.globals.update(functions)

    def stylesheet(self) -> str:
        """All the stylesheets in one. The base comes first, unless it is the logbook's own."""
        names = sorted(path.name for path in (SHIPPED_TEMPLATES / "layouts").glob("*.css"))
        is_own = (self._root / "templates/layouts" / _BASE_STYLES).exists()
        names.sort(key=lambda name: (name == _BASE_STYLES) == is_own)
        return "\n".join(map(self.asset, names))

    def asset(self, name: str) -> str:
        """The text of a stylesheet or script."""
        assert self._jinja.loader is not None
        return self._jinja.loader.get_source(self._jinja, f"layouts/{name}")[0]

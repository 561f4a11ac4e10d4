"""Jinja's environments for text: where templates are found, and how their values are escaped."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes

from site_builder.expressions.evaluator import Evaluator
from site_builder.expressions.filters import TESTS, Filter
from site_builder.expressions.rewriting import LazyGenerator
from site_builder.results.values import is_none
from site_builder.templating import authored
from site_builder.templating.filters import FILTERS, LAYOUT_FILTERS

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the layouts inside the package; a checkout holds them beside it.
SHIPPED_TEMPLATES = (
    _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
) / "templates"
_LAYOUT_TESTS = {"none": is_none}


class _Generator(LazyGenerator, authored.EscapingGenerator):
    """Compiles both an expression's lazy operands and a template's escaping."""


class Environment(Evaluator):
    """Renders layouts. It searches a logbook's own `templates/` before those of claimbook."""

    code_generator_class = _Generator
    context_class = authored.Context

    def __init__(
        self,
        root: Path,
        filters: Mapping[str, Filter] = LAYOUT_FILTERS,
        tests: Mapping[str, Filter] = _LAYOUT_TESTS,
        **options: Any,
    ) -> None:
        shipped = {
            folder: jinja2.FileSystemLoader(SHIPPED_TEMPLATES / folder)
            for folder in ("layouts", "macros")
        }
        own = jinja2.FileSystemLoader(root / "templates", encoding="utf-8-sig")
        super().__init__(
            filters,
            tests,
            loader=jinja2.ChoiceLoader([own, jinja2.PrefixLoader(shipped)]),
            autoescape=True,
            finalize=authored.finalize,
            auto_reload=False,
            **options,
        )

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        return authored.mark_literals(super()._parse(source, name, filename))


class TracingEnvironment(Environment):
    """Renders what an author writes, where every operation passes on its operands' basis.

    `on_parse` is given the tree and the path of each file that a template includes or imports.
    """

    def __init__(
        self, root: Path, on_parse: Callable[[nodes.Template, str], None], **options: Any
    ) -> None:
        super().__init__(root, FILTERS, TESTS, **options)
        self._on_parse = on_parse

    def as_written(self, source: str) -> nodes.Template:
        """A template's tree, before its operators are rewritten."""
        return super()._parse(source, None, None)

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        tree = super()._parse(source, name, filename)
        if filename:
            self._on_parse(tree, filename)
        return self.rewritten(tree, source)  # type: ignore[no-any-return]

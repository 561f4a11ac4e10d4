"""Jinja, set up so that a key of a result is always data and a missing one is an error."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import jinja2
from jinja2 import nodes
from jinja2.environment import TemplateExpression
from jinja2.parser import Parser

from site_builder.errors import suggest
from site_builder.expressions.arithmetic import defined
from site_builder.expressions.logic import chosen
from site_builder.expressions.ordering import by_numbered_keys
from site_builder.results.basis import Cause, accessor, doubt
from site_builder.results.folder import Folder
from site_builder.results.shapes import as_values
from site_builder.results.table import Table
from site_builder.results.values import (
    Null,
    Traced,
    basis_of,
    describe,
    is_list,
    is_none,
    resting_on,
    source_of,
)
from site_builder.synonyms import our_words
from site_builder.templating import authored
from site_builder.templating.filters import FILTERS, OWN_FILTERS, TESTS
from site_builder.templating.operators import OPERATORS
from site_builder.templating.rewriting import LazyGenerator, Rewriter
from site_builder.templating.text_filters import guarded

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the layouts inside the package; a checkout holds them beside it.
SHIPPED_TEMPLATES = (
    _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
) / "templates"
_MAPPING_METHODS = ("get", "items", "keys", "values")
_PATH = re.compile(r"(?!(?:true|false|none)\b)[a-z_]\w*(\.[^\W\d]\w*)*", re.IGNORECASE)


class MissingKey(Traced, jinja2.StrictUndefined):
    """A key that a result lacks. Using it raises an error that suggests the nearest."""

    def having(self, **attributes: Any) -> Self:
        self.__dict__.update(attributes)
        return self

    @property
    def _undefined_message(self) -> str:
        holder, key = self._undefined_obj, self._undefined_name
        if isinstance(holder, Folder):
            nearest = _nearest(key, holder.every_name)
            return holder.why_not(str(key)) or f"{holder} has no result '{key}'. {nearest}"
        source = source_of(holder)
        where = f"{source.file}{source.key and ' at ' + source.key}" if source else "the value"
        is_file = source is not None and not source.key
        if is_file and where.endswith(f".{key}"):
            return f"{where} is named without its extension. Leave out '.{key}'."
        if isinstance(holder, Mapping):
            return f"{where} has no key '{key}'. {_nearest(key, list(holder))}"
        return f"{where} is {describe(holder)}, and has no '{key}'.{_as_filter(holder, key)}"


class Environment(jinja2.Environment):
    """Searches a logbook's own `templates/` first, then those that claimbook ships."""

    code_generator_class = authored.EscapingGenerator
    context_class = authored.Context

    def __init__(self, root: Path, **options: Any) -> None:
        shipped = {
            folder: jinja2.FileSystemLoader(SHIPPED_TEMPLATES / folder)
            for folder in ("layouts", "macros")
        }
        own = jinja2.FileSystemLoader(root / "templates", encoding="utf-8-sig")
        super().__init__(
            loader=jinja2.ChoiceLoader([own, jinja2.PrefixLoader(shipped)]),
            undefined=jinja2.StrictUndefined,
            autoescape=True,
            finalize=authored.finalize,
            auto_reload=False,
            optimized=False,
            **options,
        )
        self.filters.update({**guarded(self.filters), **OWN_FILTERS})
        self.tests["none"] = is_none
        self._trees: dict[str, nodes.Expr] = {}
        self._expressions: dict[str, Callable[..., Any]] = {}

    def getattr(self, obj: Any, attribute: str) -> Any:
        if _is_plain(type(obj)):  # type: ignore[arg-type]
            return super().getattr(obj, attribute)
        if isinstance(obj, Mapping) and attribute in _MAPPING_METHODS and attribute not in obj:
            if attribute == "values" and isinstance(obj, Traced):
                return partial(as_values, obj)  # which remembers each one's key
            return partial(_get, obj) if attribute == "get" else getattr(obj, attribute)
        if isinstance(obj, Table) and hasattr(list, attribute):
            return getattr(obj, attribute)
        if isinstance(obj, Mapping | Table | Null):
            return self.getitem(obj, attribute)
        found = super().getattr(obj, attribute)
        if isinstance(obj, Traced) and isinstance(found, jinja2.Undefined):
            return _missing(obj, attribute)
        return resting_on(found, basis_of(obj))

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Null):  # Every part of a missing value is missing.
            return obj
        if not isinstance(obj, Mapping | Table):
            found = super().getitem(obj, argument)
        elif isinstance(obj, Mapping):
            found = obj[argument] if argument in obj else _missing(obj, argument)
        else:
            try:
                found = (by_numbered_keys(obj) if argument == -1 else obj)[argument]
            except (IndexError, TypeError):
                found = _missing(obj, argument)
        return chosen(resting_on(found, basis_of(obj)), basis_of(argument))

    def parse_expression(self, text: str) -> nodes.Expr:
        """The tree as it was written, which the caller must not change."""
        if text not in self._trees:
            self._trees[text] = self._parse_expression(text)
        return self._trees[text]

    def expression(self, text: str) -> Callable[..., Any]:
        """A function of the variables, given as for `dict`."""
        if text not in self._expressions:
            if _PATH.fullmatch(text):  # Most are plain paths, and compiling dominates `status`.
                self._expressions[text] = partial(self._follow, text.split("."))
            else:
                tree = self.rewritten(self._parse_expression(text), text)
                body = [nodes.Assign(nodes.Name("result", "store"), tree, lineno=1)]
                (whole := nodes.Template(body, lineno=1)).set_environment(self)
                self._expressions[text] = TemplateExpression(self.from_string(whole), False)
        return self._expressions[text]

    def rewritten(self, tree: Any, source: str) -> Any:
        return tree

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        return authored.mark_literals(super()._parse(source, name, filename))

    def _parse_expression(self, text: str) -> nodes.Expr:
        parser = Parser(self, text, state="variable")
        tree = parser.parse_expression()
        if not parser.stream.eos:
            extra = parser.stream.current.value
            advice = ". Compare with ==" * (extra == "=")
            parser.fail(f"invalid expression: it cannot go on with '{extra}'{advice}")
        return tree

    def _follow(self, path: list[str], variables: Mapping[str, Any], /, **more: Any) -> Any:
        name, *keys = path
        holder = next((names for names in (more, variables, self.globals) if name in names), None)
        value = self.undefined(name=name) if holder is None else holder[name]
        for key in keys:
            value = self.getattr(value, key)
        return value


class TracingEnvironment(Environment):
    """For what an author writes, where every operation must pass on its operands' basis."""

    code_generator_class = LazyGenerator

    def __init__(
        self, root: Path, on_parse: Callable[[nodes.Template, str], None], **options: Any
    ) -> None:
        super().__init__(root, **options)
        self.filters.update({**FILTERS, **guarded(FILTERS), **OPERATORS})
        self.tests.update(TESTS)
        self._on_parse = on_parse

    def as_written(self, source: str) -> nodes.Template:
        """A template's tree, before its operators are rewritten."""
        return super()._parse(source, None, None)

    def rewritten(self, tree: Any, source: str) -> Any:
        """The tree with each operator as a call that passes on its operands' basis."""
        return Rewriter(source).visit(tree).set_environment(self)

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        tree = super()._parse(source, name, filename)
        if filename:
            self._on_parse(tree, filename)
        return self.rewritten(tree, source)  # type: ignore[no-any-return]


@cache
def _is_plain(kind: type) -> bool:
    """Whether it is one of claimbook's own objects, as layouts see, and no value of a result."""
    return not issubclass(kind, Traced | Mapping)


def _nearest(key: object, names: list[Any]) -> str:
    cut_short = [name for name in names if re.match(rf"{re.escape(str(key))}\W", str(name))]
    brackets = f" Write it in brackets: {accessor(cut_short[0])}." if cut_short else ""
    return suggest(key, cut_short or names) + brackets


def _as_filter(holder: Any, key: object) -> str:
    """What takes the place of a column or a method, as pandas would have them."""
    if isinstance(holder, Table) and isinstance(key, str) and key in holder.store.names:
        return f' For that column write | column("{key}"), and for its mean | mean("{key}").'
    if meant := [name for name in (str(key), *our_words(str(key))) if name in FILTERS]:
        return f" Use the filter: VALUE | {meant[0]}."
    return " Choose a row with [0] or `pick`, or a field with `column`." * is_list(holder)


def _get(holder: Mapping[Any, Any], key: Any, default: Any = None) -> Any:
    return holder[key] if key in holder else resting_on(default, _missing(holder, key).basis)


def _missing(holder: Any, key: Any) -> MissingKey:
    missing = MissingKey(obj=holder, name=defined(key))
    where = source_of(holder) or (holder if isinstance(holder, Folder) else "a row")
    if isinstance(holder, Traced):
        missing.basis = holder.basis | doubt(Cause.ABSENT, f"{where} has no '{key}'")
    return missing

"""Jinja's filters, made to keep an author's markup as markup and all else as text."""

import html
import re
from collections.abc import Iterator, Mapping
from functools import partial, wraps
from typing import Any

from jinja2.filters import FILTERS
from markupsafe import Markup

from site_builder.expressions.filters import Filter, subject_position
from site_builder.results.values import basis_of, resting_on
from site_builder.templating.authored import PRINT, Authored, Escaped, as_text, printed

# These call the text's own methods, which `Authored` already makes safe.
_UNGUARDED = ("capitalize", "d", "default", "format", "lower", "string", "trim", "upper")
_TAG = re.compile(r"(<[^>]*>)")
_QUOTED = re.compile(r'(?<==")([^"]*)(?=")')
_INERT_ATTRIBUTE = re.compile(r"(?i)(?!on|srcdoc)[a-z][a-z\d]*([-_:.][a-z\d]+)*")


def guarded(filters: Mapping[str, Filter]) -> dict[str, Filter]:
    """A guarded form of each of Jinja's built-in filters, as `filters` defines it."""
    names = FILTERS.keys() - _UNGUARDED
    guards = {name: _guard(filters[name], _GUARDS.get(name, _on_text)) for name in names}
    return {PRINT: printed, **guards}


def _guard(function: Filter, guard: Filter) -> Filter:
    """The filter, called through `guard`, which is given the filter and then its arguments."""
    first = subject_position(function)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = guard(partial(function, *args[:first]), *args[first:], **kwargs)
        if isinstance(result, Markup) and not isinstance(result, Escaped):
            return resting_on(Escaped(result), basis_of(result))
        return result

    return call


def _on_text(apply: Filter, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The default guard, which gives the filter plain text in place of markup."""
    return apply(as_text(subject) if isinstance(subject, Authored) else subject, *args, **kwargs)


def _reshape(apply: Filter, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The guard for a filter that only re-flows its subject, so that markup stays markup."""
    if not isinstance(subject, Authored):
        return apply(subject, *args, **kwargs)

    def inert(value: Any) -> Any:
        return Markup(Authored.escape(value)) if isinstance(value, str) else value

    result = apply(Markup(subject), *map(inert, args), **{k: inert(v) for k, v in kwargs.items()})
    return _authored(result, subject)


def _safe(apply: Filter, subject: Any) -> Any:
    return _authored(apply(subject))


def _join(apply: Filter, items: Any, d: Any = "", attribute: Any = None) -> Any:
    if isinstance(items, Authored | Iterator):
        items = as_text(items) if isinstance(items, Authored) else list(items)
    result = apply(items, d, attribute)
    if isinstance(result, Markup) and not isinstance(result, Authored):  # An item may be markup.
        return apply(items, resting_on(Authored.escape(d), basis_of(d)), attribute)
    return result


def _replace(apply: Filter, subject: Any, old: Any, new: Any, count: int | None = None) -> Any:
    """Markup can be put into text, as in `replace("\\n", "<br>" | safe)`."""
    result = apply(subject, old, new, count)
    if isinstance(new, Authored) and not isinstance(subject, Authored) and old:
        text = subject if isinstance(subject, str) else str(subject)
        return _authored(new.join(text.split(str(old), -1 if count is None else count)), result)
    return result


def _urlize(apply: Filter, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = _reshape(apply, subject, *args, **kwargs)
    if isinstance(result, Authored) or (isinstance(subject, Markup) and "<" in subject):
        return result
    parts = _TAG.split(str(result))
    parts[::2] = [printed(html.unescape(text)) if text else "" for text in parts[::2]]
    parts[1::2] = map(_with_values_printed, parts[1::2])
    return _authored("".join(parts), result)


def _xmlattr(apply: Filter, attributes: Mapping[str, Any], /, *args: Any, **kwargs: Any) -> Any:
    result = apply(attributes, *args, **kwargs)
    if not all(_INERT_ATTRIBUTE.fullmatch(name) for name in attributes):
        return result  # As text, until the author vouches for it with `| safe`.
    return _authored(_with_values_printed(str(result)), result)


def _with_values_printed(attributes: str) -> str:
    return _QUOTED.sub(lambda value: printed(html.unescape(value[0])), attributes)


def _authored(markup: str, *sources: object) -> Any:
    return resting_on(Authored(markup), basis_of(markup, *sources))


_GUARDS: dict[str, Filter] = {
    **dict.fromkeys(["center", "e", "escape", "indent", "title", "truncate", "wordwrap"], _reshape),
    "join": _join,
    "replace": _replace,
    "safe": _safe,
    "urlize": _urlize,
    "xmlattr": _xmlattr,
}

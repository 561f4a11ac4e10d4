"""What a check says, apart from how it is spelt."""

import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache

import jinja2
from jinja2 import nodes

from site_builder.logbook.checks.definition import Definition
from site_builder.logbook.history.events import KeyChange
from site_builder.templating.engine import PERCENT

LET = "let "
Meaning = dict[str, str]  # For each key of a check, a text that is the same for all its spellings.
_PERCENTAGE = re.compile(rf"(?:^|(?<=[\[ ])){PERCENT.pattern}(?=\s*(?:,|\]?$))")
_READS_ROWS = re.compile(r"(?<![.\w])(row|group)\b")
_DEFAULTS = {"tolerance": ("0", "0.0", "0%"), "holding": ("all", "100%")}
_Names = Mapping[str, Hashable]


def differences(old: Definition, new: Definition) -> list[KeyChange]:
    """Each key whose meaning differs, and each changed name in `let` that those keys use."""
    was, now = meaning(old), meaning(new)
    keys = {key for key in was | now if was.get(key) != now.get(key)}
    for definition in (old, new):
        for key in reversed(definition):
            used = " ".join(definition.get(each, "") for each in keys)
            if key.startswith(LET) and re.search(rf"(?<![.\w]){key.removeprefix(LET)}\b", used):
                keys.add(key)
    return [
        KeyChange(key, old.get(key, ""), new.get(key, ""))
        for key in old | new
        if key in keys and old.get(key) != new.get(key)
    ]


def meaning(definition: Definition) -> Meaning:
    """A check's definition in a form to compare, which is equal for checks that say the same.

    Spaces, quotes, brackets, the spelling of numbers and the names in `let` make no difference.
    """
    return _meaning(tuple(definition.items()))


@lru_cache(maxsize=1024)
def _meaning(items: tuple[tuple[str, str], ...]) -> Meaning:
    names: dict[str, Hashable] = {}
    for key, text in items:
        if key.startswith(LET):
            names[key.removeprefix(LET)] = _expression(text, names)
    found: dict[str, Hashable] = {}
    for key, text in items:
        if key.startswith(LET) or text.lower() in _DEFAULTS.get(key, ()):
            continue
        if key == "bound":
            relation, _, ends = text.partition(" ")
            found[key] = relation, _expression(f"[{ends}]", names)
        elif key in _DEFAULTS and (share := PERCENT.fullmatch(text)):
            found[key] = "share", float(share[1])
        else:
            found[key] = text if key in ("role", "scope", "evidence") else _expression(text, names)
    return {key: repr(shape) for key, shape in found.items()}


def _expression(text: str, names: _Names) -> Hashable:
    tree = syntax_tree(text)
    return ("broken", text) if tree is None else _shape(tree, names)


@lru_cache(maxsize=4096)
def syntax_tree(text: str) -> nodes.Node | None:
    """An expression as Jinja parses it, or None if it is broken."""
    plain = _PERCENTAGE.sub(lambda share: f"{Decimal(share[1]) / 100:f}", text)
    plain = re.sub(r"(?<![^\[ +-])\.(?=\d)", "0.", plain)
    with suppress(jinja2.TemplateError, RecursionError):
        output = parser().parse(f"{{{{ {plain} }}}}").body[0]
        return (
            output.nodes[0]
            if isinstance(output, nodes.Output) and len(output.nodes) == 1
            else output
        )
    return None


def _shape(node: object, names: _Names) -> Hashable:
    if isinstance(node, nodes.Name) and node.name in names:
        return names[node.name]
    if isinstance(node, nodes.Const):
        if isinstance(node.value, str) and _READS_ROWS.search(node.value):
            return "for each row", _expression(node.value, names)
        is_whole = isinstance(node.value, float) and node.value.is_integer()
        return int(node.value) if is_whole else node.value
    if isinstance(node, nodes.Getattr):
        return "Getitem", _shape(node.node, names), node.attr, "load"
    if isinstance(node, nodes.Node):
        return type(node).__name__, *(_shape(child, names) for _, child in node.iter_fields())
    if isinstance(node, list):
        return tuple(_shape(child, names) for child in node)
    return str(node)


@cache
def parser() -> jinja2.Environment:
    return jinja2.Environment()

"""Questions about an expression's syntax tree, as the author wrote it."""

import re
from collections.abc import Iterator

from jinja2 import nodes

# The filters that take an expression in quotes, each with the name that it gives that expression.
BOUND_IN_QUOTES = {
    "derive": "row",
    "pick": "row",
    "share": "row",
    "summarise": "group",
    "where": "row",
}
_NAME = re.compile(r"(?<![.\w])(?!(?:self|super|caller|varargs|kwargs)\b)[^\W\d]\w*")


def is_indicator(node: nodes.Node) -> bool:
    """Whether it is `1 if … else 0` or `0 if … else 1`."""
    match node:
        case nodes.CondExpr(expr1=nodes.Const(value=first), expr2=nodes.Const(value=second)):
            return {first, second} == {0, 1}
    return False


def names_in_quotes(call: nodes.Filter) -> set[str]:
    """Each word in a filter's constant arguments that could be the name of a variable."""
    arguments = [*call.args, *(keyword.value for keyword in call.kwargs)]
    constants = nodes.List(arguments).find_all(nodes.Const)
    return {name for constant in constants for name in _NAME.findall(str(constant.value))}


def names_read(node: nodes.Node) -> set[str]:
    """The variables on which an expression may depend, including through expressions in quotes."""
    names = {node.name} if isinstance(node, nodes.Name) else set()
    for child in node.iter_child_nodes():
        names |= names_read(child)
    if isinstance(node, nodes.Filter) and node.name in BOUND_IN_QUOTES:
        quoted = names_in_quotes(node)
        if not all(isinstance(text, nodes.Const) for text in _expression_arguments(node)):
            quoted |= {"row", "group"}  # Its text is not known yet.
        names |= quoted - {BOUND_IN_QUOTES[node.name]}
    return names


def local_names(tree: nodes.Node) -> set[str]:
    """The variables that a template sets itself, and that may so change while it runs."""
    names = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    return names | {"loop", "caller", "varargs", "kwargs"}


def _expression_arguments(call: nodes.Filter) -> list[nodes.Expr]:
    """Those of a filter's arguments that may be expressions in quotes."""
    if call.name in ("derive", "summarise"):
        named = [keyword.value for keyword in call.kwargs if keyword.key != "by"]
        return [*named, call.dyn_kwargs] if call.dyn_kwargs else named
    return [*call.args, call.dyn_args] if call.dyn_args else call.args


def statements(tree: nodes.Node) -> Iterator[nodes.Stmt]:
    """A template's statements at any depth. Unlike `find_all`, it does not search expressions."""
    for child in tree.iter_child_nodes():
        if isinstance(child, nodes.Stmt):
            yield child
            yield from statements(child)

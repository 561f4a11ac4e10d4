"""Questions about an expression's syntax tree, as the author wrote it."""

from jinja2 import nodes


def is_indicator(node: nodes.Node) -> bool:
    """Whether it is `1 if … else 0` or `0 if … else 1`."""
    match node:
        case nodes.CondExpr(expr1=nodes.Const(value=first), expr2=nodes.Const(value=second)):
            return {first, second} == {0, 1}
    return False

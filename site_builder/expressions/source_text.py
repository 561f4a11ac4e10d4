"""An expression's syntax tree as text again, for showing what a number was worked out from."""

import json

from jinja2 import nodes

_SIGNS = {
    **{"eq": "==", "ne": "!=", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<="},
    **{"in": "in", "notin": "not in"},
}
# From the loosest to the tightest, as Jinja parses them.
_LEVELS: list[tuple[type[nodes.Node], ...]] = [
    (nodes.CondExpr,),
    (nodes.Or,),
    (nodes.And,),
    (nodes.Not,),
    (nodes.Compare,),
    (nodes.Add, nodes.Sub),
    (nodes.Concat,),
    (nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod),
    (nodes.Pow,),
    (nodes.Filter, nodes.Test),
    (nodes.Neg, nodes.Pos),
]
_LEVEL = {kind: level for level, kinds in enumerate(_LEVELS) for kind in kinds}
_ATOM = len(_LEVELS)


def source_text(node: nodes.Node | None, source: str = "", at_least: int = 0) -> str:
    """Spell a syntax tree as text that parses to the same tree.

    Strings get the quotes that they have in `source`. The text is put in brackets if it binds more
    loosely than the level `at_least`.
    """
    if node is None:
        return ""
    level = _LEVEL.get(type(node), _ATOM)
    text = _written(node, source, level)
    return f"({text})" if level < at_least else text


def _written(node: nodes.Node, source: str, level: int) -> str:
    def text(child: nodes.Node | None, at_least: int = 0) -> str:
        return source_text(child, source, at_least)

    def arguments(call: nodes.Call | nodes.Filter | nodes.Test) -> str:
        named = [f"{keyword.key}={text(keyword.value)}" for keyword in call.kwargs]
        stars = [("*", call.dyn_args), ("**", call.dyn_kwargs)]
        return ", ".join([*map(text, call.args), *named, *(s + text(n) for s, n in stars if n)])

    match node:
        case nodes.Name(name=name):
            return name
        case nodes.Const(value=str(value)):
            is_single = f"'{value}'" in source and not {"'", "\\"} & set(value)
            return f"'{value}'" if is_single else json.dumps(value, ensure_ascii=False)
        case nodes.Const(value=value):
            return repr(value).lower()
        case nodes.Getattr(node=holder, attr=attribute):
            return f"{text(holder, _ATOM)}.{attribute}"
        case nodes.Getitem(node=holder, arg=key):
            return f"{text(holder, _ATOM)}[{text(key)}]"
        case nodes.Slice(start=start, stop=stop, step=step):
            return ":".join(map(text, [start, stop] if step is None else [start, stop, step]))
        case nodes.Call(node=function):
            return f"{text(function, _ATOM)}({arguments(node)})"
        case nodes.Filter(node=subject, name=name) | nodes.Test(node=subject, name=name):
            link = "|" if isinstance(node, nodes.Filter) else "is"
            call = f"{name}({given})" if (given := arguments(node)) else name
            return f"{text(subject, level)} {link} {call}"
        case nodes.BinExpr(left=left, right=right):
            return f"{text(left, level)} {node.operator} {text(right, level + 1)}"
        case nodes.Not(node=subject):
            return f"not {text(subject, level)}"
        case nodes.UnaryExpr(node=subject):
            return f"{node.operator}{text(subject, level)}"
        case nodes.Compare(expr=first, ops=steps):
            rest = (f"{_SIGNS[step.op]} {text(step.expr, level + 1)}" for step in steps)
            return " ".join([text(first, level + 1), *rest])
        case nodes.Concat(nodes=parts):
            return " ~ ".join(text(part, level + 1) for part in parts)
        case nodes.CondExpr(test=test, expr1=first, expr2=second):
            otherwise = "" if second is None else f" else {text(second)}"
            return f"{text(first, 1)} if {text(test, 1)}{otherwise}"
        case nodes.List(items=items):
            return f"[{', '.join(map(text, items))}]"
        case nodes.Tuple(items=[item]):
            return f"({text(item)},)"
        case nodes.Tuple(items=items):
            return f"({', '.join(map(text, items))})"
        case nodes.Dict(items=pairs):
            return f"{{{', '.join(f'{text(pair.key)}: {text(pair.value)}' for pair in pairs)}}}"
    return "…"

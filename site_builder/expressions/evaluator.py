"""Evaluating an expression: parse its text, rewrite its operators, compile it and call it."""

import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator
from jinja2.environment import TemplateExpression
from jinja2.parser import Parser

from site_builder.expressions.arithmetic import defined
from site_builder.expressions.filters import FILTERS, TESTS, Filter
from site_builder.expressions.lookup import KeyLookup
from site_builder.expressions.operators import OPERATORS
from site_builder.expressions.rewriting import LazyGenerator, Rewriter
from site_builder.expressions.syntax import local_names
from site_builder.results.values import labelled

Names = Mapping[str, Any]  # what `let` and `for_each` add to an expression's variables
PERCENT = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))\s*%")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_PATH = re.compile(r"(?!(?:true|false|none)\b)[a-z_]\w*(\.[^\W\d]\w*)*", re.IGNORECASE)


class Evaluator(KeyLookup):
    """The expression language. Whoever makes one puts `results` among its `globals`."""

    code_generator_class: type[CodeGenerator] = LazyGenerator

    def __init__(
        self,
        filters: Mapping[str, Filter] = FILTERS,
        tests: Mapping[str, Filter] = TESTS,
        **options: Any,
    ) -> None:
        super().__init__(undefined=jinja2.StrictUndefined, optimized=False, **options)
        self.filters.update({**OPERATORS, **filters})
        self.tests.update(tests)
        self._trees: dict[str, nodes.Expr] = {}
        self._compiled: dict[str, Callable[..., Any]] = {}

    def evaluate(self, text: str, names: Names) -> Any:
        """An expression's value. A number may also be typed as `1e-3` or `5%`."""
        text = text.strip()
        if _NUMBER.fullmatch(text):
            return int(text) if text.isdecimal() else float(text)
        if percent := PERCENT.fullmatch(text):
            return float(Decimal(percent[1]) / 100)
        value = defined(self.expression(text)(names))
        if isinstance(value, Iterator):
            value = list(value)
        return value if text.isidentifier() else labelled(value, " ".join(text.split()))

    def parse_expression(self, text: str) -> nodes.Expr:
        """The syntax tree as it was written. It is cached, so the caller must not change it."""
        if text not in self._trees:
            self._trees[text] = self._parse_expression(text)
        return self._trees[text]

    def expression(self, text: str) -> Callable[..., Any]:
        """The expression as a function, which takes its variables as `dict` takes its items."""
        if text not in self._compiled:
            self._compiled[text] = self._compile_expression(text)
        return self._compiled[text]

    def rewritten(self, tree: Any, source: str, *, is_per_row: bool = False) -> Any:
        """The tree with each operator as a call that passes on its operands' basis.

        If it may be evaluated for many rows, its parts that do not read `row` use their `Memo`.
        """
        varying = {"row", *local_names(tree)} if is_per_row else None
        return Rewriter(source, varying).visit(tree).set_environment(self)

    def _parse_expression(self, text: str) -> nodes.Expr:
        parser = Parser(self, text, state="variable")
        tree = parser.parse_expression()
        if not parser.stream.eos:
            extra = parser.stream.current.value
            advice = ". Compare with ==" if extra == "=" else ""
            parser.fail(f"invalid expression: it cannot go on with '{extra}'{advice}")
        return tree

    def _compile_expression(self, text: str) -> Callable[..., Any]:
        # Most expressions are plain paths, and compiling them would be most of `status`.
        if _PATH.fullmatch(text):
            return partial(self._follow, text.split("."))
        tree = self.rewritten(self._parse_expression(text), text, is_per_row=True)
        assignment = nodes.Assign(nodes.Name("result", "store"), tree, lineno=1)
        template = nodes.Template([assignment], lineno=1)
        template.set_environment(self)
        return TemplateExpression(self.from_string(template), undefined_to_none=False)

    def _follow(self, path: list[str], variables: Mapping[str, Any], /, **more: Any) -> Any:
        name, *keys = path
        holder = next((names for names in (more, variables, self.globals) if name in names), None)
        value = self.undefined(name=name) if holder is None else holder[name]
        for key in keys:
            value = self.getattr(value, key)
        return value

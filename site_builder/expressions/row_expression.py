"""An expression over `row`, worked out for a whole table.

Arithmetic and comparisons of numeric columns are done on arrays. Any other part is evaluated once
for each different input, by the same code that evaluates it for one row in a template. That code
also explains any single cell of the result, when its origin or its doubt is asked for.
"""

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any, Protocol

import jinja2
import numpy as np
from jinja2 import nodes

from site_builder.expressions.arithmetic import FUNCTIONS, OPERATORS, defined, operand
from site_builder.expressions.evidence import TYPED, marked
from site_builder.expressions.logic import compare, compare_numbers, truth
from site_builder.expressions.memo import MEMO, Memo
from site_builder.expressions.noise import settled
from site_builder.expressions.source_text import source_text
from site_builder.expressions.syntax import is_indicator
from site_builder.results.basis import Basis, Cause, Doubt, Mark, doubt
from site_builder.results.column import CellState, Column, firsts, joint_codes
from site_builder.results.table import Name, Table, field, listed
from site_builder.results.values import Absent, Null, basis_of, is_list, is_number, plain

_FEW = 20  # A longer list is searched by hashing.


class Compiler(Protocol):
    """What a scope needs of the `Evaluator`, which imports the filters that use scopes."""

    def parse_expression(self, text: str) -> nodes.Expr: ...

    def expression(self, text: str) -> Callable[..., Any]: ...


class ExpressionScope:
    """The names that an expression in a filter's argument can see."""

    def __init__(self, compiler: Compiler, variables: Mapping[str, Any]) -> None:
        self.compiler, self.variables = compiler, variables
        self._found: dict[Hashable, Any] = {}

    def evaluate(self, text: str, **more: Any) -> Any:
        """The value of an expression, which can also see `more` names, such as `row`."""
        with _in_quotes(text):
            function = self.compiler.expression(text)
        value = defined(function(self.variables, **more, **{MEMO: Memo(more, self._found)}))
        return list(value) if isinstance(value, Iterator) else value

    def parse(self, text: Any, example: str) -> "RowExpression":
        """Parse a filter's argument as an expression. An error shows `example` as the form."""
        if not isinstance(text, str):
            raise TypeError(f"write the expression in quotes, as in {example}")
        if Mark.TEXT in basis_of(text):
            raise TypeError("text from the results cannot be an expression. Name it in one instead")
        with _in_quotes(text):
            expression = RowExpression(self, self.compiler.parse_expression(text))
        expression.text = text
        return expression


class RowExpression:
    """A parsed expression over `row`, such as `row.new - row.old`.

    `reads` lists the columns that it names, with None for the row as a whole.
    """

    def __init__(self, scope: ExpressionScope, node: nodes.Expr) -> None:
        self.scope, self.node = scope, node
        self.reads = list(dict.fromkeys(_reads(node)))

    @cached_property
    def text(self) -> str:
        """The expression as the author wrote it, or for a part of one, as its tree spells it."""
        return source_text(self.node)

    def part(self, node: nodes.Expr) -> "RowExpression":
        """One of its sub-expressions, in the same scope."""
        return RowExpression(self.scope, node)

    def constant(self) -> Any:
        """The value of an expression that does not read `row`."""
        return self.scope.evaluate(self.text)

    def value_at(self, rows: Table, position: int) -> Any:
        """Its traced value for one row."""
        row = rows.row(position)
        try:
            return self.scope.evaluate(self.text, row=row)
        except jinja2.UndefinedError:
            # If other rows have the field, it is a missing value here and not a misspelling.
            cells = (field(row, name) for name in self.reads if name is not None and rows.has(name))
            if (gap := next((cell for cell in cells if isinstance(cell, Absent)), None)) is None:
                raise
            why = gap.basis.doubts[0].why
            return Null("nan").having(basis=gap.basis.without(Doubt) | doubt(Cause.MISSING, why))

    def values(self, rows: Table) -> Column:
        """Its value for every row, worked out on arrays where that is possible."""
        if not self.reads:
            value = marked(self.constant())
            return Column.of_cells([value]).spread(np.zeros(len(rows), np.intp), lambda _: value)
        if (name := column_name(self.node)) is not ... and rows.has(name):
            return rows.column(name)
        match self.node:
            case nodes.And() | nodes.Or() | nodes.Not() if _is_condition(self.node):
                return self.truths(rows)
            case nodes.BinExpr(left=left, right=right) if self.node.operator in OPERATORS:
                sign = self.node.operator
                found = self._on_arrays(rows, [left, right], lambda a, b: _calculate(a, sign, b))
            case nodes.Neg(node=subject):
                found = self._on_arrays(rows, [subject], np.negative)
            case nodes.Filter(node=nodes.Expr() as subject, name=name, args=[], kwargs=[]) if (
                name in FUNCTIONS
            ):
                found = self._on_arrays(rows, [subject], getattr(np, name))
            case nodes.Filter(node=nodes.List(items=items), name=name, args=[], kwargs=[]) if (
                items and name in ("max", "min")
            ):
                found = self._extreme(rows, items, getattr(np, name))
            case nodes.Compare(expr=left, ops=[step]):
                found = self._compared(rows, self.part(left), step.op, self.part(step.expr))
            case nodes.CondExpr(test=test, expr1=first, expr2=nodes.Expr() as second):
                found = self._branches(rows, self.part(test).truths(rows), [first, second])
            case _:
                found = None
        return self._one_by_one(rows) if found is None else found

    def truths(self, rows: Table) -> Column:
        """Whether it is true, for every row. `and` and `or` stop early, row by row."""
        match self.node:
            case nodes.Not(node=subject):
                inner = self.part(subject).truths(rows)
                return self._result(rows, ~inner.array, inner.states, inner.shared, truth)
            case nodes.And(left=left, right=right) | nodes.Or(left=left, right=right):
                first = self.part(left).truths(rows)
                is_and = isinstance(self.node, nodes.And)
                unsettled = np.flatnonzero(first.array if is_and else ~first.array)
                second = self.part(right).truths(rows.take(unsettled))
                answers, states = first.array.copy(), first.states.copy()
                answers[unsettled] = second.array
                states[unsettled] = np.maximum(states[unsettled], second.states)
                # The answers are typed if a typed operand settles any row.
                answering = [
                    first.shared if len(unsettled) < len(rows) else Basis(first.shared - TYPED)
                ]
                if len(unsettled):
                    answering.append(second.shared)
                return self._result(rows, answers, states, Basis.joint(answering), truth)
        return as_truths(self.values(rows))

    def _compared(
        self, rows: Table, left: "RowExpression", relation: str, right: "RowExpression"
    ) -> Column | None:
        if not right.reads:
            return compared(left.values(rows), relation, right.constant())
        if relation in ("in", "notin"):
            return None
        sides = [left.node, right.node]
        return self._on_arrays(rows, sides, lambda a, b: compare_numbers(a, relation, b))

    def _on_arrays(
        self, rows: Table, operands: list[nodes.Expr], function: Callable[..., Any]
    ) -> Column | None:
        """Apply `function` to the operands' arrays, or give None unless all are numeric."""
        columns = [self.part(node).values(rows) for node in operands]
        if not all(column.is_numeric for column in columns):
            return None
        with np.errstate(all="ignore"):
            array = function(*(column.array for column in columns))
        shared = _of_operands(*(column.shared for column in columns))
        return self._result(rows, array, _worst_states(array, columns), shared)

    def _extreme(
        self, rows: Table, items: list[nodes.Expr], function: Callable[..., Any]
    ) -> Column | None:
        """`[a, b] | max` or `min`. An item that never wins has only helped to choose."""
        columns = [self.part(node).values(rows) for node in items]
        if not all(column.is_numeric for column in columns):
            return None
        array = function([column.array for column in columns], axis=0)
        unclaimed, bases = np.ones(len(rows), bool), []
        for column in sorted(columns, key=lambda column: column.shared.is_typed):
            wins = unclaimed & (column.array == array)
            unclaimed &= ~wins
            bases.append(column.shared if wins.any() else column.shared.as_choice)
        return self._result(rows, array, _worst_states(array, columns), Basis.joint(bases))

    def _branches(self, rows: Table, test: Column, branches: list[nodes.Expr]) -> Column | None:
        array, states, bases = np.empty(len(rows)), test.states.copy(), [test.shared.as_choice]
        for node, mask in zip(branches, (test.array, ~test.array), strict=True):
            column = self.part(node).values(rows.take(np.flatnonzero(mask)))
            if not column.is_numeric:
                return None
            array[mask], states[mask] = column.array, np.maximum(states[mask], column.states)
            if mask.any():
                bases.append(column.shared)
        shared = test.shared if is_indicator(self.node) else Basis.joint(bases)
        return self._result(rows, array, states, shared)

    def _one_by_one(self, rows: Table) -> Column:
        """Evaluate it once for each different combination of the cells that it reads."""
        if all(name is not None and rows.has(name) for name in self.reads):
            codes = joint_codes([rows.column(name).codes for name in self.reads])
        else:
            codes = np.arange(len(rows))
        results = Column.of_cells([self.value_at(rows, position) for position in firsts(codes)])
        return results.spread(codes, lambda position: self.value_at(rows, position))

    def _result(
        self, rows: Table, array: Any, states: Any, shared: Basis, then: Any = defined
    ) -> Column:
        """A column of these plain values. A cell is traced by evaluating its row, and `then`."""
        return Column.of_array(array, states, lambda at: then(self.value_at(rows, at)), shared)


@contextmanager
def _in_quotes(text: str) -> Iterator[None]:
    """Report a syntax error by the quoted text, as its line would be taken for the template's."""
    try:
        yield
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f'{str(error.message).rstrip(".")}, in "{text}"') from None


def as_truths(column: Column) -> Column:
    """Each cell as true or false, as `logic.truth` has it."""
    if column.array.dtype == bool:
        return column
    if column.is_numeric and column.shared.is_measured:
        answers = (column.array != 0) & ~np.isnan(column.array)
        states = np.where(answers & (column.array != 1), CellState.DOUBTED, column.states)
        return Column.of_array(answers, states, lambda at: truth(column[at]), column.shared)
    return column.mapped(truth)


def compared(column: Column, relation: str, other: Any) -> Column:
    """Compare each cell with one value, as `logic.compare` does, on arrays where possible."""

    def one(cell: Any) -> Any:
        return compare(cell, relation, other)

    if relation in ("in", "notin") and is_list(other) and len(other) > _FEW:
        members = listed(other).column(None)
        if _are_alike(column, members) and not members.states.any():
            wanted = set(members.array.tolist())
            found = np.fromiter(map(wanted.__contains__, column.array.tolist()), bool, len(column))
            answers = found if relation == "in" else ~found
            shared = _of_operands(column.shared, members.shared) | basis_of(other).without(Doubt)
            states = np.maximum(column.states, CellState.of(basis_of(other)))
            return Column.of_array(answers, states, lambda at: one(column[at]), shared)
    if relation in ("eq", "ne") and _are_stored_texts(column, other):
        answers = (column.array == str(other)) == (relation == "eq")
        shared = _of_operands(column.shared, basis_of(other))
        return Column.of_array(answers, column.states, lambda at: one(column[at]), shared)
    number = operand(other)
    if not (column.is_numeric and is_number(number) and not basis_of(number).doubts):
        return column.mapped(one)
    if relation in ("in", "notin"):
        raise TypeError("`in` needs a list on its right")
    answers = compare_numbers(column.array, relation, plain(number))
    shared = _of_operands(column.shared, basis_of(number))
    return Column.of_array(answers, _numeric_states(column), lambda at: one(column[at]), shared)


def column_name(node: nodes.Node) -> Any:
    """The column that a node such as `row.auc` or `row["test"].auc` names.

    It is None for `row` itself, and `...` for a node that is no plain lookup in `row`.
    """
    match node:
        case nodes.Name(name="row"):
            return None
        case (
            nodes.Getattr(node=holder, attr=key)
            | nodes.Getitem(node=holder, arg=nodes.Const(value=str() | int() as key))
        ):
            outer = column_name(holder)
            return ... if outer is ... else key if outer is None else f"{outer}.{key}"
    return ...


def _reads(node: nodes.Node) -> Iterator[Name]:
    """The columns that an expression reads. None stands for the row as a whole."""
    if (name := column_name(node)) is not ...:
        yield name
    elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
        for child in [node.node.node, *node.iter_child_nodes(exclude=("node",))]:
            yield from _reads(child)
    else:
        for child in node.iter_child_nodes():
            yield from _reads(child)


def _is_condition(node: nodes.Node) -> bool:
    """Whether it is true or false itself, unlike `row.x or 0`."""
    if isinstance(node, nodes.And | nodes.Or):
        return _is_condition(node.left) and _is_condition(node.right)
    return isinstance(node, nodes.Compare | nodes.Test | nodes.Not)


def _are_alike(*columns: Column) -> bool:
    """Whether all hold numbers or all text, so that equal cells are the same."""
    return all(each.is_text for each in columns) or all(each.is_numeric for each in columns)


def _are_stored_texts(column: Column, other: Any) -> bool:
    """Whether both sides are text from the results, so that neither can hold a typing slip."""
    basis = basis_of(other)
    is_sound_text = isinstance(other, str) and basis.is_evidence and not basis.doubts
    return is_sound_text and column.shared.is_evidence and column.is_text


def _of_operands(*bases: Basis) -> Basis:
    """As `evidence.of_operands`, for whole columns."""
    union = reduce(operator.or_, bases)
    return Basis(union - TYPED) if any(basis.is_measured for basis in bases) else union


def _worst_states(result: Any, operands: list[Column]) -> Any:
    """The state of each cell of a calculation's result."""
    states = np.maximum.reduce([_numeric_states(column) for column in operands])
    states[~np.isfinite(result)] = CellState.DOUBTED
    return states


def _numeric_states(column: Column) -> Any:
    """The cells' states in arithmetic, where an absent number is as doubtful as a null."""
    if column.array.dtype.kind != "f" or not column.states.any():
        return column.states
    return np.where(np.isnan(column.array), np.int8(CellState.DOUBTED), column.states)


def _calculate(a: Any, sign: str, b: Any) -> Any:
    result = OPERATORS[sign](a.astype(float, copy=False), b.astype(float, copy=False))
    if a.dtype.kind == b.dtype.kind == "i" and sign in ("+", "-"):
        return OPERATORS[sign](a, b) if np.abs(result).max(initial=0) < 2**62 else result
    return settled(result, np.maximum(abs(a), abs(b))) if sign in ("+", "-") else result

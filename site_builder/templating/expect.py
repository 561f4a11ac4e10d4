"""`{% expect CONDITION %}…{% else %}…{% endexpect %}`: a sentence guarded by the evidence."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.parser import Parser

from site_builder.expressions.logic import truth
from site_builder.project.remarks import Concern, Remarks
from site_builder.results.basis import Cause
from site_builder.results.values import basis_of, describe
from site_builder.templating.markup import Shown, escape

JUDGE, WITHHELD = "_judge", "_withheld"  # the names of two globals, which the renderer provides
_NOTE = "[A sentence was withheld: the results do not support it.]"
WITHHELD_NOTE = Shown(_NOTE, f'<em class="cb-withheld">{escape(_NOTE)}</em>')
_numbers = count()


class Expect(Extension):
    """The tag `{% expect CONDITION %} … {% else %} … {% endexpect %}`."""

    tags = {"expect"}  # noqa: RUF012 (Jinja declares it so)

    def parse(self, parser: Parser) -> list[nodes.Node]:
        line = next(parser.stream).lineno
        condition = parser.parse_expression()
        if nodes.Not(condition).find(nodes.Name) is None:  # `find` searches only the children.
            parser.fail("`expect` reads nothing from `results`, so it guards nothing", line)
        body = parser.parse_statements(("name:else", "name:endexpect"))
        has_else = next(parser.stream).test("name:else")
        otherwise = (
            parser.parse_statements(("name:endexpect",), drop_needle=True) if has_else else []
        )

        name = f"_expected_{next(_numbers)}"
        arguments = [condition, *map(nodes.Const, (parser.filename, line, has_else))]
        judged = nodes.Call(nodes.Name(JUDGE, "load"), arguments, [], None, None)
        is_withheld = nodes.Test(nodes.Name(name, "load"), "none", [], [], None, None)
        withheld = [nodes.Output([nodes.Name(WITHHELD, "load")])]
        choice = nodes.If(nodes.Name(name, "load"), body, [], otherwise)
        steps = (
            nodes.Assign(nodes.Name(name, "store"), judged),
            nodes.If(is_withheld, withheld, [], [choice]),
        )
        return [step.set_lineno(line) for step in steps]


def judge(condition: Any, has_else: bool, remarks: Remarks, place: str) -> bool | None:
    """Which branch of an `expect` to print, or None to withhold its sentence with a warning."""
    if isinstance(condition, str | Mapping):
        raise TypeError(f"`expect` needs a comparison, not {describe(condition)}")
    answer = truth(condition)
    basis = basis_of(answer)
    if strong := [doubt for doubt in basis.doubts if not doubt.mild]:
        fixes = {Cause.MISSING: " Test `is none`.", Cause.STRADDLES: " Test `.low` or `.high`."}
        cause = f"is undecided: {strong[0].why.rstrip('.?')}.{fixes.get(strong[0].cause, '')}"
    elif not (answer or has_else):
        cause = "is not met. Rewrite it, or add an {% else %}."
    else:
        if not basis.is_measured:
            message = "this `expect` reads nothing from `results`, so it guards nothing."
            remarks.add(Concern.WEAK_GUARD, place, message)
        return bool(answer)
    remarks.add(Concern.WITHHELD, place, f"a sentence was withheld, as its `expect` {cause}")
    return None

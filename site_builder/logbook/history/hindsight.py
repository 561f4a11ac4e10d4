"""What the earlier checks make of today's results."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

from site_builder.errors import ClaimbookError
from site_builder.logbook.checks.comparison import Outcome
from site_builder.logbook.checks.evaluate import evaluate
from site_builder.logbook.checks.evaluated import EvaluatedCheck
from site_builder.logbook.checks.spec import Check, Role
from site_builder.logbook.claims.template import Scope
from site_builder.logbook.history.meaning import LET
from site_builder.logbook.verdicts import Verdict, decide
from site_builder.results.basis import Cause
from site_builder.templating.engine import Engine, Snippet

_BLANK = Snippet("", "", 1)
_RANK = {
    Verdict.NOT_REPRODUCED: 0,
    Verdict.INCONCLUSIVE: 1,
    Verdict.NOT_TESTED: 1,
    Verdict.PARTLY_REPRODUCED: 2,
    Verdict.REPRODUCED: 3,
}


def reevaluate(
    check: Check, engine: Engine, renamed: Callable[[str], str]
) -> EvaluatedCheck | None:
    """Evaluate an earlier form of a check on today's results.

    `renamed` gives an expression today's names for results that have moved. The result is None if
    the check can no longer be evaluated, as when what it read is gone.
    """

    def current(value: Any) -> Any:
        return value._replace(text=renamed(value.text)) if isinstance(value, Snippet) else value

    used = {name: current(text) for name, text in check.let.items() if LET + name in check.written}
    keys = {item.name: current(getattr(check, item.name)) for item in fields(check)}
    keys |= {"bounds": tuple(map(current, check.bounds)), "let": used}
    # What decides nothing must not stand in the way.
    keys |= {"name": _BLANK, "summary": None, "reported": None}
    keys |= {"untested": check.untested and _BLANK}
    try:
        with engine.unheard():
            evaluated = evaluate(Check(**keys), engine, {} if check.untested else engine.bind(used))
    except ClaimbookError:
        return None
    is_lost = evaluated.outcome is Outcome.UNDECIDED and _reads_nothing(evaluated)
    return None if is_lost else evaluated


def _reads_nothing(evaluated: EvaluatedCheck) -> bool:
    """Whether the keys or categories that it asks for are no longer there."""
    lost = {Cause.ABSENT, Cause.EMPTY}
    bases = [evaluated.basis | row.basis for row in evaluated.measurements]
    return all(any(doubt.cause in lost for doubt in basis.doubts) for basis in bases)


def held_back(earlier: EvaluatedCheck, today: EvaluatedCheck | None) -> bool:
    """Whether a check's earlier form counts against the claim in a way that today's does not.

    `today` is None if the check was removed.
    """
    wanted = Outcome.FAILS if earlier.role is Role.CONTROL else Outcome.HOLDS
    if earlier.role is Role.CAVEAT or earlier.outcome is wanted:
        return False
    return today is None or (today.role, today.outcome) != (earlier.role, earlier.outcome)


def worse_verdict(
    earlier: Sequence[EvaluatedCheck],
    earlier_scope: Scope,
    today: Sequence[EvaluatedCheck],
    scope: Scope,
) -> str:
    """The verdict of the earlier checks, in words, if it is worse than today's. Otherwise ""."""
    on_a_proxy = earlier_scope is scope is Scope.PROXY
    was = decide(earlier, Scope.FULL if on_a_proxy else earlier_scope).rule.verdict
    now = decide(today, Scope.FULL if on_a_proxy else scope).rule.verdict
    return f'"{was.label.lower()}"{" on the proxy" * on_a_proxy}' * (_RANK[was] < _RANK[now])

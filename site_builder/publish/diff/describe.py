"""Each thing that `diff` compares, as one line of text."""

import re
from collections.abc import Iterable

from site_builder.logbook.checks.definition import definition, squeezed
from site_builder.logbook.checks.evaluated import EvaluatedCheck, Measurement
from site_builder.logbook.checks.wording import outcome_text, rows_text, value_text
from site_builder.logbook.claims.template import ClaimTemplate
from site_builder.project.manifest.experiment import VerifyRules
from site_builder.publish.diff.snapshot import CheckState, ClaimState
from site_builder.results.basis import Basis, Cell
from site_builder.results.values import source_of

_EXPECT = re.compile(r"\{%[-+]?\s*expect\b(.*?)[-+]?%\}", re.DOTALL)
_SET = re.compile(r"\{%[-+]?\s*set\s+(\w+)\s*=(.*?)[-+]?%\}", re.DOTALL)


def verdict(state: ClaimState | None) -> str | None:
    """A claim's verdict with its qualifiers, or None if there is no such claim."""
    if state is None:
        return None
    return state.assessment.verdict_text if state.assessment else "(could not be assessed)"


def guards(template: ClaimTemplate, prose: str) -> list[str]:
    """The condition of each `expect` in a claim's prose, with the definitions that it uses."""
    defined = [(name, each.text) for name, each in template.let.items()] + _SET.findall(prose)
    found = []
    for condition in _EXPECT.findall(prose):
        for name, text in reversed(defined):
            if re.search(rf"(?<![.\w]){name}\b", condition):
                condition += f"; {name} = {text}"
        found.append(squeezed(condition).replace(" ;", ";"))
    return found


def stored_numbers(basis: Basis, shown: Iterable[object] = ()) -> dict[str, str]:
    """The stored values that were read one at a time, such as a threshold, by their place.

    Those among `shown` are left out, since the report has them already.
    """
    left_out = set(map(source_of, shown))
    return {str(c.source): repr(c.value) for c in basis.each(Cell) if c.source not in left_out}


def selectors(evaluated: EvaluatedCheck) -> set[str]:
    """The places of the stored values that choose a check's rows, or say how many must hold."""
    cells = [
        *evaluated.basis.each(Cell),
        *(c for c in evaluated.whole_basis.each(Cell) if c.selects),
    ]
    return {str(cell.source) for cell in cells}


def outline(state: CheckState) -> str:
    """A check's definition and what it came to, for one that was added or removed."""
    written = "; ".join(f"{key}: {text}" for key, text in definition(state.check).items())
    return f"{written} ({summary(state.evaluated)})" if state.evaluated else written


def summary(evaluated: EvaluatedCheck) -> str:
    """What a check came to: its one measurement, or its outcome with a count of its rows."""
    outcome = outcome_text(evaluated.role, evaluated.outcome)
    if evaluated.check.for_each is None and evaluated.measurements:
        return measured(evaluated, evaluated.measurements[0])
    return f"{outcome}; {rows}" if (rows := rows_text(evaluated)) else outcome


def measured(evaluated: EvaluatedCheck, row: Measurement) -> str:
    """A measurement as a page rounds it, with `n` and the outcome."""
    return f"{value_text(evaluated, row)}{_count(row)}, {row.outcome}"


def exact(row: Measurement) -> str:
    """A measurement with every digit. It is text, so that NaN equals NaN when two are compared."""
    interval = " [{}, {}]".format(*map(float, row.interval)) if row.interval else ""
    value = row.value if row.value is None or isinstance(row.value, bool) else float(row.value)
    return f"{value}{interval}{_count(row)}, {row.outcome}"


def _count(row: Measurement) -> str:
    return f", n = {row.n}" if row.n else ""


def accepted(row: Measurement) -> str:
    """The range that a measurement had to lie in, with every digit, or "true" without a bound."""
    return "{} to {}".format(*map(float, row.requirement.accepted)) if row.requirement else "true"


def read_alike(first: str, second: str) -> bool:
    """Whether two texts differ in trailing zeros at most, as 0.07 and 0.0700 do."""
    zeros = re.compile(r"\.0+\b|(\.\d*[1-9])0+\b")
    return zeros.sub(r"\1", first) == zeros.sub(r"\1", second)


def verify_rules(rules: VerifyRules) -> dict[str, str]:
    """An experiment's tolerances and ignored keys for `claimbook verify`, each under a label."""
    tolerances = {"tolerance": rules.tolerance} | {
        f"tolerance of {key}": tolerance for key, tolerance in rules.keys.items()
    }
    written = {key: f"rtol {each.rtol:g}, atol {each.atol:g}" for key, each in tolerances.items()}
    return written | {"ignore": ", ".join(sorted(rules.ignore))}

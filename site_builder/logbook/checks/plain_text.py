"""An evaluated check as one line of plain text, for exports."""

from site_builder.logbook.checks.evaluated import EvaluatedCheck
from site_builder.logbook.checks.wording import (
    outcome_text,
    reported_text,
    requirement_text,
    rows_text,
    value_text,
    why_text,
)


def check_text(evaluated: EvaluatedCheck) -> str:
    """The check's name, role, outcome and deciding number."""
    outcome = outcome_text(evaluated.role, evaluated.outcome)
    return f"{evaluated.name} ({evaluated.role}): {outcome}. {evidence_text(evaluated)}"


def evidence_text(evaluated: EvaluatedCheck) -> str:
    """The row counts, and the deciding number against its bound."""
    parts = [evaluated.untested, rows_text(evaluated)]
    if evaluated.waits_for:
        parts.append(f"waits for the experiment {evaluated.waits_for}")
    if row := evaluated.deciding:
        name = f"{row.name}: " if evaluated.check.for_each else ""
        parts.append(
            f"{name}{value_text(evaluated, row)}, needs {requirement_text(evaluated, row)}"
        )
        parts.append(reported_text(evaluated, row))
    return "; ".join(filter(None, [*parts, why_text(evaluated)]))


def duration(seconds: float) -> str:
    """As in "4.2 s", "3 min 5 s" or "1 h 20 min"."""
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"

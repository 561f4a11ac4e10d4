"""`claimbook status`: print each claim's verdict and each experiment's state."""

import argparse
import json
import os

import click

from site_builder.errors import Exit
from site_builder.logbook.assessment import Assessment
from site_builder.logbook.checks import wording
from site_builder.logbook.checks.comparison import Outcome
from site_builder.logbook.checks.spec import Role
from site_builder.logbook.loading import Logbook
from site_builder.logbook.verdicts import Verdict
from site_builder.paths import find_root
from site_builder.runs.state import State, Status

_Cell = tuple[str, str | None]  # a text and its colour
_COLOURS: dict[str, str] = {
    Verdict.REPRODUCED: "green",
    Verdict.PARTLY_REPRODUCED: "yellow",
    Verdict.NOT_REPRODUCED: "red",
    Verdict.INCONCLUSIVE: "yellow",
    State.FRESH: "green",
    State.STALE: "red",
    Outcome.HOLDS: "green",
    Outcome.FAILS: "red",
    Outcome.UNDECIDED: "yellow",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the site's verdicts.json")


def main(args: argparse.Namespace) -> int:
    logbook = Logbook.load(find_root())
    if args.json:
        print(json.dumps(logbook.document(), indent=1))
        return Exit.OK
    _print_table("Claims", list(map(_claim, logbook.assessments)))
    _print_table("Experiments", list(map(_experiment, logbook.statuses.values())))
    return Exit.OK


def _claim(item: Assessment) -> list[_Cell]:
    return [
        (item.claim.id, None),
        (item.label.lower(), _COLOURS.get(item.verdict)),
        (", ".join(item.qualifiers), "magenta"),
        _deciding_number(item),
    ]


def _deciding_number(item: Assessment) -> _Cell:
    """The number on the first screen of the claim's page, with its bound."""
    check = item.deciding
    if not (check and (row := check.leading)) or row.value is None:
        return "", None
    text = f"{wording.value_text(check, row)}, needs {wording.requirement_text(check, row)}"
    if check.role is not Role.CLAIM:
        return f"{text} ({check.role}: {wording.outcome_text(check.role, check.outcome)})", "yellow"
    if row.has_gap:
        text += " (its data is in doubt)"
    elif check.check.for_each:
        text += f" ({wording.rows_text(check)})"
    return text, _COLOURS.get(check.outcome)


def _experiment(status: Status) -> list[_Cell]:
    state = status.state.value, _COLOURS.get(status.state)
    return [(status.experiment.name, None), state, (_remarks(status), None)]


def _remarks(status: Status) -> str:
    remarks = [status.reason]
    remarks += [item.flaw.value for item in status.own_weaknesses if item.remedy]
    if status.missing and status.state is not State.FRESH:
        remarks.append(f"needs {', '.join(status.missing)}")
    elif status.unchecked:
        remarks.append(f"could not check {', '.join(status.unchecked)} here")
    return "; ".join(filter(None, remarks))


def _print_table(title: str, rows: list[list[_Cell]]) -> None:
    """Print aligned columns. They are coloured on a terminal, unless NO_COLOR is set."""
    print(title if rows else f"{title}: none")
    widths = [max(len(text) for text, _ in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            (click.style(text, fg=colour) if text and colour else text) + " " * (width - len(text))
            for (text, colour), width in zip(row, widths, strict=True)
            if width
        )
        line = f"  {'  '.join(cells)}".rstrip()
        click.echo(line, color=False if os.environ.get("NO_COLOR") else None)

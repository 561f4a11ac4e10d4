"""`claimbook verify`: rerun, compare with the stored results, and change none of them."""

import argparse
import json
import sys
from collections import Counter
from enum import Enum
from pathlib import Path

from site_builder.cli import run_options
from site_builder.errors import ClaimbookError, Exit, Problems
from site_builder.paths import find_root
from site_builder.phrases import abridge, and_more
from site_builder.project.formats import is_result
from site_builder.project.manifest import load_manifest
from site_builder.runs.running.execution import Resources, RunFailed
from site_builder.runs.running.verification import Rerun, Unverifiable, failure, rerun
from site_builder.runs.state.inspector import Inspector
from site_builder.runs.state.record import Verification, save
from site_builder.runs.state.reruns import may_replace
from site_builder.runs.state.status import State, Status, own_status, survey
from site_builder.runs.state.transaction import Transaction

_SHOWN = 30


class VerifyOutcome(Enum):
    """What came of verifying one experiment. Each value is the summary's word for it."""

    MATCHED = "matched"
    DIFFERED = "differed"
    FAILED = "failed"
    SKIPPED = "skipped"


def configure(parser: argparse.ArgumentParser) -> None:
    run_options.configure(parser)
    parser.add_argument(
        "--record",
        action="store_true",
        help="save each fresh experiment's outcome beside its run record, for pages to show",
    )


def main(args: argparse.Namespace) -> Exit:
    manifest = load_manifest(find_root())
    selected = manifest.select(args.names)
    statuses, inspector = survey(manifest), Inspector(manifest)
    run_options.stop_cleanly_when_terminated()
    outcomes: Counter[VerifyOutcome] = Counter()
    problems = Problems()
    for experiment in selected:
        transaction = Transaction(manifest, experiment.name)
        with problems.collect(), transaction.locked():
            status = own_status(inspector, experiment)
            if obstacle := _obstacle(inspector, status, statuses[experiment.name].missing):
                print(f"{experiment.name}: skipped; {obstacle}", flush=True)
                outcomes[VerifyOutcome.SKIPPED] += 1
            else:
                outcomes[_verify(inspector, status, transaction, args)] += 1
    summary = ", ".join(f"{count} {outcome.value}" for outcome, count in outcomes.items())
    print(f"{summary or 'Nothing was verified'}.")
    problems.raise_any()
    has_finding = outcomes[VerifyOutcome.DIFFERED] or outcomes[VerifyOutcome.FAILED]
    return Exit.FINDING if has_finding else Exit.OK


def _obstacle(inspector: Inspector, status: Status, missing: tuple[str, ...]) -> str | None:
    """Why the experiment cannot be verified here, or None."""
    experiment = status.experiment
    absent = [*missing, *(path for path in experiment.inputs if not inspector.is_present(path))]
    stored = inspector.hasher.each(experiment.outputs)
    if not experiment.command:
        return "it has no command to rerun"
    if absent:
        return f"it needs {abridge(absent)}, absent here"
    if not stored and (status.record is None or status.state is State.FRESH):
        return "it has no stored results to compare with"
    if stored and not any(map(is_result, [*stored, *experiment.outputs])):
        return "it writes only figures or other files that are not compared"
    return None


def _verify(
    inspector: Inspector, status: Status, transaction: Transaction, args: argparse.Namespace
) -> VerifyOutcome:
    name = status.experiment.name
    note = "" if status.state is State.FRESH else f" (it is stale: {status.reason})"
    print(f"{name}: rerunning{note}", flush=True)
    try:
        with rerun(inspector, status, transaction, Resources(args.jobs, args.scheduler)) as result:
            outcome, verification = _report(name, result, inspector.root), result.verification
    except Unverifiable as error:
        print(f"{name}: skipped; {error}.", flush=True)
        return VerifyOutcome.SKIPPED
    except RunFailed as error:
        print(f"{name}: failed; {error}.", file=sys.stderr, flush=True)
        outcome, verification = VerifyOutcome.FAILED, failure(inspector, status, error)
    if args.record and outcome is not VerifyOutcome.SKIPPED:
        _save(inspector, status, verification)
    return outcome


def _save(inspector: Inspector, before: Status, verification: Verification) -> None:
    after = own_status(inspector, before.experiment)
    # A rerun of other code or data says nothing about the recorded run.
    if before.state is not State.FRESH or after.state is not State.FRESH:
        print("  Not saved, since the result is stale.")
    elif not may_replace(after.verification, verification):
        print("  Not saved: an earlier rerun differed, which stands until the code or data change.")
    else:
        path = inspector.manifest.verification_path(before.experiment.name)
        save(inspector.root, path, verification)
        print(f"  Saved in {path}.")


def _report(name: str, result: Rerun, root: Path) -> VerifyOutcome:
    comparison = result.comparison
    differences = comparison.differences
    if not differences and not comparison.compared:
        why = "every value is ignored" if comparison.ignored else "no output is a readable result"
        print(f"{name}: skipped; {why}, so nothing was compared")
        return VerifyOutcome.SKIPPED
    notes = [f"values compared: {comparison.compared}"]
    if comparison.ignored:
        notes.append(f"keys ignored: {comparison.ignored}")
    if result.not_compared:
        notes.append(f"not compared: {abridge(result.not_compared)}")
    headline = f"{len(differences)} differed" if differences else "matched"
    print(f"{name}: {headline} ({'; '.join(notes)})")
    for difference in differences[:_SHOWN]:
        print(f"  {difference}")
    if len(differences) > _SHOWN:
        print(f"  {and_more(len(differences) - _SHOWN)}")
    if timings := comparison.timings():
        print(f"  If these are timings, add to [{name}.verify]: ignore = {json.dumps(timings)}")
    # A change within tolerance can still cross a claim's bound.
    if differences or not _is_identical(result, root):
        for line in _verdict_changes(root, result):
            print(f"  {line}")
    return VerifyOutcome.DIFFERED if differences else VerifyOutcome.MATCHED


def _is_identical(result: Rerun, root: Path) -> bool:
    files = result.files.items()
    return all(new and new.read_bytes() == (root / file).read_bytes() for file, new in files)


def _verdict_changes(root: Path, result: Rerun) -> list[str]:
    from site_builder.logbook.loading import Logbook

    try:
        before, after = (
            {item.claim.id: item.verdict for item in Logbook.load(root, replaced=files).assessments}
            for files in ({}, result.files)
        )
    except ClaimbookError as error:
        return ["The verdicts could not be compared:", *str(error).splitlines()]
    changes = [
        f"{claim} would change from {verdict} to {after[claim]}."
        for claim, verdict in before.items()
        if after[claim] != verdict
    ]
    return changes or ["No verdict would change."]

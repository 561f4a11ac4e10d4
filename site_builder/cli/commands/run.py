"""`claimbook run`: run the experiments that are not fresh."""

import argparse
from collections import Counter

from site_builder.cli import run_options
from site_builder.errors import Exit
from site_builder.paths import find_root
from site_builder.project.manifest import load_manifest
from site_builder.runs.state import State, survey


def configure(parser: argparse.ArgumentParser) -> None:
    run_options.configure(parser)
    parser.add_argument(
        "--force",
        action="store_true",
        help="run them even if they are fresh, and from the start instead of resuming",
    )


def main(args: argparse.Namespace) -> Exit:
    manifest = load_manifest(find_root())
    names = [experiment.name for experiment in manifest.select(args.names)]
    statuses = survey(manifest)
    if not args.force and all(
        statuses[name].state is State.FRESH and not statuses[name].unchecked for name in names
    ):
        print("Nothing to run: " + ("all is fresh." if names else "there are no experiments."))
        return Exit.OK

    from site_builder.runs.running.execution import Resources
    from site_builder.runs.running.session import RunOutcome, Session

    run_options.stop_cleanly_when_terminated()
    session = Session(manifest, Resources(args.jobs, args.scheduler), force=args.force)
    session.run(args.names)
    statuses = survey(manifest)
    stale = [name for name in names if statuses[name].state is State.STALE]
    for name in stale:
        print(f"{name}: still stale; {statuses[name].reason}")
    counts = Counter(session.outcomes.values())
    summary = (f"{counts[kind]} {kind.name.lower()}" for kind in RunOutcome if counts[kind])
    print(f"{', '.join(summary)}.")
    session.problems.raise_any()
    return Exit.FINDING if stale or counts[RunOutcome.FAILED] else Exit.OK

"""Turning the trace of a run into its record."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from site_builder.paths import MANIFEST_FILE
from site_builder.project.manifest import Experiment
from site_builder.runs.state import provenance
from site_builder.runs.state.inspector import Inspector
from site_builder.runs.state.outside import name_outside
from site_builder.runs.state.record import CHANGED_DURING_RUN, Record
from site_builder.runs.tracing.events import Observer
from site_builder.runs.tracing.trace import Trace


class Launch(NamedTuple):
    """What was known about a run before it started."""

    command: tuple[str, ...]
    digests: Mapping[str, str]  # Of its source and its declared inputs.
    gists: Mapping[str, str]  # Of the same.


def record_dependencies(
    inspector: Inspector, experiment: Experiment, launch: Launch, trace: Trace
) -> Record:
    """A record of what a run depended on, without outputs or times. The run may have failed."""

    def digest_as_read(key: str, path: str) -> str:
        # Hashed before it is compared, so that an edit between the two is not missed.
        digest, before = inspector.digest(experiment, key), launch.digests.get(key)
        is_unchanged = trace.is_unchanged(path) and (
            before in (None, digest)
            # The run may have added files of its own to a declared folder.
            or before == inspector.digest(experiment, key, without=trace.written | trace.fetched)
        )
        if digest and not is_unchanged and key in launch.gists:
            # A notebook that is executed in place changes only in its cell outputs.
            after = inspector.gists(experiment, {key: digest}, trace.quoted)
            is_unchanged = after.get(key) == launch.gists[key]
        return digest if digest and is_unchanged else CHANGED_DURING_RUN

    dependencies = {
        key: digest_as_read(key, key) for key in sorted({*launch.digests, *trace.found})
    }
    paths = {name_outside(inspector.root, path): path for path in sorted(trace.outside)}
    outside_code = {name: digest_as_read(name, path) for name, path in paths.items()}
    is_hooked = experiment.is_python and Observer.PYTHON in trace.observers
    return Record(
        command=launch.command,
        dependencies=dependencies,
        outputs={},
        versions=provenance.versions(trace.libraries, python=experiment.is_python),
        commit=None,
        hardware=provenance.hardware(trace.gpus),
        started="",
        seconds=None,
        self_reported=False,
        untraced=experiment.untraced,
        traced=is_hooked or Observer.SYSTEM_CALLS in trace.observers,
        sized=experiment.sized,
        absent=tuple(path for path in trace.absent if path not in dependencies),
        listings={folder: tuple(sorted(names)) for folder, names in sorted(trace.listings.items())},
        in_clone=inspector.digests_in_clone(experiment),
        gists=inspector.gists(experiment, dependencies | outside_code, trace.quoted),
        outside_code=outside_code,
        unseen_programs=tuple(sorted(trace.programs)),
    )


def with_outputs(record: Record, inspector: Inspector, experiment: Experiment) -> Record:
    """Add the digests of the outputs that a successful run wrote."""
    outputs = inspector.hasher.each(experiment.outputs)
    gists = (record.gists or {}) | inspector.gists(experiment, outputs)
    return replace(record, outputs=outputs, gists=gists)


def with_commit(record: Record, inspector: Inspector, checkout: provenance.Checkout) -> Record:
    """Add the commit that the run started from, and the dependencies that differed from it."""
    sources = [
        key
        for key in record.dependencies
        # Another experiment's results are accounted for by that experiment's record.
        if key not in record.caches and not inspector.manifest.producer(key)
    ]
    differing = checkout.uncommitted([*sources, MANIFEST_FILE])
    uncommitted = set(differing) - inspector.git.ignored(differing)
    return replace(record, commit=checkout.id, uncommitted=tuple(sorted(uncommitted)))

"""What the events of all of a run's processes add up to."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from site_builder.project.file_names import Spelling
from site_builder.runs.tracing.events import Event, EventKind, Observer, read_events
from site_builder.runs.tracing.files import ABSENT, database_of, fingerprint, library_fingerprint
from site_builder.runs.tracing.programs import REMOTE
from site_builder.runs.tracing.scope import TraceScope

_OF_NO_FILE = (EventKind.START, EventKind.RESUME, EventKind.PROGRAM, EventKind.GPU)


@dataclass
class Trace:
    """What a run read and wrote. A file that it wrote before reading it is no dependency."""

    scope: TraceScope
    observers: set[Observer] = field(default_factory=set)  # Those that started.
    reads: dict[str, set[str]] = field(default_factory=dict)  # Each version that was seen.
    recalled: set[str] = field(default_factory=set)  # Possible caches, which are no dependencies.
    written: set[str] = field(default_factory=set)  # Made without reading an earlier version.
    fetched: set[str] = field(default_factory=set)  # Downloaded or unpacked.
    listings: dict[str, set[str]] = field(default_factory=dict)  # Each listed folder's names.
    outside: dict[str, set[str]] = field(default_factory=dict)  # Code, by its absolute path.
    quoted: set[str] = field(default_factory=set)  # Python files that were read as text.
    libraries: dict[str, str] = field(default_factory=dict)  # Fingerprints, by each one's place.
    programs: set[str] = field(default_factory=set)  # Programs whose reads were not traced.
    strays: set[str] = field(default_factory=set)  # What a rerun changed in the real root.
    gpus: set[str] = field(default_factory=set)  # Their models' names.

    @property
    def absent(self) -> list[str]:
        """The files that it looked for and never found."""
        return sorted(path for path, seen in self.reads.items() if seen == {ABSENT})

    @property
    def found(self) -> set[str]:
        """The files that it read."""
        return {path for path, seen in self.reads.items() if seen != {ABSENT}}

    def is_unchanged(self, path: str) -> bool:
        """Whether the file is as the run found it, each time that it looked."""
        seen = self.reads.get(path) or self.outside.get(path)
        return seen is None or seen == {fingerprint(str(Path(self.scope.root, path)))}

    def is_current(self) -> bool:
        """Whether every file, listing and library is still as the run found it."""
        return (
            all(map(self.is_unchanged, [*self.reads, *self.outside]))
            and all(names == set(self.scope.names(at)) for at, names in self.listings.items())
            and all(seen == library_fingerprint(at) for at, seen in self.libraries.items())
        )


def read_trace(folder: Path, scope: TraceScope) -> Trace:
    """Sum up the logs in an attempt's folder. Without any, the trace is empty."""
    trace = Trace(scope)
    events = _respelt(_without_duplicates(read_events(str(folder))), scope)
    named: defaultdict[EventKind, set[str]] = defaultdict(set)
    scratch: set[str] = set()
    for _, kind, subject, detail, _ in events:
        named[kind].add(subject)
        is_scratch = subject in scratch or database_of(subject) in scratch
        match kind:
            case EventKind.RESUME:  # What an earlier attempt left behind is an input to this one.
                scratch.clear()
            case EventKind.READ if not is_scratch:
                trace.reads.setdefault(subject, set()).add(detail)
            case EventKind.RECALL if not is_scratch:
                trace.recalled.add(subject)
            case EventKind.OUTSIDE if not is_scratch:
                trace.outside.setdefault(subject, set()).add(detail)
            case EventKind.WRITE | EventKind.FETCH:
                scratch.add(subject)
                if trace.reads.get(subject) == {ABSENT}:  # A cache that it filled.
                    del trace.reads[subject]
            case EventKind.LIST:
                trace.listings.setdefault(subject, set(filter(None, detail.split("/"))))
            case EventKind.LIBRARY:
                trace.libraries.setdefault(subject, detail)
    trace.observers = set(map(Observer, named[EventKind.START]))
    trace.gpus = named[EventKind.GPU]
    trace.quoted, trace.programs = named[EventKind.QUOTE], named[EventKind.PROGRAM]
    if Observer.SYSTEM_CALLS in trace.observers:
        trace.programs &= REMOTE
    trace.fetched, trace.strays = named[EventKind.FETCH], named[EventKind.STRAY]
    trace.written = named[EventKind.WRITE] - trace.fetched - trace.reads.keys()
    deleted = named[EventKind.DELETE]
    _forget_own_changes(trace, named[EventKind.WRITE] | named[EventKind.FETCH] | deleted, deleted)
    return trace


def _without_duplicates(events: list[Event]) -> list[Event]:
    """Drop each system call that the hook reported too, since the hook saw the file in time."""
    hooked = {
        # To strace, an import looks like reading the file as text.
        (EventKind.QUOTE if event.kind is EventKind.IMPORT else event.kind, event.subject)
        for event in events
        if event.observer is Observer.PYTHON
    }
    return [
        event
        for event in events
        if event.observer is Observer.PYTHON or (event.kind, event.subject) not in hooked
    ]


def _respelt(events: list[Event], scope: TraceScope) -> Iterator[Event]:
    """Spell each path as the disk does. On macOS, opening `Data/a.csv` reads `data/a.csv`."""
    spelling = Spelling(scope.root)
    for event in events:
        path = event.subject if event.kind in _OF_NO_FILE else spelling.stored(event.subject)
        if path == event.subject:
            yield event
        elif scope.covers(path) or event.kind not in (EventKind.READ, EventKind.LIST):
            yield event._replace(subject=path)
        elif event.kind is EventKind.READ:
            yield event._replace(kind=EventKind.RECALL, subject=path)


def _forget_own_changes(trace: Trace, touched: set[str], deleted: set[str]) -> None:
    """Keep the files that the run itself made or deleted from making its record stale."""

    def exists(path: str) -> bool:
        return Path(trace.scope.root, path).exists()

    def is_deleted(path: str) -> bool:
        return bool(deleted) and not deleted.isdisjoint(
            [path, *map(str, PurePosixPath(path).parents)]
        )

    # Deleting a tree opens its folders as files are opened, and the run may make them again.
    root = Path(trace.scope.root)
    discarded = {path for path in trace.reads if is_deleted(path) and not (root / path).is_file()}
    for path in discarded:
        if trace.reads.pop(path) != {ABSENT}:
            trace.recalled.add(path)
    trace.listings = {at: names for at, names in trace.listings.items() if not is_deleted(at)}
    for path in filter(trace.scope.covers, touched):
        folder, name = posixpath.split(path)
        if (names := trace.listings.get(folder or ".")) is not None:
            names.discard(name)
            if exists(path):
                names.add(name)

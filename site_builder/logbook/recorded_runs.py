"""Which runs made a logbook's results, and how far each result can be relied on."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from site_builder.project.manifest import Manifest
from site_builder.results.folder import StandIns
from site_builder.runs.state import Flaw, State, Status, Weakness, in_order


@dataclass(frozen=True)
class RecordedRuns:
    """Each experiment's status, found by the files that it makes."""

    manifest: Manifest
    statuses: dict[str, Status]

    def making(self, files: Iterable[str]) -> list[Status]:
        """The experiments that make these files."""
        names = {run.name for file in files if (run := self.manifest.producer(file))}
        return [self.statuses[name] for name in sorted(names)]

    def unrecorded(self, files: Iterable[str]) -> list[str]:
        """Those of the files that no recorded run has made."""
        return sorted(file for file in files if not any(run.record for run in self.making([file])))

    def weaknesses(self, files: Collection[str]) -> list[Weakness]:
        """What weakens these results, through any chain of experiments, each with its source."""
        found = [item for run in self.making(files) for item in run.weaknesses]
        unowned = (file for file in files if not self.manifest.producer(file))
        return in_order([*found, *(Weakness(Flaw.NO_RECORD, subject=file) for file in unowned)])

    def previous_outputs(self) -> StandIns:
        """Where the previous results are kept, for experiments that are running now."""
        runs = self.statuses.values()
        return {path: copy for run in runs for path, copy in run.set_aside.items()}

    def fresh_outputs(self) -> dict[str, dict[str, str]]:
        """The files that each fresh experiment wrote, with their digests."""
        fresh = (run for run in self.statuses.values() if run.state is State.FRESH)
        return {run.experiment.name: run.record.outputs for run in fresh if run.record}

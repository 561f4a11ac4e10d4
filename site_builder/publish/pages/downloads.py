"""Which of a logbook's files the site serves."""

from pathlib import Path

from site_builder.errors import InputError
from site_builder.logbook.loading import Logbook
from site_builder.paths import MANIFEST_FILE, read_text
from site_builder.project.gitignore import IgnoreFiles
from site_builder.project.remarks import Concern
from site_builder.publish.pages.run_code import RunCode, archive, code_of
from site_builder.publish.policy.rule import Publisher
from site_builder.runs.state import Status
from site_builder.templating.markup import download

LIMIT_MB = 100


class Downloads:
    """What pages read, what `publish` lists, and each run's record, outputs and code."""

    def __init__(self, logbook: Logbook, publisher: Publisher) -> None:
        self._logbook = logbook
        runs = logbook.statuses.values()
        read = publisher.read
        offered = {*read, *publisher.listed, *(path for run in runs for path in self._of(run))}
        code = {run.experiment.name: code_of(run, publisher) for run in runs}
        offered.update(*code.values())
        sources = {run.experiment.source for run in runs if run.experiment.source}
        present = {path: file for path in offered if (file := self._stored(path))}
        self.withheld = publisher.withheld(present)
        # A run's file that .gitignore names is private on purpose, and no page misses it.
        rules = IgnoreFiles(publisher.git.top or logbook.root, logbook.root)
        publisher.announce(
            {
                path: why
                for path, why in self.withheld.items()
                if path in read or not rules.ignores(path)
            }
        )
        self.paths = {
            path
            for path in (offered & present.keys()) - self.withheld.keys()
            if present[path].stat().st_size <= LIMIT_MB * 2**20
        }
        self.files: dict[str, Path | bytes] = {download(p): present[p] for p in sorted(self.paths)}
        self.code = {name: self._offer(name, paths, present) for name, paths in code.items()}
        self.sources = {path: self._text(path) for path in sources - self.withheld.keys()}
        self._remark_on_list(publisher.listed)

    def _of(self, run: Status) -> list[str]:
        if not run.record:
            return list(run.experiment.outputs)
        return [*run.record.outputs, self._logbook.manifest.record_path(run.experiment.name)]

    def _offer(self, name: str, paths: list[str], present: dict[str, Path]) -> RunCode:
        files, address = {path: present[path] for path in paths if path in self.paths}, ""
        size = sum(file.stat().st_size for file in files.values())
        if len(files) > 1 and size <= LIMIT_MB * 2**20:
            address = download(f".code/{name}.zip")  # Hidden, so no file of the user's clashes.
            self.files[address] = archive(files)
        return RunCode(list(files), [path for path in paths if path not in files], address)

    def _stored(self, path: str) -> Path | None:
        file = self._logbook.replaced.get(path, self._logbook.root / path)
        return file if file and file.is_file() and not path.startswith(("../", "/")) else None

    def _text(self, path: str) -> str:
        """A script, or "" if it cannot be shown."""
        try:
            return read_text(self._logbook.root / path, path, limit_mb=1)
        except InputError:
            return ""

    def _remark_on_list(self, listed: list[str]) -> None:
        remarks = self._logbook.remarks
        for place in self._logbook.manifest.publish:
            if not (self._logbook.root / place).exists():
                message = f"`publish` names {place}, which is not here."
                remarks.add(Concern.UNPUBLISHED, MANIFEST_FILE, message)
        for path in listed:
            if path not in self.paths:
                message = f"is not on the site, as it is larger than {LIMIT_MB} MB."
                remarks.add(Concern.UNPUBLISHED, path, message)

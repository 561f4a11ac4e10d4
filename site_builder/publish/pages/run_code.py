"""A run's code, and whether it needs data that the repository may not hold."""

import io
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from site_builder.project.manifest import Manifest, within
from site_builder.publish.policy.rule import CODE, Publisher
from site_builder.runs.state import Status
from site_builder.templating.markup import Shown, code_span, escape, external_link

_MARKED = re.compile(r"`([^`]+)`|(https?://[^\s<>`]*[^\s<>`.,;:!?)'\"])")


class RunCode(NamedTuple):
    """The files of code behind one run."""

    published: list[str]
    withheld: list[str]  # or absent, or too large
    archive: str  # Where the site serves the published files together, or "" if they are too few.


def code_of(run: Status, publisher: Publisher) -> list[str]:
    """Its source, the code that it was seen to read, and that in the folders that it declares."""
    source, huge = run.experiment.source, [*run.experiment.sized, *run.experiment.untraced, "data"]
    names = {path.rstrip("/") for path in run.found}
    folders = {path for path in names if (publisher.root / path).is_dir()}
    inside = publisher.files_at((f for f in folders if not within(f, huge)), without=huge)
    files = (path for path in (names - folders).union(inside) if path.lower().endswith(CODE))
    return list(dict.fromkeys(filter(None, [source, *sorted(files)])))


def archive(files: Mapping[str, Path]) -> bytes:
    """A ZIP file that is the same on every build."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode below is read
            entry.external_attr = (0o100755 if file.stat().st_mode & 0o100 else 0o100644) << 16
            zipped.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def data_of(run: Status, manifest: Manifest) -> list[str]:
    """Its inputs that are neither code nor another experiment's results."""
    names = dict.fromkeys(path.rstrip("/") for path in run.found if path != run.experiment.source)
    return [
        path
        for path in names
        if not (path.lower().endswith(CODE) or manifest.upstream(run.experiment.name, [path]))
        and not within(path, manifest.results_dirs)
    ]


def instructions(text: str) -> Shown:
    """Plain text in which only `code` and web addresses are markup."""
    parts, end = [], 0
    for match in _MARKED.finditer(text):
        marked = code_span(match[1]) if match[1] else external_link(match[2], match[2])
        parts += [escape(text[end : match.start()]), marked.markdown]
        end = match.end()
    return Shown(text, "".join([*parts, escape(text[end:])]).strip())

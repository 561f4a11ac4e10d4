"""Choosing the files that a folder needs to become a logbook."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from site_builder.cli.scaffold.discovery import Maker, find_makers, find_results_dirs, loose_results
from site_builder.cli.scaffold.origin import Origin
from site_builder.cli.scaffold.starters import Start, start_claims
from site_builder.cli.scaffold.stock import holds, stock_folder
from site_builder.errors import ClaimbookError, InputError
from site_builder.paths import CLAIM_TEMPLATES, CLAIMS_FILE, MANIFEST_FILE
from site_builder.project.manifest import Manifest, load_manifest
from site_builder.project.site_config import CONFIG_NAMES, read_config

# A file that we add must not shadow the user's own under another name.
_OTHER_NAMES: dict[str, Sequence[str]] = {
    "mkdocs.yml": CONFIG_NAMES,
    "README.md": ["README.rst", "README.txt", "README", "readme.md", "Readme.md"],
    "Makefile": ["makefile", "GNUmakefile"],
}


@dataclass(frozen=True)
class Plan:
    """What `new` found, and the files that it is about to write."""

    root: Path
    results_dirs: Sequence[str]
    home: str  # the front page
    wanted: dict[str, bytes]
    kept: dict[str, str]  # For each wanted file that the folder has, the name it has there.
    makers: list[Maker]
    start: Start | None  # None if the folder gets the example

    @property
    def missing(self) -> dict[str, bytes]:
        """The files to write. Some may replace a starter that nobody has edited."""
        return {name: content for name, content in self.wanted.items() if name not in self.kept}


def make_plan(root: Path, claims_file: Path | None, origin: Origin) -> Plan:
    """Reads and checks everything, so that bad input leaves the folder as it was."""
    if (root / MANIFEST_FILE).exists():
        manifest, makers = load_manifest(root), []
    else:
        manifest = Manifest(root, tuple(find_results_dirs(root)), {})
        makers = find_makers(root, manifest.results_dirs)
    settings = {
        "name": root.name,
        "results_dirs": manifest.results_dirs,
        "makers": makers,
        "requirement": origin.requirement,
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
    }
    wanted = stock_folder("base", settings) | origin.files
    docs = _docs_dir(root)
    wanted[home := f"{docs}/index.md"] = wanted.pop("docs/index.md")
    other_names = _OTHER_NAMES | {home: [f"{docs}/README.md"]}
    example = stock_folder("example", settings)
    start = None
    if claims_file or _holds_own_work(manifest, example):
        pages = (root / name for name in (home, *other_names[home]))
        has_home = any(page.exists() and not holds(page, wanted[home]) for page in pages)
        start = start_claims(manifest, claims_file, with_summary=not has_home)
    wanted |= start.files if start else example
    kept = {
        name: present
        for name in wanted.keys() - (start.replaces if start else set())
        for present in (*other_names.get(name, ()), name)
        if os.path.lexists(root / present)
    }
    for folder in {parent for name in wanted for parent in (root / name).parents}:
        if os.path.lexists(folder) and not folder.is_dir():
            raise ClaimbookError(f"{folder} is a file, and the logbook needs a folder there.")
    return Plan(root, manifest.results_dirs, home, wanted, kept, makers, start)


def _docs_dir(root: Path) -> str:
    """Where an existing configuration keeps the pages, if that is below the root."""
    with suppress(InputError, ValueError):
        if (folder := read_config(root).docs_dir.relative_to(root)).parts:
            return folder.as_posix()
    return "docs"


def _holds_own_work(manifest: Manifest, example: dict[str, bytes]) -> bool:
    """Whether the folder has claims, results or code, other than those of the example.

    An interrupted `new` may have left some of the example's files.
    """
    root, folders = manifest.root, (CLAIM_TEMPLATES, *manifest.results_dirs, "experiments")
    files = (
        path for folder in folders for path in (root / folder).rglob("[!.]*") if path.is_file()
    )
    names = (path.relative_to(root).as_posix() for path in files)
    return (
        (root / CLAIMS_FILE).exists()
        or bool(loose_results(root))
        or any(name not in example or not holds(root / name, example[name]) for name in names)
    )

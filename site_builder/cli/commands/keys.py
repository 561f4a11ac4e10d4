"""`claimbook keys`: list the results as the expressions that read them."""

import argparse
import json
import sys
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from site_builder.errors import ClaimbookError, Exit
from site_builder.paths import find_root
from site_builder.phrases import counted
from site_builder.project.manifest import load_manifest
from site_builder.results.basis import accessor
from site_builder.results.folder import Folder, NotRun, ResultFiles
from site_builder.results.table import Table
from site_builder.results.values import is_estimate, is_list, plain
from site_builder.runs.state import recover


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "prefix",
        metavar="PREFIX",
        nargs="?",
        default="",
        help="only keys under this one, such as results.fdr",
    )
    parser.add_argument("--all", action="store_true", help="list every row, not only the first")


def main(args: argparse.Namespace) -> int:
    manifest = load_manifest(find_root())
    recover(manifest)
    prefix = args.prefix if args.prefix.startswith("results") else f"results.{args.prefix}"
    listing = _KeyListing(prefix.rstrip("."), args.all)
    count = 0
    for line in listing.lines("results", Folder(ResultFiles(manifest, {}), manifest.results_dirs)):
        print(line)
        count += 1
    if not count and not listing.unreadable:
        raise ClaimbookError(
            f"No result in {', '.join(manifest.results_dirs)} starts with {listing.prefix}."
        )
    return Exit.FINDING if listing.unreadable else Exit.OK


class _KeyListing:
    def __init__(self, prefix: str, every_row: bool) -> None:
        self.prefix, self.every_row = prefix, every_row
        self.unreadable = False

    def lines(self, key: str, value: Any) -> Iterator[str]:
        if isinstance(value, Folder) and value.every_name:
            yield from self._children(key, value, value.every_name)
        elif isinstance(value, Mapping) and value and not is_estimate(value):
            yield from self._children(key, value, list(value))
        elif isinstance(value, Table) and any(
            isinstance(item, Table | Mapping) for item in value[:1000]
        ):
            if key.startswith(self.prefix):
                yield f"{key}  # {counted(len(value), 'row')}"
            asked = self.every_row or self.prefix.startswith(f"{key}[")
            yield from self._children(key, value, list(range(len(value) if asked else 1)))
        elif key.startswith(self.prefix):
            yield f"{key} = {_preview(value)}"

    def _children(self, key: str, holder: Any, names: list[Any]) -> Iterator[str]:
        for name in names:
            child = key + accessor(name)
            if not (child.startswith(self.prefix) or self.prefix.startswith(child)):
                continue
            try:
                yield from self.lines(child, holder[name])
            except NotRun as absent:
                yield f"{child}  # not there yet: run {absent.experiment}"
            except ClaimbookError as error:
                self.unreadable = True
                print(f"warning: {error}", file=sys.stderr)


def _preview(value: Any) -> str:
    if is_list(value) and len(value) > 6:
        return f"{_preview(value[:5])[:-1]}, …]  # {counted(len(value), 'value')}"
    return textwrap.shorten(json.dumps(plain(value), ensure_ascii=False), 160, placeholder=" …")

"""All that git knows of a logbook's checks and results, read in one pass and kept by commit."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, Self

from site_builder.logbook.history.commits import Commit, read_blobs, read_log
from site_builder.logbook.history.recorded import First, Recorded
from site_builder.logbook.history.templates import Tree, is_claims_file, is_template, tree_after
from site_builder.logbook.history.versions import Placed, Stated, Version
from site_builder.paths import CLAIM_TEMPLATES, WORK_DIR
from site_builder.project.atomic import write_atomically
from site_builder.project.git import GitError, WorkTree, git
from site_builder.project.manifest import Manifest
from site_builder.runs.state.storage import work_dir

_CACHE_FILE = "history"
_FORMAT = 1  # Raise it when anything that is kept, such as a check's definition, takes a new form.


class Unknown(Exception):
    """Git cannot tell. The message is a clause that says why."""


@dataclass(frozen=True)
class Past:
    """A logbook's committed templates and results. Paths are from the logbook's root."""

    tree: Tree  # the templates at the revision, each with its earlier versions
    firsts: dict[str, list[First]]  # for each result, the commits that first recorded it
    moves: dict[str, str]  # from a result's old path to its new one

    @classmethod
    def read(cls, root: Path, revision: str, manifest: Manifest) -> Self:
        """Read the history up to `revision`, from the cache if that is for the same commit.

        Raises `Unknown` outside a repository, in a shallow clone, or if git fails.
        """
        work_tree = WorkTree(root)
        if not (work_tree.top and work_tree.is_repository):
            raise Unknown("the logbook is not in a git repository")
        try:
            asked = ("--is-shallow-repository", "--verify", "--quiet", f"{revision}^{{commit}}")
            shallow, *heads = git(root, "rev-parse", *asked, accept=(0, 1)).split()
            if shallow == "true":
                raise Unknown("this is a shallow clone")
            if not heads:
                return cls(Tree({}, {}), {}, {})
            prefix = "".join(f"{part}/" for part in root.relative_to(work_tree.top).parts)
            key = repr((_FORMAT, heads[0], prefix, manifest.results_dirs))
            if kept := _kept(root, key):
                return cls._from_json(kept)
            past = cls._scan(work_tree.top, heads[0], prefix, manifest)
        except GitError:
            raise Unknown("git cannot read the repository") from None
        if revision == "HEAD":
            with suppress(OSError):
                text = json.dumps(past._as_json())
                write_atomically(work_dir(root) / _CACHE_FILE, _seal(key, text) + text, sync=False)
        return past

    @classmethod
    def _scan(cls, top: Path, head: str, prefix: str, manifest: Manifest) -> Self:
        """Read the whole repository's history, since the logbook may have moved within it."""
        log, recorded = read_log(top, head), Recorded(manifest.records_dir)
        wanted = {
            edit.new: None
            for entry in log
            for path, edit in entry.edits.items()
            if edit.new and (is_template(path) or is_claims_file(path) or recorded.is_record(path))
        }
        texts = read_blobs(top, wanted)
        trees: dict[str, Tree] = {}
        ancestries: dict[str, int] = {}
        bit = 0
        for entry in log:
            matters = entry.parents[1:] or any(map(is_template, entry.edits))
            ancestry = reduce(or_, (ancestries[parent] for parent in entry.parents), 0)
            if matters or recorded.concerns(entry):
                bit += 1
                ancestry |= 1 << bit
            commit, ancestries[entry.id] = Commit(entry.id, entry.time, bit, ancestry), ancestry
            trees[entry.id] = tree_after(entry, commit, [trees[p] for p in entry.parents], texts)
            recorded.add(entry, commit, texts, ancestries)

        def under(items: dict[str, Any], *folders: str) -> dict[str, Any]:
            starts = tuple(prefix + folder for folder in folders)
            return {k.removeprefix(prefix): v for k, v in items.items() if k.startswith(starts)}

        last, results = trees[head], [f"{folder}/" for folder in manifest.results_dirs]
        moves = {old: new.removeprefix(prefix) for old, new in recorded.moves.items()}
        versions, wordings = (under(each, CLAIM_TEMPLATES) for each in last[:2])
        tree = Tree(versions, wordings, last.deleted)
        return cls(tree, under(recorded.firsts, *results), under(moves, *results))

    def _as_json(self) -> dict[str, Any]:
        tips = [*self.tree.versions.values(), *(item.version for item in self.tree.deleted)]
        versions = dict.fromkeys(version for tip in tips for version in tip.lineage())
        number = {version: position for position, version in enumerate(versions)}
        firsts = [first for each in self.firsts.values() for first in each]
        commits = {version.commit for version in versions} | {first.commit for first in firsts}
        # A lone version is today's, which is parsed anyway.
        compared = {each for v in versions if v.parents for each in (v, *v.parents)}
        return {
            "commits": [(c.id, c.time, c.bit, hex(c.ancestry)) for c in commits],
            "versions": [
                (v.commit.id, v.front, [number[p] for p in v.parents], v in compared and v.stated)
                for v in versions
            ],
            "paths": {path: number[version] for path, version in self.tree.versions.items()},
            "wordings": self.tree.wordings,
            "deleted": [(item.wording, number[item.version]) for item in self.tree.deleted],
            "firsts": {
                path: [(commit.id, None if run is None else hex(run)) for commit, run in each]
                for path, each in self.firsts.items()
            },
            "moves": self.moves,
        }

    @classmethod
    def _from_json(cls, data: dict[str, Any]) -> Self:
        commits = {n: Commit(n, time, bit, int(mask, 16)) for n, time, bit, mask in data["commits"]}
        versions: list[Version] = []
        for name, front, parents, stated in data["versions"]:
            versions.append(Version(commits[name], front, [versions[n] for n in parents]))
            if stated:
                versions[-1].stated = [Stated(*item) for item in stated]
        tree = Tree(
            {path: versions[number] for path, number in data["paths"].items()},
            data["wordings"],
            tuple(Placed("", wording, versions[number]) for wording, number in data["deleted"]),
        )
        firsts = {
            path: [First(commits[name], run and int(run, 16)) for name, run in each]
            for path, each in data["firsts"].items()
        }
        return cls(tree, firsts, data["moves"])


def _kept(root: Path, key: str) -> Any:
    """The cache, if it is whole and was made for this key."""
    with suppress(OSError, ValueError):
        seal, _, text = (root / WORK_DIR / _CACHE_FILE).read_bytes().decode().partition("\n")
        if f"{seal}\n" == _seal(key, text):
            return json.loads(text)
    return None


def _seal(key: str, text: str) -> str:
    return hashlib.sha256(f"{key}{text}".encode()).hexdigest() + "\n"

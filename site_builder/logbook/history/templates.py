"""Following every claim's template through the commits: edits, renames, deletions and merges."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from site_builder.errors import ClaimbookError
from site_builder.logbook.claims.official import TEMPLATE_SUFFIX, Claim, parse_claims
from site_builder.logbook.history.commits import Commit, Edit, LogEntry
from site_builder.logbook.history.versions import PlacedTemplate, Version, front_in, successions
from site_builder.paths import CLAIM_TEMPLATES, CLAIMS_FILE


class Tree(NamedTuple):
    """The claims at one commit. Commits that change none of them share one."""

    versions: dict[str, Version]  # by the template's path
    wordings: dict[str, str]  # each claim's text, by the same path
    deleted: tuple[PlacedTemplate, ...] = ()  # Templates that are gone, and may come back.


def is_template(path: str) -> bool:
    """Whether a path is that of a claim's template, of a logbook in any folder."""
    return path.endswith(TEMPLATE_SUFFIX) and f"/{CLAIM_TEMPLATES}/" in f"/{path}"


def is_claims_file(path: str) -> bool:
    """Whether a path is that of `official_claims.json`, in any folder."""
    return path.rpartition("/")[2] == CLAIMS_FILE


@lru_cache(maxsize=1)
def claims_in(text: str) -> list[Claim]:
    """The claims in a committed `official_claims.json`, or none if it is broken."""
    with suppress(ClaimbookError):
        return parse_claims(text, CLAIMS_FILE)
    return []


def tree_after(
    entry: LogEntry, commit: Commit, parents: list[Tree], texts: Mapping[str, str]
) -> Tree:
    """The claims after a commit, from those of its parents. `texts` holds its files by blob."""
    before = parents[0] if parents else Tree({}, {})
    wordings, fronts = before.wordings, {}
    for path, edit in entry.edits.items():
        if is_claims_file(path):
            wordings = wordings | _wordings(path, texts.get(edit.new, ""))
        elif is_template(path):
            fronts[path] = _front(edit, texts)
    tree = edited(before, commit, fronts, wordings)
    return _merged(tree, commit, parents) if len(parents) > 1 else tree


def edited(
    before: Tree, commit: Commit, fronts: Mapping[str, str | None], wordings: dict[str, str]
) -> Tree:
    """The tree after a commit that gives templates new front matter.

    `fronts` holds that by path, with None for a template that is deleted.
    """
    changed = {
        path: front
        for path, front in fronts.items()
        if front != (before.versions[path].front if path in before.versions else None)
    }
    if not changed:
        return before._replace(wordings=wordings)
    old = [
        PlacedTemplate(path, before.wordings.get(path, ""), before.versions[path])
        for path in changed
        if path in before.versions
    ]
    new = [
        PlacedTemplate(path, wordings.get(path, ""), Version(commit, front))
        for path, front in changed.items()
        if front is not None
    ]
    versions = {path: version for path, version in before.versions.items() if path not in changed}
    deleted = []
    for was, now in successions([*old, *before.deleted], new):
        if was and now:
            versions[now.path] = _successor(commit, now.version.front, [was.version])
        elif now:
            versions[now.path] = now.version
        elif was and was.path:
            deleted.append(PlacedTemplate("", was.wording, Version(commit, "", [was.version])))
        elif was:
            deleted.append(was)
    return Tree(versions, wordings, tuple(deleted))


def _merged(tree: Tree, commit: Commit, parents: list[Tree]) -> Tree:
    """A merge's tree, in which each claim also descends from its versions on the other branches."""
    branches = [
        {v.first: v for v in (*(item.version for item in p.deleted), *p.versions.values())}
        for p in parents
    ]
    versions = {}
    for path, version in tree.versions.items():
        here = [parent.versions[path] for parent in parents if path in parent.versions]
        kept = next((other for other in here if other.front == version.front), None)
        is_new = version.commit is commit and not version.parents
        known = kept or (here[-1] if here and is_new else version)
        tips = {branch[known.first]: None for branch in branches if known.first in branch}
        latest = [
            tip
            for tip in tips
            if not any(
                other is not tip and tip.commit.is_in(other.commit.ancestry) for other in tips
            )
        ]
        versions[path] = _successor(commit, version.front, latest) if latest else version
    alive = {version.first for version in versions.values()}
    gone = (item for each in (tree, *parents[1:]) for item in each.deleted)
    deleted = {item.version.first: item for item in gone if item.version.first not in alive}
    return Tree(versions, tree.wordings, tuple(deleted.values()))


def _successor(commit: Commit, front: str, parents: list[Version]) -> Version:
    is_same = len(parents) == 1 and parents[0].front == front
    return parents[0] if is_same else Version(commit, front, parents)


def _front(edit: Edit, texts: Mapping[str, str]) -> str | None:
    if edit.is_link:
        return "---\n"  # Git holds only a link's target, so this stands for a broken template.
    return front_in(texts[edit.new]) if edit.new else None


def _wordings(path: str, text: str) -> dict[str, str]:
    folder = path.removesuffix(CLAIMS_FILE)
    return {folder + claim.template: claim.text for claim in claims_in(text)}

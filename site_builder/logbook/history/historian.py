"""Giving each claim of a logbook its history."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from site_builder.logbook.checks.evaluated import EvaluatedCheck
from site_builder.logbook.claims.official import Claim
from site_builder.logbook.claims.template import ClaimTemplate
from site_builder.logbook.history.account import CheckHistory, ClaimHistory
from site_builder.logbook.history.commits import WORKING_TREE, as_text
from site_builder.logbook.history.inquiry import Inquiry
from site_builder.logbook.history.past import Past, Unknown
from site_builder.logbook.history.references import References
from site_builder.logbook.history.templates import edited
from site_builder.logbook.history.versions import Version, front_in, stated
from site_builder.paths import CLAIM_TEMPLATES
from site_builder.project.git import try_git
from site_builder.project.manifest import Manifest
from site_builder.templating.engine import Engine


class Revision(NamedTuple):
    """For a temporary copy of a logbook, where to read its history."""

    root: Path  # of the original, which is in a repository
    name: str = "HEAD"  # the commit that was copied


class Historian:
    """Tells the history of a logbook's claims. It reads git once, when it is first asked."""

    def __init__(
        self, manifest: Manifest, claims: list[Claim], engine: Engine, copy_of: Revision | None
    ) -> None:
        self._manifest, self._claims, self._engine = manifest, claims, engine
        self._revision = copy_of or Revision(manifest.root)
        self._told: dict[int, tuple[EvaluatedCheck, CheckHistory]] = {}

    def tell(
        self, claim: Claim, template: ClaimTemplate, checks: list[EvaluatedCheck]
    ) -> ClaimHistory:
        """The history of a claim and its evaluated checks. Where git cannot tell, it says why."""
        try:
            history = self._inquire(claim, template, checks)
        except Unknown as why:
            history = ClaimHistory(
                [CheckHistory(check.name, f"History unknown: {why}.") for check in checks]
            )
        for check, told in zip(checks, history.checks, strict=True):
            self._told[id(check)] = check, told
        return history

    def of(self, check: EvaluatedCheck) -> CheckHistory:
        """The history of one check, whose claim `tell` has been given before."""
        return self._told[id(check)][1]

    def _inquire(
        self, claim: Claim, template: ClaimTemplate, checks: list[EvaluatedCheck]
    ) -> ClaimHistory:
        past, path = self._past, claim.template
        if isinstance(past, Unknown):
            raise past.with_traceback(None)
        today, front = past.tree.versions.get(path), self._front(path)
        if front is None or today is None or today.front != front:
            if front is not None and (self._manifest.root / path).is_symlink():
                raise Unknown("its template is a link")
            if front is not None and today is None and path not in self._visible:
                raise Unknown("git does not track its template")
            today = self._working_tree.get(path)
        if today is None:
            return ClaimHistory([])
        today.stated = stated(template.checks, template.scope)
        new = {file for check in checks for file in check.files} - past.firsts.keys()
        inquiry = Inquiry(today, checks, past, self._references, self._engine)
        return inquiry.history(unseen=new and new - self._visible)

    @cached_property
    def _past(self) -> Past | Unknown:
        try:
            return Past.read(self._revision.root, self._revision.name, self._manifest)
        except Unknown as why:
            return why

    @cached_property
    def _references(self) -> References:
        assert isinstance(self._past, Past)
        return References(self._past, self._manifest)

    @cached_property
    def _working_tree(self) -> dict[str, Version]:
        """Each template's version on disk, as one more commit. An absent one has no checks."""
        assert isinstance(self._past, Past)
        wordings = {claim.template: claim.text for claim in self._claims}
        fronts: dict[str, str | None] = dict.fromkeys(self._past.tree.versions)
        fronts |= {path: self._front(path) or "" for path in wordings}
        return edited(self._past.tree, WORKING_TREE, fronts, wordings).versions

    @cached_property
    def _visible(self) -> set[str]:
        """The templates and results that git tracks, or would once they are added."""
        command = ("--literal-pathspecs", "ls-files", "-z", "-co", "--exclude-standard", "--")
        folders = (CLAIM_TEMPLATES, *self._manifest.results_dirs)
        return set((try_git(self._revision.root, *command, *folders) or "").split("\0"))

    def _front(self, path: str) -> str | None:
        with suppress(OSError):
            return front_in(as_text((self._manifest.root / path).read_bytes()))
        return None

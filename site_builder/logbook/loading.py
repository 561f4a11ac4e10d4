"""A logbook with every claim assessed: what commands, pages and exports all start from."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from site_builder.errors import Problems, suggest
from site_builder.logbook.checks.evaluate import evaluate
from site_builder.logbook.checks.evaluated import EvaluatedCheck
from site_builder.logbook.claims.official import Claim, load_claims
from site_builder.logbook.claims.template import ClaimTemplate, orphans, read_claim_template
from site_builder.logbook.history.account import BOUND_MOVED, ClaimHistory
from site_builder.logbook.history.historian import Historian, Revision
from site_builder.logbook.verdicts import Rule, Verdict, decide, qualifiers
from site_builder.paths import CLAIMS_FILE
from site_builder.project.manifest import Manifest, load_manifest
from site_builder.project.remarks import Remarks
from site_builder.results.basis import Basis, Read
from site_builder.results.folder import StandIns
from site_builder.results.values import resting_on
from site_builder.runs.state import Flaw, State, Status, Weakness, in_order, survey
from site_builder.templating.engine import Engine, Names
from site_builder.templating.markup import Shown, claim_page, link

VERDICTS_FORMAT = 1


@dataclass(frozen=True)
class Assessment:
    """A claim with its verdict, and all that led to it."""

    claim: Claim
    template: ClaimTemplate
    checks: list[EvaluatedCheck]
    rule: Rule  # the one that gave the verdict
    reason: str  # how it applies here, in words
    deciding: EvaluatedCheck | None
    grounds: dict[str, list[str]]  # each qualifier, with where it comes from
    stale: bool
    blocked: str  # why it cannot be tested further, or ""
    names: Names  # the values of `let`
    history: ClaimHistory

    @property
    def verdict(self) -> Verdict:
        return self.rule.verdict

    @property
    def label(self) -> str:
        """The verdict in words. The logbook's own claims are supported, not reproduced."""
        words = self.verdict.replace("reproduced", "supported") if self.claim.own else self.verdict
        return words.replace("-", " ").capitalize()

    @property
    def verdict_text(self) -> str:
        """A verdict is never given without its qualifiers."""
        return f"{self.label} ({', '.join(self.grounds)})" if self.grounds else self.label

    @property
    def findings(self) -> list[EvaluatedCheck]:
        """The name under which layouts that were copied from earlier releases read `checks`."""
        return self.checks

    @property
    def qualifiers(self) -> list[str]:
        return list(self.grounds)

    @property
    def files(self) -> set[str]:
        """The results that the checks read."""
        return {file for evaluated in self.checks for file in evaluated.files}


@dataclass(frozen=True)
class Logbook:
    """The manifest, each experiment's status, and each claim's assessment."""

    manifest: Manifest
    statuses: dict[str, Status]
    replaced: StandIns
    engine: Engine
    history: Historian
    assessments: list[Assessment]

    @classmethod
    def load(
        cls,
        root: Path,
        replaced: StandIns | None = None,
        *,
        problems: Problems | None = None,
        only: Claim | None = None,
        copy_of: Revision | None = None,
    ) -> Self:
        """`replaced` maps results to files that stand in for them.

        Broken claim templates raise one error for all, or else go to `problems` and are left out.
        """
        unreadable = Problems()
        with unreadable.collect():
            manifest = load_manifest(root)
        with unreadable.collect():
            claims = load_claims(root)
        unreadable.raise_any()
        statuses = survey(manifest)
        set_aside = {
            path: copy for run in statuses.values() for path, copy in run.set_aside.items()
        }
        stand_ins = {**set_aside, **(replaced or {})}
        fresh = (run for run in statuses.values() if run.state is State.FRESH)
        written = {run.experiment.name: run.record.outputs for run in fresh if run.record}
        engine = Engine(manifest, stand_ins, written)
        history = Historian(manifest, claims, engine, copy_of)
        logbook = cls(manifest, statuses, stand_ins, engine, history, [])
        assessments = _Assessments(claims, logbook._assess)
        logbook.engine.provide("verdict", assessments.linked_verdict)
        broken = problems or Problems()
        for orphan in [] if only else orphans(root, claims):
            broken.add(orphan)
        for claim in [only] if only else claims:
            with broken.collect(claim_page(claim.id)):
                logbook.assessments.append(assessments.of(claim))
        if problems is None:
            broken.raise_any()
        return logbook

    @property
    def root(self) -> Path:
        return self.manifest.root

    @property
    def remarks(self) -> Remarks:
        return self.engine.remarks

    def runs_of(self, files: Iterable[str]) -> list[Status]:
        """The experiments that make these files."""
        names = {run.name for file in files if (run := self.manifest.producer(file))}
        return [self.statuses[name] for name in sorted(names)]

    def unrecorded(self, files: Iterable[str]) -> list[str]:
        """Those of the files that no recorded run has made."""
        return sorted(file for file in files if not any(run.record for run in self.runs_of([file])))

    def weaknesses(self, files: Collection[str]) -> list[Weakness]:
        """What weakens these results, through any chain of experiments, each with its source."""
        found = [item for run in self.runs_of(files) for item in run.weaknesses]
        unowned = (file for file in files if not self.manifest.producer(file))
        return in_order([*found, *(Weakness(Flaw.NO_RECORD, subject=file) for file in unowned)])

    def document(self) -> dict[str, Any]:
        """What `status --json` prints and the site serves as `verdicts.json`."""
        return {
            "format": VERDICTS_FORMAT,
            "claims": [
                {
                    "id": item.claim.id,
                    "verdict": item.verdict,
                    "stale": item.stale,
                    "qualifiers": item.qualifiers,
                    "checks": [
                        {"name": f.name, "role": f.role, "outcome": f.outcome} for f in item.checks
                    ],
                }
                for item in self.assessments
            ],
            "experiments": [
                {
                    "name": name,
                    "state": status.state,
                    "reason": status.reason,
                    "needs": status.missing,
                }
                for name, status in self.statuses.items()
            ],
        }

    def _assess(self, claim: Claim) -> Assessment:
        template = read_claim_template(self.root, claim)
        for remark in template.remarks:
            self.remarks.add(*remark)
        names = self.engine.bind(template.let)
        problems, checks = Problems(), []
        for check in template.checks:
            with problems.collect():
                checks.append(evaluate(check, self.engine, names))
        problems.raise_any()
        files = {file for evaluated in checks for file in evaluated.files}
        weaknesses = self.weaknesses(files)
        grounds: dict[str, list[str]] = {}
        for weakness in weaknesses:
            grounds.setdefault(weakness.flaw.value, []).append(str(weakness))
        history = self.history.tell(claim, template, checks)
        if history.moved:
            grounds[BOUND_MOVED] = history.moved
        grounds |= qualifiers(checks, template)
        known = {"waiting": any(evaluated.waits_for for evaluated in checks), **names}
        blocked = self.engine.text_or_outline(template.blocked, known) if template.blocked else ""
        if blocked:
            grounds["blocked"] = [blocked]
        stale = any(weakness.flaw is Flaw.STALE for weakness in weaknesses)
        decision = decide(checks, template.scope)
        return Assessment(
            claim, template, checks, *decision, grounds, stale, blocked, names, history
        )


class _Assessments:
    """Assesses each claim when it is first needed, since a template may print any verdict."""

    def __init__(self, claims: list[Claim], assess: Callable[[Claim], Assessment]) -> None:
        self._claims, self._assess = {claim.id.casefold(): claim for claim in claims}, assess
        self._done: dict[str, Assessment] = {}
        self._begun: set[str] = set()

    def of(self, claim: Claim) -> Assessment:
        if claim.id in self._begun:
            raise ValueError(f"the verdict of {claim.id} would depend on itself")
        if claim.id not in self._done:
            self._begun.add(claim.id)
            try:
                self._done[claim.id] = self._assess(claim)
            finally:
                self._begun.remove(claim.id)
        return self._done[claim.id]

    def linked_verdict(self, id: str) -> Shown:
        """`verdict("ID")`. Its `name` is the one in `verdicts.json`, for `expect`."""
        if (claim := self._claims.get(str(id).casefold())) is None:
            nearest = suggest(id, (claim.id for claim in self._claims.values()))
            raise ValueError(f"{CLAIMS_FILE} has no claim '{id}'. {nearest}")
        item = self.of(claim)
        basis = Basis.joint([evaluated.whole_basis.only(Read) for evaluated in item.checks])
        name = resting_on(item.verdict.value, basis)
        return link(item.verdict_text, claim_page(claim.id)).having(name=name)

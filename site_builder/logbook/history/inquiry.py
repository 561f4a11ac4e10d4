"""Setting one claim's checks, in all their forms, against the commits of their results."""

from collections.abc import Iterable, Iterator

from site_builder.logbook.checks.evaluated import EvaluatedCheck
from site_builder.logbook.checks.wording import outcome_text
from site_builder.logbook.claims.template import Scope
from site_builder.logbook.history.account import (
    RESULT,
    UNEVALUABLE,
    CheckChange,
    CheckHistory,
    ClaimHistory,
    called,
)
from site_builder.logbook.history.commits import Commit, Timing, timing
from site_builder.logbook.history.hindsight import held_back, reevaluate, worse_verdict
from site_builder.logbook.history.past import Past
from site_builder.logbook.history.recorded import First
from site_builder.logbook.history.references import References
from site_builder.logbook.history.steps import Standing, Step, differences, follow, is_alike
from site_builder.logbook.history.versions import SCOPE, Version
from site_builder.results.values import basis_of
from site_builder.templating.engine import Engine

_EARLY = (Timing.BEFORE, Timing.NO_RESULT)


class Inquiry:
    """Works out one claim's history, from `today`'s version of it and its evaluated checks."""

    def __init__(
        self,
        today: Version,
        checks: list[EvaluatedCheck],
        past: Past,
        references: References,
        engine: Engine,
    ) -> None:
        self._past, self._references, self._engine = past, references, engine
        self._trail = follow(today, references.renamed)
        *self._checks, self._scope = self._trail.standing[today]
        self._now = checks
        pairs = list(zip(self._checks, checks, strict=True))
        self._today = {check.step.first: (check, evaluated) for check, evaluated in pairs}
        self._latest = {c.step: c for checks in self._trail.standing.values() for c in checks}
        self._files = {step: references.files(_text(c)) for step, c in self._latest.items()}
        for check, evaluated in pairs:
            files = references.files(_text(check), evaluated.files) | evaluated.files
            for step in check.step.chain():
                if self._files[step] == references.files(_text(check)):
                    self._files[step] = files
            self._files[check.step] = files
        self._all = self._firsts(file for files in self._files.values() for file in files)
        self._evaluated: dict[Step, EvaluatedCheck | None] = {}

    def history(self, unseen: set[str]) -> ClaimHistory:
        """The claim's history. `unseen` are results that git ignores and has no record of."""
        checks = [
            self._of(check, evaluated, bool(evaluated.files & unseen))
            for check, evaluated in zip(self._checks, self._now, strict=True)
        ]
        return ClaimHistory(checks, list(self._notes()), self._moved())

    def _of(self, check: Standing, evaluated: EvaluatedCheck, is_unseen: bool) -> CheckHistory:
        chain = check.step.chain()
        changes = [
            self._change(step.previous, step)
            for step in chain
            if step.previous and self._timing(step) not in _EARLY
        ]
        settled = self._settled(check.step)
        origin = self._origin(settled)
        if is_unseen and self._timing(settled) is not Timing.AFTER and settled.commit.id:
            origin = "History unknown: git tracks neither its results nor a record of them."
        is_restored = settled is not check.step and is_alike(settled.definition, check.definition)
        needs = (row.requirement for row in evaluated.measurements[:1] if row.requirement)
        reads_bound = any(basis_of(*need.bounds, need.tolerance).is_evidence for need in needs)
        return CheckHistory(evaluated.name, origin, changes, is_restored, reads_bound)

    def _origin(self, step: Step) -> str:
        when = self._timing(step)
        if step.is_first_seen and not step.previous and when not in _EARLY:
            return f"History unknown: the version before this one ({step.commit}) cannot be read."
        if when is Timing.AFTER:
            return f"Added after {RESULT} ({step.commit})."
        if not step.commit.id:
            return "Not committed yet."
        runs = [first.run for first in self._results(step) if first.run is not None]
        ran_first = not all(map(step.commit.is_in, runs))
        return {
            Timing.BEFORE: f"Committed before {RESULT} ({step.commit})"
            + ", though that run was made from a commit without it" * ran_first,
            Timing.TOGETHER: f"Committed together with {RESULT} ({step.commit})",
            Timing.UNORDERED: f"Committed on a branch beside {RESULT} ({step.commit}), "
            "in an order that git cannot tell",
            Timing.NO_RESULT: f"Committed ({step.commit}), while git holds no result of it yet",
        }[when] + "."

    def _notes(self) -> Iterator[str]:
        for step in self._scope.step.chain():
            if step.previous and self._timing(step) is Timing.AFTER:
                yield f"The scope was {self._change(step.previous, step)}"
        last = {step.first: step for step in self._latest if SCOPE not in step.definition}
        for first, step in last.items():
            if first not in self._today and step.ended and self._ended(step) not in _EARLY:
                had = [(key, text, "") for key, text in step.definition.items()]
                removal = CheckChange(
                    "removed", step.ended, self._ended(step), had, self._today_it(step)
                )
                yield f"{called(self._latest[step].name)} was {removal}"
        for version in self._outlived():
            if version.stated is None:
                yield f"The front matter in {version.commit} cannot be read, so it {UNEVALUABLE}."

    def _moved(self) -> list[str]:
        """The grounds for "bound moved": late changes without which the verdict would be worse.

        Each earlier version is tried on today's results. A check in it that was changed before it
        had a result is taken in today's form.
        """
        grounds: dict[Step, str] = {}
        scope = Scope(self._scope.definition[SCOPE])
        for *checks, then in filter(None, map(self._trail.standing.get, self._outlived())):
            earlier: list[EvaluatedCheck] = []
            blamed = []
            for step in (check.step for check in checks):
                _, today = self._today.get(step.first, (None, None))
                old = self._reevaluated(step) if self._was_left_late(step) else None
                if old and held_back(old, today):
                    blamed.append(step)
                earlier += filter(None, [old or today])
            old_scope = Scope(then.definition[SCOPE]) if self._was_rescoped(then.step) else scope
            if (old_scope is Scope.PROXY) != (scope is Scope.PROXY):
                blamed.append(then.step)
            if blamed and (verdict := worse_verdict(earlier, old_scope, self._now, scope)):
                for step in blamed:
                    grounds.setdefault(step.first, self._ground(step, verdict))
        return list(grounds.values())

    def _outlived(self) -> list[Version]:
        """The earlier versions that still stood when there was a result."""
        results, replaced = _commits(self._all), self._trail.replaced.items()
        return [version for version, until in replaced if timing(until, results) is Timing.AFTER]

    def _ground(self, step: Step, verdict: str) -> str:
        is_scope = SCOPE in step.definition
        today, evaluated = self._today.get(step.first, (self._scope if is_scope else None, None))
        name = "The scope" if is_scope else called((evaluated or self._latest[step]).name)
        assert step.ended
        if today:
            changed = differences(step.definition, today.definition)
            change = CheckChange("changed", today.step.commit, Timing.AFTER, changed)
            what = f"{change.when} ({change.commit}): {change.what}"
        else:
            what = f"removed after {RESULT} ({step.ended})"
        return f"{name} was {what}. The earlier checks give today's results the verdict {verdict}."

    def _was_left_late(self, step: Step) -> bool:
        """Whether this form stood when there was a result, and today's is another."""
        if not step.ended or self._ended(step) is not Timing.AFTER:
            return False
        if step.first not in self._today:
            return True
        today, _ = self._today[step.first]
        # To test what was untested moves no bound, and neither does a return to the first form.
        forms = (step.definition, self._settled(today.step).definition)
        return "untested" not in step.definition and not any(
            is_alike(form, today.definition) for form in forms[: 1 + (step in today.step.chain())]
        )

    def _was_rescoped(self, step: Step) -> bool:
        """Whether this scope was changed after all the results, and not along with new ones."""
        if not step.ended or is_alike(
            self._settled(self._scope.step).definition, self._scope.definition
        ):
            return False
        each = [_commits(self._firsts(check.files)) for check in self._now if check.files]
        return all(timing(step.ended, results) is Timing.AFTER for results in each or [set()])

    def _change(self, old: Step, new: Step) -> CheckChange:
        changed = differences(old.definition, new.definition)
        return CheckChange("changed", new.commit, self._timing(new), changed, self._today_it(old))

    def _today_it(self, step: Step) -> str:
        """What this form makes of the results now, such as "fails on today's results"."""
        if SCOPE in step.definition or "untested" in step.definition:
            return ""
        if (evaluated := self._reevaluated(step)) is None:
            return UNEVALUABLE
        outcome = outcome_text(evaluated.role, evaluated.outcome)
        words = {"undecided": "is undecided", "not run": "has not run"}
        return f"{words.get(outcome, outcome)} on today's results".replace(",", "")

    def _reevaluated(self, step: Step) -> EvaluatedCheck | None:
        if step not in self._evaluated:
            check = self._latest[step]
            evaluated = check.version.parsed and reevaluate(
                check.version.parsed[0][check.position], self._engine, self._references.renamed
            )
            is_gone = evaluated and evaluated.waits_for and self._results(step)
            self._evaluated[step] = None if is_gone else evaluated
        return self._evaluated[step]

    def _settled(self, step: Step) -> Step:
        """The form that a check had at its first result, or else the one in which it was added."""
        chain = step.chain()
        early = [each for each in chain if self._timing(each) is not Timing.AFTER]
        return early[-1] if early else chain[0]

    def _timing(self, step: Step) -> Timing:
        """When a form was committed, against its own results and those of earlier forms."""
        for each in step.chain():
            seen = each.previous and self._results(each.previous)
            if each.previous and "untested" in each.previous.definition:
                seen = None
            when = timing(each.commit, _commits(self._results(each)))
            is_lasting = "untested" not in each.definition or each is step
            if (when is Timing.AFTER and is_lasting) or (
                seen and timing(each.commit, _commits(seen)) is Timing.AFTER
            ):
                return Timing.AFTER
        return when

    def _ended(self, step: Step) -> Timing:
        """When a form ended: by the check's own results if changed, by the claim's if removed."""
        assert step.ended
        if step.first not in self._today:
            return timing(step.ended, _commits(self._all))
        following = (each for each in self._latest if each.previous is step)
        if successor := next(following, None):
            return self._timing(successor)
        return timing(step.ended, _commits(self._results(step)))

    def _results(self, step: Step) -> list[First]:
        reads_none = SCOPE in step.definition or "untested" in step.definition
        return self._all if reads_none else self._firsts(self._files[step])

    def _firsts(self, files: Iterable[str]) -> list[First]:
        return list({first for file in files for first in self._past.firsts.get(file, ())})


def _commits(firsts: Iterable[First]) -> set[Commit]:
    return {first.commit for first in firsts}


def _text(check: Standing) -> str:
    return " ".join(check.definition.values())

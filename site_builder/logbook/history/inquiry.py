"""Setting one claim's checks, in all their forms, against the commits of their results."""

from collections.abc import Iterator

from site_builder.logbook.checks.comparison import Outcome
from site_builder.logbook.checks.evaluated import EvaluatedCheck
from site_builder.logbook.checks.spec import Role
from site_builder.logbook.claims.template import Scope
from site_builder.logbook.history import sentences
from site_builder.logbook.history.account import CheckHistory, ClaimHistory
from site_builder.logbook.history.chronology import Chronology
from site_builder.logbook.history.commits import Commit
from site_builder.logbook.history.events import CheckChange, CheckRemoval, Obstacle, Timing
from site_builder.logbook.history.goalposts import Relief, grounds_for_moved
from site_builder.logbook.history.hindsight import Hindsight
from site_builder.logbook.history.meaning import differences
from site_builder.logbook.history.steps import Standing, Step, Trail
from site_builder.logbook.history.versions import SCOPE, Version


class Inquiry:
    """Works out one claim's history, from `today`'s version of it and its evaluated checks."""

    def __init__(
        self,
        today: Version,
        checks: list[EvaluatedCheck],
        trail: Trail,
        chronology: Chronology,
        hindsight: Hindsight,
    ) -> None:
        self._trail, self._chronology, self._hindsight = trail, chronology, hindsight
        *standing, self._scope = trail.standing[today]
        self._checks = dict(zip(standing, checks, strict=True))
        # A check is identified by its first form.
        self._current = {check.step.first: check for check in standing}
        self._names = {c.step: c.name for each in trail.standing.values() for c in each}
        self._steps = [step for step in self._names if not step.is_scope]
        tested = [step for step in self._steps if step.is_tested]
        self._files = {step: hindsight.files(step.spellings[0]) for step in tested}
        self._all_files = {file for files in self._files.values() for file in files}
        self._stored_changes = {step: hindsight.stored_changes(step) for step in tested}
        self._timings: dict[Step, Timing] = {}

    def history(self, unseen: set[str]) -> ClaimHistory:
        """The claim's history. `unseen` are results that git ignores and has no record of."""
        checks = [
            self._check_history(check, evaluated, bool(evaluated.files & unseen))
            for check, evaluated in self._checks.items()
        ]
        return ClaimHistory(checks, list(self._notes()), self._moved())

    def _check_history(
        self, check: Standing, evaluated: EvaluatedCheck, is_unseen: bool
    ) -> CheckHistory:
        changes = []
        for step in check.step.chain():
            if step.previous and not self._timing(step).is_early:
                changes.append(self._change(step.previous, step))
            changes += self._stored_changes.get(step, [])
        baseline = self._baseline(check.step)
        is_restored = self._is_restored(check) and not self._stored_changes.get(check.step)
        return CheckHistory(
            evaluated.name,
            self._origin(baseline, is_unseen),
            baseline.commit,
            changes,
            is_restored,
            self._hindsight.has_untracked_bound(evaluated),
        )

    def _origin(self, step: Step, is_unseen: bool) -> Timing | Obstacle:
        timing = self._timing(step)
        if is_unseen and step.commit.id and not timing.follows_result:
            return Obstacle.UNTRACKED_RESULTS
        if step.follows_broken and not step.previous and not timing.is_early:
            return Obstacle.UNREADABLE_VERSION
        return timing

    def _notes(self) -> Iterator[str]:
        for step in self._scope.step.chain():
            if step.previous and self._timing(step).follows_run:
                yield sentences.told(self._change(step.previous, step), sentences.SCOPE_SUBJECT)
        last_forms = {step.first: step for step in self._steps if step.first not in self._current}
        for step in last_forms.values():
            if step.ended and not self._end_timing(step, step.ended).is_early:
                subject = sentences.check_subject(self._names[step])
                yield sentences.removal(self._removal(step, step.ended), subject)
        for version, mended in self._trail.broken.items():
            if self._chronology.timing(mended, self._all_files, is_change=False).follows_result:
                yield sentences.unreadable(version.commit)

    def _moved(self) -> list[str]:
        """The grounds for "bound moved". Each check counts once, in its most adverse form."""
        reliefs: dict[Step, Relief] = {}
        for step in self._steps:
            for relief in self._reliefs(step):
                known = reliefs.get(step.first)
                if relief.is_real and (not known or relief.was_failed_part > known.was_failed_part):
                    reliefs[step.first] = relief
        rescoping = self._rescoping()
        if not (reliefs or rescoping):
            return []
        checks, scope = list(self._checks.values()), Scope(self._scope.definition[SCOPE])
        return grounds_for_moved(list(reliefs.values()), checks, scope, rescoping)

    def _reliefs(self, step: Step) -> Iterator[Relief]:
        """Each late event that ended this form or moved its stored bound."""
        check = self._current.get(step.first)
        today = self._checks[check] if check else None
        name = today.name if today else self._names[step]
        events: list[CheckChange | CheckRemoval] = [*self._stored_changes.get(step, [])]
        if step.ended and self._end_timing(step, step.ended).follows_run:
            if check is None and not self._was_filled_in(step):
                events.append(self._removal(step, step.ended))
            elif check and step.is_tested and not self._is_taken_back(step, check):
                events.append(self._change(step, check.step))
        for event in events:
            outcome = event.earlier.outcome if event.earlier else Outcome.NOT_RUN
            if outcome:
                yield Relief(name, event, Role(step.definition["role"]), outcome, today)

    def _rescoping(self) -> CheckChange | None:
        """A change to or from `proxy` that came after all the results, and not with new ones."""
        today = self._scope.step
        if self._is_restored(self._scope):
            return None
        reads = [check.files for check in self._checks.values() if check.files]
        for step in today.chain()[:-1]:
            scopes = (step.definition[SCOPE], today.definition[SCOPE])
            if step.ended and reads and scopes.count(Scope.PROXY) == 1:
                timings = (self._chronology.timing(step.ended, f, is_change=False) for f in reads)
                if all(timing is Timing.AFTER for timing in timings):
                    return self._change(step, today)
        return None

    def _change(self, old: Step, new: Step) -> CheckChange:
        return CheckChange(
            new.commit,
            self._timing(new),
            differences(old.spellings[-1].definition, new.definition),
            self._hindsight.outcome(old) if old.is_tested else None,
            removed=new.previous.ended if new.previous and new.was_absent else None,
        )

    def _removal(self, step: Step, commit: Commit) -> CheckRemoval:
        earlier = self._hindsight.outcome(step) if step.is_tested else None
        return CheckRemoval(commit, self._end_timing(step, commit), step.definition, earlier)

    def _was_filled_in(self, step: Step) -> bool:
        """Whether an `untested` part was removed by a commit that added a tested one."""
        return not step.is_tested and any(
            new.commit == step.ended and not new.previous and new.definition["role"] == Role.CLAIM
            for new in self._files
        )

    def _is_taken_back(self, step: Step, check: Standing) -> bool:
        """Whether today's check is this form again, or has returned to a tested baseline."""
        if self._trail.is_alike(step.spellings[-1], check):
            return True
        return check.step.is_tested and step in check.step.chain() and self._is_restored(check)

    def _is_restored(self, check: Standing) -> bool:
        baseline = self._baseline(check.step)
        return baseline is not check.step and self._trail.is_alike(baseline.spellings[-1], check)

    def _baseline(self, step: Step) -> Step:
        """The form that a check had at its first run, or else the one in which it was added."""
        baseline = step.first
        for each in step.chain():
            if not self._is_late(each):
                baseline = each
            elif each.is_tested or _is_change(each):
                break
        return baseline

    def _is_late(self, step: Step) -> bool:
        timing = self._timing(step)
        return timing.follows_run if _is_change(step) else timing.follows_result

    def _timing(self, step: Step) -> Timing:
        """When a form was committed, against its own results and the previous form's.

        A check that was late once stays late, even if it turns to a result that is yet to come.
        """
        if step not in self._timings:
            files, previous = self._results(step), step.previous
            if previous and _is_change(step):
                files = files | self._results(previous)
            timing = self._chronology.timing(step.commit, files, is_change=_is_change(step))
            if previous and previous.is_tested and self._is_late(previous):
                timing = timing if timing.follows_run else self._timing(previous)
            self._timings[step] = timing
        return self._timings[step]

    def _end_timing(self, step: Step, ended: Commit) -> Timing:
        """When a form ended: by the check's own results if changed, by the claim's if removed."""
        files = set(self._results(step) if step.first in self._current else self._all_files)
        for successor in self._steps:
            if successor.previous is step:
                files |= self._results(successor)
        return self._chronology.timing(ended, files, is_change=step.is_tested)

    def _results(self, step: Step) -> set[str]:
        """The files that date a form. One that reads none is dated by all the claim's."""
        return self._files.get(step, self._all_files)


def _is_change(step: Step) -> bool:
    """Whether a form replaced a tested one. To test an `untested` part counts as adding a check."""
    return step.previous is not None and (step.previous.is_tested or step.is_scope)

"""Following each check through the versions of its claim."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

from site_builder.logbook.checks.definition import Definition
from site_builder.logbook.history.commits import Commit
from site_builder.logbook.history.meaning import Meaning
from site_builder.logbook.history.versions import SCOPE, UNTESTED, Version
from site_builder.logbook.likeness import paired


@dataclass(eq=False)
class CheckForm:
    """One form of a check, or of the scope, from the commit that gave it that form."""

    commit: Commit
    definition: Definition
    previous: "CheckForm | None" = None  # the form that it replaced
    was_absent: bool = False  # The check had been removed, and came back in this form.
    follows_broken: bool = False  # It may be older: the version before it cannot be read.
    ended: Commit | None = None  # the commit that changed or removed it
    spellings: list["CheckVersion"] = field(default_factory=list)  # each way it was written

    def __post_init__(self) -> None:
        self.first: CheckForm = self.previous.first if self.previous else self

    @property
    def is_scope(self) -> bool:
        return SCOPE in self.definition

    @property
    def is_tested(self) -> bool:
        """Whether it reads results, which the scope and an `untested` part do not."""
        return not self.is_scope and UNTESTED not in self.definition

    def chain(self) -> list["CheckForm"]:
        """The check's forms, from its first to this one."""
        forms = [self]
        while forms[-1].previous:
            forms.append(forms[-1].previous)
        return forms[::-1]


@dataclass(frozen=True, eq=False)
class CheckVersion:
    """A check, or the scope, as it stands in one version of its claim."""

    name: str
    definition: Definition
    form: CheckForm  # its form, which it shares with other versions until it is changed
    version: Version
    position: int  # among the version's checks

    @property
    def text(self) -> str:
        """All its expressions."""
        return " ".join(self.definition.values())


class CheckLineage:
    """Each check of a claim, traced from the claim's first version to `today`'s.

    A check is recognised through renaming, rewriting, reordering, removal and return. `renamed`
    gives an earlier expression today's names for the results. `resolution` gives the cells and the
    bound to which a check resolves, or None.
    """

    def __init__(
        self,
        today: Version,
        renamed: Callable[[str], str],
        meaning: Callable[[Definition], Meaning],
        resolution: Callable[[CheckVersion], Hashable],
    ) -> None:
        self.checks: dict[Version, list[CheckVersion]] = {}  # Of the versions that can be read.
        self.broken: dict[Version, Commit] = {}  # The others, each with the commit that mended it.
        self._meaning, self._resolution = meaning, resolution
        self._removed: list[CheckVersion] = []
        readable: dict[Version, list[Version]] = {}  # The nearest readable ones, at or before each.
        for version in today.lineage():
            parents = list(dict.fromkeys(each for p in version.parents for each in readable[p]))
            broken = [parent for parent in version.parents if parent.stated is None]
            self.broken |= dict.fromkeys(broken, version.commit)
            readable[version] = parents if version.stated is None else [version]
            if version.stated is not None:
                checks = []
                for position, (name, definition) in enumerate(version.stated):
                    if version is not today:
                        definition = {key: renamed(text) for key, text in definition.items()}
                    form = CheckForm(version.commit, definition, follows_broken=bool(broken))
                    checks.append(CheckVersion(name, definition, form, version, position))
                self._add(version, checks, [self.checks[parent] for parent in parents])

    def is_alike(self, first: CheckVersion, second: CheckVersion) -> bool:
        """Whether two checks say the same, or read the same cells against the same bound."""
        one, other = first.definition, second.definition
        if one == other or self._meaning(one) == self._meaning(other):
            return True
        resolved = self._resolved(first)
        return resolved is not None and resolved == self._resolved(second)

    def _add(
        self, version: Version, checks: list[CheckVersion], parents: list[list[CheckVersion]]
    ) -> None:
        likenesses: list[Callable[[CheckVersion], Hashable]] = [
            lambda check: check.form.is_scope,
            lambda check: (check.name, *check.definition.items()),
            lambda check: frozenset(self._meaning(check.definition).items()),
            lambda check: check.name,
            self._measured,
            self._resolved,
        ]
        partners: dict[CheckVersion, list[CheckVersion]] = {check: [] for check in checks}
        for old in parents:
            for was, now in paired(old, checks, likenesses):
                if was and now:
                    partners[now].append(was)
                elif was:
                    self._removed.append(was)
        alive = {was.form.first for each in partners.values() for was in each}
        gone = {was.form.first: was for was in self._removed if was.form.first not in alive}
        new = [check for check in checks if not partners[check]]
        for was, now in paired(list(gone.values()), new, likenesses):
            if was and now:
                partners[now].append(was)
                now.form.was_absent = True
        self.checks[version] = [self._joined(check, partners[check]) for check in checks]
        _end([was for old in parents for was in old], self.checks[version], version.commit)

    def _joined(self, check: CheckVersion, partners: list[CheckVersion]) -> CheckVersion:
        """The check with its earlier forms. A merge follows the branch that had its form."""
        same = (was.form for was in partners if self.is_alike(was, check))
        previous = partners[0].form if partners else None
        form = next(same, None) or replace(check.form, previous=previous)
        check = replace(check, form=form)
        if not form.spellings or form.spellings[-1].definition != check.definition:
            form.spellings.append(check)
        return check

    def _resolved(self, check: CheckVersion) -> Hashable:
        return self._resolution(check) if check.form.is_tested else None

    def _measured(self, check: CheckVersion) -> Hashable:
        keys = self._meaning(check.definition)
        return (keys["value"], keys.get("for_each")) if "value" in keys else None


def _end(old: list[CheckVersion], new: list[CheckVersion], commit: Commit) -> None:
    """Note the forms that a commit changed or removed."""
    carried = {check.form for check in new}
    for form in (check.form for check in old if check.form not in carried):
        form.ended = form.ended or commit
    for form in carried:
        # A form that one branch still carries may have ended on another. Only a return revives it.
        if form.ended and form.ended.is_in(commit.ancestry):
            form.ended = None

"""Following each check through the versions of its claim."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from site_builder.logbook.checks.definition import Definition
from site_builder.logbook.history.commits import Commit
from site_builder.logbook.history.meaning import LET, meaning
from site_builder.logbook.history.versions import SCOPE, Stated, Version
from site_builder.logbook.likeness import paired


@dataclass(eq=False)
class Step:
    """One form of a check, or of the scope, from the commit that gave it that form."""

    commit: Commit
    definition: Definition
    previous: "Step | None"  # the form that it replaced
    is_first_seen: bool = False  # It may be older: the version before it cannot be read.
    ended: Commit | None = None  # the commit that changed or removed it

    def __post_init__(self) -> None:
        self.first: Step = self.previous.first if self.previous else self

    def chain(self) -> list["Step"]:
        """The check's forms, from its first to this one."""
        steps = [self]
        while steps[-1].previous:
            steps.append(steps[-1].previous)
        return steps[::-1]


@dataclass(frozen=True, eq=False)
class Standing:
    """A check, or the scope, as it stands in one version of its claim."""

    name: str
    definition: Definition
    step: Step  # its form, which it shares with other versions until it is changed
    version: Version
    position: int  # among the version's checks


@dataclass
class Trail:
    """What `follow` finds in the versions of one claim."""

    standing: dict[Version, list[Standing]] = field(default_factory=dict)
    replaced: dict[Version, Commit] = field(default_factory=dict)  # Also those that cannot be.


def is_alike(first: Definition, second: Definition) -> bool:
    """Whether two definitions say the same, however they are spelt."""
    return first == second or meaning(first) == meaning(second)


def differences(old: Definition, new: Definition) -> list[tuple[str, str, str]]:
    """Each key that differs, with its old and its new text. A key that is not given has ""."""
    was, now = meaning(old), meaning(new)
    return [
        (key, old.get(key, ""), new.get(key, ""))
        for key in old | new
        if old.get(key) != new.get(key) and (key.startswith(LET) or was.get(key) != now.get(key))
    ]


_SAME_CHECK: list[Callable[[Standing], Hashable]] = [
    lambda check: SCOPE in check.definition,
    lambda check: (check.name, *check.definition.items()),
    lambda check: frozenset(meaning(check.definition).items()),
    lambda check: check.name,
    lambda check: (
        "value" in check.definition
        and tuple(map(meaning(check.definition).get, ("value", "for_each")))
    ),
]


def follow(today: Version, renamed: Callable[[str], str]) -> Trail:
    """Trace each check from the first version of its claim to `today`'s.

    A check is recognised through renaming, reordering, removal and return. `renamed` gives an
    earlier expression today's names for the results.
    """
    trail = Trail()
    readable: dict[Version, list[Version]] = {}  # The nearest that are, at or before each.
    removed: list[Standing] = []
    for version in today.lineage():
        parents = list(dict.fromkeys(each for p in version.parents for each in readable[p]))
        broken = [parent for parent in version.parents if parent.stated is None]
        trail.replaced |= dict.fromkeys([*broken, *parents], version.commit)
        readable[version] = parents if version.stated is None else [version]
        if version.stated is None:
            continue
        checks = [
            _fresh(version, position, stated, renamed if version is not today else str)
            for position, stated in enumerate(version.stated)
        ]
        partners: dict[Standing, list[Standing]] = {check: [] for check in checks}
        earlier = [trail.standing[parent] for parent in parents]
        for old in earlier:
            for was, now in paired(old, checks, _SAME_CHECK):
                if was and now:
                    partners[now].append(was)
                elif was:
                    removed.append(was)
        alive = {was.step.first for each in partners.values() for was in each}
        new = [check for check in checks if not partners[check]]
        gone = {was.step.first: was for was in removed if was.step.first not in alive}
        for was, now in paired(list(gone.values()), new, _SAME_CHECK):
            if was and now:
                partners[now].append(was)
        trail.standing[version] = [_joined(c, partners[c], bool(broken)) for c in checks]
        _end([was for old in earlier for was in old], trail.standing[version], version.commit)
    return trail


def _fresh(
    version: Version, position: int, stated: Stated, renamed: Callable[[str], str]
) -> Standing:
    keys = {key: renamed(text) for key, text in stated.definition.items()}
    return Standing(stated.name, keys, Step(version.commit, keys, None), version, position)


def _joined(check: Standing, partners: list[Standing], follows_broken: bool) -> Standing:
    """The check, linked to its earlier forms. A merge continues the branch whose form it has."""
    same = (was.step for was in partners if is_alike(was.definition, check.definition))
    step = next(same, None) or Step(
        check.version.commit,
        check.definition,
        partners[0].step if partners else None,
        is_first_seen=follows_broken,
    )
    return Standing(check.name, check.definition, step, check.version, check.position)


def _end(old: list[Standing], new: list[Standing], commit: Commit) -> None:
    carried = {check.step for check in new}
    for step in (check.step for check in old if check.step not in carried):
        step.ended = step.ended or commit
    for step in carried:
        # What one branch still carries, another may have ended. Only a return undoes that.
        if step.ended and step.ended.is_in(commit.ancestry):
            step.ended = None

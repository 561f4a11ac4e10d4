"""Several challengers against one A, with the chance that any noise ships held at α."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from claimbook._support import BadInput
from claimbook.gate.judging import run_gate
from claimbook.gate.result import FORMAT, Result
from claimbook.gate.sample import paired_scores
from claimbook.gate.settings import Settings
from claimbook.gate.verdict import GateVerdict

_PRECEDENCE = (GateVerdict.SHIP, GateVerdict.CANNOT_TELL, GateVerdict.NOISE)


@dataclass(frozen=True, kw_only=True)
class Contest:
    """The verdict on several challengers together, and on each."""

    verdict: GateVerdict  # SHIP if any challenger ships, and NOISE only if all are noise
    best: str | None  # of those that ship, the one with the largest gain
    alpha: float  # for all together
    challengers: dict[str, Result]  # each judged at its share of alpha
    notices: list[str]

    def with_notices(self, notices: list[str]) -> "Contest":
        """A copy, with these before its own."""
        return replace(self, notices=[*notices, *self.notices])

    def document(self) -> dict[str, Any]:
        """Ready for JSON."""
        each = [{"name": name, **result.document()} for name, result in self.challengers.items()]
        return {"format": FORMAT, **vars(self), "challengers": each}


def run_contest(
    labels: ArrayLike,
    a: ArrayLike,
    challengers: Mapping[str, ArrayLike],
    *,
    names: Sequence[str] | None = None,
    folds: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    settings: Settings | None = None,
) -> Contest:
    """As `run_gate`, for each named challenger. They share α equally, by Bonferroni's rule.

    That holds however they depend on one another, and whichever of them are truly better.
    """
    settings = settings or Settings()
    each = settings.shared_by(len(challengers))
    # With A as its own challenger, so that no challenger is blamed for what they all share.
    paired_scores(labels, a, a, each, folds=folds, groups=groups)
    cases, targets = np.shape(labels)
    each.check_size(cases, targets, len(challengers))
    results = {}
    for name, b in challengers.items():
        try:
            results[name] = run_gate(
                labels, a, b, names=names, folds=folds, groups=groups, settings=each
            )
        except BadInput as error:
            raise BadInput(f"With {name!r} as b: {error}") from None
    gains = {name: r.gain for name, r in results.items() if r.verdict is GateVerdict.SHIP}
    verdicts = [result.verdict for result in results.values()]
    return Contest(
        verdict=min(verdicts, key=_PRECEDENCE.index),
        best=max(gains, key=gains.__getitem__, default=None),
        alpha=settings.alpha,
        challengers=results,
        notices=[],
    )

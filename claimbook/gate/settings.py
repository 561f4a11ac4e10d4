"""The gate's settings, and the largest job that it accepts."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal

from scipy.special import ndtri

from claimbook._support import BadInput
from claimbook.gate.metrics import METRICS, Metric, capped_squared_error

MAX_CASES = 100_000
MAX_TARGETS = 2_000
MAX_RESAMPLES = 10_000
MAX_DRAWS = 100_000
MAX_HELD = 10**8  # cases × resamples, and cases × draws: these set the memory
# Cases × targets × resamples × draws × challengers, by null or by metric.
MAX_WORK = {"gaussian": 10**11, "average-precision": 10**10}
MAX_OTHER_WORK = 10**12
LARGEST = 1e70  # The variance of squared errors takes fourth powers.
CHOICES = {
    "null": ("combined", "permutation", "influence", "gaussian"),
    "metric": tuple(METRICS),
    "blend": ("swap", "rank"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `claimbook gate`, which the manual explains."""

    null: Literal["combined", "permutation", "influence", "gaussian"] = "combined"
    metric: str = "auc"
    cap: float | None = None  # the largest error that counts, for squared error
    blend: Literal["swap", "rank"] = "swap"
    resamples: int = 400
    draws: int = 1000  # of the null
    swap_share: float = 0.9
    alpha: float = 0.05
    claimed_gain: float = 0.002
    null_auc: float = 0.87
    null_correlation: float = 0.95
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("resamples", "draws", "seed"):
            if not isinstance(value := getattr(self, name), Integral):
                raise BadInput(f"{name} must be an integer, not {value!r}.")
        rules = {
            **{
                key: (getattr(self, key) in all_, " or ".join(all_))
                for key, all_ in CHOICES.items()
            },
            "cap": (
                self.cap is None or 1 / LARGEST < self.cap < LARGEST,
                "a finite number above 0",
            ),
            "resamples": (10 <= self.resamples <= MAX_RESAMPLES, f"from 10 to {MAX_RESAMPLES:,}"),
            "alpha": (0 < self.alpha < 1, "between 0 and 1"),
            "draws": (
                0 < self.draws <= MAX_DRAWS and 1 / (1 + self.draws) <= self.alpha,
                f"from 1/alpha − 1 (or nothing could ship) to {MAX_DRAWS:,}",
            ),
            "swap_share": (0 < self.swap_share <= 1, "above 0 and at most 1"),
            "claimed_gain": (0 <= self.claimed_gain < math.inf, "0 or more"),
            "null_auc": (0 < self.null_auc < 1, "between 0 and 1"),
            "null_correlation": (-1 <= self.null_correlation < 1, "at least −1 and below 1"),
            "seed": (self.seed >= 0, "0 or more"),
        }
        for name, (valid, allowed) in rules.items():
            if not valid:
                value = getattr(self, name)
                raise BadInput(f"{name.replace('_', '-')} must be {allowed}, not {value}.")
        if self.null == "gaussian" and (self.metric, self.blend) != ("auc", "swap"):
            raise BadInput("The Gaussian null is for swaps that are judged by AUC.")
        if self.cap is not None and self.has_classes:
            raise BadInput("cap is for squared error only.")
        if self.blend == "rank" and self.measure.is_loss:
            raise BadInput(f"An average of ranks has no {self.measure.title}.")

    @property
    def measure(self) -> Metric:
        return METRICS[self.metric] if self.cap is None else capped_squared_error(self.cap)

    @property
    def is_combined(self) -> bool:
        """Whether a gain must pass every test that applies, and not one chosen null."""
        return self.null == "combined"

    @property
    def has_classes(self) -> bool:
        return METRICS[self.metric].is_binary

    @property
    def needs_probabilities(self) -> bool:
        return self.measure.is_binary and self.measure.is_loss

    @property
    def swap_errors(self) -> float:
        """How many standard errors above zero an edge is when it wins the swap share."""
        return float(ndtri(min(self.swap_share, 1 - 1 / (1 + self.resamples))))

    def shared_by(self, challengers: int) -> "Settings":
        """The settings for each of so many, with an equal part of α."""
        if challengers < 1:
            raise BadInput("There is no challenger.")
        if 1 / (1 + self.draws) > self.alpha / challengers:
            needed = math.ceil(challengers / self.alpha)
            raise BadInput(f"draws must be {needed:,} or more for {challengers} challengers.")
        return replace(self, alpha=self.alpha / challengers)

    def check_size(self, cases: int, targets: int, challengers: int = 1) -> None:
        work = cases * targets * self.resamples * self.draws * challengers
        most_work = MAX_WORK.get(self.null) or MAX_WORK.get(self.metric, MAX_OTHER_WORK)
        job = "cases × targets × resamples × draws" + (" × challengers" if challengers > 1 else "")
        sizes = {
            "labelled cases": (cases, MAX_CASES),
            "targets": (targets, MAX_TARGETS),
            "cases × resamples": (cases * self.resamples, MAX_HELD),
            "cases × draws": (cases * self.draws, MAX_HELD),
            job: (work, most_work),
        }
        for name, (size, limit) in sizes.items():
            if size > limit:
                raise BadInput(f"Too many {name}: {size:,}, past the limit of {limit:,}.")

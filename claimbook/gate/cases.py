"""From a user's files, or from the demo, to the arrays that the gate judges."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from claimbook._case_table import CaseTable, fold, parse_number, read_table
from claimbook._support import BadInput, listing
from claimbook.gate import columns
from claimbook.gate.auc import Floats
from claimbook.gate.columns import FOLD
from claimbook.gate.grouping import describes_cases, find_groups
from claimbook.gate.metrics import Labels
from claimbook.gate.sample import usable_targets
from claimbook.gate.settings import LARGEST, Settings
from claimbook.gate.simulation import FINDINGS, gaussian_pair, simulated_labels


@dataclass(frozen=True, kw_only=True)
class Files:
    """The user's files, and any columns that they have named."""

    gold: Path
    predictions: Sequence[Path]  # A's, and then each challenger's
    folds: Path | None = None
    id_column: str | None = None
    targets: Sequence[str] | None = None
    score: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class Cases:
    """Arrays of (cases, targets), with what was noticed in reading them."""

    names: Sequence[str]
    labels: Labels
    scores: Sequence[Floats]  # A's, and then each challenger's
    folds: Floats | None = None
    groups: Sequence[str] | None = None
    notices: list[str] = field(default_factory=list)
    grouping_notices: list[str] = field(default_factory=list)  # of groups that were not named


def read_cases(files: Files, settings: Settings) -> Cases:
    """Cases come sorted by ID and targets by name, whatever their order in the files."""
    gold = read_table(files.gold, key=files.id_column)
    reserved = {FOLD, fold(files.group or FOLD)}
    key = files.id_column or columns.default_id(gold, files.predictions[0])
    reserved.add(fold(key))
    predictions = [read_table(path, key=key) for path in files.predictions]
    names = _targets(gold, predictions, reserved, files, settings)
    ids = _labelled_ids(gold, key, names)
    settings.check_size(len(ids), len(names), len(predictions) - 1)

    whole, gold, notices = gold, gold.select(key, ids), []
    labels = _labels(gold, names, settings)
    predictions = [table.select(key, ids) for table in predictions]
    scores, used = [], reserved | set(map(fold, names))
    for table in predictions:
        if files.score and files.score in table:
            chosen = [files.score]
        else:
            chosen, said = columns.score_columns(table, gold, names, reserved)
            notices += said
        scores.append(_numbers(table, chosen, settings))
        used |= set(map(fold, chosen))
    tables, folds = [gold, *predictions], None
    if files.folds:
        tables.append(read_table(files.folds, key=key).select(key, ids))
        folds = _folds(tables[-1])
    cases = Cases(names, labels, scores, folds)
    if files.group:
        groups = ids if fold(files.group) == fold(key) else _groups(tables, files.group)
        cases, grouping = replace(cases, groups=groups), [files.group]
    else:
        cases, grouping = _grouped(cases, _unused(gold, tables[1:], used), key, settings)
    known = whole.header if files.targets else [key, *grouping, *names]
    return replace(cases, notices=[*_left_out(whole, known, len(ids), settings), *notices])


def demo_cases(edge: float, settings: Settings) -> Cases:
    """A simulated pair at the Gaussian null's settings, with B better by `edge` on every target."""
    auc = settings.null_auc
    if not 0 < auc + edge < 1:
        raise BadInput(f"The demo's edge must keep B's AUC ({auc:g} + {edge:g}) between 0 and 1.")
    if settings.measure.is_loss:
        raise BadInput(
            "The demo's scores are not probabilities, so it takes no loss as its metric."
        )
    labels, rng = simulated_labels(), np.random.default_rng([settings.seed, 1])
    pair = gaussian_pair(labels, rng, auc=auc, correlation=settings.null_correlation, edge=edge)
    notice = f"Demo: labels and scores are simulated, and B's true edge is {edge:g}."
    return Cases(FINDINGS, labels, pair, notices=[notice])


def _targets(
    gold: CaseTable,
    predictions: list[CaseTable],
    reserved: set[str],
    files: Files,
    settings: Settings,
) -> list[str]:
    if files.targets:
        names = columns.named_targets(gold, files.targets)
    else:
        find = columns.class_targets if settings.has_classes else columns.number_targets
        names = find(gold, predictions, reserved)
    if files.score:
        if len(names) > 1:
            raise BadInput(
                f"--score is for one target. Choose it with --targets: {listing(names)}."
            )
        if not any(files.score in table for table in predictions):
            predictions[0].require([files.score])
    return sorted(names, key=columns.natural_order)


def _left_out(gold: CaseTable, known: list[str], cases: int, settings: Settings) -> Iterator[str]:
    used = set(map(fold, known))
    if unused := [column for column in gold.header if fold(column) not in used]:
        has_none = settings.has_classes and not any(columns.are_labels(gold, c) for c in unused)
        kind = "without 0/1 labels" if has_none else "that are not scored"
        yield f"Left out columns {kind}: {listing(map(repr, sorted(unused)))}."
    if cases < len(gold):
        yield f"Left out {len(gold) - cases:,} of {len(gold):,} rows as unlabelled."


def _labelled_ids(gold: CaseTable, key: str, names: Sequence[str]) -> list[str]:
    labelled, ids = ~gold.blank(names).all(axis=1), np.array(gold.text(key), dtype=object)
    gold.refuse((labelled & (ids == ""))[:, None], [key], "a labelled row has no ID")
    if not labelled.any():
        raise BadInput(f"{gold.name}: no row is labelled.")
    return sorted(ids[labelled])


def _labels(gold: CaseTable, names: list[str], settings: Settings) -> Labels:
    gold.refuse(gold.blank(names), names, "a labelled case needs every label")
    if not settings.has_classes:
        return _numbers(gold, names, settings)
    labels = np.array([list(map(parse_number, gold.text(name))) for name in names]).T
    gold.refuse((labels != 0) & (labels != 1), names, "a label is not 0 or 1")
    return np.asarray(labels == 1)


def _numbers(table: CaseTable, names: list[str], settings: Settings) -> Floats:
    scores = table.numbers(names)
    if settings.measure.is_loss:
        table.refuse(abs(scores) > LARGEST, names, "too large to square")
    if settings.needs_probabilities:
        problem = f"{settings.measure.title} needs probabilities, from 0 to 1"
        table.refuse((scores < 0) | (scores > 1), names, problem)
    return scores


def _folds(table: CaseTable) -> Floats:
    folds = table.numbers([FOLD])
    table.refuse(folds % 1 != 0, [FOLD], "a fold is not a whole number")
    if np.unique(folds % 2).size < 2:
        raise BadInput(f"{table.name}: the labelled cases need both even and odd folds.")
    return folds[:, 0]


def _unused(gold: CaseTable, others: list[CaseTable], used: set[str]) -> dict[str, list[str]]:
    """The cells of each other column that may describe the cases, from the first file with it."""
    names = {fold(name): name for table in reversed([gold, *others]) for name in table.header}
    unused = {}
    for name in (name for folded, name in names.items() if folded not in used):
        holders = [gold] if name in gold else [table for table in others if name in table]
        versions = [table.text(name) for table in holders]
        if describes_cases(name, versions):
            unused[name] = versions[0]
    return unused


def _grouped(
    cases: Cases, unused: dict[str, list[str]], key: str, settings: Settings
) -> tuple[Cases, list[str]]:
    """By the unused columns that tie rows together, and their names."""
    if not unused:
        return cases, []
    usable = usable_targets(cases.labels, settings)
    labels, a, *challengers = (array[:, usable] for array in (cases.labels, *cases.scores))
    influences = np.hstack([settings.measure.all_influences(labels, a, b) for b in challengers])
    chosen, groups = find_groups(unused, influences)
    if not chosen:
        return cases, []
    notice = (
        f"Rows that share a value of {listing(map(repr, chosen))} count as one group. To choose "
        f"another column, give --group. If every row is independent, name {key!r} there."
    )
    return replace(cases, groups=list(map(str, groups)), grouping_notices=[notice]), chosen


def _groups(tables: list[CaseTable], column: str) -> list[str]:
    """From the first file that has the column."""
    table = next((table for table in tables if column in table), tables[0])
    table.refuse(table.blank([column]), [column], "a labelled case has no group")
    return table.text(column)

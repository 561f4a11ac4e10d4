"""Claim 6's trainings: the whole pipeline on one phantom, for each of its recipes and seeds.

The submissions are stored as they are. `planted.py` scores them.
"""

import logging
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import joblib
import numpy as np

from claimbook import write_json
from claimbook._case_table import read_table
from claimbook._support import checkpoints, jobs
from experiments.knee.dicom.cache import prepare
from experiments.knee.findings import FINDINGS
from experiments.knee.folder import read_studies, read_test_ids, read_training_set
from experiments.knee.phantom.cohort import write_phantom
from experiments.knee.pipeline import Outcome, run
from experiments.knee.scoring import Floats, macro_auc
from experiments.knee.settings import Preparation, Resources, Training

PHANTOM_SEED = 2026
# Seeds 2026 to 2028 left the checks on the side undecided. These eight are all new.
SEEDS = tuple(range(3001, 3009))
STUDIES, TEST_STUDIES, MATRIX = 2000, 500, 112
# Ten times the notebook's rates. With so few steps, its own learnt little in a pilot on seed 1.
# Five epochs keep a CPU's run short. Batches of 20 give as many steps as eight epochs of 32.
TRAINING = Training(epochs=5, batch=20, rate=1.5e-3, new_layer_rate=6e-3)
DEFAULT = Preparation(size=96)
RECIPES = {
    "default": DEFAULT,
    "unsided": replace(DEFAULT, normalise_side=False),
    "cropped": replace(DEFAULT, crop_mm=130),
}
# No check reads the crop, so it is trained on the first seed only, for the blend gate to judge.
ON_EVERY_SEED = ("default", "unsided")
OUT = Path("outputs/knee")


def main() -> None:
    keys = [*product(SEEDS[:1], RECIPES), *product(SEEDS[1:], ON_EVERY_SEED)]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        data = scratch / "phantom"
        truth = write_phantom(
            data, STUDIES, test_studies=TEST_STUDIES, matrix=MATRIX, seed=PHANTOM_SEED
        )
        parts = read_training_set(data).studies, read_studies(data, "test", read_test_ids(data))
        for studies, preparation in product(parts, RECIPES.values()):
            prepare(studies, preparation, scratch / "cache")  # once, for all seeds
        # One thread a training, so that the number of cores does not move the results.
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            done = joblib.Parallel(max(jobs(), 2))(
                joblib.delayed(_train)(scratch, checkpoints() or scratch, *key) for key in keys
            )
    results = dict(zip(keys, done, strict=True))

    first = {recipe: results[SEEDS[0], recipe][0] for recipe in RECIPES}
    trainings = [
        {"recipe": recipe, "seed": seed, "macro": macro_auc(truth.test, submission)}
        | {key: outcome.summary[key] for key in ("preparation", "hardware", "shrunk", "seconds")}
        for (seed, recipe), (outcome, submission) in results.items()
    ]
    write_json(OUT / "phantom.json", {"run": first["default"].summary, "trainings": trainings})
    by_recipe = {recipe: [results[seed, recipe][1] for seed in SEEDS] for recipe in ON_EVERY_SEED}
    np.savez_compressed(
        OUT / "phantom_submissions.npz",
        allow_pickle=False,
        seeds=SEEDS,
        truth=truth.test,
        **by_recipe,
    )
    expert = first["default"].expert
    rows = ~np.isnan(expert).any(axis=1)
    scores = {recipe: first[recipe].held_out[rows].round(4) for recipe in ("default", "cropped")}
    write_json(OUT / "phantom_experts.json", {"labels": expert[rows].astype(int), **scores})
    pictures = first["default"].pictures
    np.savez_compressed(OUT / "phantom_pictures.npz", allow_pickle=False, **pictures)


def _train(scratch: Path, kept: Path, seed: int, recipe: str) -> tuple[Outcome, Floats]:
    """One run and its submission. An interrupted experiment finds the finished ones in `kept`."""
    name = f"{recipe}-{seed}"
    saved = kept / f"{name}.joblib"
    if not saved.exists():
        logging.basicConfig(format=f"{name}: %(message)s", force=True)
        logging.getLogger("experiments").setLevel(logging.INFO)
        out, training = scratch / name, replace(TRAINING, seed=seed)
        settings = RECIPES[recipe], training, Resources(workers=1)
        outcome = run(scratch / "phantom", out, *settings, cache=scratch / "cache")
        submission = read_table(out / "submission.csv").numbers(FINDINGS)
        kept.mkdir(parents=True, exist_ok=True)
        joblib.dump((outcome, submission), unfinished := saved.with_suffix(".part"))
        unfinished.replace(saved)
    result: tuple[Outcome, Floats] = joblib.load(saved)
    return result


if __name__ == "__main__":
    main()

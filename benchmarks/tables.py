"""`claimbook check` on a large CSV file, against plain pandas doing the same in its own process.

The table is made up. It has 8 columns, and a row for each model, setting and case.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

REPEATS, ROWS = 5, 1_000_000
TARGET_MEAN, TARGET_PIPELINE, TARGET_GROWTH = 3, 5, 12

# In a process of its own, since a child's peak memory starts from its parent's.
WRITE = """
import sys, numpy as np, pandas as pd
rng, at = np.random.default_rng(0), np.arange(int(sys.argv[1]))
table = {"model": np.array(["new", "old"])[at % 2], "setting": at // 2 % 500, "case": at // 1000}
table["split"] = rng.choice(["train", "test"], at.size)
table |= {name: rng.uniform(size=at.size).round(6) for name in ("auc", "base", "loss", "seconds")}
pd.DataFrame(table).to_csv("outputs/t.csv", index=False)
"""
TEMPLATE = """---
checks:
  - name: It is large enough
    value: >-
      VALUE
    above: -1
limitations: [The table is made up.]
---
"""


class Job(NamedTuple):
    expression: str
    in_pandas: str


MEAN = Job(
    """results.t | where("row.model == 'new' and row.loss < 0.5") | mean("auc")""",
    "auc = t.auc[(t.model == 'new') & (t.loss < 0.5)]; print(auc.mean(), auc.sem())",
)
PIPELINE = Job(
    """results.t | derive(gain="row.auc - row.base")"""
    """ | summarise(by=["model", "setting"], gain="group | mean('gain')")"""
    """ | difference("gain", by="model", of=["new", "old"], on="setting")""",
    "means = t.assign(gain=t.auc - t.base).groupby(['model', 'setting']).gain.mean()\n"
    "gain = means['new'] - means['old']; print(gain.mean(), gain.sem())",
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def python(root: Path, *arguments: str) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=root, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: python {' '.join(arguments)}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(time.perf_counter() - started, usage.ru_maxrss / unit)


def write_logbook(root: Path, rows: int) -> None:
    python(root.parent, "-m", "claimbook", "new", root.name)
    for file in (*root.glob("templates/**/*.j2"), *root.glob("experiments/*.*")):
        file.unlink()
    (root / "official_claims.json").write_text(json.dumps(["It is large enough."]))
    (root / "outputs").mkdir(exist_ok=True)
    python(root, "-c", WRITE, str(rows))


def measure(root: Path, job: Job) -> tuple[Cost, Cost]:
    """The median costs of claimbook and of pandas, run in turn."""
    (root / "templates/claims/claim-1.md.j2").write_text(TEMPLATE.replace("VALUE", job.expression))
    script = f"import pandas as pd; t = pd.read_csv('outputs/t.csv')\n{job.in_pandas}"
    pairs = [
        (python(root, "-m", "claimbook", "check"), python(root, "-c", script))
        for _ in range(REPEATS)
    ]
    ours, theirs = (
        Cost(*map(statistics.median, zip(*side, strict=True))) for side in zip(*pairs, strict=True)
    )
    return ours, theirs


def report(name: str, ours: float, theirs: float, unit: str, target: float) -> None:
    verdict = "met" if ours <= target * theirs else "missed"
    figures = f"{ours:.3g} {unit} against {theirs:.3g} {unit}, {ours / theirs:.2f}x"
    print(f"{name}: {figures} (target {target}, {verdict})")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        large, small = Path(scratch, "large"), Path(scratch, "small")
        write_logbook(large, ROWS)
        write_logbook(small, ROWS // 10)
        ours, theirs = measure(large, MEAN)
        report("A filtered mean", ours.seconds, theirs.seconds, "s", TARGET_MEAN)
        report("Its peak memory", ours.megabytes, theirs.megabytes, "MB", TARGET_MEAN)
        ours, theirs = measure(large, PIPELINE)
        report("derive, summarise, difference", ours.seconds, theirs.seconds, "s", TARGET_PIPELINE)
        tenth, _ = measure(small, PIPELINE)
        report("Against a tenth of the rows", ours.seconds, tenth.seconds, "s", TARGET_GROWTH)


if __name__ == "__main__":
    main()

"""Building 10, 100 and 1,000 claims, against MkDocs on the same pages already rendered.

Each claim has its own template and result, and each study of ten has its own recorded run. No two
templates have the same text, so nothing that Jinja compiles is reused. The results are made up.
The logbook is a git repository: half of the checks are committed before their results and half with
them, and one in ten has its tolerance widened afterwards. Each build reads that history anew.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

REPEATS = {10: 5, 100: 5, 1000: 2}
STUDY = 10
TARGET_OVERHEAD, TARGET_GROWTH, TARGET_MB = 1.5, 12, 1024
CLAIMBOOK = (sys.executable, "-m", "claimbook")

TEMPLATE = r"""---
title: Error rate NUMBER
evidence: simulation
checks:
  - name: "Rate NUMBER stays at its level with {{ row.model }}"
    for_each: RESULT.cells
    value: row.rate
    at_most: RESULT.level
    tolerance: 25%
  - name: It stays there without the correction
    role: control
    value: RESULT.uncorrected
    at_most: RESULT.level
limitations:
  - "Only {{ RESULT.reps }} replications."
---
## Result

In setting NUMBER the uncorrected rate is {{ RESULT.uncorrected | num(3) }}, against a level of
$\alpha = {{ RESULT.level }}$ for $\sum_j W_j / \sqrt{n}$.
{% expect RESULT.uncorrected.low > RESULT.level %}The correction matters.{% endexpect %}

{{ table(RESULT.cells, caption="Rate and power by model") }}
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_logbook(root: Path, claims: int) -> None:
    rng = random.Random(0)

    def estimate(low: float, high: float) -> dict[str, float]:
        value = rng.uniform(low, high)
        return {"value": value, "low": value - 0.01, "high": value + 0.01}

    subprocess.run([*CLAIMBOOK, "new", root], check=True, capture_output=True)
    for folder in ("templates", "experiments"):
        shutil.rmtree(root / folder)
    texts: dict[str, list[str]] = {}
    for number in range(claims):
        study, place = f"s{number // STUDY}", number % STUDY + 1
        texts.setdefault(study, []).append(f"In setting {number} the rate is at most $\\alpha$.")
        cells = [
            {"model": model, "rate": estimate(0.02, 0.06), "power": estimate(0.5, 0.9)}
            for model in ("ridge", "lasso", "forest", "boosting", "network")
        ]
        result = {"level": 0.05, "reps": 500, "uncorrected": estimate(0.1, 0.2), "cells": cells}
        write(root / f"outputs/{study}/c{place}.json", json.dumps(result))
        text = TEMPLATE.replace("RESULT", f"results.{study}.c{place}")
        template = root / f"templates/claims/{study}/claim-{place}.md.j2"
        write(template, text.replace("NUMBER", str(number)))
    write(root / "official_claims.json", json.dumps(texts))
    tables = [f'[{study}]\noutputs = ["outputs/{study}"]\n' for study in texts]
    write(root / "experiments/manifest.toml", "\n".join(tables))
    subprocess.run([*CLAIMBOOK, "record", *texts], cwd=root, check=True, capture_output=True)
    write_history(root)
    subprocess.run([*CLAIMBOOK, "render", "../rendered"], cwd=root, check=True, capture_output=True)


def write_history(root: Path) -> None:
    def git(*arguments: str) -> None:
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)

    def commit(*paths: str) -> None:
        git("add", "--", *paths)
        git("commit", "--message", "Save")

    git("init")
    commit("official_claims.json", "templates/claims/*/claim-[1-5].md.j2")
    for study in sorted(root.glob("templates/claims/*")):
        name = study.name
        commit(f"templates/claims/{name}", f"outputs/{name}", f"outputs/runs/{name}.json")
        first = study / "claim-1.md.j2"
        write(first, first.read_text(encoding="utf-8").replace("25%", "50%"))
    commit(".")


def build(root: Path) -> Cost:
    shutil.rmtree(root / "site", ignore_errors=True)
    (root / ".claimbook/history").unlink(missing_ok=True)
    started = time.perf_counter()
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet"]
    process = subprocess.Popen(command, cwd=root, env=os.environ | {"NO_MKDOCS_2_WARNING": "1"})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The build of {root} failed.")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(time.perf_counter() - started, usage.ru_maxrss / unit)


def against(value: float, target: float) -> str:
    return f"target {target:g}, {'met' if value <= target else 'missed'}"


def main() -> None:
    seconds = {}
    for claims, repeats in REPEATS.items():
        with tempfile.TemporaryDirectory() as scratch:
            logbook, rendered = Path(scratch, "logbook"), Path(scratch, "rendered")
            write_logbook(logbook, claims)
            pairs = [(build(logbook), build(rendered)) for _ in range(repeats)]
        ours, plain = (statistics.median(pair[side].seconds for pair in pairs) for side in (0, 1))
        seconds[claims], peak = ours, max(cost.megabytes for cost, _ in pairs)
        target = f" ({against(ours / plain, TARGET_OVERHEAD)})" if claims == 1000 else ""
        print(
            f"{claims:,} claims: {ours:.2f} s against {plain:.2f} s, {ours / plain:.2f}x{target}; "
            f"{peak:.0f} MB ({against(peak, TARGET_MB)})"
        )
    growth = seconds[1000] / seconds[100]
    print(f"1,000 claims cost {growth:.1f} times 100 ({against(growth, TARGET_GROWTH)})")


if __name__ == "__main__":
    main()

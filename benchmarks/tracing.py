"""What `claimbook run` adds to a 10-second experiment, and what `status` costs on large inputs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from site_builder.runs.tracing import strace

SECONDS = 10
REPEATS = 3
TARGETS = {"without strace": 1.05, "with strace": 1.15}
INPUT_MB = 512
CLAIMBOOK = (sys.executable, "-m", "claimbook")

# Heavy imports, many small reads and a library that raises audit events all the time.
EXPERIMENT = """
import json, sys, time
from pathlib import Path
import numpy as np
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingRegressor

rows = np.array([json.loads(file.read_text()) for file in sorted(Path("rows").iterdir())])
model = GradientBoostingRegressor(n_estimators=20, random_state=0)
start = time.perf_counter()
for _ in range(int(sys.argv[1])):
    clone(model).fit(rows[:, 1:], rows[:, 0])
Path("outputs/fit.json").write_text(json.dumps(time.perf_counter() - start))
"""


def timed(root: Path, *command: str, with_strace: bool = False) -> float:
    """Wall seconds. CPU time would miss strace, which is no child of the command."""
    env = {**os.environ, "OMP_NUM_THREADS": "1", strace.SWITCH: str(int(with_strace))}
    start = time.perf_counter()
    subprocess.run(command, cwd=root, env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def write_logbook(root: Path) -> None:
    for folder in ("experiments", "outputs", "rows"):
        (root / folder).mkdir()
    (root / "official_claims.json").write_text('["It fits."]')
    (root / "experiments/fit.py").write_text(EXPERIMENT)
    for index in range(500):
        row = [(index * prime) % 101 for prime in (2, 3, 5, 7, 11, 13)]
        (root / f"rows/{index}.json").write_text(str(row))


def tracing(root: Path) -> None:
    trial = 100
    timed(root, sys.executable, "experiments/fit.py", "0")  # so that the trial's imports are warm
    total = timed(root, sys.executable, "experiments/fit.py", str(trial))
    fitting = float((root / "outputs/fit.json").read_text())
    fits = str(round((SECONDS - total + fitting) / fitting * trial))
    manifest = f'[fit]\nscript = "experiments/fit.py"\nargs = ["{fits}"]\n'
    (root / "experiments/manifest.toml").write_text(manifest)
    ways = [way for way in TARGETS if way == "without strace" or strace.is_usable()]
    plain: list[float] = []
    traced: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(REPEATS):
        plain.append(timed(root, sys.executable, "experiments/fit.py", fits))
        for way, times in traced.items():
            times.append(
                timed(root, *CLAIMBOOK, "run", "--force", with_strace=way == "with strace")
            )
    alone = min(plain)
    print(f"plain python, best and worst of {REPEATS}: {alone:.2f} s and {max(plain):.2f} s")
    for way, target in TARGETS.items():
        if way not in traced:
            print(f"claimbook run {way}: not measured, as strace cannot be used here")
            continue
        ours = min(traced[way])
        print(
            f"claimbook run {way}, against plain python: {ours:.2f} s / {alone:.2f} s = "
            f"{ours / alone:.3f} (target under {target}: "
            f"{'met' if ours / alone < target else 'missed'})"
        )


def large_input(root: Path) -> None:
    (root / "experiments/manifest.toml").write_text('[fit]\ninputs = ["large.bin"]\n')
    with (root / "large.bin").open("wb") as file:
        file.truncate(INPUT_MB * 2**20)
    timed(root, *CLAIMBOOK, "record", "fit")
    time.sleep(2)  # A file's times are trusted only once they have settled.
    (root / ".claimbook/digests.json").unlink(missing_ok=True)
    first, again = (timed(root, *CLAIMBOOK, "status") for _ in range(2))
    print(
        f"status with {INPUT_MB} MB of unchanged input, again against first: "
        f"{again:.2f} s / {first:.2f} s = {again / first:.2f} "
        f"(target under 1 s: {'met' if again < 1 else 'missed'})"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_logbook(Path(folder))
        tracing(Path(folder))
        large_input(Path(folder))


if __name__ == "__main__":
    main()

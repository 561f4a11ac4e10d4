"""`status`, and a `run` with nothing to do, against a build of this repository's logbook."""

import statistics
import subprocess
import sys
import tempfile
import time

REPEATS = 7
TARGET_SHARE = 0.1


def seconds(*command: str) -> float:
    """The wall time of a Python module's command, start-up included."""
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    if subprocess.run([sys.executable, "-m", "claimbook", "check"], check=False).returncode:
        sys.exit("Not measured: `run` would have work to do.")
    with tempfile.TemporaryDirectory() as site:
        commands = [("mkdocs", "build", "-d", site), ("claimbook", "status"), ("claimbook", "run")]
        # They take turns, so that a slow spell of the machine affects all three.
        rounds = [[seconds(*command) for command in commands] for _ in range(REPEATS)]
    build, status, run = map(statistics.median, zip(*rounds, strict=True))
    print(f"mkdocs build: {build:.2f} s")
    for command, ours in (("status", status), ("run", run)):
        met = ours <= TARGET_SHARE * build
        print(
            f"{command}: {ours:.2f} s, {ours / build:.2f} of the build; "
            f"target {TARGET_SHARE:g}, {'met' if met else 'missed'}"
        )


if __name__ == "__main__":
    main()

"""`status`, and a `run` with nothing to do, against a build of this repository's logbook."""

import statistics
import subprocess
import sys
import tempfile
import time

REPEATS = 7
TARGET_SHARE = 0.1


def seconds(*command: str) -> float:
    """The median wall time of a Python module's command, start-up included."""
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    if subprocess.run([sys.executable, "-m", "claimbook", "check"], check=False).returncode:
        sys.exit("Not measured: `run` would have work to do.")
    with tempfile.TemporaryDirectory() as site:
        build = seconds("mkdocs", "build", "--site-dir", site)
    print(f"mkdocs build: {build:.2f} s")
    for command in ("status", "run"):
        ours = seconds("claimbook", command)
        met = ours <= TARGET_SHARE * build
        print(
            f"{command}: {ours:.2f} s, {ours / build:.2f} of the build; "
            f"target {TARGET_SHARE:g}, {'met' if met else 'missed'}"
        )


if __name__ == "__main__":
    main()

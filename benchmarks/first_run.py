"""The demo with no kernel cached, beside that of an earlier commit.

python benchmarks/first_run.py 9bb615d
"""

import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from harness import Targets, cost_of

ROOT = Path(__file__).parent.parent
ROUNDS = 3


def unpacked(commit: str, folder: Path) -> Path:
    with (
        subprocess.Popen(
            ["git", "archive", commit, "trajanon"], cwd=ROOT, stdout=subprocess.PIPE
        ) as git,
        tarfile.open(fileobj=git.stdout, mode="r|") as archive,
    ):
        archive.extractall(folder, filter="data")
    cost_of("-m", "compileall", folder)  # as pip does
    return folder


def first_demo(package: Path, folder: Path) -> float:
    os.chdir(package)
    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
    return cost_of("-m", "trajanon", "demo", tempfile.mkdtemp(dir=folder)).seconds


def main(commit: str, folder: Path) -> bool:
    packages = unpacked(commit, folder / "earlier"), unpacked("HEAD", folder / "now")
    rounds = [[first_demo(package, folder) for package in packages] for _ in range(ROUNDS)]
    earlier, now = map(statistics.median, zip(*rounds, strict=True))
    print(f"at {commit} {earlier:.1f} s, now {now:.1f} s")
    targets = Targets()
    targets.at_most("first demo / the earlier one", now / earlier, 0.5)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1], Path(scratch)))

"""How soon Cancel works, and how long the window waits, in a real QGIS.

    python -m benchmarks.plugin FIXES.gpkg OUT

OUT gets the screenshots and the PDF. QGIS is found as the tests find it.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.harness import Targets
from tests.qgis_plugin.real_qgis import Profile, Session, build_zip

STAGES = (
    *("Copying", "Reading", "Cleaning trips", "Fitting cells", "Choosing the records"),
    *("Assessing the risk", "Writing", "Verifying"),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("layer", "folder"):
        parser.add_argument(name, type=lambda path: Path(path).absolute())
    given, targets = parser.parse_args(), Targets()
    archive = build_zip(given.folder)

    qgis = Session(Profile(given.folder / "session", archive, TRAJANON_PYTHON=sys.executable))
    layer = qgis.add_layer(given.layer, memory_in="EPSG:4326")
    for stage in STAGES:
        done = qgis.run("anonymize", stage, INPUT=layer, K=16, OUTPUT=given.folder / "cancelled")
        assert not done["ok"]
        targets.at_most(f"Seconds to cancel at {stage}", done["cancel_took"], 1)
    qgis.close()

    job = {"zip": archive, "folder": given.folder, "layer": given.layer, "k": 16}
    report = Profile(given.folder / "desktop").desktop(job)
    assert "error" not in report, report["error"]
    for name, seconds in report["longest_pause"].items():
        targets.at_most(f"Longest pause of the window in {name}", seconds, 1)
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())

"""The attacks beside fastmob's: the same results, and the time that each takes.

    python benchmarks/risk_attacks.py [FIXES.csv]

FIXES.csv has the columns user_id, timestamp, lon and lat, and by default is a synthetic city.
fastmob is timed on a sample of targets, and that time is scaled up to everyone.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import fastmob.privacy as theirs
import numpy as np
import pandas as pd
from harness import Targets, cost_of, seconds_of
from routes import routes

import trajanon as ta

PEERS = {
    "location": theirs.location_risk,
    "location-sequence": theirs.location_sequence_risk,
    "visit": theirs.location_time_risk,
    "frequent-location": theirs.unique_location_risk,
    "frequency": theirs.location_frequency_risk,
    "probability": theirs.location_probability_risk,
    "proportion": theirs.location_proportion_risk,
}
SAMPLED_TARGETS = 40


def for_fastmob(visits: pd.DataFrame) -> pd.DataFrame:
    """It takes positions, so each place gets one that is far from the others."""
    row, column = np.divmod(pd.factorize(visits.place)[0], 100)
    columns = {"uid": visits.user_id, "datetime": visits.time}
    return pd.DataFrame({**columns, "lat": 40 + row / 100, "lng": 10 + column / 100})


def risks_in(table: pd.DataFrame) -> dict[str, float]:
    return dict(zip(table.iloc[:, 0].astype(str), table["risk"], strict=True))


def part_of(fixes: pd.DataFrame) -> pd.DataFrame:
    """Every tenth of the first 300 fixes of 200 people, in squares of about a kilometre."""
    fixes = fixes.assign(time=pd.to_datetime(fixes.timestamp, utc=True).dt.tz_localize(None))
    fixes = fixes.sort_values("time").drop_duplicates(["user_id", "time"])
    fixes = fixes[fixes.user_id.isin(fixes.user_id.unique()[:200])].groupby("user_id").head(300)
    place = (fixes.lon * 100).round().astype(str) + "/" + (fixes.lat * 100).round().astype(str)
    return fixes.assign(place=place)[["user_id", "place", "time"]][::10]


def compare_results(visits: pd.DataFrame, targets: Targets) -> None:
    print(f"Results on {len(visits):,} visits of {visits.user_id.nunique():,} people")
    for attack, peer in PEERS.items():
        # A quarter is exact in floating point, so that fastmob's rounding has least to say.
        tolerances = (0, 0.25) if attack in ("frequency", "probability", "proportion") else (0,)
        differing = 0
        for knowledge, tolerance in ((h, t) for h in (1, 2, 3) for t in tolerances):
            options = {"tolerance": tolerance} if tolerance else {}
            found = risks_in(peer(for_fastmob(visits), knowledge, **options))
            ours = risks_in(ta.assess_risk(visits, attack=attack, knowledge=knowledge, **options))
            differing += sum(not np.isclose(risk, found[who]) for who, risk in ours.items())
        targets.at_most(f"{attack}: risks that differ", differing, 0)


def compare_times(attack: str, shared_by: int, targets: Targets) -> None:
    visits = routes(10_000, shared_by)
    ours = min(seconds_of(lambda: ta.assess_risk(visits, attack=attack)) for _ in range(3))
    table = for_fastmob(visits)
    sample = np.random.default_rng(0).choice(10_000, SAMPLED_TARGETS + 2, replace=False).tolist()
    # Its set-up is paid once, so it is taken out before the scaling.
    few, more = (
        seconds_of(lambda some=some: PEERS[attack](table, 2, targets=some))
        for some in (sample[:2], sample)
    )
    peer = (more - few) * 10_000 / SAMPLED_TARGETS
    print(f"10,000 people, {shared_by} a route: ours {ours:.2f} s, fastmob about {peer:,.0f} s")
    targets.at_least(f"{attack}: fastmob / trajanon", peer / ours, 1000)


def time_at_scale(shared_by: int, folder: Path, targets: Targets) -> None:
    visits = folder / "visits.csv"
    routes(100_000, shared_by).to_csv(visits, index=False)
    for attack, knowledge in ((a, h) for a in ("location", "location-sequence") for h in (2, 4)):
        flags = ("-o", folder / "risk.csv", "--overwrite", "--attack", attack)
        cost = cost_of("-m", "trajanon", "risk", visits, *flags, "--knowledge", knowledge)
        name = f"100,000, {shared_by} a route, {attack} {knowledge}"
        targets.at_most(f"{name}: s", cost.seconds, 120)
        targets.at_most(f"{name}: GB", cost.gigabytes, 4)


def main(paths: list[str], folder: Path) -> bool:
    warnings.simplefilter("ignore")
    targets = Targets()
    fixes = pd.read_csv(paths[0]) if paths else ta.synthetic_city(people=200)
    compare_results(part_of(fixes), targets)
    for shared_by in (1, 10):
        for attack in ("location", "location-sequence"):
            compare_times(attack, shared_by, targets)
    for shared_by in (1, 10):
        time_at_scale(shared_by, folder, targets)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1:], Path(scratch)))

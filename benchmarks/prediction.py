"""How well risk is predicted, within a city and from another.

    python benchmarks/prediction.py SEQUENCES_FOLDER GPS_FOLDER

Both folders hold porto.csv.gz and san_francisco.csv.gz.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from harness import Targets
from sklearn.metrics import f1_score

import trajanon as ta
from trajanon import prediction
from trajanon.core import parameters
from trajanon.prediction.levels import level_of

CITIES = ("porto", "san_francisco")
TRIPS = 6_000


def from_elsewhere(model: prediction.RiskModel, data: Any, **options: Any) -> float:
    exact = ta.assess_risk(data, **options)["risk"].to_numpy()
    levels = prediction.apply(model, data, population="input")["level"]
    return float(f1_score(level_of(exact, model.settings["model"]), levels, average="weighted"))


def on_trips(folder: Path, targets: Targets) -> None:
    tables = (pd.read_csv(folder / f"{city}.csv.gz", dtype=str) for city in CITIES)
    trips = [
        ta.read_sequences(table.sample(TRIPS, random_state=0), person_from="trip")
        for table in tables
    ]
    for kind in ("forest", "lstm"):
        for city, own, other in zip(CITIES, trips, trips[::-1], strict=True):
            start = time.perf_counter()
            model = prediction.train(own, model=kind)
            report, seconds = model.report, time.perf_counter() - start
            chance, across = report["baseline"]["weighted_f"], from_elsewhere(model, other)
            print(
                f"{city}, {kind}, {seconds:.0f} s: accuracy {report['accuracy']:.3f}, highest risk "
                f"{report['highest_risk_recall']:.3f}, levels {report['people_by_level']}"
            )
            within, beyond = (0.68, 0.58) if kind == "forest" else (round(chance + 0.01, 2), 0)
            targets.at_least(f"    F, where chance has {chance:.2f}", report["weighted_f"], within)
            targets.at_least("    F in the other city", across, beyond)
            found = prediction.explain(model, own).values.groupby("user_id")
            off = found["base"].first() + found["shap"].sum() - found["prediction"].first()
            targets.at_most("    SHAP's sum off by, in millionths", off.abs().max() * 1e6, 10)


def by_attack(folder: Path) -> None:
    taxis = [ta.read_trips(folder / f"{city}.csv.gz") for city in CITIES]
    demo = ta.read_trips(ta.synthetic_city(people=2_000, seed=0))
    print("| Attack | Porto | San Francisco | SF to Porto | Porto to SF | Demo city |")
    for attack in parameters.ATTACK.choices:
        options: dict[str, Any] = {"attack": attack, "max_radius": 500}
        models = [prediction.train(data, **options) for data in (*taxis, demo)]
        cells = []
        for report in (model.report for model in models):
            thin = "".join(map(str, report["nearly_empty_levels"]))
            cells.append(f"{report['weighted_f']:.2f} ({report['baseline']['weighted_f']:.2f})")
            cells[-1] += f" <sup>{thin}</sup>" * bool(thin)
        across = [f"{from_elsewhere(models[1 - at], taxis[at], **options):.2f}" for at in (0, 1)]
        print(f"| `{attack}` |", " | ".join([*cells[:2], *across, cells[2]]), "|", flush=True)


def main() -> int:
    warnings.simplefilter("ignore")
    targets, (sequences, gps) = Targets(), map(Path, sys.argv[1:])
    on_trips(sequences, targets)
    by_attack(gps)
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())

"""The commands that predict risk, and explain it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command
from trajanon.cli.risk import people_input, targets_of
from trajanon.cli.summaries import as_columns, as_table
from trajanon.core import parameters as p

_model_argument = click.argument("file", metavar="MODEL", type=options.PATH)
_MEASURES = {
    "accuracy": "Accuracy",
    "weighted_f": "Weighted F",
    "highest_risk_recall": "Recall of the highest risk",
    "underrated": "Given too low a level",
}
_SHOWN = 8
_ESTIMATES = "These are estimates. trajanon risk gives the exact risk."


@click.group()
def predict() -> None:
    """Predict people's risk without attacking them, and explain it."""


@command(predict, options.CSV, *p.FEATURING, p.OVERWRITE, *options.OF_PEOPLE)
def features(output: Path, **_: Any) -> Outcome:
    """Measure each person's mobility features."""

    table = call(ta.prediction.mobility_features, people_input())
    outputs.save(output, table)
    names = list(table.columns[1:])
    text = f"{len(names)} features of {len(table):,} people.\nKeep safe: {output} (personal data)"
    return {"output": str(output), "people": len(table), "features": names}, text


@command(
    predict, options.output("any", "The model file to write."), *p.TRAINING, p.OVERWRITE,
    *options.OF_PEOPLE,
)  # fmt: skip
def train(output: Path, **chosen: Any) -> Outcome:
    """Fit a model to the exact risks of these people, and measure it on held-out ones."""

    model = call(ta.prediction.train, people_input())
    model.write(output, overwrite=chosen["overwrite"])
    report = model.report
    rows = [
        [
            label,
            *(
                "-" if of[name] is None else f"{of[name]:.3f}"
                for of in (report, report["baseline"])
            ),
        ]
        for name, label in _MEASURES.items()
    ]
    lines = [("Levels", _describe_levels(report["people_by_level"], model.settings))]
    if "mean_absolute_error" in report:
        lines.append(("Error", f"{report['mean_absolute_error']:.3f} of risk, in the mean."))
    ranked = [f"{name} {share:.0%}" for name, share in report["importance"].items()]
    lines.append(
        ("Important", ", ".join(ranked[:5]) or "trajanon predict explain ranks the places.")
    )
    lines.append(("Keep safe", f"{output} (personal data: it holds these people's visits)"))
    text = f"{as_table(('On held-out people', 'Model', 'Random'), rows)}\n\n{as_columns(lines)}"
    return {"output": str(output), **model.settings, **report}, text


def _describe_levels(people: list[int], settings: Mapping[str, Any]) -> str:
    from trajanon.prediction.levels import LIMITS

    levels = enumerate(zip(LIMITS[settings["model"]], people, strict=True))
    return "; ".join(f"{at} (risk up to {limit:g}): {count:,}" for at, (limit, count) in levels)


@command(predict, _model_argument, options.CSV, *p.APPLYING, p.OVERWRITE, *options.OF_PEOPLE)
def apply(file: Path, output: Path, **_: Any) -> Outcome:
    """Give new people their level of risk: 0 to 4, or from an LSTM 0 or 1."""
    from trajanon.prediction.levels import LIMITS

    model = ta.prediction.read_model(file)
    table = call(ta.prediction.apply, model, people_input())
    outputs.save(output, table)
    levels = range(len(LIMITS[model.settings["model"]]))
    people = [int((table["level"] == level).sum()) for level in levels]
    lines = [
        ("Levels", _describe_levels(people, model.settings)),
        ("Caution", _ESTIMATES),
        ("Keep safe", f"{output} (personal data)"),
    ]
    content = {"output": str(output), "people": len(table), "people_by_level": people}
    return content, as_columns(lines)


@command(
    predict, _model_argument, options.LAYER, p.EXPLAINED, p.TARGETS_FILE, *p.APPLYING, p.OVERWRITE,
    options.PLOT, *options.OF_PEOPLE,
)  # fmt: skip
def explain(file: Path, output: Path, plot: Path | None, **chosen: Any) -> Outcome:
    """Say why people get their level, as SHAP values by feature, or from an LSTM by place.

    --plot draws those of all, or of the one person that --targets names.
    """
    found = call(ta.prediction.explain, file, people_input(), targets=targets_of(chosen))
    outputs.save(output, found.values)
    outputs.save_plot(plot, found.plot)
    content = {"output": str(output), "of": found.of, "people": found.values["user_id"].nunique()}
    if found.by_level is None:
        content["overall"] = found.overall.to_dict("records")
        rows = [(r.feature, f"{r.size:.3f}", f"{r.shap:+.3f}") for r in found.overall.itertuples()]
        text = as_table(("Feature", "Mean size", f"Adds to {found.of}"), rows[:_SHOWN])
    else:
        content["by_level"] = found.by_level.to_dict("records")
        compared = [
            (r.level, f"{r.people:,}", f"{r.overlap:.0%}", f"{r.relative_frequency:.0%}")
            for r in found.by_level.itertuples()
        ]
        headings = ("Level", "People", "Among the 3 most visited", "Relative frequency")
        text = f"Each person's 3 most important places:\n{as_table(headings, compared)}"
    if content["people"] == 1:
        content["level"] = int(found.values["level"].iloc[0])
        text = f"Level {content['level']}.\n{text}"
    return content, f"{text}\n{_ESTIMATES}\nKeep safe: {output} (personal data)"

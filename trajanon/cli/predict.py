"""The commands that predict risk, and explain it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli.console import running, show_result
from trajanon.cli.options import (
    PATH,
    call,
    csv_output,
    inputs_argument,
    json_option,
    layer_output,
    options,
    output_option,
    plot_option,
    reading_options,
)
from trajanon.cli.risk import people_input, targets_of
from trajanon.cli.summaries import as_columns, as_table
from trajanon.core import parameters as p

_model_argument = click.argument("file", metavar="MODEL", type=PATH)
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


@predict.command()
@inputs_argument
@csv_output
@options(*p.FEATURING, p.OVERWRITE)
@json_option
@reading_options
def features(output: Path, **_: Any) -> None:
    """Measure each person's mobility features."""
    with running():
        from trajanon.cli import outputs

        outputs.check(table=output)
        table = call(ta.prediction.mobility_features, people_input())
        outputs.write_csv_frame(output, table)
    names = list(table.columns[1:])
    text = f"{len(names)} features of {len(table):,} people.\nKeep safe: {output} (personal data)"
    show_result({"output": str(output), "people": len(table), "features": names}, text)


@predict.command()
@inputs_argument
@output_option("The model file to write.")
@options(*p.TRAINING, p.OVERWRITE)
@json_option
@reading_options
def train(output: Path, **chosen: Any) -> None:
    """Fit a model to the exact risks of these people, and measure it on held-out ones."""
    with running():
        from trajanon.cli import outputs

        outputs.check(output)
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
    show_result({"output": str(output), **model.settings, **report}, text)


def _describe_levels(people: list[int], settings: Mapping[str, Any]) -> str:
    from trajanon.prediction.levels import LIMITS

    levels = enumerate(zip(LIMITS[settings["model"]], people, strict=True))
    return "; ".join(f"{at} (risk up to {limit:g}): {count:,}" for at, (limit, count) in levels)


@predict.command()
@_model_argument
@inputs_argument
@csv_output
@options(*p.APPLYING, p.OVERWRITE)
@json_option
@reading_options
def apply(file: Path, output: Path, **_: Any) -> None:
    """Give new people their level of risk: 0 to 4, or from an LSTM 0 or 1."""
    with running():
        from trajanon.cli import outputs
        from trajanon.prediction.levels import LIMITS

        outputs.check(table=output)
        model = ta.prediction.read_model(file)
        table = call(ta.prediction.apply, model, people_input())
        outputs.write_csv_frame(output, table)
    levels = range(len(LIMITS[model.settings["model"]]))
    people = [int((table["level"] == level).sum()) for level in levels]
    lines = [
        ("Levels", _describe_levels(people, model.settings)),
        ("Caution", _ESTIMATES),
        ("Keep safe", f"{output} (personal data)"),
    ]
    content = {"output": str(output), "people": len(table), "people_by_level": people}
    show_result(content, as_columns(lines))


@predict.command()
@_model_argument
@inputs_argument
@layer_output
@options(p.EXPLAINED, p.TARGETS_FILE, *p.APPLYING, p.OVERWRITE)
@plot_option
@json_option
@reading_options
def explain(
    file: Path, output: Path, plot: Path | None,
    **chosen: Any,
) -> None:  # fmt: skip
    """Say why people get their level, as SHAP values by feature, or from an LSTM by place.

    --plot draws those of all, or of the one person that --targets names.
    """
    with running():
        from trajanon.cli import outputs

        outputs.check(layer=output, plot=plot)
        found = call(ta.prediction.explain, file, people_input(), targets=targets_of(chosen))
        outputs.write_frame(output, found.values, private=True)
        if plot is not None:
            outputs.save_privately(found.plot(), plot)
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
    show_result(content, f"{text}\n{_ESTIMATES}\nKeep safe: {output} (personal data)")

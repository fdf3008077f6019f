"""The commands that assess the risk in a data set."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, movement_input
from trajanon.cli.summaries import as_columns, as_table, describe_dropped
from trajanon.core import parameters as p
from trajanon.core.errors import InputError


def people_input() -> "ta.Input":
    from trajanon.output.files import is_release

    data = movement_input()
    if any(is_release(Path(given)) for given in data.source):
        raise InputError("The input is a release. Assess it with trajanon attack.")
    return data


def _about(read: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    return {**{each.name: chosen[each.name] for each in (p.KNOWLEDGE, *p.ATTACKING)}, **read}


def _title(chosen: Mapping[str, Any]) -> str:
    known = "both places" if chosen["attack"] == "home-work" else chosen["knowledge"]
    return f"{chosen['attack']}, {known} known, of one {chosen['scope']}"


def _describe(about: Mapping[str, Any]) -> list[tuple[str, str]]:
    places = f"{about['places']:,} places"
    if about["max_radius"]:
        places = f"{about['places']:,} cells of {about['max_radius']:g} m radius"
    return [
        ("Read", f"{about['visits']:,} visits of {about['people']:,} people, to {places}."),
        ("Dropped", describe_dropped(about["dropped"])),
        ("Attack", f"{_title(about)}."),
    ]


def targets_of(chosen: Mapping[str, Any]) -> Any:
    from trajanon.inputs.reading import read_ids

    if chosen["targets_file"] is None:
        return chosen["targets"]
    return [*(chosen["targets"] or ()), *read_ids(chosen["targets_file"], chosen["encoding"])]


@command(
    None, options.output("table or layer", options.LAYER_HELP), *p.ATTACKING[:1], p.KNOWLEDGE,
    *p.ATTACKING[1:], p.TARGETS, p.TARGETS_FILE, p.APPROXIMATE, *p.PLACES, p.OVERWRITE,
    options.PLOT, *options.OF_PEOPLE,
)  # fmt: skip
def risk(output: Path, plot: Path | None, **chosen: Any) -> Outcome:
    """Find each person's risk of re-identification, and why.

    INPUT is fixes, ready sequences (user_id, cells) or visits (user_id, place, time). The output is
    personal data. --plot draws the RAC curves. For a release, use `trajanon attack`.
    """
    from trajanon.output.files import LAYER_ENDINGS
    from trajanon.risk.people import summarize
    from trajanon.risk.plots import plot_curves

    table = call(ta.assess_risk, people_input(), targets=targets_of(chosen))
    read = table.attrs.pop("read")
    is_layer = output.suffix.lower() in LAYER_ENDINGS
    outputs.save(output, table if is_layer else table.rename(columns={"geometry": "wkt"}))
    risks, owned = table["risk"].to_numpy(), table["visits"].to_numpy()
    curves, figures = ta.rac_curves(table), summarize(risks, owned)
    bounds = list(table.get("risk_is", ())).count("lower bound")
    title = _title(chosen) + (" (lower bound)" if bounds else "")
    outputs.save_plot(plot, lambda: plot_curves(curves, title))

    about = _about(read, chosen)
    lines = [
        (
            "Risk",
            f"{figures['singled_out']:.1%} of the people ({(risks == 1).sum():,} of "
            f"{len(risks):,}) can be "
            f"singled out. On average, an attacker guesses right {figures['mean_risk']:.1%} of "
            "the time. "
            + (f"For {bounds:,}, the risk is only a lower bound." if bounds else "All are exact."),
        ),
        *_describe(about),
        (
            "Safety",
            f"From 0 to 1, where 1 is safest: {figures['rac_u_area']:.3f} for people, and "
            f"{figures['rac_d_area']:.3f} for their visits.",
        ),
        ("Keep safe", f"{output} (personal data)"),
    ]
    found = {"assessed": len(risks), "lower_bounds": bounds, **figures}
    content = {"output": str(output), **about, **found, "curves": curves.to_dict("records")}
    return content, as_columns(lines)


@command(
    None, options.output("table", "The CSV file of visits to write."), p.MAX_RISK, *p.ATTACKING[:1],
    p.KNOWLEDGE, *p.ATTACKING[1:], *p.PLACES, p.OVERWRITE, *options.OF_PEOPLE,
)  # fmt: skip
def mitigate(output: Path, **chosen: Any) -> Outcome:
    """Remove people above a risk, until all who remain are at or under it.

    The output has their visits. It withstands this one attack only, and is still personal data.
    """
    kept = call(ta.mitigate, people_input())
    table = kept.table().to_pandas()
    if kept.centres is not None:
        table[["place_x", "place_y"]] = kept.centres.round(6)[kept.place.codes]
    outputs.save(output, table)
    read, removed = kept.removal or ({}, [])
    about = _about(read, chosen)
    lines = [
        *_describe(about),
        ("Removed", f"{sum(removed):,} of the people. Rounds of removal: {len(removed):,}."),
        (
            "Kept",
            f"{kept.people:,} people and {len(kept) / read['visits']:.1%} of the visits, at a risk "
            f"of {chosen['max_risk']:g} or less.",
        ),
        ("Keep safe", f"{output} (still personal data)"),
    ]
    found = {"removed_by_round": removed, "people_kept": kept.people, "visits_kept": len(kept)}
    return {"output": str(output), **about, **found}, as_columns(lines)


@command(
    None, *p.ATTACKING[:1], p.KNOWN_POINTS, *p.ATTACKING[1:], p.DRAW_SEED, *p.PLACES, p.OVERWRITE,
    options.PLOT, *options.OF_PEOPLE,
)  # fmt: skip
def unicity(plot: Path | None, **chosen: Any) -> Outcome:
    """Estimate the share of people whom a few random points single out."""
    from trajanon.risk.plots import plot_unicity

    table = call(ta.unicity, people_input())
    outputs.save_plot(plot, lambda: plot_unicity(table, f"Unicity under {chosen['attack']}"))
    rows = [(r.knowledge, f"{r.unicity:.1%}", f"{r.margin:.1%}") for r in table.itertuples()]
    text = as_table(("Known", "Singled out", "95% margin"), rows)
    note = "These are random draws: a lower bound on the share that trajanon risk finds at risk 1."
    return {"unicity": table.to_dict("records"), "note": note}, f"{text}\n{note}"


@command(None, options.CSV, *p.VIEWS, p.OVERWRITE, options.PLOT, *options.OF_PEOPLE)
def views(output: Path, plot: Path | None, **chosen: Any) -> Outcome:
    """Compare the risk and coverage of coarser views of the data.

    Each combination of the lists is a view. The plot goes beside the table, unless --plot names it.
    """
    import pyarrow as pa

    from trajanon.risk.plots import plot_views

    plot = plot or output.parent / f"{output.stem}.png"
    outputs.check((output, "table"), (plot, "plot"))
    frame = call(ta.risk_views, people_input())
    outputs.save(output, frame.round(6))
    outputs.save_plot(plot, lambda: plot_views(frame))
    rows = [
        (
            f"{view.grid:g} m" if view.grid > 0 else "-", view.time_precision, view.min_frequency,
            view.knowledge, f"{view.visits_covered:.1%}", f"{view.visits_safe:.1%}",
            f"{view.mean_risk:.3f}" if view.visits_covered else "-",
        )
        for view in frame.nlargest(10, "visits_safe").itertuples()
    ]  # fmt: skip
    headings = ("Grid", "Times", "Min. visits", "Known", "Covered", "Safe", "Mean risk")
    text = (
        f"Of {len(frame):,} views, these have the most visits of people at a risk of "
        f"{chosen['max_risk']:g} or less:\n{as_table(headings, rows)}\n"
        f"Keep safe: {output} and {plot}"
    )
    content = {
        "output": str(output),
        "plot": str(plot),
        "views": pa.table(frame.round(6)).to_pylist(),
    }
    return content, text

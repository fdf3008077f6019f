"""The commands that assess the risk in a data set."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trajanon.cli.console import running, show_result
from trajanon.cli.options import (
    PATH,
    inputs_argument,
    json_option,
    layer_output,
    options,
    plot_option,
)
from trajanon.cli.summaries import as_columns, as_table, describe_dropped
from trajanon.core import parameters as p
from trajanon.core.errors import InputError

if TYPE_CHECKING:
    from trajanon.areas.sequences import CellSequences
    from trajanon.trips.tracks import Trips
    from trajanon.trips.visits import Visits

reading_options = options(*p.READING, p.PLACE_COLUMN, *p.SELECTING, *p.CLEANING, *p.RUNNING)


def load_people(
    inputs: tuple[str, ...],
    chosen: Mapping[str, Any],
    table: Path | None,
    plot: Path | None = None,
    is_layer: bool = False,
) -> "Trips | CellSequences | Visits":
    from trajanon.inputs.reading import load
    from trajanon.output.private_files import check_file, check_table_name
    from trajanon.publication.folder import is_release
    from trajanon.reports.plots import check_plot_name

    if any(is_release(Path(given)) for given in inputs):
        raise InputError("The input is a release. Assess it with trajanon attack.")
    if plot is not None:
        check_plot_name(plot)
    if table is not None and not is_layer:
        check_table_name(table)
    for path in filter(None, (table, plot)):
        check_file(
            path,
            chosen["overwrite"],
            [*inputs, *map(chosen.get, ("zones", "targets_file", "model_file"))],
        )
    return load(list(inputs), chosen)


def _about(visits: "Visits", chosen: Mapping[str, Any]) -> dict[str, Any]:
    settings = visits.log.settings
    return {
        **p.values_of((p.KNOWLEDGE, *p.ATTACKING), chosen),
        "people": visits.people,
        "visits": len(visits),
        "places": len(visits.place.names),
        "max_radius": settings.get("max_radius"),
        "grid": settings.get("grid"),
        "dropped": dict(visits.log.dropped),
    }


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
    if chosen["targets_file"] is None:
        return chosen["targets"]
    return [*(chosen["targets"] or ()), *_read_targets(Path(chosen["targets_file"]))]


def _read_targets(path: Path) -> list[str]:
    import pyarrow as pa

    from trajanon.output.csv_writer import from_spreadsheet_text

    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError):
        raise InputError(f"{path} cannot be read. Give a UTF-8 file with an id a line.") from None
    ids = [line for line in lines[lines[:1] == ["user_id"] :] if line.strip()]
    return list(from_spreadsheet_text(pa.array(ids, pa.string())).to_pylist())


@click.command()
@inputs_argument
@layer_output
@options(*p.ATTACKING[:1], p.KNOWLEDGE, *p.ATTACKING[1:], p.TARGETS)
@options(p.TARGETS_FILE, p.APPROXIMATE, *p.PLACES, p.OVERWRITE)
@plot_option
@json_option
@reading_options
def risk(
    inputs: tuple[str, ...],
    output: Path,
    plot: Path | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Find each person's risk of re-identification, and why.

    INPUT is fixes, ready sequences (user_id, cells) or visits (user_id, place, time). The output is
    personal data. --plot draws the RAC curves. For a release, use `trajanon attack`.
    """
    with running(chosen):
        import pyarrow as pa
        import shapely

        from trajanon.areas.choosing import to_visits
        from trajanon.core.frames import geodataframe
        from trajanon.output.private_files import write_private_table
        from trajanon.output.table_files import LAYER_ENDINGS, write_frame
        from trajanon.reports.plots import save_privately
        from trajanon.risk.assessing import attack_of, is_target
        from trajanon.risk.curves import curves_of, summarize
        from trajanon.risk.people import risk_table
        from trajanon.risk.plots import plot_curves

        attack, targets = attack_of(chosen), targets_of(chosen)
        is_layer = output.suffix.lower() in LAYER_ENDINGS
        visits = to_visits(load_people(inputs, chosen, output, plot, is_layer), chosen)
        table, places = risk_table(
            visits, attack, is_target(visits, targets), chosen["approximate"]
        )
        if is_layer:
            write_frame(output, geodataframe(table.to_pandas(), places), private=True)
        elif places is not None:
            wkt = pa.array(shapely.to_wkt(places), pa.string())
            write_private_table(output, table.append_column("wkt", wkt))
        else:
            write_private_table(output, table)
        risks, owned = table["risk"].to_numpy(), table["visits"].to_numpy()
        curves, figures = curves_of(risks, owned), summarize(risks, owned)
        bounds = table["risk_is"].to_pylist().count("lower bound") if chosen["approximate"] else 0
        if plot is not None:
            title = _title(chosen) + (" (lower bound)" if bounds else "")
            save_privately(plot_curves(curves, title), plot)

    about = _about(visits, chosen)
    lines = [
        *_describe(about),
        (
            "Risk",
            f"{(risks == 1).sum():,} of {len(risks):,} ({figures['singled_out']:.1%}) can be "
            f"singled out. The mean risk is {figures['mean_risk']:.3f}. "
            + (f"For {bounds:,}, the risk is only a lower bound." if bounds else "All are exact."),
        ),
        (
            "RAC areas",
            f"{figures['rac_u_area']:.3f} for people and {figures['rac_d_area']:.3f} for their "
            "visits; 1 is safest.",
        ),
        ("Keep safe", f"{output} (personal data)"),
    ]
    found = {"assessed": len(risks), "lower_bounds": bounds, **figures}
    content = {"output": str(output), **about, **found, "curves": curves.to_dict("records")}
    show_result(as_json, content, as_columns(lines))


@click.command()
@inputs_argument
@click.option("-o", "--output", type=PATH, required=True, help="The CSV file of visits to write.")
@options(p.MAX_RISK, *p.ATTACKING[:1], p.KNOWLEDGE, *p.ATTACKING[1:], *p.PLACES, p.OVERWRITE)
@json_option
@reading_options
def mitigate(inputs: tuple[str, ...], output: Path, as_json: bool, **chosen: Any) -> None:
    """Remove people above a risk, until all who remain are at or under it.

    The output has their visits. It withstands this one attack only, and is still personal data.
    """
    with running(chosen):
        from trajanon.areas.choosing import to_visits
        from trajanon.output.private_files import write_private_table
        from trajanon.risk.assessing import remove_exposed

        visits = to_visits(load_people(inputs, chosen, output), chosen)
        kept, removed = remove_exposed(visits, chosen)
        table = kept.table()
        if kept.centres is not None:
            lon, lat = kept.centres.round(6)[kept.place.codes].T
            table = table.append_column("place_x", [lon]).append_column("place_y", [lat])
        write_private_table(output, table)
    about = _about(visits, chosen)
    lines = [
        *_describe(about),
        ("Removed", f"{sum(removed):,} of the people. Rounds of removal: {len(removed):,}."),
        (
            "Kept",
            f"{kept.people:,} people and {len(kept) / len(visits):.1%} of the visits, at a risk "
            f"of {chosen['max_risk']:g} or less.",
        ),
        ("Keep safe", f"{output} (still personal data)"),
    ]
    found = {"removed_by_round": removed, "people_kept": kept.people, "visits_kept": len(kept)}
    show_result(as_json, {"output": str(output), **about, **found}, as_columns(lines))


@click.command()
@inputs_argument
@options(*p.ATTACKING[:1], p.KNOWN_POINTS, *p.ATTACKING[1:], p.DRAW_SEED, *p.PLACES, p.OVERWRITE)
@plot_option
@json_option
@reading_options
def unicity(inputs: tuple[str, ...], plot: Path | None, as_json: bool, **chosen: Any) -> None:
    """Estimate the share of people whom a few random points single out."""
    with running(chosen):
        from trajanon.reports.plots import save_privately
        from trajanon.risk import assessing as risk
        from trajanon.risk.plots import plot_unicity

        data = load_people(inputs, chosen, None, plot)
        table = risk.unicity(data, **p.values_for(risk.unicity, chosen))
        if plot is not None:
            save_privately(plot_unicity(table, f"Unicity under {chosen['attack']}"), plot)
    rows = [(r.knowledge, f"{r.unicity:.1%}", f"{r.margin:.1%}") for r in table.itertuples()]
    text = as_table(("Known", "Singled out", "95% margin"), rows)
    note = "These are random draws: a lower bound on the share that trajanon risk finds at risk 1."
    show_result(as_json, {"unicity": table.to_dict("records"), "note": note}, f"{text}\n{note}")


@click.command()
@inputs_argument
@click.option("-o", "--output", type=PATH, required=True, help="The CSV file to write.")
@options(*p.VIEWS, p.OVERWRITE)
@plot_option
@json_option
@reading_options
def views(
    inputs: tuple[str, ...], output: Path, plot: Path | None, as_json: bool, **chosen: Any
) -> None:
    """Compare the risk and coverage of coarser views of the data.

    Each combination of the lists is a view. The plot goes beside the table, unless --plot names it.
    """
    with running(chosen):
        import pyarrow as pa

        from trajanon.output.private_files import write_private_table
        from trajanon.reports.plots import save_privately
        from trajanon.risk.assessing import risk_views
        from trajanon.risk.plots import plot_views

        plot = plot or output.parent / f"{output.stem}.png"
        frame = risk_views(
            load_people(inputs, chosen, output, plot), **p.values_of(p.VIEWS, chosen)
        )
        table = pa.table(frame.round(6))
        write_private_table(output, table)
        save_privately(plot_views(frame), plot)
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
    content = {"output": str(output), "plot": str(plot), "views": table.to_pylist()}
    show_result(as_json, content, text)

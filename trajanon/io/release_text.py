"""README.txt: the columns of a release, its guarantee and its limits, in words."""

import textwrap

from trajanon.model.fixes import TRIP
from trajanon.model.release import Release

SMALL_COUNTS_WARNING = (
    "Small counts are allowed, which weakens the guarantee: a record may stand for fewer than k "
    "people if it lies within records of k people. Such a row can betray its owner through the "
    "rare cell that it skips."
)

TRIP_UNIT_WARNING = (
    "Trips are protected, not people. All the trips behind a record or a seed may be one "
    "person's, so a frequent traveller's route and home can show."
)

NOT_COVERED = (
    "What all the people of a record have in common, such as all going on to a clinic.",
    "A count that one frequent traveller dominates.",
    "Knowledge that spans several of a person's trips.",
    "Two releases of the same people, compared with each other.",
    "One person under several ids, or the passengers of a shared vehicle.",
)

_PLURALS = {"person": "people", "vehicle": "vehicles", "device": "devices", TRIP: "trips"}

_NOT_ENDS = (
    "The ends of a record are not origins or destinations, and its length is not the trip's."
)
_NOT_ROUTES = "A line joins where trips began and ended. It is not the way that they went."
_CANNOT_TELL = (
    "A route or flow that is missing was not travelled, or was withheld. Thin traffic and thin "
    "slots lose most.",
    "Two releases cannot measure change: chance alone makes their counts differ widely.",
    "There are no speeds, travel times or volumes of single streets.",
)

_METHODS = {
    "kam-cut": "Each trip is published as its longest start that a crowd shares, or not at all.",
    "kam-rec": (
        "Each trip is published whole, as its best part that a crowd shares, or not at all. "
        "A part may skip cells, so a flow can be larger than the real one."
    ),
    "kam-split": (
        "Each trip is published as gap-free pieces that a crowd shares. A trip may give several, "
        "so counts are of pieces and not of trips."
    ),
    "links": "Each move from cell to cell is a record. Moves cannot be joined into routes.",
    "ends": (
        "Each trip is published as its first and last cell. A round trip has the same cell twice, "
        "and a trip within one cell has it once."
    ),
}


def describe(release: Release) -> str:
    sections = {
        "Anonymized movement data": _summary(release),
        "Files": _files(release),
        "The guarantee": _guarantee(release),
        "What the guarantee does not cover": [
            *(f"- {limit}" for limit in NOT_COVERED),
            "This is a technical guarantee, and no statement of compliance with any law.",
        ],
        "What this data cannot tell": [
            f"- {limit}"
            for limit in (_NOT_ROUTES if release.method == "ends" else _NOT_ENDS, *_CANNOT_TELL)
        ],
    }
    stated = "".join(f"{key.title()}: {text}\n" for key, text in release.citation.items() if text)
    return (
        stated
        + "\n" * bool(stated)
        + "\n".join(
            f"{title}\n{'=' * len(title)}\n" + "".join(f"{_wrap(line)}\n" for line in lines)
            for title, lines in sections.items()
        )
    )


def _wrap(line: str) -> str:
    indent = "  " if line.startswith("- ") else ""
    return textwrap.fill(
        line, 88, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _summary(release: Release) -> list[str]:
    settings = release.settings
    lines = [
        f"Made by trajanon with the method {release.method} and k = {release.k}.",
        f"The protected unit is the {release.unit}.",
        _METHODS[release.method],
    ]
    if "max_repeats" in settings:
        lines.append(
            f"One {release.unit} adds at most {settings['max_repeats']} to a record's count, so "
            "counts understate frequent travellers."
        )
    elif release.method in ("links", "ends"):
        lines.append("Every count is the true count in the data.")
    if "time_slots" in settings or "split_weekend" in settings:
        zone = f" ({settings['timezone']})" if "timezone" in settings else ""
        lines.append(f"A trip belongs to the slot that it starts in, by the local clock{zone}.")
    if "grouped" in settings:
        lines.append("No trip is in two groups. A group with nothing published is not named.")
    for slot, trips, share in release.coverage:
        moves = f", of whose moves about {share:.0%} are published" * (release.method != "ends")
        lines.append(f'Slot "{slot}": about {trips:,} trips{moves}.')
    return lines


def _kind(release: Release) -> str:
    return "given" if release.cell_map is None else release.cell_map.kind()


def _files(release: Release) -> list[str]:
    layers = [
        "- release.gpkg: three layers in longitude and latitude (EPSG:4326).",
        "- Layer cells: cell_id; seed_lon and seed_lat, the point that the cell lies around; "
        "visits, the larger of the published moves into and out of the cell, plus its one-cell "
        "records." + " code and name are the zone's own." * (_kind(release) == "zones"),
        "- Layer trajectories: the records, as lines through the seeds.",
        "- Layer flows: slot, from_cell, to_cell and count of each move that is published k times "
        "or more; jump is true where the two cells do not touch.",
    ]
    return [
        "- trajectories.csv: a row for each distinct record. slot is its time slot or group, or "
        '"all"; cells is the cells in order, separated by spaces; count is how often it is '
        "published.",
        *(layers if release.cell_map else []),
        "- release.json: the format's version, the method, its parameters and the coverage.",
    ]


def _guarantee(release: Release) -> list[str]:
    k, units = release.k, _PLURALS[release.unit]
    crowd = (
        f"Every record is published, exactly as it is, for at least {k} different {units} in its "
        f"slot. Someone who knows any places of a trip finds no record, or that many {units}."
    )
    if release.settings["allow_small_counts"]:
        crowd = (
            f"Every record lies within records that are published for at least {k} different "
            f"{units}. {SMALL_COUNTS_WARNING}"
        )
    places = (
        f"- Places: Every seed is a rounded mean over at least {k} {units}, each with the same "
        "weight. The cells follow from the seeds alone."
    )
    if _kind(release) != "voronoi":
        places = "- Places: The cells are given, and are not fitted to anyone's movements."
    return [
        *([TRIP_UNIT_WARNING] if release.unit == TRIP else []),
        f"- Crowd: {crowd}",
        "- Truth: Every record is part of one real trip, in its real order, and no part of a trip "
        "is published twice.",
        *([places] if release.cell_map else []),
        "- Nothing else: These files follow from the records, the cells, the parameters and the "
        "rounded coverage. They hold no id, time or position of any person.",
    ]

"""JSON that needs knowledge of its maker: Google's Timeline and Records, OwnTracks and MDS."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa

from trajanon.io.formats.json_records import Record, flat, items_of, table_of
from trajanon.io.options import Reading
from trajanon.io.sheet import EmptyFileError, Sheet, choose_layer, note_on_layers
from trajanon.io.sources import Source
from trajanon.io.values.geometry import PATH

_FIX = {"x": "lon", "y": "lat", "time": "time", "trip": ""}


def read(documents: list[Any], source: Source, reading: Reading) -> Sheet | None:
    items = items_of(documents)
    top: Record = items[0] if len(items) == 1 else {}
    data = top.get("data") or top.get("locations") or top.get("trips") or items
    records: Any = data.get("trips") if isinstance(data, dict) else data
    keys = (
        {key for record in records[:100] if isinstance(record, dict) for key in record}
        if isinstance(records, list)
        else set()
    )

    def sheet(name: str, rows: list[Record], known: dict[str, str]) -> Sheet:
        if not rows:
            raise EmptyFileError(
                source.name, "holds no positions. Check that it is the right file."
            )
        return Sheet(
            source.name, source.place, name, table_of(rows, source), known=known, is_in_utc=True
        )

    if "semanticSegments" in top or (
        "startTime" in keys and keys & {"timelinePath", "visit", "activity"}
    ):
        return _timeline(
            top.get("semanticSegments", records), top.get("rawSignals", []), source, reading
        )
    if "timelineObjects" in top:
        return sheet("Google Timeline", list(_older_trips(top["timelineObjects"])), {})
    if "locations" in top and "latitudeE7" in keys:
        known = {**_FIX, "x": "longitudeE7", "y": "latitudeE7"}
        return sheet("Google Records", [_of_records(each) for each in records], known)
    if {"_type", "tst"} <= keys:
        # Its tid names the tracker, and not the trip.
        fixes = [flat(each) for each in records if each.get("_type") == "location"]
        return sheet("OwnTracks", fixes, {**_FIX, "time": "tst"})
    if {"trip_id", "route"} <= keys and isinstance(records[0].get("route"), dict):
        return _mds_routes(records, source)
    return None


def _of_records(record: Record) -> Record:
    fix = {"time": record.get("timestamp") or record.get("timestampMs")}
    for axis in ("longitudeE7", "latitudeE7"):
        # Some exports write a negative number as an unsigned one.
        value = record.get(axis)
        fix[axis] = value - 2**32 if value is not None and value >= 2**31 else value
    return fix


def _lon_lat(place: Any) -> Record:
    """From "50.1°, 10.2°" or "geo:50.1,10.2", alone or under the key latLng."""
    text = place.get("latLng", "") if isinstance(place, dict) else place or ""
    lat, _, lon = text.removeprefix("geo:").replace("°", "").partition(",")
    return {"lon": lon, "lat": lat}


def _timeline(
    segments: list[Record], signals: list[Record], source: Source, reading: Reading
) -> Sheet:
    positions = [each["position"] for each in signals if "position" in each]
    layers = {
        "paths": [fix for segment in segments for fix in _path(segment)],
        "signals": [
            {"time": each.get("timestamp"), **_lon_lat(each.get("LatLng"))} for each in positions
        ],
        "trips": [_trip(each) for each in segments if "activity" in each],
    }
    filled = [name for name, rows in layers.items() if rows]
    layer = choose_layer(filled, filled[:1], reading.layer, source.name)
    return Sheet(
        source.name, source.place, "Google Timeline", table_of(layers[layer], source),
        known={} if layer == "trips" else _FIX, dialect={"layer": layer},
        notes=note_on_layers(filled, layer, reading.layer),
    )  # fmt: skip


def _path(segment: Record) -> Iterator[Record]:
    for point in segment.get("timelinePath") or ():
        time = point.get("time")
        # iPhones count minutes from the segment's start.
        if (minutes := point.get("durationMinutesOffsetFromStartTime")) is not None:
            start = datetime.fromisoformat(segment["startTime"])
            time = (start + timedelta(minutes=float(minutes))).isoformat()
        yield {"time": time, **_lon_lat(point.get("point"))}


def _trip(segment: Record) -> Record:
    activity = segment["activity"]
    ends = {
        side: {"time": segment.get(f"{side}Time"), **_lon_lat(activity.get(side))}
        for side in ("start", "end")
    }
    return flat({**ends, "mode": activity.get("topCandidate", {}).get("type")})


def _older_trips(objects: list[Record]) -> Iterator[Record]:
    for segment in (each["activitySegment"] for each in objects if "activitySegment" in each):
        trip, span = {"mode": segment.get("activityType")}, segment.get("duration", {})
        for side in ("start", "end"):
            place = segment.get(f"{side}Location", {})
            trip |= {f"{side}.{axis}": place.get(axis) for axis in ("longitudeE7", "latitudeE7")}
            trip[f"{side}.time"] = span.get(f"{side}Timestamp") or span.get(f"{side}TimestampMs")
        yield trip


def _mds_routes(trips: list[Record], source: Source) -> Sheet:
    rows, paths = [], []
    for trip in trips:
        points = (trip.get("route") or {}).get("features") or []
        paths.append([point["geometry"]["coordinates"][:2] for point in points])
        times = [point["properties"]["timestamp"] for point in points]
        rows.append({**{key: trip[key] for key in trip if key != "route"}, "timestamps": times})
    table = table_of(rows, source, pa.array(paths, PATH))
    return Sheet(
        source.name, source.place, "MDS", table, known={"geometry": table.column_names[-1]},
        locate=lambda row: f"trip {row + 1:,}",
    )  # fmt: skip

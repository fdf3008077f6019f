"""The stations or zones that a trip table names by id, and where each of them lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.ids import Ids, plain_ids
from trajanon.core.kernels import Flags, Floats, Ints, in_threads

REACH = 100
"""In metres. Bikes report their own position, which scatters around that of their dock."""
NEAR = 25
"""A trip vouches for a station that is known only from the trips if it lay so near, and gave the
same name. Only those count toward its k people, so its place and name are never one person's."""
BESIDE = 2e-5
"""Vouching trips are put at the very spot, and the others so many degrees north of it."""
MOST_STATIONS = 200_000
_SQUARES_A_DEGREE = 10_000
_METRES_A_DEGREE = 111_200
_ROWS_AT_ONCE = 1 << 20
_AT_THEIR_STATION = 0.8


@dataclass(frozen=True, eq=False)
class Stations:
    codes: pa.Array
    names: pa.Array
    lon: Floats
    lat: Floats
    is_public: bool = True
    """False if they were taken from the trips, where a rare one may be somebody's home."""
    are_points: bool = True

    def __len__(self) -> int:
        return len(self.codes)

    def find(self, ids: Ids, by_id: bool = True) -> Ints:
        """The station of each row, or -1: by its id, by a twin of that, or by a unique name."""
        plain, titles = plain_ids(ids.names), plain_ids(self.names)
        is_shared = pd.Series(titles).duplicated(keep=False).to_numpy()
        found = pc.index_in(plain, pc.if_else(is_shared, None, titles))
        if by_id:
            by_twin = pc.index_in(plain, plain_ids(self.codes))
            found = pc.coalesce(pc.index_in(ids.names, self.codes), by_twin, found)
        return np.append(found.fill_null(-1).to_numpy(), np.int32(-1))[ids.codes]

    def are_named(self, station: Ints, given: Ids) -> Flags:
        """Whether each row gives the name that its station has, if that has any."""
        own = pc.index_in(self.names, given.names).fill_null(-2).to_numpy()
        is_nameless = pc.equal(self.names, self.codes).to_numpy(zero_copy_only=False)
        agrees: Flags = (own[station] == given.codes) | is_nameless[station]
        return agrees


def rough_metres(lon: Floats, lat: Floats, other_lon: Floats, other_lat: Floats) -> Floats:
    """Right for places that are close together."""
    east = np.abs(lon - other_lon)
    np.minimum(east, 360 - east, out=east)
    east *= np.cos(np.radians(lat, dtype=np.float32))
    metres: Floats = np.hypot(east, lat - other_lat, out=east) * _METRES_A_DEGREE
    return metres


def sightings(ids: Ids, names: Ids, lon: Floats, lat: Floats) -> list[pd.DataFrame]:
    """How many `rows` have each `code` and `name` in each square of about ten metres.

    Those of all parts of a table give `stations_seen` the same as those of the whole.
    """

    def seen_from(first: int) -> pd.DataFrame:
        at = slice(first, first + _ROWS_AT_ONCE)
        is_seen = (ids.codes[at] >= 0) & (np.abs(lon[at]) <= 180) & (np.abs(lat[at]) <= 90)
        is_seen &= (lon[at] != 0) | (lat[at] != 0)
        x, y = lon[at][is_seen], lat[at][is_seen]
        east, north = (np.floor(axis * _SQUARES_A_DEGREE).astype(np.int64) for axis in (x, y))
        keys = {"code": ids.codes[at][is_seen], "name": names.codes[at][is_seen]}
        table = pa.table({**keys, "square": (east << 32) + north, "lon": x, "lat": y})
        sums = [("lon", "min"), ("lat", "min"), ([], "count_all")]
        seen = table.group_by([*keys, "square"]).aggregate(sums).to_pandas()
        seen = seen.rename(columns={"lon_min": "lon", "lat_min": "lat", "count_all": "rows"})
        for key, labels in (("code", ids.names), ("name", names.names)):
            seen[key] = Ids(seen[key].to_numpy(), labels).as_text().to_pandas()
        return seen

    rows = len(lon) if len(ids.names) <= MOST_STATIONS else 0
    return in_threads(seen_from, range(0, rows, _ROWS_AT_ONCE))


def stations_seen(parts: Sequence[pd.DataFrame]) -> Stations | None:
    """Each id at its commonest place. None if the ids are areas, or no places at all."""
    if not sum(map(len, parts)):
        return None
    seen = pd.concat(parts)
    squares = seen.groupby(["code", "square"], as_index=False).agg(
        {"lon": "min", "lat": "min", "rows": "sum"}
    )
    named = seen[seen["name"] != ""].groupby(["code", "name"], as_index=False)["rows"].sum()
    places, names = (
        each.sort_values("rows", ascending=False, kind="stable").drop_duplicates("code")
        for each in (squares, named)
    )
    places = places.set_index("code").sort_index()
    own = places.loc[squares["code"]]
    apart = rough_metres(
        *(at[axis].to_numpy().copy() for at in (squares, own) for axis in ("lon", "lat"))
    )
    if (
        len(places) > MOST_STATIONS
        or np.average(apart <= REACH, weights=squares["rows"]) < _AT_THEIR_STATION
    ):
        return None
    codes = pa.array(places.index.tolist(), pa.string())
    titles = pa.array(
        names.set_index("code")["name"].reindex(places.index).tolist(),
        pa.string(),
        from_pandas=True,
    )
    lon, lat = places[["lon", "lat"]].to_numpy().round(4).T.copy()
    return Stations(codes, pc.coalesce(titles, codes), lon, lat, is_public=False)

"""Who was at which place, and when."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import shapely
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.core.frames import geodataframe
from trajanon.core.ids import Ids
from trajanon.core.kernels import Floats, Ints
from trajanon.core.times import NO_TIME, Times
from trajanon.io.fixes import InputLog

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?", re.ASCII)


def in_order_of_id(places: Ids) -> tuple[Ids, Ints]:
    """Places numbered as their ids sort, as numbers if all are, and each one's former code."""
    labels = places.names.to_pylist()
    are_numbers = all(map(_NUMBER.fullmatch, labels))
    keys: list[Any] = [(Decimal(label), label) for label in labels] if are_numbers else labels
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    return Ids(np.argsort(order).astype(np.int32)[places.codes], places.names.take(order)), order


@dataclass(frozen=True, eq=False, repr=False)
class Visits:
    """Visits to places, in order of person and time. This is personal data."""

    person: Ids
    trip: Ids | None
    """A code is one trip of one person, so names may repeat."""
    place: Ids
    time: Times
    log: InputLog
    centres: Floats | None = None
    """Longitude and latitude of each place."""
    removal: tuple[dict[str, Any], list[int]] | None = None
    """After `mitigate`: the summary of the visits before, and the people removed in each round."""

    def __len__(self) -> int:
        return len(self.place.codes)

    def __repr__(self) -> str:
        return f"<Visits: {len(self):,} visits of {self.people:,} people>"

    @property
    def people(self) -> int:
        """How many people have a visit."""
        return int(np.count_nonzero(np.bincount(self.person.codes)))

    @property
    def is_timed(self) -> bool:
        return bool((self.time.instant != NO_TIME).all())

    def summary(self) -> dict[str, Any]:
        return {
            "people": self.people,
            "visits": len(self),
            "places": len(self.place.names),
            **{size: self.log.settings.get(size) for size in ("max_radius", "grid")},
            "dropped": dict(self.log.dropped),
        }

    def take(self, rows: Any) -> "Visits":
        columns = {name: getattr(self, name) for name in ("person", "trip", "place", "time")}
        return replace(self, **{name: all_ and all_.take(rows) for name, all_ in columns.items()})

    def without_unused_places(self) -> "Visits":
        """As if they were read again. That matters, since ties go by the order of the places."""
        used, codes = np.unique(self.place.codes, return_inverse=True)
        place, order = in_order_of_id(Ids(codes, self.place.names.take(used)))
        centres = None if self.centres is None else self.centres[used[order]]
        return replace(self, place=place, centres=centres)

    def table(self) -> pa.Table:
        columns = {"user_id": self.person, "trip_id": self.trip, "place": self.place}
        timed = {"time": self.time} if (self.time.instant != NO_TIME).any() else {}
        return pa.table({name: v.as_text() for name, v in (columns | timed).items() if v})

    def to_geodataframe(self) -> GeoDataFrame:
        """`user_id`, `place`, and `trip_id` and `time` where they are known, with a point at the
        place's centre. Places without a map give a plain DataFrame."""
        columns = self.table().to_pandas()
        if "time" in columns:
            columns["time"] = self.time.to_pandas()
        centres = None if self.centres is None else shapely.points(self.centres)[self.place.codes]
        return geodataframe(columns, centres)

"""Matching trips to streets, on this machine or on the workers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from trajanon.core.earth import Projection
from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import Ints, batches, in_threads
from trajanon.core.progress import stage
from trajanon.core.ragged import Ragged, owners_of
from trajanon.streets.graph import Graph
from trajanon.streets.modes import modes_of
from trajanon.streets.network import DIRECTIONS, Network, network_of
from trajanon.streets.passing import Passed, pass_streets
from trajanon.streets.reading import StreetSettings, read_streets
from trajanon.streets.viterbi import Model
from trajanon.streets.ways import MODES
from trajanon.trips.index import TripIndex
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

_STAGE = "Matching trips to streets"
_FIXES_A_BATCH = 30_000


@dataclass(frozen=True, eq=False)
class Passages:
    """The segments that each trip passed, in order. This is personal data."""

    network: Network
    arcs: Ragged
    speeds: Ints
    """For each passage, in tenths of km/h, or -1."""
    matched: float
    """The share of the trips' length that was matched, by the straight steps between fixes."""
    modes: dict[str, int]
    """How many trips were matched by the rules of each."""

    def table(self, index: TripIndex, rows: slice) -> tuple[pa.Table, Ints]:
        """A row for each passage of some trips, which hold all of their people's. Also the place
        of its trip among them."""
        arcs, own = self.arcs.between(rows), index.take(rows)
        trip, tenths = (
            owners_of(arcs.offsets),
            self.speeds[slice(*self.arcs.offsets[[rows.start, rows.stop]])],
        )
        columns = {
            "user_id": own.user_ids.as_text().take(trip),
            "trip_id": own.trip_names().take(trip),
            "street_id": self.network.ids.take(arcs.values >> 1),
            "direction": pa.array(DIRECTIONS).take(arcs.values & 1),
            "speed_kmh": pa.array(tenths / 10, mask=tenths < 0),
        }
        return pa.table(columns), trip


def match(trips: Trips, settings: StreetSettings) -> Passages:
    if not trips.has_paths:
        raise InputError(
            "Only the two ends of each trip are known, so nobody was seen on a street. Leave out "
            "`streets`."
        )
    with stage("Reading the streets"):
        layer = read_streets(settings, trips.log.encoding)
        used, mode, counts = np.unique(
            modes_of(trips, settings.street_mode), return_inverse=True, return_counts=True
        )
        modes = {MODES[at]: count for at, count in zip(used, counts.tolist(), strict=True)}
        network, name = network_of(layer, list(modes), settings.street_mode), layer.name
    del layer
    parts, rows = trips.in_parts()
    own_modes = [mode[each] for each in rows]
    passed = _joined(parts.map(_match, network.graph, network.plane, each=own_modes).gather(_STAGE))
    if not len(passed.arcs):
        raise InputError(
            f"No trip runs along the streets in {name}. Check that both are of the same city, and "
            f"that the CRS of each is right. If travel was not by {' or '.join(modes)}, state "
            "`street_mode`."
        )
    whole, matched = passed.metres.sum(axis=0).tolist()
    if matched < whole / 2:
        warn(
            f"Only {matched / whole:.0%} of the trips' length runs along the streets in {name}, "
            f"for travel by {' or '.join(modes)}. Check their extent, and `street_mode`."
        )
    arcs = Ragged.from_lengths(passed.arcs, passed.lengths)
    return Passages(network, arcs, passed.speeds, matched / max(whole, 1), modes)


def _match(tracks: Tracks, mode: Ints, graph: Graph, plane: Projection) -> Passed:
    def of_batch(batch: slice) -> Passed:
        fixes, offsets = tracks.batch(batch)
        lon, lat, time = tracks.lon[fixes], tracks.lat[fixes], tracks.time.instant[fixes]
        return pass_streets(graph, plane.to_metres(lon, lat), time, offsets, mode[batch], Model())

    return _joined(in_threads(of_batch, batches(tracks.offsets, _FIXES_A_BATCH), _STAGE))


def _joined(parts: list[Passed]) -> Passed:
    return Passed(*map(np.concatenate, zip(*parts, strict=True)))

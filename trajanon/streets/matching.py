"""Matching trips to streets, on this machine or on the workers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from trajanon.core.earth import Projection
from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import Ints, batches, in_threads
from trajanon.core.progress import stage
from trajanon.core.ragged import Ragged, owners_of
from trajanon.core.workers import Parts
from trajanon.streets.graph import Graph
from trajanon.streets.modes import Choice, choose_modes, modes_in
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
    """The segments that each of some trips passed, in order. This is personal data."""

    arcs: Ragged
    speeds: Ints
    """For each passage, in tenths of km/h, or -1."""

    def between(self, rows: slice) -> "Passages":
        own = slice(*self.arcs.offsets[[rows.start, rows.stop]])
        return Passages(self.arcs.between(rows), self.speeds[own])

    def table(self, index: TripIndex, ids: pa.Array) -> tuple[pa.Table, Ints]:
        """A row for each passage, and its trip. `ids` are those of the network."""
        trip = owners_of(self.arcs.offsets)
        columns = {
            "user_id": index.user_ids.as_text().take(trip),
            "trip_id": index.trip_names().take(trip),
            "street_id": ids.take(self.arcs.values >> 1),
            "direction": pa.array(DIRECTIONS).take(self.arcs.values & 1),
            "speed_kmh": pa.array(self.speeds / 10, mask=self.speeds < 0),
        }
        return pa.table(columns), trip


@dataclass(frozen=True, eq=False)
class Matching:
    network: Network
    parts: Parts[Passages]
    """As the partitions of the trips."""
    matched: float
    """The share of the trips' length that was matched, by the straight steps between fixes."""
    km: float
    """The length of all passages."""
    modes: dict[str, int]
    """How many trips were matched by the rules of each."""

    def gathered(self) -> Passages:
        parts = self.parts.gather()
        if len(parts) == 1:
            return parts[0]
        speeds = np.concatenate([part.speeds for part in parts])
        return Passages(Ragged.concatenate(part.arcs for part in parts), speeds)


def match(trips: Trips, settings: StreetSettings) -> Matching:
    if not trips.has_paths:
        raise InputError(
            "Only the two ends of each trip are known, so nobody was seen on a street. Leave out "
            "`streets`."
        )
    with stage("Reading the streets"):
        layer = read_streets(settings, trips.log.encoding)
        choices, modes = choose_modes(trips, settings.street_mode)
        network, name = network_of(layer, list(modes), settings.street_mode), layer.name
    del layer
    used = [MODES.index(mode) for mode in modes]
    parts = trips.in_parts()[0].map(_match, network.graph, network.plane, choices, used)
    parts, sums = parts.keep(_sums, _STAGE)
    whole, matched, passed = np.sum(sums, axis=0).tolist()
    if not passed:
        raise InputError(
            f"No trip runs along the streets in {name}. Check that both are of the same city, and "
            f"that the CRS of each is right. If travel was not by {' or '.join(modes)}, state "
            "`street_mode`."
        )
    if matched < whole / 2:
        warn(
            f"Only {matched / whole:.0%} of the trips' length runs along the streets in {name}, "
            f"for travel by {' or '.join(modes)}. Check their extent, and `street_mode`."
        )
    km = round(passed / 1e6, 3)
    return Matching(network, parts.map(_passages), matched / max(whole, 1), km, modes)


_Matched = tuple[Passages, list[int]]
"""With the metres of the trips and of what was matched, and the millimetres of the passages."""


def _match(
    tracks: Tracks, graph: Graph, plane: Projection, choices: dict[str, Choice], used: list[int]
) -> _Matched:
    mode = np.searchsorted(used, modes_in(tracks, choices))

    def of_batch(batch: slice) -> Passed:
        fixes, offsets = tracks.batch(batch)
        lon, lat, time = tracks.lon[fixes], tracks.lat[fixes], tracks.time.instant[fixes]
        return pass_streets(graph, plane.to_metres(lon, lat), time, offsets, mode[batch], Model())

    parts = in_threads(of_batch, batches(tracks.offsets, _FIXES_A_BATCH), _STAGE)
    passed = Passed(*map(np.concatenate, zip(*parts, strict=True)))
    # Whole numbers add up alike in any partitions.
    millimetres = np.rint(graph.length * 1e3).astype(np.int64)[passed.arcs >> 1].sum()
    passages = Passages(Ragged.from_lengths(passed.arcs, passed.lengths), passed.speeds)
    return passages, [*passed.metres.sum(axis=0).tolist(), int(millimetres)]


def _sums(part: _Matched) -> list[int]:
    return part[1]


def _passages(part: _Matched) -> Passages:
    return part[0]

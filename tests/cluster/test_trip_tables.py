"""A trip table, or a publication, gives the same on Dask as in memory."""

import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.io.trip_tables import DOCKS, RIDES
from tests.support import assert_same_release


@pytest.mark.parametrize(
    "options", [{}, {"person_from": "trip"}, {"stations": DOCKS, "from_date": "2024-05-13"}]
)
def test_chunks_change_neither_stations_nor_repeats(options, on_both, tmp_path):
    table = pd.concat([RIDES, RIDES[:9]], ignore_index=True)
    table.loc[20:150:7, ["end_lon", "end_lat"]] = np.nan
    table.loc[20:150:5, "start_lon"] += 0.0004
    table.to_csv(tmp_path / "a.csv", index=False)
    data = ta.Input(tmp_path / "a.csv", **options)
    here, there = on_both(lambda: ta.anonymize(data, k=3, method="ends"))
    assert_same_release(here, there)
    pd.testing.assert_frame_equal(here.audit, there.audit)
    assert here.summary == there.summary
    assert there.summary["dropped"] == {"repeated trip": 9}
    here, there = on_both(lambda: ta.inspect(data))
    assert here == there


@pytest.mark.parametrize("cells", [{"grid": 2_000}, {"max_radius": 1_500}, {}])
def test_a_publication_is_the_same(cells, on_both, city, tmp_path):
    table = city[:20_000] if cells else RIDES.assign(distance_km=RIDES["minutes"] / 4)
    table.to_csv(tmp_path / "a.csv", index=False)
    here, there = on_both(
        lambda: ta.publish(tmp_path / "a.csv", k=3, timezone="UTC", **cells), len(table) // 4
    )
    pd.testing.assert_frame_equal(here.audit, there.audit)
    assert list(here.release.tables.values()) == list(there.release.tables.values())
    assert here.release.od["km"].notna().all()
    assert there._population.parts.are_here == ("routes" in there.release.table_names)


def test_streets_are_the_same(on_both, city, tmp_path):
    city[:20_000].to_csv(tmp_path / "a.csv", index=False)
    options = {"k": 3, "grid": 2_000, "tables": "streets", "streets": ta.synthetic_streets()}
    here, there = on_both(lambda: ta.publish(tmp_path / "a.csv", **options), 5_000)
    pd.testing.assert_frame_equal(here.release.streets, there.release.streets)
    assert here.summary["tables"] == there.summary["tables"]

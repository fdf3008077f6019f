"""People are never guessed, and never made up."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import trajanon as ta
from tests.io.writers import gpx_text, lines, saved, town
from tests.support import (
    MORNING,
    eastward,
    inspected,
    read,
    records_of,
    refusal,
    run,
    sequences,
    track,
)

TOWN = town()
NAMELESS = TOWN.drop(columns="user_id")


def people(trips):
    return sorted(set(trips.to_geodataframe().user_id))


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"id": range(len(TOWN))},
        {"id": np.random.default_rng(0).permutation(len(TOWN))},
        {"id": TOWN.groupby("trip_id").cumcount()},
        {"user_id": [f"u{row}" for row in range(len(TOWN))]},
        {"user_id": None},
        {"name": TOWN.user_id},
    ],
)
def test_without_a_person_the_user_must_say(columns):
    assert '`person_from="file"`' in refusal(NAMELESS.assign(**columns))


def test_row_numbers_that_start_again_in_each_file_are_no_people(tmp_path):
    for name, trip in NAMELESS.groupby("trip_id"):
        saved(
            tmp_path / f"{name}.csv", trip.assign(id=np.arange(len(trip)) * 5).to_csv(index=False)
        )
    assert "numbers the rows" in refusal(tmp_path)
    assert inspected(tmp_path)["people"] is None


def test_a_column_that_numbers_the_rows_is_refused_even_by_name():
    assert "numbers the rows" in refusal(TOWN.assign(n=range(len(TOWN))), user_column="n")


def test_a_bare_id_is_the_person_only_if_the_user_says_so():
    assert '`user_column="id"`' in refusal(TOWN.rename(columns={"user_id": "id"}))
    assert ta.read_trips(TOWN.rename(columns={"user_id": "id"}), user_column="id").people == 9
    assert "`person_from=" in refusal(lines(TOWN).drop(columns="user_id").assign(id=range(18)))


def test_without_a_header_the_user_must_say_which_column_is_the_person(tmp_path):
    axes = {"x_column": "3", "y_column": "4"}
    assert '`user_column="1"`' in refusal(
        saved(tmp_path / "a.csv", TOWN.to_csv(header=False, index=False)), **axes
    )
    assert ta.read_trips(tmp_path / "a.csv", user_column="1", **axes).people == 9


@pytest.mark.parametrize("missing", [None, "", "  ", "NULL", "NA", np.nan])
def test_a_row_with_no_id_is_dropped_and_counted(missing):
    trips = ta.read_trips(TOWN.astype({"user_id": object}).replace({"user_id": {"a": missing}}))
    assert trips.people == 8
    assert trips.dropped == {"no person": (TOWN.user_id == "a").sum()}


def test_spaces_and_number_types_do_not_make_one_person_two():
    ids = [7, "7", " 7 ", 7.0, 1372662403620000001]
    tracks = [track("", eastward(3), start=MORNING + pd.Timedelta(days=n)) for n in range(5)]
    fixes = pd.concat(tracks).assign(user_id=np.repeat(np.array(ids, object), 3))
    assert people(ta.read_trips(fixes)) == ["1372662403620000001", "7"]
    assert people(ta.read_trips([tracks[0].assign(user_id=7), tracks[1].assign(user_id=7.0)])) == [
        "7"
    ]
    assert "dtype=str" in refusal(tracks[0].assign(user_id=1.372662403620000001e18))


def test_ids_that_look_the_same_are_the_same():
    ids = ["Zo\u00eb", "Zoe\u0308", "\ufeffZo\u00eb\u200b"]
    assert people(read(*(track(name, eastward(3)) for name in ids))) == ["Zo\u00eb"]


def test_files_that_name_the_person_differently_are_refused():
    assert "count twice" in refusal([TOWN[:50], TOWN[50:].rename(columns={"user_id": "device_id"})])


def test_a_persons_folder_holds_all_its_subfolders(tmp_path):
    for (person, trip), fixes in TOWN.groupby(["user_id", "trip_id"]):
        saved(tmp_path / person / trip[-1] / "track.gpx", gpx_text(fixes))
    with pytest.warns(ta.DataWarning, match="9 outermost folders"):
        assert people(ta.read_trips(tmp_path, person_from="folder")) == sorted(set(TOWN.user_id))
    assert "have the same name" in refusal(tmp_path, person_from="file")
    assert "needs files" in refusal(NAMELESS, person_from="file")
    assert "Give one" in refusal(TOWN, person_from="trip", user_column="user_id")


def test_with_trips_as_the_unit_everything_says_so(tmp_path):
    saved(tmp_path / "a.csv", NAMELESS.to_csv(index=False))
    done = run(
        "anonymize", tmp_path / "a.csv", "-o", tmp_path / "out", "-k", 5, "--person-from", "trip"
    )
    public = tmp_path / "out" / "public"
    readme = " ".join((public / "README.txt").read_text().split())
    for text in (done.stdout, done.stderr, readme, run("verify", public).stdout):
        assert "Trips are protected, not people" in text
    assert "different people" not in readme + done.stdout
    assert json.loads((public / "release.json").read_text())["unit"] == "trip"


def test_trips_as_the_unit_keeps_different_peoples_tracks_apart():
    assert ta.read_trips(TOWN.drop(columns="trip_id"), person_from="trip").people == 18
    commuter = ta.read_sequences(sequences("AB", "AB", "AB", people=[1, 1, 1]), person_from="trip")
    assert records_of(ta.anonymize(commuter, k=3)) == {"AB": 3}


def test_a_track_under_several_ids_is_reported_and_kept_once():
    tracks = [track(name, eastward(count)) for name, count in (("a", 10), ("b", 12), ("c", 10))]
    with pytest.warns(ta.DataWarning, match="2 trips under 2 ids copy a track"):
        trips = read(*tracks)
    assert people(trips) == ["b"]
    assert trips.dropped == {"copy under another id": 20}
    with pytest.raises(ta.InputError, match="copy under another id"):
        ta.anonymize(trips, k=3)


def overlapping_exports(names):
    """One commuter's days. Each export has a new id, and shares a day with the one before."""
    days = [track("", eastward(12), start=MORNING + pd.Timedelta(days=n)) for n in range(10)]
    spans = zip(names, ((0, 4), (3, 6), (5, 10)), strict=True)
    return pd.concat(day.assign(user_id=name) for name, (a, b) in spans for day in days[a:b])


def test_ids_that_copies_tie_together_do_not_make_a_crowd():
    with pytest.warns(ta.DataWarning, match="5 other trips of those ids were dropped"):
        trips = ta.read_trips(overlapping_exports("xyz"))
    assert people(trips) == ["z"]
    with pytest.raises(ta.InputError, match="Give each person one id"):
        ta.anonymize(trips, k=2)
    twins = ta.read_trips(overlapping_exports(["7", "07", "7.0"]))
    assert (twins.people, len(twins)) == (1, 10)
    assert len(ta.read_trips(overlapping_exports("xyz"), person_from="trip")) == 10


def test_the_short_trips_of_a_copied_track_go_with_it():
    seconds = np.arange(12) * 60 + np.arange(12) // 4 * 3_600
    assert people(read(*(track(name, eastward(12), seconds) for name in "ab"))) == ["a"]


def test_lines_with_one_start_time_can_be_copies_too():
    twice = lines(TOWN)[:1].iloc[[0, 0, 0]].assign(user_id=["a", "a", "b"])
    assert ta.read_trips(twice).dropped == {"copy under another id": 12, "repeated trip": 12}


def test_what_is_no_copy_stays():
    later = MORNING + pd.Timedelta(seconds=1)
    assert read(track("a", eastward(9)), track("b", eastward(9))).people == 2
    assert read(track("a", eastward(20)), track("b", eastward(20), start=later)).people == 2
    depot = [(0, 0)] * 12
    assert read(track("a", [*depot, (500, 0)]), track("b", [*depot, (0, 500)])).people == 2
    assert ta.read_sequences(sequences("ABCDEFGHIJKL", "ABCDEFGHIJKL")).people == 2


@given(
    st.lists(
        st.tuples(st.integers(0, 6), st.integers(2, 16), st.integers(-1, 20)),
        min_size=2,
        max_size=4,
    )
)
def test_copies_equal_their_naive_twin(cuts):
    tracks = {}
    for name, (first, count, changed) in zip("abcd", cuts, strict=False):
        tracks[name] = [
            (at * 60, at * 300, 40 * (at == changed)) for at in range(first, first + count)
        ]

    def runs(name):
        return {tuple(tracks[name][at : at + 10]) for at in range(len(tracks[name]) - 9)}

    kept, waiting = [], sorted(tracks, key=lambda name: -len(tracks[name]))
    while waiting:
        kept.append(waiting[0])
        same = [waiting.pop(0)]
        for name in same:
            same += [other for other in waiting if runs(name) & runs(other)]
            waiting = [other for other in waiting if other not in same]
    frames = [track(n, [fix[1:] for fix in t], [fix[0] for fix in t]) for n, t in tracks.items()]
    assert people(read(*frames)) == sorted(kept)

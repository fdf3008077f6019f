"""`Input`: a source together with the way to read it."""

import pandas as pd
import pytest

import trajanon as ta
from tests.support import sequences

RIDES = sequences("AB", "AB", "AB").rename(columns={"user_id": "who"}).assign(mode="bus")


def test_its_options_are_checked_at_once_and_its_source_is_read_last():
    with pytest.raises(ta.InputError, match="`max_gap` is -1"):
        ta.Input("no such file", max_gap=-1)
    with pytest.raises(ta.InputError, match="each choose the cells"):
        ta.anonymize(ta.Input("no such file"), k=2, grid=100, max_radius=100)


def test_by_may_be_given_to_either_but_not_differently():
    for stated, given in (({"by": "mode"}, {}), ({}, {"by": "mode"})):
        result = ta.anonymize(ta.Input(RIDES, user_column="who", **stated), k=3, **given)
        assert result.release.trajectories["slot"].tolist() == ["bus"]
    with pytest.raises(ta.InputError, match="`by`"):
        ta.anonymize(ta.Input(RIDES, user_column="who", by="mode"), k=3, by="cells")


def test_no_option_is_passed_over(tmp_path):
    with pytest.raises(ta.InputError, match="says how it is read"):
        ta.read_sequences(ta.Input(RIDES), user_column="who")
    table = pd.DataFrame({"who": list("aab"), "age": 30})
    with pytest.raises(ta.InputError, match="`user_column` is for movement"):
        ta.tabular.anonymize(ta.Input(table, user_column="who"), k=2, quasi=["age"])
    table.to_csv(tmp_path / "t.csv", sep="~", index=False)
    assert ta.tabular.check(ta.Input(tmp_path / "t.csv", separator="~"), quasi=["age"]).k == 3


def test_options_for_data_that_is_read_already_are_refused():
    with pytest.raises(ta.InputError, match="read already"):
        ta.anonymize(ta.Input(ta.read_sequences(RIDES, user_column="who"), person_from="trip"), k=2)

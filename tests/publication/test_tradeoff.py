import json
import stat

import pandas as pd
import pytest

import trajanon as ta
from tests.support import run, sequences
from trajanon.products.registry import METHODS
from trajanon.publication.tradeoff import comparing


def settings(*rows):
    table = pd.DataFrame(rows, columns=["k", "size", "utility", "kept"])
    return table.assign(unbeaten=comparing.pareto_optimal(table))


def test_a_setting_is_beaten_only_by_one_that_is_nowhere_worse():
    table = settings(
        (5, 500, 0.6, 0.9), (5, 500, 0.5, 0.9), (9, 500, 0.4, 0.6), (9, 900, 0.4, 0.7),
        (9, 900, 0.5, 0.7), (30, 900, 0.2, 0.3), (99, 900, 0, 0.9),
    )  # fmt: skip
    assert table.unbeaten.tolist() == [True, False, True, False, True, True, False]
    assert comparing.recommend(table) == 2


def test_where_nothing_keeps_half_the_most_useful_is_recommended():
    assert comparing.recommend(settings((5, 500, 0.3, 0.4), (9, 500, 0.2, 0.3))) == 0


def test_the_score_follows_the_goal():
    measures = {"flow_error": 0.1, "frequent_runs_f1": 0.6, "cluster_f": None, "od_divergence": 0.7}
    assert comparing.score(measures, "volumes", METHODS["links"]()) == 0.9
    assert comparing.score(measures, "origins", METHODS["links"]()) == 0
    assert comparing.score(measures, "overall", METHODS["links"]()) == pytest.approx(
        (0.9 + 0.6 + 0) / 3
    )
    assert comparing.score(measures, "overall", METHODS["ends"]()) == pytest.approx(0.3 / 4)


def test_a_row_has_the_figures_of_the_release_that_it_stands_for(city_trips, city_result):
    table = ta.tradeoff(city_trips, k=[5, 400], max_radius=500, method="kam-rec")
    assert table.loc[0, list(city_result.utility)].to_dict() == pytest.approx(city_result.utility)
    assert table.mean_risk_after[0] < table.highest_risk_after[0] <= 1 / 5
    assert (table.kept[1], table.recommended.tolist()) == (0, [True, False])


def test_the_command_writes_a_private_table_and_plot(city_file, tmp_path):
    flags = ("-o", tmp_path / "t", "-k", "3,6", "--grid", "2000,4000", "--goal", "origins")
    found = json.loads(run("tradeoff", city_file, *flags, "--json").stdout)
    assert (len(found["settings"]), found["recommended"]["method"]) == (20, "ends")
    assert pd.read_csv(tmp_path / "t/tradeoff.csv").recommended.sum() == 1
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "t", *tmp_path.glob("t/*"))]
    assert modes == [0o700, 0o600, 0o600]
    assert "--overwrite" in run("tradeoff", city_file, *flags).stderr


def test_ready_sequences_have_no_size_of_cell(tmp_path):
    sequences("ABC", "ABC", "ABD", "XY").to_csv(tmp_path / "in.csv", index=False)
    flags = (tmp_path / "in.csv", "-o", tmp_path / "t", "--overwrite")
    assert " -k 2\n" in run("tradeoff", *flags, "-k", "2,3").stdout
    assert "needs fixes" in run("tradeoff", *flags, "--max-radius", 500).stderr
    assert "No setting publishes" in run("tradeoff", *flags, "-k", 4).stderr
    assert "any use for --goal routes" in run("tradeoff", *flags, "--goal", "routes").stderr

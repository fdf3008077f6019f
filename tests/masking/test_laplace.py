import pytest
from scipy import stats

from tests.masking.test_donut import layer, moves
from tests.support import run
from trajanon import masking


def test_the_moves_have_the_planar_laplace_distribution():
    before = layer(4_000, (18, 69)).to_crs(3857)
    result = masking.planar_laplace(before, epsilon=0.01, keep="n", addresses=before, seed=0)
    bearing, distance = moves(before, result)
    assert stats.kstest(bearing, "uniform", (-180, 360)).pvalue > 0.001
    assert stats.kstest(distance, "gamma", (2, 0, 100)).pvalue > 0.001
    assert (len(result.points), result.summary["k"]["lowest"]) == (4_000, 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--method laplace --epsilon 0.01", ""),
        ("--method laplace --epsilon 0.01 --within in.gpkg", "void its guarantee"),
        ("--method laplace --epsilon 0.01 -k 5 --addresses in.gpkg", "void its guarantee"),
        ("--method laplace", "needs --epsilon"),
        ("--method laplace --epsilon 1", "to 0.2"),
        ("--min-distance 5", "needs --max-distance"),
        ("--min-distance 5 --max-distance 9 --epsilon 0.1", "takes no --epsilon"),
    ],
)
def test_each_method_takes_its_own_flags(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    layer(20).to_file("in.gpkg")
    done = run("mask", "in.gpkg", "-o", "out.gpkg", *flags.split())
    assert (done.exit_code, message in done.stderr) == (2 if message else 0, True)

"""A command's files appear all or not at all, and a place that cannot take them costs nothing."""

import errno
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.prediction.planted import planted
from tests.support import eastward, run, track
from trajanon import noise, tabular
from trajanon.noise.laplace import Laplace
from trajanon.output import staging
from trajanon.output.table_files import write_frame

GRID = "--grid 1000 --bounds 10.19,50.09,10.24,50.11"
COUNTING = "fixes.csv --epsilon 0.25 --max-per-person 5 --ledger ledger.json -o out/a.csv"
FLOWS = f"dp flows {COUNTING} {GRID}"
COUNT = "dp count table.csv --per-row --epsilon 0.25 --ledger ledger.json -o out/a.csv"
TABLE = "table anonymize table.csv -k 2 --quasi age -o out/a.csv"
SEVERAL_FILES = [
    FLOWS,
    COUNT,
    TABLE,
    "risk routes.csv -o out/a.csv --plot out/a.png",
    "views routes.csv --knowledge 1 -o out/a.csv",
    "tradeoff routes.csv -k 2 -o out",
    "table risk table.csv --quasi age -o out/a.csv --plot out/a.svg",
    "table pseudonymize table.csv --identifiers name --key-file out/key --new-key -o out/a.csv",
    "mask points.csv --method laplace --epsilon 0.01 -o out/a.gpkg --figures out/a.csv",
    "atlas release --map out/a.png --map out/a.pdf",
    "predict explain risk.model routes.csv -o out/a.csv --plot out/a.png",
    "model-audit membership table.csv --target ill --features age --model tree --shadows 8 "
    "-o out/a.csv --plot out/a.png",
    "randomize add table.csv --column age --spread 5 -o out/a.csv --plot out/a.png",
]
ONE_RESULT = [
    "anonymize fixes.csv -k 2 -o out/release",
    "publish fixes.csv -k 2 --grid 500 -o out/release",
    "demo out/demo",
    "unicity routes.csv --plot out/a.png",
    "step points fixes.csv -o out/a.gpkg",
    "predict train routes.csv -o out/a.model",
    "randomize response table.csv --column ill --categories y,n --epsilon 0.25 "
    "--ledger ledger.json -o out/a.csv",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    fixes = pd.concat([track(f"p{n}", eastward(8, north=7 * n)) for n in range(6)])
    fixes.to_csv(folder / "fixes.csv", index=False)
    fixes[["lon", "lat"]].to_csv(folder / "points.csv", index=False)
    planted(24, 0).to_csv(folder / "routes.csv", index=False)
    rows = {"name": [f"n{n}" for n in range(60)], "age": np.arange(60) // 3, "ill": ["y", "n"] * 30}
    pd.DataFrame(rows).to_csv(folder / "table.csv", index=False)
    shutil.copy(Path(__file__).parent.parent / "released/forest-1.model", folder / "risk.model")
    ta.anonymize(fixes, k=2, grid=500).write(folder / "release")
    noise.create_ledger(folder / "ledger.json", epsilon=1)
    return folder


@pytest.fixture(autouse=True)
def here(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "here"))


def do(command, *more):
    return run(*command.split(), *more)


def everything():
    """Hidden files and folders too, but for the ledger."""
    paths = (path for path in Path().rglob("*") if "ledger" not in path.name)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def written():
    return sorted(path.name for path in Path("out").iterdir())


def spent():
    return noise.read_ledger("ledger.json").spent


@contextmanager
def room_for(size):
    """Real failures: Python ignores the signal, so a write beyond the limit is refused."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("command", SEVERAL_FILES, ids=lambda command: command[:14])
def test_if_the_second_file_fails_the_first_does_not_appear(command, monkeypatch):
    flush, flushed = staging.flush, []

    def fill_up(path):
        flushed.extend([path] * (path.name != "ledger.json"))
        if len(flushed) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        flush(path)

    before = everything()
    with monkeypatch.context() as patch:
        patch.setattr(staging, "flush", fill_up)
        failed = do(command)
    assert (failed.exit_code, "no result was saved" in failed.stderr) == (2, True)
    assert everything() == before
    assert do(command).exit_code == 0
    assert len(written()) >= 2


@pytest.mark.parametrize("command", SEVERAL_FILES + ONE_RESULT, ids=lambda command: command[:14])
def test_a_place_that_cannot_be_written_is_refused_before_the_work(command):
    with room_for(0):
        failed = do(command)
    assert (failed.exit_code, spent()) == (2, 0)
    assert "cannot be written" in failed.stderr.splitlines()[0]


@pytest.mark.parametrize("output", ["table.csv/below/a", "new/" + "long" * 80 + "/a", "x" * 250])
def test_so_is_a_release_folder_with_an_impossible_name(output):
    before, failed = everything(), do("anonymize fixes.csv -k 2 -o", output)
    assert f"{output} cannot be written" in failed.stderr.splitlines()[0]
    assert everything() == before


def test_a_full_disk_keeps_the_old_counts_whole_and_says_what_was_spent():
    assert do(FLOWS).exit_code == 0
    before = everything()
    with room_for(Path("out/a.csv").stat().st_size * 5 // 4):
        failed = do(FLOWS, "--overwrite")
    assert (failed.exit_code, everything(), spent()) == (2, before, 0.5)
    assert "a.cells.geojson could not be written" in failed.stderr
    assert failed.stderr.count("Epsilon 0.25 was spent and stays in the ledger; 0.5 is left.") == 1


@pytest.mark.parametrize("room", [0, 50])
def test_a_disk_too_full_for_the_charge_spends_nothing_and_says_so(room):
    with room_for(room):
        failed = do(COUNT)
    assert (failed.stdout, "Nothing was spent" in failed.stderr, spent()) == ("", True, 0)


@pytest.mark.parametrize("ending", [KeyboardInterrupt, MemoryError, SystemExit])
def test_any_ending_after_the_charge_says_what_was_spent(ending, monkeypatch):
    def end(*_):
        raise ending

    monkeypatch.setattr(Laplace, "add_to", end)
    assert ("Epsilon 0.25 was spent" in do(COUNT).stderr, spent()) == (True, 0.25)


def test_randomized_answers_that_do_not_fit_say_what_was_spent():
    pd.DataFrame({"ill": ["y"] * 2_000}).to_csv("table.csv", index=False)
    with room_for(1_000):
        failed = do(ONE_RESULT[-1])
    assert ("Epsilon 0.25 was spent" in failed.stderr, Path("out").exists()) == (True, False)


def test_in_python_too_and_the_paid_result_can_be_written_again():
    counts = noise.visits(
        "fixes.csv", epsilon=1, max_per_person=5, ledger="ledger.json", grid=1000,
        bounds=GRID.split()[-1],
    )  # fmt: skip
    table, before = tabular.anonymize("table.csv", k=2, quasi="age"), everything()
    for result, cause in ((table, "b.confidential.html"), (counts, "Epsilon 1 was spent")):
        with room_for(2_000), pytest.raises(ta.OutputError) as raised:
            result.write("out/b.csv")
        assert (cause in str(raised.value), everything()) == (True, before)
    counts.write("out/b.csv")
    assert (len(written()), spent()) == (4, 1)


def test_a_geojson_that_lacks_its_last_line_does_not_appear():
    layer = gpd.GeoDataFrame(geometry=gpd.points_from_xy([1, 2], [3, 4]), crs=4326)
    write_frame(Path("a.geojson"), layer, private=False)
    with room_for(Path("a.geojson").stat().st_size - 3), pytest.raises(ta.OutputError):
        write_frame(Path("b.geojson"), layer, private=False)
    assert not Path("b.geojson").exists()


def test_overwrite_leaves_no_page_or_grid_of_earlier_counts():
    assert do(FLOWS).exit_code == 0
    gpd.read_file("out/a.cells.geojson")[:3].to_file("zones.gpkg")
    assert do(f"dp od {COUNTING} --zones zones.gpkg --overwrite").exit_code == 0
    assert written() == ["a.about.json", "a.csv", "a.html"]
    assert do(FLOWS, "--overwrite", "--no-reports").exit_code == 0
    assert written() == ["a.about.json", "a.cells.geojson", "a.csv"]
    assert do(COUNT, "--overwrite").exit_code == 0
    assert written() == ["a.about.json", "a.csv"]


def test_an_earlier_grid_that_is_given_as_zones_stays():
    assert do(FLOWS).exit_code == 0
    assert do(f"dp flows {COUNTING} --zones out/a.cells.geojson --overwrite").exit_code == 0
    assert "a.cells.geojson" in written()


def test_overwrite_leaves_no_report_of_an_earlier_table():
    assert do(TABLE).exit_code == 0
    assert do(TABLE.replace("a.csv", "a.parquet"), "--overwrite", "--no-reports").exit_code == 0
    assert written() == ["a.confidential.html", "a.csv", "a.parquet"]
    assert do(TABLE, "--overwrite", "--no-reports").exit_code == 0
    assert written() == ["a.csv", "a.parquet"]


@pytest.mark.parametrize(("command", "page"), [(FLOWS, "a.html"), (TABLE, "a.confidential.html")])
def test_overwrite_neither_removes_nor_replaces_a_page_of_the_users(command, page):
    Path("out").mkdir()
    Path("out", page).write_text("<p>My notes on trajanon</p>")
    refused = do(command, "--overwrite")
    assert ("not written by trajanon" in refused.stderr, spent()) == (True, 0)
    assert do(command, "--overwrite", "--no-reports").exit_code == 0
    assert Path("out", page).read_text() == "<p>My notes on trajanon</p>"


@pytest.mark.parametrize("command", [FLOWS, TABLE])
def test_without_overwrite_an_old_page_is_neither_removed_nor_left_to_mislead(command):
    assert do(command).exit_code == 0
    for path in Path("out").iterdir():
        if path.suffix != ".html":
            path.unlink()
    before = everything()
    assert ".html already exists" in do(command, "--no-reports").stderr
    assert everything() == before

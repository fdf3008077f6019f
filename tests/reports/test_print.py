"""Maps for print, and building the atlas again."""

import shutil

import numpy as np
import pytest

import trajanon as ta
from tests.support import contents, run, sequences
from trajanon.reports import maps


@pytest.fixture
def folder(city_release, tmp_path):
    return shutil.copytree(city_release, tmp_path / "out")


def test_the_command_writes_each_format_and_the_same_atlas_again(folder, tmp_path):
    before = contents(folder / "public")
    shutil.rmtree(folder / "private")
    (folder / "public" / "atlas.html").write_text("damaged")
    starts = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}
    flags = [word for kind in starts for word in ("--map", tmp_path / f"map.{kind}")]
    assert run("atlas", folder, *flags, "--slot", "all", "--whole-area").exit_code == 0
    assert all((tmp_path / f"map.{kind}").read_bytes().startswith(s) for kind, s in starts.items())
    assert contents(folder / "public") == before


def test_arrows_keep_to_the_right_and_are_as_wide_as_their_counts(city_result):
    figure = ta.plot_release(city_result.release, whole_area=True)
    cells, *kinds = figure.axes[0].collections
    corners = np.array([path.vertices[:5] for arrows in kinds for path in arrows.get_paths()])
    along, aside = corners[:, 1] - corners[:, 0], corners[:, 4] - corners[:, 0]
    assert (along[:, 0] * aside[:, 1] < along[:, 1] * aside[:, 0]).all()
    widths, counts = (
        np.sort(np.hypot(*aside.T))[-20:],
        np.sort(city_result.release.flows["count"])[-20:],
    )
    assert widths / widths[-1] == pytest.approx(counts / counts[-1])
    assert len(cells.get_paths()) == len(city_result.release.cells)
    words = " ".join(text.get_text() for text in figure.axes[1].texts)
    assert f"About {round(city_result.utility['moves_kept'] * 20) * 5}% of the moves" in words


def test_shades_begin_at_round_numbers():
    assert maps.class_limits(np.array([0, 12, 1452])) == [50, 100, 200, 500]
    assert maps.class_limits(np.array([0, 7, 7])) == maps.class_limits(np.array([0])) == []


def test_a_part_of_a_slots_name_adds_up_the_slots_that_have_it():
    days = ["2024-05-17 08:00"] * 2 + ["2024-05-18 08:00"] * 3 + ["2024-05-18 20:00"] * 4
    data = ta.read_sequences(sequences(*["AB"] * 9).assign(at=days), time_column="at")
    release = ta.anonymize(data, k=2, time_slots=[7, 10], split_weekend=True).release
    totals = {"07:00-10:00": 5, "weekend": 7, "weekend 07:00-10:00": 3, None: 9}
    for slot, total in totals.items():
        assert ta.plot_release(release, slot=slot).axes[0].patches[0].get_width() == total


def test_letters_that_the_font_lacks_are_warned_of():
    with pytest.warns(ta.DataWarning, match="font lacks"):
        ta.plot_release(ta.anonymize(sequences("AB", "AB"), k=2, title="東京").release)


def test_ready_sequences_print_as_a_chart():
    figure = ta.plot_release(ta.anonymize(sequences("AB", "AB", "AB", "CD", "CD"), k=2).release)
    assert [bar.get_width() for bar in figure.axes[0].patches] == [3, 2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--map", "map.gif"], ".png"),
        (["--map", "map.png", "--slot", "night"], "Choose from: all"),
        (["--slot", "all"], "for a --map"),
        (["--map", "out/public/map.png"], "within a release"),
    ],
)
def test_bad_usage_gets_one_message(folder, flags, message, monkeypatch):
    monkeypatch.chdir(folder.parent)
    done = run("atlas", folder, *flags)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


def test_a_release_that_breaks_its_promise_is_not_drawn(folder):
    with (folder / "public" / "trajectories.csv").open("a") as table:
        table.write("all,1 0 1 0,1\n")
    done = run("atlas", folder)
    assert (done.exit_code, "fails its checks" in done.stderr) == (1, True)


def test_without_reports_there_is_no_page(city_result, tmp_path):
    city_result.write(tmp_path / "out", reports=False)
    assert not list(tmp_path.rglob("*.html"))

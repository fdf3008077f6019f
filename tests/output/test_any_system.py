"""Writing, replacing and locking, with nothing that only one system has. Wine runs these too."""

import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

import trajanon as ta
from tests.support import contents, sequences
from trajanon.core.sqlite_files import address_of
from trajanon.noise import ledger
from trajanon.output import windows
from trajanon.output.files import staged_file


def release(k):
    return ta.anonymize(sequences(*["ABC"] * 6), k=k)


def test_a_release_is_written_and_replaced(tmp_path):
    folder = tmp_path / "città 1"
    for k in (2, 3):
        release(k).write(folder, overwrite=True)
        assert ta.verify(folder, k=k).passed
    assert list(tmp_path.iterdir()) == [folder]


def test_a_release_that_is_open_elsewhere_stays_and_the_cause_is_named(tmp_path, monkeypatch):
    def refuse(path, target):
        error = PermissionError(13, "Access is denied", str(path), None, str(target))
        error.winerror = 5
        raise error

    release(2).write(tmp_path / "out", reports=False)
    before = contents(tmp_path)
    monkeypatch.setattr("trajanon.output.staging._exchange", lambda *_: False)
    monkeypatch.setattr(windows, "_WAITS", (0.01, 0))
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(ta.OutputError, match=r"open in another program.* Remove its layers"):
        release(3).write(tmp_path / "out", overwrite=True, reports=False)
    assert contents(tmp_path) == before


def test_a_file_that_is_open_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with path.open():
        try:
            with staged_file(path) as new:
                new.write_text("new")
            problem = ""
        except ta.OutputError as error:
            problem = str(error)
    assert ("open in another program" in problem) == (sys.platform == "win32")
    assert path.read_text() == ("old" if problem else "new")
    assert list(tmp_path.iterdir()) == [path]


def test_a_ledger_is_locked_against_other_programs(tmp_path):
    ledger.create_ledger(tmp_path / "budget.json", epsilon=100)
    spend = (
        "import sys; from trajanon.noise import ledger\n"
        "for _ in range(10): ledger.charge(sys.argv[1], 1, 'count', 'person')"
    )
    command = [sys.executable, "-c", spend, tmp_path / "budget.json"]
    programs = [subprocess.Popen(command) for _ in range(2)]
    assert [program.wait() for program in programs] == [0, 0]
    assert ledger.read_ledger(tmp_path / "budget.json").remaining == 80


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (r"\\server\share\a b.gpkg", "file:////server/share/a%20b.gpkg?mode=ro"),
        (r"C:\data\a#b.gpkg", "file:///C:/data/a%23b.gpkg?mode=ro"),
    ],
)
def test_sqlite_is_given_a_network_drive_as_it_takes_one(path, address):
    assert address_of(PureWindowsPath(path)) == address

"""What a killed run leaves is cleared by the next run in that folder, and nothing else is."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import trajanon as ta
from tests.support import python, run, sequences
from trajanon.output.files import staged_file
from trajanon.output.staging import check_writable, remove_with_the_rest, together

# The real command line, which waits when its table is written and not yet in place.
WAITING_RUN = """
from trajanon.cli import main
from trajanon.output import staging
commit = staging._commit
staging._commit = lambda batch: (print(flush=True), input(), commit(batch))
main()
"""
# Two files replace older ones and a third goes. It dies before its nth change on the disk.
DYING_RUN = """
import os, sys
from pathlib import Path
from trajanon.output import staging
folder, left = Path(sys.argv[1]), [int(sys.argv[2])]
def count(event, arguments):
    is_mark = event == "open" and str(arguments[0]).endswith("placing")
    if is_mark or event in ("os.rename", "os.remove", "os.rmdir"):
        left[0] -= 1
        if left[0] < 0:
            os._exit(9)
with staging.together():
    staging.remove_with_the_rest(folder / "c")
    for name in "ab":
        with staging.staged(folder / name) as file:
            file.write_text("new")
    sys.addaudithook(count)
"""
OLD, NEW = dict.fromkeys("abc", "old"), dict.fromkeys("ab", "new")


def visible(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name[0] != "."}


def fill(folder):
    folder.mkdir(exist_ok=True)
    for name, text in OLD.items():
        (folder / name).write_text(text)
    return folder


def test_a_live_run_is_left_alone_and_a_killed_one_is_cleared(tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out"
    sequences("ab", "ab", "bc").to_csv(source, index=False)
    command = [sys.executable, "-c", WAITING_RUN, "risk", source, "-o", out / "first.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as waiting:
        waiting.stdout.readline()
        assert run("risk", source, "-o", out / "second.csv").exit_code == 0
        waiting.kill()
    (hidden,) = out.glob(".*/*/first.csv")
    assert "p0" in hidden.read_text()
    assert run("risk", source, "-o", out / "third.csv").exit_code == 0
    assert sorted(path.name for path in out.iterdir()) == ["second.csv", "third.csv"]


def test_a_kill_at_any_moment_never_mixes_old_and_new(tmp_path):
    ends = []
    for moment in range(100):
        folder = fill(tmp_path / str(moment))
        status = python("-c", DYING_RUN, folder, moment).returncode
        assert len(set(visible(folder).values())) <= 1
        check_writable(folder / "another")
        ends.append(visible(folder))
        assert [p for p in folder.glob(".*/**/*") if p.is_file() and p.stat().st_size] == []
        if status != 9:
            break
    assert status == 0
    assert ends == [OLD] * ends.count(OLD) + [NEW] * ends.count(NEW)
    assert min(ends.count(OLD), ends.count(NEW)) > 3


@pytest.mark.parametrize("failing", range(5))
def test_a_refused_renaming_is_rolled_back(failing, tmp_path, monkeypatch):
    """As on Windows, when a spreadsheet has one of the files open."""
    rename, calls = Path.rename, iter(range(100))

    def unreliable(path, target):
        if next(calls) == failing:
            raise PermissionError(13, "in use")
        return rename(path, target)

    def write_all():
        with together():
            remove_with_the_rest(tmp_path / "c")
            for name in "ab":
                with staged_file(tmp_path / name) as file:
                    file.write_text("new")

    fill(tmp_path)
    monkeypatch.setattr(Path, "rename", unreliable)
    with pytest.raises(ta.OutputError, match="in use"):
        write_all()
    assert (visible(tmp_path), len(list(tmp_path.iterdir()))) == (OLD, 3)


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch])
def test_what_took_the_name_during_the_work_is_not_replaced(make, tmp_path):
    def write():
        with staged_file(tmp_path / "key", replace=make is Path.mkdir) as file:
            file.write_text("new")
            make(tmp_path / "key")

    with pytest.raises(ta.OutputError, match="taken its name"):
        write()
    assert [path.name for path in tmp_path.iterdir()] == ["key"]


def test_only_work_folders_that_cannot_be_in_use_are_cleared(tmp_path):
    def folder(name, holds, age, mode=0o700):
        (tmp_path / name).mkdir(mode)
        (tmp_path / name / holds).touch()
        os.utime(tmp_path / name, (time.time() - age,) * 2)
        return name

    folder(".risk.csv.partial-k3j_9a0x", "risk.csv", 86_400)
    kept = [
        folder(".risk.csv.partial-starting", "lock", 0),
        folder(".thesis.partial-chapters", "one.txt", 86_400),
        folder(".notes.partial-draft", "notes.txt", 86_400),
    ]
    (tmp_path / "mine" / "new").mkdir(parents=True)
    (tmp_path / ".x.partial-12345678").symlink_to("mine")
    check_writable(tmp_path / "another")
    assert {path.name for path in tmp_path.iterdir()} == {*kept, "mine", ".x.partial-12345678"}
    assert (tmp_path / "mine" / "new").exists()


@pytest.mark.parametrize("command", ["atlas", "anonymize"])
def test_a_killed_atlas_does_not_spoil_its_release(command, tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out"
    sequences("ab", "ab").to_csv(source, index=False)
    again = ("anonymize", source, "-k", 2, "-o", out, "--overwrite")
    assert run(*again).exit_code == 0
    (out / "public/.atlas.html.partial-0a1b2c3d/new").mkdir(parents=True)
    assert run(*(again if command == "anonymize" else ("atlas", out))).exit_code == 0
    assert ta.verify(out).passed

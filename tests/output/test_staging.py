"""A release appears whole or not at all, whatever happens to the run."""

import os
import signal
import subprocess
import sys

import pytest

import trajanon as ta
from tests.support import contents, python, run
from trajanon.output import staging

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

# The real command line, which sends itself a signal once its files are written.
STOPPED_RUN = """
import os, sys
from trajanon.cli import main
from trajanon.publication import result
number = int(sys.argv.pop(1))
result.verifying = lambda *args, **kwargs: os.kill(os.getpid(), number)
main()
"""


@pytest.fixture
def earlier(city_result, tmp_path):
    city_result.write(tmp_path / "out")
    return tmp_path / "out"


def replacing(city_file, folder):
    return "anonymize", city_file, "-o", folder, "-k", 8, "--max-radius", 700, "--overwrite"


@posix_only
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_killed_run_harms_no_earlier_release(name, city_file, earlier):
    before = contents(earlier)
    stopped = python("-c", STOPPED_RUN, getattr(signal, name).value, *replacing(city_file, earlier))
    assert stopped.returncode not in (0, 1, 2)
    assert "Traceback" not in stopped.stderr
    assert contents(earlier) == before

    leftovers = [path for path in earlier.parent.iterdir() if path != earlier]
    assert len(leftovers) == (name == "SIGKILL")
    assert all(path.name[0] == "." and path.stat().st_mode & 0o077 == 0 for path in leftovers)
    assert run(*replacing(city_file, earlier)).exit_code == 0
    assert list(earlier.parent.iterdir()) == [earlier]
    assert ta.verify(earlier).k == 8


@posix_only
@pytest.mark.parametrize("room", [1_000, 100_000, 200_000])
def test_a_full_disk_harms_no_earlier_release(room, city_file, earlier):
    import resource

    before = contents(earlier)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    failed = python("-m", "trajanon", *replacing(city_file, earlier), preexec_fn=limit)
    assert failed.returncode == 2
    assert "Free some space" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert contents(earlier) == before
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_run_in_progress_is_not_cleared_away_by_another(tmp_path):
    other = "import sys, pathlib, trajanon.output.staging as s\n"
    other += "with s.staged_folder(pathlib.Path(sys.argv[1]), False) as f: (f / 'b.txt').touch()"
    with staging.staged_folder(tmp_path / "out", replace=True) as folder:
        (folder / "a.txt").touch()
        subprocess.run([sys.executable, "-c", other, tmp_path / "out"], check=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "a.txt"]


def test_without_an_atomic_swap_a_run_killed_halfway_is_rolled_back(tmp_path):
    (tmp_path / ".out.partial-x" / "old").mkdir(parents=True)
    (tmp_path / ".out.partial-x" / "old" / "earlier.txt").touch()
    with pytest.raises(KeyboardInterrupt), staging.staged_folder(tmp_path / "out", replace=True):
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "earlier.txt"]


def test_without_an_atomic_swap_a_release_is_still_replaced(earlier, monkeypatch):
    monkeypatch.setattr(staging, "_exchange", lambda *_: False)
    with staging.staged_folder(earlier, replace=True) as folder:
        (folder / "new.txt").touch()
    assert [path.name for path in earlier.parent.rglob("*")] == ["out", "new.txt"]


def test_overwrite_never_deletes_what_is_no_part_of_a_release(city_result, earlier):
    (earlier / "public" / "my map.qgz").touch()
    with pytest.raises(ta.InputError, match=r"my map\.qgz"):
        city_result.write(earlier, overwrite=True)
    assert (earlier / "public" / "my map.qgz").exists()

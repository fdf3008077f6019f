import sys

import psutil
import pytest

from tests.support import python
from trajanon.core import kernels
from trajanon.publication import rehearsal as ahead
from trajanon.publication.rehearsal import rehearsing, wait_for_rehearsal

LISTING = """
import sys
for name, module in list(sys.modules.items()):
    if name.startswith(("trajanon.products.", "trajanon.risk.", "trajanon.streets.viterbi")):
        for kernel in vars(module).values():
            for signature in getattr(kernel, "signatures", ()):
                print(kernel.__module__, kernel.__name__, signature)
"""


def compiled_by(code, cwd):
    done = python("-c", code + LISTING, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines())


@pytest.mark.parametrize("method", ["kam-split", "kam-rec"])
def test_it_compiles_just_what_a_real_run_needs(city_file, tmp_path, method):
    given = f"k=5, method={method!r}, streets=ta.synthetic_streets()"
    real = f"import trajanon as ta; ta.publish({str(city_file)!r}, {given}).write('out')"
    rehearsed = f"rehearse(['streets', 'od', 'routes', 'risk'], {method!r})"
    early = compiled_by(
        f"from trajanon.publication.rehearsal import rehearse; {rehearsed}", tmp_path
    )
    needed = compiled_by(real, tmp_path)
    assert early - needed == {"streets", "od", "routes", "risk"}
    assert [line.split()[1] for line in needed - early] == ["fill_checksums"]


def rehearsals():
    return [each for each in psutil.Process().children() if "-P" in each.cmdline()[:2]]


def compile_something():
    kernels.numba.njit(lambda: 1)()


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(kernels, "CORES", 2)
    monkeypatch.setattr(kernels, "was_ever_compiled", lambda _: True)


def test_one_process_starts_once_a_kernel_is_missing_and_ends_with_the_run(two_cores):
    with rehearsing(["od"]):
        assert rehearsals() == []
        compile_something()
        compile_something()
        (child,) = rehearsals()
    assert not child.is_running()


def test_it_starts_at_once_where_nothing_was_ever_compiled(two_cores, monkeypatch):
    monkeypatch.setattr(kernels, "was_ever_compiled", lambda _: False)
    with rehearsing(["od"]):
        assert len(rehearsals()) == 1


def test_a_kernel_counts_as_compiled_once_it_is_on_disk(tmp_path):
    (tmp_path / "own.py").write_text(
        "from trajanon.core.kernels import kernel, was_ever_compiled as was\n"
        "@kernel\ndef one(): return 1\nprint(was(one), one(), was(one))"
    )
    assert python("own.py", cwd=tmp_path).stdout == "False 1 True\n"


def test_it_runs_this_package_and_no_file_of_the_current_folder(two_cores, tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    with rehearsing(["routes"], "kam-cut") as rehearsal:
        compile_something()
        wait_for_rehearsal("routes")
        assert rehearsal.child.wait(60) == 0
    assert not (tmp_path / "ran").exists()


def test_only_the_step_at_hand_is_waited_for(two_cores, monkeypatch):
    monkeypatch.setattr(ahead, "_PROGRAM", "import time; print(flush=True); time.sleep(600)")
    with rehearsing(["od", "routes"]) as rehearsal:
        compile_something()
        wait_for_rehearsal("od")
        wait_for_rehearsal("streets")
        assert rehearsal.child.poll() is None
        rehearsal.child.kill()
        wait_for_rehearsal("routes")
        assert rehearsal._done["routes"].is_set()


@pytest.mark.parametrize("lack", ["cache", "core", "python"])
def test_the_run_goes_on_alone_without_a(lack, two_cores, monkeypatch):
    changes = {
        "cache": (kernels, "can_cache", False),
        "core": (kernels, "CORES", 1),
        "python": (sys, "executable", "/no/such/python"),
    }
    monkeypatch.setattr(*changes[lack])
    with rehearsing(["od"]) as rehearsal:
        compile_something()
        wait_for_rehearsal("od")
        assert rehearsal.child is None

import sys

import psutil
import pytest

from tests.support import python
from trajanon.core import kernels
from trajanon.publication.rehearsal import rehearsing, wait_for_rehearsal

LISTING = """
import sys
for name, module in list(sys.modules.items()):
    if name.startswith(("trajanon.products.", "trajanon.risk.")):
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
    real = f"ta.publish({str(city_file)!r}, k=5, method={method!r}).write('out')"
    rehearsed = f"rehearse(['od', {method!r}, 'risk'])"
    assert compiled_by(f"import trajanon as ta; {real}", tmp_path) == compiled_by(
        f"from trajanon.publication.rehearsal import rehearse; {rehearsed}", tmp_path
    )


def rehearsals():
    return [each for each in psutil.Process().children() if "-P" in each.cmdline()[:2]]


def compile_something():
    kernels.numba.njit(lambda: 1)()


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(kernels, "CORES", 2)


def test_one_process_starts_once_a_kernel_is_missing_and_ends_with_the_run(two_cores):
    with rehearsing(["od"]):
        assert rehearsals() == []
        compile_something()
        compile_something()
        (child,) = rehearsals()
    assert not child.is_running()


def test_it_runs_this_package_and_no_file_of_the_current_folder(two_cores, tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    with rehearsing(["kam-cut"]) as rehearsal:
        compile_something()
        wait_for_rehearsal(["kam-cut", "links"])
        assert rehearsal.child.returncode == 0
    assert not (tmp_path / "ran").exists()


def test_work_that_the_input_turns_out_not_to_need_is_not_waited_for(two_cores):
    with rehearsing(["od", "kam-split", "risk"]) as rehearsal:
        compile_something()
        wait_for_rehearsal(["places", "od"])
        assert rehearsal.child.returncode not in (None, 0)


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
        wait_for_rehearsal(["od"])
        assert rehearsal.child is None

"""Runs on a Windows Python that stands for QGIS's. .ci/check-wine has filled its folder."""

import os
import sys
import time
from pathlib import Path

HERE = Path.cwd()
sys.path.insert(0, str(HERE))
# As OSGeo4W sets them.
os.environ |= {"PYTHONHOME": sys.prefix, "PYTHONEXECUTABLE": sys.executable, "PATH": sys.prefix}

from trajanon_qgis import process  # noqa: E402
from trajanon_qgis.installer import Installer, python_in  # noqa: E402

ENVIRONMENT = HERE / "données locales/environment"
PYTHON = python_in(ENVIRONMENT)


class Feedback:
    is_cancelled = False

    def isCanceled(self):
        return self.is_cancelled

    def setProgressText(self, text):
        print("==", text, flush=True)

    def pushConsoleInfo(self, line):
        print(ascii(line[:200])[1:-1], flush=True)

    def setProgress(self, _share):
        pass


def no_network(address):
    raise AssertionError(f"{address} was asked for")


def mend_what_wine_lacks():
    (ENVIRONMENT / "DLLs/_wmi.pyd").unlink()
    copying = ENVIRONMENT / "Lib/shutil.py"
    copying.write_bytes(copying.read_bytes().replace(b'hasattr(_winapi, "CopyFile2")', b"False"))


def run(*arguments, feedback=None, on_line=None):
    feedback = feedback or Feedback()
    command, variables = [PYTHON, "-X", "utf8", *arguments], process.search_path(PYTHON)
    assert process.run(command, feedback, on_line or feedback.pushConsoleInfo, variables) == 0


def cancel_ends_a_program_and_its_child():
    child = "import time; print(flush=True); time.sleep(4); open('late', 'w')"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    feedback = Feedback()
    try:
        run("-c", parent, feedback=feedback, on_line=lambda _: setattr(feedback, "is_cancelled", 1))
    except process.CancelledError:
        time.sleep(6)
    assert feedback.is_cancelled
    assert not (HERE / "late").exists()
    print("== Cancel ended the program and its child")


(HERE / "scratch").mkdir()
installer = Installer(ENVIRONMENT, HERE / "downloads", HERE / "scratch", Feedback(), {})
installer.make_python(no_network)
mend_what_wine_lacks()
installer.install_library()
cancel_ends_a_program_and_its_child()
run("-m", "trajanon", "demo", "--people", "150", "demo")
run("-m", "trajanon", "verify", "demo")
(wheels,) = HERE.glob("downloads/wheels-*")
run("-m", "pip", "install", "--quiet", "--no-index", "--find-links", wheels, "pytest", "hypothesis")
run("-m", "pytest", "-v", "--import-mode=importlib", "tests/output/test_any_system.py")
print("== All passed")

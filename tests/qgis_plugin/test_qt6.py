import json
import os
import zipfile

import pytest

from tests.qgis_plugin.real_qgis import INSIDE
from tests.support import python


def test_the_plugins_own_qt_code_runs_under_pyqt6(archive, tmp_path):
    if python("-c", "import PyQt6.QtWidgets").returncode:
        pytest.skip("PyQt6 or the system's libraries for it are not installed")
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(tmp_path)
    variables = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "TRAJANON_PYTHON": "own"}
    done = python(INSIDE / "under_qt6.py", tmp_path, env=variables)
    assert done.returncode == 0, done.stderr
    names, titles, k = json.loads(done.stdout)
    assert names > 40
    assert ([title[0] for title in titles], k) == ([*"12345", "T"], 7)

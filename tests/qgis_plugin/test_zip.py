import configparser
import zipfile

import trajanon
from tests.qgis_plugin.real_qgis import build_zip
from tests.support import ROOT
from trajanon.cli.catalogue import catalogue


def test_the_catalogue_is_in_step_with_the_library():
    stored = (ROOT / "qgis_plugin/trajanon_qgis/catalogue.json").read_text("utf-8")
    assert stored == catalogue() + "\n", "make it again, as trajanon/cli/catalogue.py says"


def test_the_zip_is_fit_for_the_plugin_repository(archive, tmp_path):
    with zipfile.ZipFile(archive) as packed:
        names = packed.namelist()
        metadata = configparser.ConfigParser()
        metadata.read_string(packed.read("trajanon_qgis/metadata.txt").decode())
        assert all(b"\0" not in packed.read(name) for name in names)
    needed = "name description version qgisMinimumVersion author email about tracker repository"
    assert all(metadata["general"][key] for key in needed.split())
    assert metadata["general"]["version"] == trajanon.__version__
    assert {name.split("/")[0] for name in names} == {"trajanon_qgis"}
    assert "trajanon_qgis/LICENSE" in names
    assert archive.stat().st_size < 25e6
    assert archive.read_bytes() == build_zip(tmp_path).read_bytes()


def test_the_zip_carries_the_whole_library(archive):
    files = (path for path in (ROOT / "trajanon").rglob("*") if path.is_file())
    wanted = {
        path.relative_to(ROOT).as_posix() for path in files if "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(archive) as packed:
        assert wanted <= {name.removeprefix("trajanon_qgis/library/") for name in packed.namelist()}

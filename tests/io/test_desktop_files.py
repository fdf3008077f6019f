"""What Finder and Explorer leave in a release folder is named, and stops nothing."""

import shutil

import pytest

import trajanon as ta
from tests.support import run

LEFT = {
    "ehthumbs.db": b"\xd0\xcf\x11\xe0" + bytes(300_000),
    ".DS_Store": b"\0\0\0\1Bud1" + bytes(6_000),
    "Thumbs.db": b"thumbnails",
    "desktop.ini": b"[.ShellClassInfo]",
    "._trajectories.csv": b"attributes",
    "._deleted.qgz": b"\0\5\x16\7" + bytes(4_000),
}
IMPOSTORS = {
    "folder": lambda public: (public / ".DS_Store").mkdir(),
    "large": lambda public: (public / "Thumbs.db").write_bytes(bytes(200_000)),
    "link": lambda public: (public / "desktop.ini").symlink_to("../private/summary.json"),
    "table": lambda public: (public / "._people.csv").write_text("user_id\nann\n"),
}


@pytest.fixture
def folder(city_release, tmp_path):
    return shutil.copytree(city_release, tmp_path / "out")


def test_verify_names_them_and_passes(folder):
    for name, content in LEFT.items():
        (folder / "public" / name).write_bytes(content)
    done = run("verify", folder)
    assert done.exit_code == 0
    assert [name for name in LEFT if name not in done.stderr] == []


def test_overwrite_names_them_and_goes_on(folder, city_result):
    for name in (".DS_Store", "public/Thumbs.db", "private/._audit.csv"):
        (folder / name).write_bytes(b"x")
    with pytest.warns(ta.DataWarning, match=".DS_Store, private/._audit.csv, public/Thumbs.db"):
        assert city_result.write(folder, overwrite=True, reports=False).passed
    assert not (folder / "public/atlas.html").exists()


@pytest.mark.parametrize("kind", IMPOSTORS)
def test_nothing_else_slips_through_under_such_a_name(kind, folder, city_result):
    IMPOSTORS[kind](folder / "public")
    assert not ta.verify(folder).passed
    with pytest.raises(ta.InputError, match="no part of a release"):
        city_result.write(folder, overwrite=True)

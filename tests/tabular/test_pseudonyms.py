import base64
import hmac

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from tests.support import run
from trajanon import DataWarning, InputError, tabular

KEY = "a key that is only for these tests"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TRAJANON_KEY", KEY)


def tokens(values, **options):
    return tabular.pseudonymize(pd.DataFrame({"id": values}), identifiers="id", **options)["id"]


def test_a_token_is_a_marked_hmac():
    digest = hmac.digest(KEY.encode(), b"007", "sha256")[:15]
    with pytest.warns(DataWarning, match="still personal data"):
        assert tokens(["007"])[0] == "pseudo_" + base64.b32encode(digest).decode().lower()


def test_tokens_are_the_same_across_files_and_differ_by_key(tmp_path):
    as_text = tokens(["7", " 7 ", "007", "Zoe\u0308", "Zo\u00eb", None])
    assert as_text[0] == as_text[1] == tokens([7])[0] == tokens([7.0, None])[0] != as_text[2]
    assert as_text[3] == as_text[4]
    assert pd.isna(as_text[5])
    (tmp_path / "same").write_bytes(b"\xef\xbb\xbf" + KEY.encode() + b"\r\n")
    assert tokens([7], key_file=tmp_path / "same")[0] == as_text[0]
    assert tokens([7], key_file=tmp_path / "new", new_key=True)[0] != as_text[0]
    assert (tmp_path / "new").stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="never replaced"):
        tokens([7], key_file=tmp_path / "new", new_key=True)


def test_a_missing_or_weak_key_is_refused_and_not_repeated(monkeypatch):
    monkeypatch.setenv("TRAJANON_KEY", "hunter2")
    for options in ({}, {"key_file": "hunter2"}):
        with pytest.raises(InputError, match="`new_key=True`") as raised:
            tokens([7], **options)
        assert "hunter2" not in str(raised.value)


def test_a_mask_hides_the_length_and_at_least_half():
    table = pd.DataFrame({"phone": ["0171 2345678", "1234", None], "note": "x"})
    masked = tabular.pseudonymize(table, mask="phone", visible=3, drop="note")
    assert masked.fillna("").to_dict("list") == {"phone": ["********678", "*********34", ""]}


def test_the_command_keeps_the_rest_and_says_what_it_is(tmp_path):
    shapes = [shapely.Point(1, 2), shapely.box(0, 0, 1, 1)]
    layer = gpd.GeoDataFrame({"id": ["a", "b"], "fid": [9, 9]}, geometry=shapes, crs=3857)
    layer.to_parquet(tmp_path / "in.parquet")
    output = tmp_path / "out.gpkg"
    done = run(
        "table", "pseudonymize", tmp_path / "in.parquet", "-o", output, "--identifiers", "id"
    )
    assert "still personal data" in done.stdout
    assert "Unchanged  fid, geometry" in done.stdout
    written = gpd.read_file(output)
    assert (written["id"] == tokens(["a", "b"])).all()
    assert (written.geometry.tolist(), written.crs, written["fid"].tolist()) == (
        shapes,
        3857,
        [9, 9],
    )
    assert output.stat().st_mode & 0o077 == 0
    assert "--key " not in run("table", "pseudonymize", "--help").stdout

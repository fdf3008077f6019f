"""Bytes become text in one way, whatever the format."""

import json

import pytest

import trajanon as ta
from tests.support import inspected, run
from trajanon.io.formats.text import read_document
from trajanon.io.sources import find_sources

NAMES = ["Łódź", "€ 5", "Москва", "東京", "Søren", "à pied", "Muñoz", "12°"]
FORMATS = {
    "a.csv": lambda names: "user_id,place\n" + "".join(f"{name},x\n" for name in names),
    "a.json": lambda names: json.dumps(
        [{"user_id": name, "place": "x"} for name in names], ensure_ascii=False
    ),
    "a.arff": lambda names: (
        "@attribute user_id string\n@attribute place string\n@data\n"
        + "".join(f"'{name}',x\n" for name in names)
    ),
}


def people_in(path, **options):
    return set(ta.read_visits(path, **options).to_geodataframe()["user_id"])


@pytest.fixture(params=FORMATS)
def save(request, tmp_path):
    def write(names, encoding):
        (tmp_path / request.param).write_text(FORMATS[request.param](names), encoding)
        return tmp_path / request.param

    return write


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_never_taken_for_anything_else(save, encoding):
    for name in NAMES:
        assert people_in(save([name] * 300, encoding)) == {name}


def test_a_windows_file_is_read_with_a_warning_that_names_its_encoding(save):
    for name in ("€ 5", *NAMES[4:]):
        with pytest.warns(ta.DataWarning, match="read as cp1252.*`encoding`"):
            assert people_in(save([name] * 300, "cp1252")) == {name}
    assert inspected(save(NAMES[4:], "cp1252"))["understood"][0]["encoding"] == "cp1252"


def test_another_code_page_must_be_named(save):
    path = save(["Šťastný"], "cp1250")
    done = run("inspect", path)
    assert (done.exit_code, "cp1252" in done.stderr, "--encoding" in done.stderr) == (2, True, True)
    assert people_in(path, encoding="cp1250") == {"Šťastný"}
    with pytest.raises(ta.InputError, match=r"is not utf-8 throughout.*`encoding`"):
        people_in(path, encoding="utf-8")


def test_only_the_start_decides(save, monkeypatch):
    monkeypatch.setattr("trajanon.io.formats.text._SAMPLE", 400)
    for shift in range(4):
        assert len(people_in(save(["x" * (shift + 1), *["東京"] * 99], "utf-8"))) == 2
    path = save([*["plain"] * 99, "Søren"], "cp1252")
    with pytest.raises(ta.InputError, match=r"is not utf-8 throughout.*`encoding`"):
        people_in(path)
    assert "Søren" in people_in(path, encoding="cp1252")


@pytest.mark.parametrize("first", ["€", "#", "@", '"', "°", "é", "1"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_first_character_does_not_matter(first, encoding, tmp_path):
    (tmp_path / "a.txt").write_text(text := f"{first}€ 5;°;é\n" * 50, encoding)
    with find_sources([tmp_path / "a.txt"]) as ((source,), _):
        assert read_document(source, None) == (text, encoding.removesuffix("-sig"))

"""The atlas in another language."""

import re
import tomllib

import pytest
import tomli_w

import trajanon as ta
from tests.reports.pages import click, go, names_in
from tests.support import ROOT, run, sequences
from trajanon.core.words import ENGLISH

_GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπϙρστθωϝχυζ")


def in_greek(value):
    if isinstance(value, dict):
        return {key: in_greek(own) for key, own in value.items()}
    parts = re.split(r"(\{\w+\})", value)
    return "".join(
        part if part.startswith("{") else part.lower().translate(_GREEK) for part in parts
    )


@pytest.fixture
def greek(tmp_path):
    assert run("words", "-o", tmp_path / "words.toml").exit_code == 0
    words = in_greek(tomllib.loads((tmp_path / "words.toml").read_text()))
    text = tomli_w.dumps(words | {"language": "el", "direction": "ltr"})
    # As Notepad saves it.
    (tmp_path / "words.toml").write_text(text, "utf-8-sig", newline="\r\n")
    return tmp_path / "words.toml"


def test_no_english_is_left_in_any_view_and_the_release_keeps_its_words(
    city, greek, tmp_path, open_page
):
    streets = ta.synthetic_streets().assign(name=lambda table: table.name.map(in_greek))
    ta.publish(
        city, k=3, max_radius=1500, timezone="UTC", split_weekend=True, streets=streets, words=greek
    ).write(tmp_path / "out")
    assert not re.search("[a-z]", "".join(names_in(tmp_path / "out/public").values()))
    before = (tmp_path / "out/public/atlas.html").read_bytes()
    assert ta.write_atlas(tmp_path / "out").read_bytes() == before
    ta.compare(tmp_path / "out", tmp_path / "out").write(tmp_path / "change")
    for path in ("out/public", "change"):
        page = open_page(tmp_path / path / "atlas.html")
        assert page.get_attribute("html", "lang") == "el"
        for view in page.evaluate("views.map(view => view.name)"):
            go(
                page,
                lambda page=page, view=view: page.evaluate(
                    f"location.hash = 'view={view}&show=every'"
                ),
            )
            if page.locator("#panel tbody a").count():
                click(page, "#panel tbody a")
            texts = page.locator("header, main, footer").evaluate_all(
                """all => all.flatMap(own => [own, ...own.querySelectorAll('*')]).flatMap(one => [
                    one.title, one.ariaLabel, one.placeholder, one.closest('noscript') ? '' :
                    [...one.childNodes].filter(n => n.nodeType == 3).map(n => n.data).join(' ')])"""
            )
            text = re.sub(r"\w+\.csv|trajanon|UTC|\d k?m\b", "", " ".join(filter(None, texts)))
            assert re.findall("[A-Za-z]+", text) == []


def test_every_word_is_used():
    files = [
        *(ROOT / "trajanon").rglob("*.py"),
        *(ROOT / "trajanon/reports/templates").rglob("*.*"),
    ]
    code = "".join(file.read_text("utf-8") for file in files)
    ends = {key: key.rpartition(".")[2] for key in ENGLISH.all()}
    parts = set(re.findall(r"[A-Za-z]+", code))
    assert [key for key, end in ends.items() if not set(re.findall("[a-z]+", end)) <= parts] == []


def test_another_page_can_be_built_for_a_release(greek, tmp_path):
    ta.anonymize(sequences("AB", "AB"), k=2).write(tmp_path / "out")
    assert run("atlas", tmp_path / "out", "--words", greek).exit_code == 0
    assert in_greek("Mobility atlas") in (tmp_path / "out/public/atlas.html").read_text()
    assert ta.verify(tmp_path / "out").passed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[page]\ntitel = "x"', 'Is it "page.title"'),
        ('[page]\ntotal = "Cerca de {contagem}"', "must hold {count} in braces"),
        ('[page]\ntitle = "{__class__}"', "must hold nothing"),
        ("[page]\ntitle = 5", "text in quotes"),
        ('language = "Portuguese!"', "such as pt-PT"),
        ("title = “x”", "not TOML"),
    ],
)
def test_a_wrong_file_is_refused_by_its_key(tmp_path, text, message):
    (tmp_path / "words.toml").write_text(text)
    with pytest.raises(ta.InputError, match=re.escape(message)):
        ta.anonymize(sequences("AB", "AB"), k=2, words=tmp_path / "words.toml")


def test_what_is_left_out_stays_english(tmp_path):
    (tmp_path / "words.toml").write_text('[page]\ntitle = "Atlas da mobilidade"')
    with pytest.warns(ta.DataWarning, match="stay English"):
        ta.anonymize(sequences("AB", "AB"), k=2, words=tmp_path / "words.toml").write(
            tmp_path / "out"
        )
    page = (tmp_path / "out/public/atlas.html").read_text()
    assert "<title>Atlas da mobilidade" in page
    assert "Download the tables" in page

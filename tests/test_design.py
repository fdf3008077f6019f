"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
import inspect
import re

import pytest

import trajanon as ta
from tests.support import ROOT, contents, run, sequences
from trajanon.cli import main
from trajanon.cli.catalogue import commands_of
from trajanon.core.errors import known_as, respelled
from trajanon.core.parameters import METHOD, with_flags

PACKAGE = ROOT / "trajanon"
SOURCES = {f.relative_to(PACKAGE).as_posix(): f.read_text("utf-8") for f in PACKAGE.rglob("*.py")}


def texts_in(source):
    """Its strings, but for the docstrings."""
    nodes = list(ast.walk(ast.parse(source)))
    bare = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    strings = (node for node in nodes if isinstance(node, ast.Constant) and id(node) not in bare)
    return [node.value for node in strings if isinstance(node.value, str)]


def test_no_function_passes_on_its_locals():
    assert [name for name, source in SOURCES.items() if "locals()" in source] == []


def test_only_products_and_the_verifier_know_a_method_by_name():
    knowing = {name for name, code in SOURCES.items() if set(texts_in(code)) & set(METHOD.choices)}
    assert {name.split("/")[0] for name in knowing - {"core/parameters/release.py"}} == {
        "products",
        "verification",
    }
    pages = [f.read_text("utf-8") for f in (PACKAGE / "reports/templates").rglob("*.*")]
    assert not any(re.search(r"method(\.name)? [=!]==? .(kam-|links|ends)", page) for page in pages)


def test_the_library_mentions_declared_parameters_and_no_flag():
    for name, source in SOURCES.items():
        for text in texts_in(source) if not name.startswith(("cli/", "core/errors")) else ():
            assert not re.search(r"(^|\s)--[a-z]", text.replace("--engine dask on the", "")), name
            for mention in re.findall(r"`[a-z_]+(?=[`=])", text):
                assert with_flags(f"{mention}`").startswith("-"), (name, mention)


@pytest.mark.parametrize(
    ("keyword", "flag"),
    [
        ("`k`", "-k"),
        ("`from_date`", "--from"),
        ("`overwrite=True`", "--overwrite"),
        ("`move_together=False`", "--no-move-together"),
        ('`person_from="trip"`', "--person-from trip"),
        ('`layer="a `b` c"`', '--layer "a `b` c"'),
        ("`no_parameter`", "`no_parameter`"),
    ],
)
def test_a_mention_as_the_command_line_spells_it(keyword, flag):
    assert with_flags(f"Say {keyword}.") == f"Say {flag}."


def test_a_step_takes_the_names_that_its_caller_has():
    with pytest.raises(ta.InputError) as raised, known_as(layer="zone_layer"):
        raise ta.InputError('Give `layer="a"` or `crs`.')
    assert raised.value.parameters == ["zone_layer", "crs"]


@pytest.mark.parametrize("words", sorted(set(commands_of(main)) - {"demo"}))
def test_each_command_calls_a_public_function(words):
    source = inspect.getsource(commands_of(main)[words].callback)
    assert re.search(r"\bta\.(\w+\.)?[a-z_]+|getattr\(ta\.noise", source)


def test_the_command_gives_what_the_function_gives(tmp_path):
    sequences("ABC", "ABC", "ABD").to_csv(tmp_path / "in.csv", index=False)
    assert run("anonymize", tmp_path / "in.csv", "-o", tmp_path / "a", "-k", 2).exit_code == 0
    ta.anonymize(ta.Input(tmp_path / "in.csv"), k=2).write(tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_every_mention_in_a_message_is_closed():
    for name, source in SOURCES.items():
        for node in ast.walk(ast.parse(source)):
            parts = node.values if isinstance(node, ast.JoinedStr) else ()
            text = "".join(part.value if isinstance(part, ast.Constant) else "x" for part in parts)
            assert "`" not in respelled(text, lambda *_: ""), (name, text)

import inspect
import re

import pytest

import trajanon as ta
from tests.support import ROOT, python
from trajanon.cli import main
from trajanon.cli.catalogue import commands_of

PUBLIC = [
    (package, name)
    for package in (ta, ta.tabular, ta.masking, ta.noise, ta.prediction, ta.model_audit)
    for name in package.__all__
    if not inspect.ismodule(getattr(package, name))
]
FUNCTIONS = [f for public in PUBLIC if inspect.isfunction(f := getattr(*public))]
METHODS = [
    ta.Result.write,
    ta.tabular.TableResult.write,
    ta.masking.MaskResult.write,
    ta.noise.NoisyResult.write,
    ta.prediction.RiskModel.write,
]
DECLARED = [*FUNCTIONS, *METHODS, ta.Input]


@pytest.mark.parametrize("function", DECLARED, ids=lambda f: f.__name__)
def test_every_option_is_keyword_only_and_as_declared(function):
    options = {
        name: None if option.default is option.empty else option.default
        for name, option in inspect.signature(function).parameters.items()
        if option.kind is option.KEYWORD_ONLY and name != "progress"
    }
    assert options == {parameter.name: parameter.default for parameter in function.declared}


@pytest.mark.parametrize("k", [1, 2.5, "5", True, None])
def test_a_bad_argument_is_refused_before_anything_is_read(k):
    with pytest.raises(ta.InputError, match="whole number of at least 2"):
        ta.anonymize("no such file.csv", k=k)


def test_a_step_says_what_it_takes(city):
    with pytest.raises(ta.InputError, match="Call read_trips first"):
        ta.tessellate(city, min_people=5)


def test_the_docs_name_every_public_name_and_flag():
    docs = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    flags = {
        (option.secondary_opts or option.opts)[-1]
        for command in commands_of(main).values()
        for option in command.params
        if option.param_type_name == "option"
    }
    assert [
        name
        for name in [*dict(map(reversed, PUBLIC)), *commands_of(main), *flags]
        if name not in docs
    ] == []


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_the_examples_run(script, tmp_path):
    done = python(script, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert all(ta.verify(found.parent).passed for found in tmp_path.glob("*/public"))
    assert done.stdout


def test_the_python_in_the_readme_runs(city_file, tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    (tmp_path / "gps.csv").write_bytes(city_file.read_bytes())
    done = python("-c", code, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert ta.verify(tmp_path / "release").passed

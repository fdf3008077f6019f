"""Every public function documents its parameters, and has an example that runs."""

import doctest
import inspect
import re

import pandas as pd
import pytest

import trajanon as ta
from tests.test_public_api import DECLARED

by_name = pytest.mark.parametrize("public", DECLARED, ids=lambda f: f"{f.__module__}.{f.__name__}")


@by_name
def test_the_parameters_section_follows_the_signature(public):
    sections = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(public))
    text = dict(zip(sections[1::2], sections[2::2], strict=True))
    signature = inspect.signature(public)
    documented = re.findall(r"^(\w+) : .+\n    \S", text.get("Parameters", ""), re.M)
    assert documented == [name for name in signature.parameters if name != "self"]
    gives_something = signature.return_annotation is not None and public is not ta.on_dask
    assert list(text) == ["Parameters"] * bool(documented) + ["Returns"] * gives_something + [
        "Examples"
    ]


@by_name
def test_the_example_runs(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"ta": ta, "pd": pd}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(public), names, "example", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed

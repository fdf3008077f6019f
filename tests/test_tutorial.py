"""The tutorial's commands and its Python, run as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import trajanon as ta
from tests.support import ROOT, python

PAGE = (ROOT / "docs/tutorial.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    (folder / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-e", "-c", "".join(blocks("sh"))], cwd=folder, env={**os.environ, "PATH": path},
        capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


def test_the_commands_print_what_the_page_shows(followed):
    _, printed = followed
    _, *shown = blocks("text")
    assert len(shown) == 3
    assert [line for block in shown for line in block.splitlines() if line not in printed] == []


def test_both_months_can_be_signed_and_show_a_change(followed):
    folder, _ = followed
    for month in ("march", "april"):
        assert ta.verify(folder / month, k=10).passed
        assert "this release can be signed" in (
            folder / month / "private/assessment.html"
        ).read_text("utf-8")
    assert ",true" in (folder / "change/change.csv").read_text("utf-8")


def test_verify_prints_the_fingerprint_that_is_signed(followed):
    folder, printed = followed
    (fingerprint,) = re.findall(r"fingerprint of public/ is (\w{64})", printed)
    assert fingerprint in (folder / "march/private/assessment.html").read_text("utf-8")
    assert "2024-03-04 to 2024-03-10" in printed


def test_python_gives_the_same_tables(followed):
    folder, _ = followed
    done = python("-c", "".join(blocks("python")), cwd=folder)
    assert done.returncode == 0, done.stderr
    tables = [*folder.glob("march/public/*.csv"), *folder.glob("april/public/*.csv")]
    assert len(tables) == 14
    for table in (*tables, folder / "change/change.csv"):
        twin = folder / f"atlas-{table.relative_to(folder)}"
        assert twin.read_bytes() == table.read_bytes(), table.name

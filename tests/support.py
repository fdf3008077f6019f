"""Small data sets, and ways to run the product, that several test files use."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj
import pytest
from click.testing import CliRunner

import trajanon as ta
from trajanon.cli import main

ROOT = Path(__file__).parent.parent
GEOD = pyproj.Geod(ellps="WGS84")
MORNING = pd.Timestamp("2024-05-13 08:00", tz="UTC")


def shared(name):
    """A file of the public test data that lies beside the checkout."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the public test data is not beside the checkout ({name})")
    return path


def to_degrees(east, north, centre=(10.2, 50.1)):
    plane = pyproj.Proj(proj="aeqd", lon_0=centre[0], lat_0=centre[1], ellps="WGS84")
    lon, lat = plane(list(map(float, east)), list(map(float, north)), inverse=True)
    return np.array(lon), np.array(lat)


def track(person, metres, seconds=None, trip=None, centre=(10.2, 50.1), start=MORNING):
    """Fixes at (east, north) metres from `centre`, by default a minute apart."""
    lon, lat = to_degrees(*zip(*metres, strict=True), centre)
    seconds = np.arange(len(metres)) * 60 if seconds is None else seconds
    times = start + pd.to_timedelta(seconds, unit="s")
    fixes = pd.DataFrame({"user_id": person, "timestamp": times, "lon": lon, "lat": lat})
    return fixes if trip is None else fixes.assign(trip_id=trip)


def eastward(count, step=300, north=0):
    return [(number * step, north) for number in range(count)]


def read(*tracks, **options):
    return ta.read_trips(pd.concat(tracks, ignore_index=True), **options)


def sequences(*trips, people=None):
    """Ready sequences from words, a letter a cell, and by default a person a trip."""
    people = people or range(len(trips))
    rows = {"user_id": [f"p{person}" for person in people], "cells": [" ".join(t) for t in trips]}
    return pd.DataFrame(rows)


def records_of(result):
    table = result.release.trajectories
    return dict(zip(table.cells.str.replace(" ", ""), table["count"], strict=True))


def run(*arguments):
    """The command line, in this process. A traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def inspected(*arguments):
    done = run("inspect", *arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def refusal(source, **options):
    with pytest.raises(ta.InputError) as raised:
        ta.read_trips(source, **options)
    return str(raised.value)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def assert_same_release(first, second):
    for layer in ("cells", "trajectories", "flows"):
        pd.testing.assert_frame_equal(getattr(first.release, layer), getattr(second.release, layer))

"""Ways to change a release folder."""

import json
import sqlite3
from contextlib import closing

import geopandas as gpd
import pandas as pd

import trajanon as ta

RECORDS, AUDIT, SEEDS = "public/trajectories.csv", "private/audit.csv", "private/seeds.csv"


def table(name, change):
    def tamper(folder):
        rows = pd.read_csv(folder / name, dtype=str, keep_default_na=False)
        change(rows).to_csv(folder / name, index=False)

    return tamper


def layer(name, change, source=None):
    def tamper(folder):
        path = folder / "public" / "release.gpkg"
        change(gpd.read_file(path, layer=source or name)).to_file(path, layer=name)
        sql("VACUUM")(folder)

    return tamper


def sql(script):
    def tamper(folder):
        with closing(sqlite3.connect(folder / "public" / "release.gpkg")) as database:
            database.executescript(script)

    return tamper


def manifest(change):
    def tamper(folder):
        content = json.loads((folder / "public" / "release.json").read_text())
        change(content)
        (folder / "public" / "release.json").write_text(json.dumps(content))

    return tamper


def text(name, content):
    return lambda folder: (folder / name).write_text(content)


def first(column, value):
    """Change one value, in the first row that is published."""

    def change(rows):
        at = rows.index[rows.published != ""][0] if "published" in rows else 0
        rows.loc[at, column] = value(rows.loc[at, column]) if callable(value) else value
        return rows

    return change


def faults(folder):
    verification = ta.verify(folder)
    assert not verification.passed
    return "\n".join(map(str, verification.faults))

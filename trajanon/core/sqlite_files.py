"""Opening an SQLite file without any chance of changing it."""

import sqlite3
from contextlib import closing
from pathlib import Path, PurePath


def address_of(path: PurePath) -> str:
    """SQLite refuses file://server/share, and takes a network drive as file:////server/share."""
    rest = path.as_uri().removeprefix("file:")
    return f"file:{rest if rest.startswith('///') else f'//{rest}'}?mode=ro"


def read_only(path: Path) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(address_of(path.absolute()), uri=True))

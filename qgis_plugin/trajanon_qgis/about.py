"""What the ZIP says of itself and of the library that it carries."""

import configparser
import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
ICON = str(FOLDER / "icon.svg")
LIBRARY = FOLDER / "library"
CATALOGUE: dict[str, Any] = json.loads((FOLDER / "catalogue.json").read_text("utf-8"))

_metadata = configparser.ConfigParser(interpolation=None)
_metadata.read(FOLDER / "metadata.txt", "utf-8")
VERSION = _metadata["general"]["version"]
LIBRARY_HASH = _metadata["general"]["librarySha256"]

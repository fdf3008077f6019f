"""The one hash of public/ that an assessment is signed for."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from trajanon.core.desktop_files import is_desktop_file


def hashes_of(public: Path) -> dict[str, str]:
    names = sorted(file.name for file in public.iterdir())
    return {
        name: hashlib.sha256((public / name).read_bytes()).hexdigest()
        for name in names
        if not is_desktop_file(public / name, names)
    }


def fingerprint_of(hashes: Mapping[str, str]) -> str:
    listing = "".join(f"{digest}  {name}\n" for name, digest in hashes.items())
    return hashlib.sha256(listing.encode()).hexdigest()

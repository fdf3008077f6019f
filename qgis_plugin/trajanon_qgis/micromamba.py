"""Getting micromamba, which brings a Python that does not depend on QGIS's own."""

from __future__ import annotations

import hashlib
import io
import os
import platform
import shutil
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

VERSION = "2.5.0-1"
SETTING = "TRAJANON_MICROMAMBA"
"""The address of a mirror's copy of the archive."""
_RELEASES = "https://github.com/mamba-org/micromamba-releases/releases/download"
SHA256 = {
    "linux-64": "4ae6e5cdff233616c94d4bb69cf77a572d67b0b227073de12c3aa0ff23795ded",
    "linux-aarch64": "cbe498d65b4173d68875634985cad1b7f2561d4bee58126d084899d3ba3d9cd8",
    "osx-64": "a3b4390290481d5ea22fe8014cb99c857117013beea05ad95fd9268239e04a26",
    "osx-arm64": "1fb6b0c237ac6fa07b3d33baa56c08f51316564cd5cfa536d5ff5ecf114efadb",
    "win-64": "01a89be3d83786b1258ff388f70e641b036852f7cac0a0f6fd051889f21962ea",
}
# A program that is started from a desktop has few of these on its PATH.
_USUAL_FOLDERS = ("~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin")


class SetupError(Exception):
    """Its message names the cause and the remedy."""


def this_platform() -> str:
    machine = platform.machine().lower()
    if sys.platform == "win32":
        return "win-64"
    if machine not in ("x86_64", "arm64", "aarch64") or sys.platform not in ("linux", "darwin"):
        raise SetupError(
            "The set-up does not know this kind of computer. Name a Python of your own in the "
            "provider's settings."
        )
    return f"{'osx' if sys.platform == 'darwin' else 'linux'}-{machine.replace('x86_', '')}"


def installed() -> Path | None:
    folders = [os.environ.get("PATH", ""), *(str(Path(own).expanduser()) for own in _USUAL_FOLDERS)]
    found = shutil.which("micromamba", path=os.pathsep.join(folders))
    return Path(found) if found and SETTING not in os.environ else None


def archive_in(downloads: Path) -> Path:
    return downloads / f"micromamba-{this_platform()}.tar.bz2"


def unpacked(downloads: Path, scratch: Path, fetch: Callable[[str], bytes]) -> Path:
    """From the archive in `downloads`, which is fetched if it is not there."""
    archive = archive_in(downloads)
    address = os.environ.get(SETTING) or f"{_RELEASES}/{VERSION}/{archive.name}"
    content = archive.read_bytes() if archive.is_file() else fetch(address)
    if hashlib.sha256(content).hexdigest() != SHA256[this_platform()]:
        archive.unlink(missing_ok=True)
        raise SetupError(
            f"{archive.name} is not the file that was expected, so it was not run. A firewall may "
            "have put a page of its own in its place. Ask for access to github.com, and try again."
        )
    if not archive.is_file():
        archive.write_bytes(content)
    member = "Library/bin/micromamba.exe" if sys.platform == "win32" else "bin/micromamba"
    tool = scratch / Path(member).name
    with tarfile.open(fileobj=io.BytesIO(content)) as packed:
        tool.write_bytes((packed.extractfile(member) or io.BytesIO()).read())
    tool.chmod(0o700)
    return tool

"""Build the plugin's ZIP, with a copy of the library in it.

python qgis_plugin/build.py OUT.zip
"""

import argparse
import hashlib
import runpy
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLUGIN = ROOT / "qgis_plugin" / "trajanon_qgis"
SOURCES = (
    ".py",
    ".pyi",
    ".typed",
    ".json",
    ".svg",
    ".txt",
    ".html",
    ".css",
    ".js",
    ".qml",
    ".toml",
)


def sources_in(folder: Path, prefix: str) -> dict[str, bytes]:
    return {
        prefix + path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.suffix in SOURCES and not path.name.startswith(".")
    }


def contents() -> dict[str, bytes]:
    library = sources_in(ROOT / "trajanon", "library/trajanon/")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        library[f"library/{name}"] = (ROOT / name).read_bytes()
    digest = hashlib.sha256(repr(sorted(library.items())).encode()).hexdigest()
    version = runpy.run_path(str(ROOT / "trajanon" / "_version.py"))["__version__"]
    files = sources_in(PLUGIN, "") | library
    files["metadata.txt"] += f"version={version}\nlibrarySha256={digest}\n".encode()
    return files | {"LICENSE": library["library/LICENSE"]}


def build(target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in sorted(contents().items()):
            # With no date of its own, so that the same sources give the same ZIP.
            entry = zipfile.ZipInfo(f"{PLUGIN.name}/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", metavar="OUT.zip", type=Path)
    build(parser.parse_args().target)

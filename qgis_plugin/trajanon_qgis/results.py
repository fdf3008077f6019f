"""What an algorithm gives back: its values, and its reports."""

import html
import time
from pathlib import Path
from typing import Any

from processing.core.ProcessingResults import resultsList
from qgis.core import (
    QgsProcessingOutputBoolean,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingOutputVectorLayer,
)

from .commands import Command
from .library import Answer
from .parameters import output_name

_ATLAS = (QgsProcessingOutputFile, "ATLAS", "Atlas")
_PASSED = (QgsProcessingOutputBoolean, "PASSED", "Passed")
_OF_A_RELEASE = (
    _ATLAS,
    (QgsProcessingOutputFile, "ASSESSMENT", "Assessment (private)"),
    (QgsProcessingOutputVectorLayer, "CELLS", "Cells"),
    (QgsProcessingOutputVectorLayer, "FLOWS", "Flows"),
    (QgsProcessingOutputVectorLayer, "TRAJECTORIES", "Routes"),
)
_FURTHER = {
    "anonymize": _OF_A_RELEASE,
    "publish": _OF_A_RELEASE,
    "demo": (*_OF_A_RELEASE, (QgsProcessingOutputVectorLayer, "FIXES", "GPS points")),
    **dict.fromkeys(("atlas", "compare", "dpflows", "dpod", "dpvisits"), (_ATLAS,)),
    "verify": (_PASSED,),
    "attack": (_PASSED,),
    "tablecheck": (_PASSED, (QgsProcessingOutputNumber, "K_FOUND", "The table's k")),
    "tableanonymize": ((QgsProcessingOutputFile, "REPORT", "Report (private)"),),
    "tradeoff": (
        (QgsProcessingOutputFile, "REPORT", "Comparison (private)"),
        (QgsProcessingOutputNumber, "BEST_K", "Recommended k"),
        (QgsProcessingOutputNumber, "BEST_MAX_RADIUS", "Recommended radius"),
        (QgsProcessingOutputString, "BEST_METHOD", "Recommended method"),
    ),
}


def further_outputs(command: Command) -> list[Any]:
    return [kind(name, label) for kind, name, label in _FURTHER.get(command.name, ())]


def values_of(command: Command, paths: dict[str, str], answer: Answer) -> dict[str, Any]:
    content = answer.content
    found = {"PASSED": answer.passed, "K_FOUND": content.get("k")}
    found |= {
        "ATLAS": content.get("atlas") or content.get("files", {}).get("page"),
        "REPORT": content.get("report"),
    }
    if command.name in ("anonymize", "publish", "demo") and paths:
        found |= _of_release(Path(content["output"]))
    elif command.name == "compare":
        found["ATLAS"] = str(Path(content["output"], "atlas.html"))
    elif command.name == "tradeoff":
        found |= {f"BEST_{name.upper()}": value for name, value in content["recommended"].items()}
        found["REPORT"] = _comparison(Path(content["plot"]), answer.text)
    declared = [name for _, name, _ in _FURTHER.get(command.name, ())]
    return {
        **{output_name(key): path for key, path in paths.items()},
        **{name: found[name] for name in declared if found.get(name) is not None},
    }


def _of_release(folder: Path) -> dict[str, Any]:
    files = {
        "ATLAS": folder / "public" / "atlas.html",
        "ASSESSMENT": folder / "private" / "assessment.html",
        "TRAJECTORIES": folder / "public" / "trajectories.csv",
        "FIXES": folder / "synthetic_city.csv",
    }
    found = {name: str(path) for name, path in files.items() if path.exists()}
    if (layers := folder / "public" / "release.gpkg").exists():
        names = ["cells", *["flows", "trajectories"] * ("TRAJECTORIES" in found)]
        found |= {name.upper(): f"{layers}|layername={name}" for name in names}
    return found


def _comparison(plot: Path, text: str) -> str:
    page = plot.with_suffix(".html")
    page.touch(0o600)
    page.write_text(
        '<!DOCTYPE html><meta charset="utf-8"><title>Private: settings compared</title>'
        f'<img src="{plot.name}" alt="Risk and utility of each setting" style="max-width: 100%">'
        f"<pre>{html.escape(text)}</pre>",
        "utf-8",
    )
    return str(page)


def list_reports(algorithm: Any, found: dict[str, Any], run: str) -> None:
    """QGIS would give outputs of the type HTML all one name, and fail on them in a batch."""
    for kind, name, label in _FURTHER.get(algorithm.name(), ()):
        if kind is QgsProcessingOutputFile and name in found:
            title = f"{label}: {run}"
            resultsList.addResult(algorithm.icon(), title, time.localtime(), found[name])

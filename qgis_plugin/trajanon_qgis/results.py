"""What an algorithm gives back: its values, its reports, and its layers, named and styled."""

import html
import json
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsLayoutItemMap,
    QgsProcessingContext,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputHtml,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingOutputVectorLayer,
    QgsVectorLayer,
)

from . import styles
from .commands import Command
from .library import Answer
from .parameters import output_name
from .release import ReleaseLayers, only_slot, read_only

STARTS_HIDDEN = "trajanon/starts_hidden"
RELEASE_FOLDER = "trajanon/release"
_MOST_SLOTS = 24
_TABLES = {
    "places": "Starts and ends",
    "links": "Links by speed",
    "od": "Origins and destinations",
    "streets": "Streets",
}

_ATLAS = (QgsProcessingOutputHtml, "ATLAS", "Atlas")
_PASSED = (QgsProcessingOutputBoolean, "PASSED", "Passed")
_OF_A_RELEASE = (
    _ATLAS,
    (QgsProcessingOutputHtml, "ASSESSMENT", "Assessment (private)"),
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
    "tableanonymize": ((QgsProcessingOutputHtml, "REPORT", "Report (private)"),),
    "tradeoff": (
        (QgsProcessingOutputHtml, "REPORT", "Comparison (private)"),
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
    if command.name in ("anonymize", "publish", "demo"):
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


def load(
    command: Command, paths: dict[str, str], wanted: bool, context: Any, feedback: Any
) -> None:
    """Leave the layers with Processing, which adds them to the project if it is asked to."""
    if context.project() is None:
        return
    group = f"trajanon: {command.title.lstrip('0123456789. ')}"
    for key, path in paths.items():
        output, layers = command.outputs[key], []
        if output.style == "release":
            _retire_layers_of(Path(path), context.project(), feedback)
        label = f"{output.label} (private)" if output.is_private else output.label
        if output.kind == "layer":
            waiting = context.layersToLoadOnCompletion()
            own = [source for source in waiting if Path(source).absolute() == Path(path)]
            context.setLayersToLoadOnCompletion({s: d for s, d in waiting.items() if s not in own})
            layers = [styles.styled(QgsVectorLayer(path, label), output.style)] if own else []
            if own and output.style == "noisy":
                layers = _by_slot(layers[0])
        elif wanted and output.kind == "csv":
            layers = [QgsVectorLayer(path, label)]
        elif wanted and output.style == "tradeoff":
            layers = [QgsVectorLayer(str(Path(path, "tradeoff.csv")), "Settings (private)")]
        elif wanted and output.style == "change":
            layers = [QgsVectorLayer(str(Path(path, "change.csv")), "Change")]
        elif wanted and output.style == "release":
            group, layers = _release_layers(Path(path), feedback)
        for place, layer in enumerate(layers):
            details = QgsProcessingContext.LayerDetails(layer.name(), context.project())
            details.groupName, details.forceName = group, True
            details.layerSortKey = len(layers) - place
            context.temporaryLayerStore().addMapLayer(layer)
            context.addLayerToLoadOnCompletion(layer.id(), details)


def _retire_layers_of(folder: Path, project: Any, feedback: Any) -> None:
    """They would show a replaced release under the earlier one's classes and guarantee."""
    start = f"{folder / 'public' / 'release.gpkg'}|"
    stale = [layer for layer in project.mapLayers().values() if layer.source().startswith(start)]
    if not stale:
        return
    for layout in project.layoutManager().printLayouts():
        frames = [item for item in layout.items() if isinstance(item, QgsLayoutItemMap)]
        if any(layer in stale for frame in frames for layer in frame.layers()):
            layout.setName(f"{layout.name()} (outdated)")
            # A map that has lost its layers would draw the project's, which may be private.
            for frame in frames:
                frame.setVisibility(False)
    root = project.layerTreeRoot()
    groups = {node.parent() for layer in stale if (node := root.findLayer(layer)) is not None}
    project.removeMapLayers([layer.id() for layer in stale])
    for group in groups:
        if group.parent() is not None and not group.children():
            group.parent().removeChildNode(group)
    feedback.pushWarning("The replaced release's layers were removed. Make its layout again.")


def _release_layers(folder: Path, feedback: Any) -> tuple[str, list[Any]]:
    """The group's name, and its layers from the top."""
    manifest = json.loads((folder / "public" / "release.json").read_text("utf-8"))
    name = manifest["title"] or ("Release" if folder.name == "OUTPUT" else folder.name)
    tables = [table for table in manifest["tables"] if table != "routes"]
    group = (
        f"{name} (k = {manifest['parameters']['k']}{'' if tables else ', ' + manifest['method']})"
    )
    if not (path := folder / "public" / "release.gpkg").exists():
        files = sorted(path.parent.glob("*.csv"))
        names = {"trajectories": "Routes"}
        return group, [QgsVectorLayer(str(f), names.get(f.stem, f.stem.title())) for f in files]
    others = [read_only(path, table, label) for table, label in _TABLES.items() if table in tables]
    for layer in others[manifest["method"] is None :]:
        layer.setCustomProperty(STARTS_HIDDEN, True)
    if manifest["method"] is None:
        return group, [*others, read_only(path, "areas", "Areas")]
    counted = "moves" if "moves_kept" in manifest["coverage"][0] else "trips"
    release = ReleaseLayers(path, manifest, counted)
    slots = release.slots_by_traffic()
    if len(slots) > _MOST_SLOTS:
        feedback.pushInfo(f"Only the flows of the {_MOST_SLOTS} busiest slots are loaded.")
    flows = {slot: release.flows(slot) for slot in sorted(slots[:_MOST_SLOTS])}
    routes, cells = release.routes(), release.cells()
    hidden = [routes, *(layer for slot, layer in flows.items() if slot != slots[0])]
    fixes = []
    if (folder / "synthetic_city.csv").exists():
        where = f"{(folder / 'synthetic_city.csv').as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
        fixes = [
            styles.styled(QgsVectorLayer(where, "Made-up GPS points", "delimitedtext"), "fixes")
        ]
    for layer in (*hidden, *fixes):
        layer.setCustomProperty(STARTS_HIDDEN, True)
    # A base map below should show through.
    cells.setOpacity(0.8)
    cells.setCustomProperty(RELEASE_FOLDER, str(folder))
    return group, [*fixes, *others, *flows.values(), routes, cells]


def _by_slot(layer: Any) -> list[Any]:
    """The slots would hide each other, so each is a layer, and only the first is checked."""
    slots, layers = sorted(layer.uniqueValues(layer.fields().indexOf("slot"))), []
    for slot in slots if len(slots) > 1 else ():
        layers.append(only_slot(layer.clone(), slot))
        layers[-1].setName(f"{layer.name()}, {slot}")
        layers[-1].setCustomProperty(STARTS_HIDDEN, slot != slots[0])
    return layers or [layer]

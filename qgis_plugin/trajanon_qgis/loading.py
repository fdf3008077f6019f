"""Adding an algorithm's results to the project, as a group of styled layers."""

from __future__ import annotations

import json
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsLayoutItemMap, QgsProcessingContext, QgsProviderRegistry, QgsVectorLayer

from . import destinations, styles
from .change import change_layers
from .commands import Command
from .layers import backdrop_of, hidden, read_only, where_slot
from .plain_words import METHODS
from .release import ReleaseLayers, period_of

RELEASE_FOLDER = "trajanon/release"
IS_PUBLISHED = "trajanon/is_published"
IS_NO_INPUT = "trajanon/is_no_input"
TAKES_THE_MAP = "trajanon/takes_the_map"
"""On one layer of a result, until it is shown: the ids of the inputs, and the area to zoom to."""
_MOST_SLOTS = 24


class Run(NamedTuple):
    command: Command
    paths: dict[str, str]
    asked: dict[str, str]
    """The paths that Processing knows."""
    wants_layers: bool
    inputs: list[str | None]
    """The ids of the layers that it was given."""


def load(run: Run, context: Any, feedback: Any) -> str:
    """Leave the layers with Processing, which adds them if it is asked to. Gives their group."""
    if (project := context.project()) is None:
        return ""
    name, layers, focus = f"trajanon: {run.command.title}", [], None
    for key, path in run.paths.items():
        output = run.command.outputs[key]
        label = f"{output.label} (private)" if output.is_private else output.label
        if output.style == "release":
            name = _name_of_release(Path(path))
        if output.kind == "layer" and _take_from(context, run.asked[key]):
            layer = styles.styled(QgsVectorLayer(path, label), output.style)
            layers += _by_slot(layer) if output.style == "noisy" else [layer]
            focus = layer.extent() if not output.is_private and layer.isSpatial() else focus
        elif not run.wants_layers:
            continue
        elif output.kind == "csv":
            layers.append(QgsVectorLayer(path, label))
        elif output.style == "tradeoff":
            layers.append(QgsVectorLayer(str(Path(path, "tradeoff.csv")), "Settings (private)"))
            layers[-1].setCustomProperty(IS_NO_INPUT, True)
        elif output.style in ("change", "release"):
            own = (
                _of_release(Path(path), feedback)
                if output.style == "release"
                else change_layers(Path(path))
            )
            layers, focus = own
            if output.style == "change":
                name = f"What changed: {Path(path).name.removesuffix(' change')}"
                for layer in layers:
                    layer.setCustomProperty(IS_PUBLISHED, True)
    names = (name + f" [{number}]" * (number > 1) for number in count(1))
    group = next(own for own in names if project.layerTreeRoot().findGroup(own) is None)
    if focus is not None:
        shown = next(layer for layer in layers if layer.isSpatial())
        shown.setCustomProperty(TAKES_THE_MAP, json.dumps([run.inputs, focus.asWktPolygon()]))
    for place, layer in enumerate(layers):
        details = QgsProcessingContext.LayerDetails(layer.name(), project)
        details.groupName, details.forceName = group, True
        details.layerSortKey = len(layers) - place
        context.temporaryLayerStore().addMapLayer(layer)
        context.addLayerToLoadOnCompletion(layer.id(), details)
    return group


def _take_from(context: Any, path: str) -> bool:
    """Whether Processing was to load this file. It no longer will."""
    waiting = context.layersToLoadOnCompletion()
    own = [source for source in waiting if Path(source).absolute() == Path(path)]
    context.setLayersToLoadOnCompletion({s: d for s, d in waiting.items() if s not in own})
    return bool(own)


def _file_of(layer: Any) -> Path | None:
    path = (
        QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    )
    return Path(path) if path else None


def _is_of_a_release(layer: Any) -> bool:
    file = _file_of(layer)
    return file is not None and file.match("public/release.gpkg") and not layer.isEditable()


def retire_layers_of(folder: Path, project: Any, feedback: Any) -> None:
    """They would show a replaced release under the earlier one's classes and guarantee."""
    layers = project.mapLayers().values() if project is not None else ()
    own = (
        layer for layer in layers if layer.customProperty(IS_PUBLISHED) or _is_of_a_release(layer)
    )
    stale = [layer for layer in own if (file := _file_of(layer)) and file.is_relative_to(folder)]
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
    feedback.pushWarning("The layers of the result that is replaced were removed from the project.")


def _manifest(folder: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((folder / "public" / "release.json").read_text("utf-8"))
    return manifest


def _name_of_release(folder: Path) -> str:
    manifest, is_temporary = _manifest(folder), destinations.is_temporary(folder)
    title = manifest["title"] or ("Release" if is_temporary else folder.name)
    period = period_of(manifest)
    method = METHODS[manifest["method"]].lower() if manifest["tables"] == ["routes"] else ""
    details = f"k = {manifest['parameters']['k']}", method, "temporary" * is_temporary
    return f"{', '.join(filter(None, (title, period)))} ({', '.join(filter(None, details))})"


def _of_release(folder: Path, feedback: Any) -> tuple[list[Any], Any]:
    """Its layers from the top, and its busiest area."""
    public, manifest = folder / "public", _manifest(folder)
    if not (public / "release.gpkg").exists():
        files = sorted(public.glob("*.csv"))
        names = {"trajectories": "Routes"}
        return [
            read_only(file, None, names.get(file.stem, file.stem.title())) for file in files
        ], None
    release = ReleaseLayers(public / "release.gpkg", manifest)
    if release.tables:
        layers = release.all_tables()
    else:
        slots = release.slots_by_traffic()
        if len(slots) > _MOST_SLOTS:
            feedback.pushInfo(f"Only the flows of the {_MOST_SLOTS} busiest slots are loaded.")
        layers = [
            hidden(release.flows(slot), slot != slots[0]) for slot in sorted(slots[:_MOST_SLOTS])
        ]
        layers.append(hidden(release.routes()))
    cells = release.cells()
    cells.setCustomProperty(RELEASE_FOLDER, str(folder))
    layers += [*backdrop_of(release.path), cells]
    if "profiles" in release.tables:
        layers.append(read_only(public / "profiles.csv", None, "When, how long and how far"))
    for layer in layers:
        layer.setCustomProperty(IS_PUBLISHED, True)
    if (fixes := folder / "synthetic_city.csv").exists():
        where = f"{fixes.as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
        made_up = QgsVectorLayer(where, "Made-up GPS points", "delimitedtext")
        own = (
            QgsVectorLayer(str(file), f"Made-up {file.stem[10:]}")
            for file in sorted(folder.glob("synthetic_*.gpkg"))
        )
        layers += map(hidden, (styles.styled(made_up, "fixes"), *own))
    return layers, release.extent(None, whole_area=False)[0]


def _by_slot(layer: Any) -> list[Any]:
    """The slots would hide each other, so each is a layer, and only the first is checked."""
    slots, layers = sorted(layer.uniqueValues(layer.fields().indexOf("slot"))), []
    for slot in slots if len(slots) > 1 else ():
        layers.append(hidden(layer.clone(), slot != slots[0]))
        if not layers[-1].setSubsetString(where_slot(slot)):
            return [layer]
        layers[-1].setName(f"{layer.name()}, {slot}")
    return layers or [layer]

"""Processing's own dialog, with guesses, plain words and only the layers that fit."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QComboBox

from . import advice, destinations
from .about import CATALOGUE
from .loading import IS_NO_INPUT, IS_PUBLISHED, RELEASE_FOLDER
from .parameters import is_given
from .plain_words import CHOICES

_Filter = Qgis.LayerFilter
# Processing can ask for a table without geometry only by allowing every layer.
FITTING = {
    "movement": _Filter.PointLayer | _Filter.LineLayer | _Filter.NoGeometry,
    "points": _Filter.PointLayer | _Filter.NoGeometry,
    "STATIONS": _Filter.PointLayer | _Filter.PolygonLayer | _Filter.NoGeometry,
    "ADDRESSES": _Filter.PointLayer | _Filter.NoGeometry,
}


def guess_fields(fields: list[str]) -> dict[str, str | None]:
    """Between several likely fields the library decides, as it sees their values too."""
    guesses = {}
    for option, known in CATALOGUE["names"].items():
        likely = [name for name in fields if "".join(filter(str.isalnum, name.lower())) in known]
        guesses[option.upper()] = likely[0] if len(likely) == 1 else None
    return guesses


def results_in_the_project() -> list[Any]:
    """The last one is the active layer, which a dialog would take as its input."""
    layers = QgsProject.instance().mapLayers().values()
    return [
        layer for layer in layers if any(map(layer.customProperty, (IS_PUBLISHED, IS_NO_INPUT)))
    ]


def layer_picker_in(widget: Any) -> Any:
    """PyQGIS hands it out as a plain box."""
    boxes = (box for box in widget.findChildren(QComboBox) if box.inherits("QgsMapLayerComboBox"))
    return next((sip.cast(box, QgsMapLayerComboBox) for box in boxes), None)


def dialog_for(algorithm: Any, parent: Any) -> Any:
    try:
        from processing.gui.algorithm_widget import AlgorithmWidget as Dialog
    except ImportError:  # before QGIS 4.2
        from processing.gui.AlgorithmDialog import AlgorithmDialog as Dialog
    dialog = Dialog(algorithm.create(), parent=parent)
    wrappers, context = dialog.mainWidget().wrappers, dialog.processingContext()
    command, source = getattr(algorithm, "command", None), algorithm.parameterDefinition("INPUT")
    for name, wrapper in wrappers.items():
        widget, kind = wrapper.wrappedWidget(), name
        if name == "INPUT" and command is not None:
            kind = command.takes[-1]
        if kind in FITTING and (picker := layer_picker_in(widget)) is not None:
            picker.setFilters(FITTING[kind])
            picker.setExceptedLayerList(results_in_the_project())
        elif name in CHOICES and isinstance(widget, QComboBox):
            for at in range(widget.count()):
                widget.setItemText(at, CHOICES[name].get(widget.itemText(at), widget.itemText(at)))
    for output in command.outputs.values() if command is not None else ():
        if output.style in ("release", "change") or output.kind == "ledger":
            name, ending = ("budget", ".json") if output.kind == "ledger" else (output.style, "")
            path = destinations.free_name(
                destinations.usual_folder(), destinations.dated(name), ending
            )
            wrappers["OUTPUT"].setParameterValue(str(path), context)
    if algorithm.name() == "layout":
        path = destinations.free_name(
            destinations.usual_folder(), destinations.dated("map"), ".pdf"
        )
        wrappers["OUTPUT"].setParameterValue(str(path), context)
    if source is not None and source.type() == "source":
        _guess_for_each_layer(wrappers, context, algorithm.name())
    elif source is not None and "release" in (command.takes if command else ["release"]):
        for name, folder in zip(("LATER", "INPUT")["LATER" not in wrappers :], _releases()):
            wrappers[name].setParameterValue(folder, context)
    return dialog


def _guess_for_each_layer(wrappers: dict[str, Any], context: Any, name: str) -> None:
    guessed_for: list[str] = []
    guesses: dict[str, Any] = {}

    def guess(*_signal: Any) -> None:
        value = wrappers["INPUT"].parameterValue()
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source.staticValue()
        layer = value if isinstance(value, QgsVectorLayer) else None
        layer = layer or QgsProcessingUtils.mapLayerFromString(str(value), context)
        if not isinstance(layer, QgsVectorLayer) or layer.source() in guessed_for[-1:]:
            return
        guessed_for.append(layer.source())
        fields, filled = layer.fields().names(), dict[str, Any]()
        for key, field in guess_fields(fields).items():
            # A column that the user chose stays, or k would count something else.
            if key in wrappers and wrappers[key].parameterValue() not in fields:
                filled[key] = None if has_recipe() else field
        for key, value in {} if has_recipe() else advice.for_layer(layer).items():
            # A publication has every table, so the advice on which one to make is not for it.
            if name == "anonymize" or (name == "publish" and key != "METHOD"):
                filled[key] = value
        for key, value in filled.items():
            wrappers[key].setParameterValue(value, context)
        guesses.update(filled)

    def has_recipe() -> bool:
        return "RECIPE" in wrappers and is_given(wrappers["RECIPE"].parameterValue())

    def leave_it_to_the_recipe(*_signal: Any) -> None:
        """A guess would override it."""
        while guesses and has_recipe():
            key, value = guesses.popitem()
            if wrappers[key].parameterValue() == value:
                wrappers[key].setParameterValue(None, context)

    wrappers["INPUT"].widgetValueHasChanged.connect(guess)
    if "RECIPE" in wrappers:
        wrappers["RECIPE"].widgetValueHasChanged.connect(leave_it_to_the_recipe)
    guess()


def _releases() -> list[str]:
    """Those in the project, from the top."""
    layers = QgsProject.instance().layerTreeRoot().layerOrder()
    folders = dict.fromkeys(layer.customProperty(RELEASE_FOLDER) for layer in layers)
    return [folder for folder in folders if folder and Path(folder).is_dir()]

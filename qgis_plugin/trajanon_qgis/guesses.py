"""Filling in a dialog's pickers, where the names of the fields leave no doubt."""

from typing import Any

from qgis.core import (
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)

from .about import CATALOGUE
from .results import RELEASE_FOLDER


def guess_fields(fields: list[str]) -> dict[str, str | None]:
    """Between several likely fields the library decides, as it sees their values too."""
    guesses = {}
    for option, known in CATALOGUE["names"].items():
        likely = [name for name in fields if "".join(filter(str.isalnum, name.lower())) in known]
        guesses[option.upper()] = likely[0] if len(likely) == 1 else None
    return guesses


def guessing_dialog(algorithm: Any, parent: Any) -> Any:
    """The usual dialog, with guesses. None leaves it to QGIS."""
    try:
        from processing.gui.AlgorithmDialog import AlgorithmDialog
    except ImportError:
        return None
    source = algorithm.parameterDefinition("INPUT")
    if source is None:
        return None
    dialog = AlgorithmDialog(algorithm.create(), parent=parent)
    wrappers, context = dialog.mainWidget().wrappers, dialog.processingContext()

    guessed_for: list[str] = []

    def guess(*_signal: Any) -> None:
        value = wrappers["INPUT"].parameterValue()
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source.staticValue()
        layer = value if isinstance(value, QgsVectorLayer) else None
        layer = layer or QgsProcessingUtils.mapLayerFromString(str(value), context)
        if not isinstance(layer, QgsVectorLayer) or layer.source() in guessed_for[-1:]:
            return
        guessed_for.append(layer.source())
        fields = layer.fields().names()
        for name, field in guess_fields(fields).items():
            # A column that the user chose stays, or k would count something else.
            if name in wrappers and wrappers[name].parameterValue() not in fields:
                wrappers[name].setParameterValue(field, context)

    if source.type() == "source":
        wrappers["INPUT"].widgetValueHasChanged.connect(guess)
        guess()
    elif folder := _release_in_the_project():
        wrappers["INPUT"].setParameterValue(folder, context)
    return dialog


def _release_in_the_project() -> str | None:
    layers = QgsProject.instance().layerTreeRoot().layerOrder()
    return next(filter(None, (layer.customProperty(RELEASE_FOLDER) for layer in layers)), None)

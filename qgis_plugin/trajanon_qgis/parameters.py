"""From the library's declarations to Processing parameters, and from their values to flags."""

from __future__ import annotations

from functools import cache
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterDistance,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameters,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorDestination,
    QgsVariantUtils,
)
from qgis.PyQt.QtCore import QTimeZone

from .commands import Command, Output

Option = dict[str, Any]

_Source = Qgis.ProcessingSourceType
ARGUMENTS = {
    "movement": ("INPUT", "GPS points, lines or a table of trips", _Source.Vector),
    "table": ("INPUT", "Table or layer", _Source.Vector),
    "points": ("INPUT", "Points", _Source.Vector),
    "register": ("REGISTER", "Register", _Source.Vector),
    "release": ("INPUT", "Release folder", None),
    "later": ("LATER", "Later release folder", None),
    "ledger": ("INPUT", "Ledger", None),
    "model": ("MODEL", "Risk model", None),
    "places": ("PLACES", "Ids of the known cells, separated by spaces", None),
}
LAYERS = {
    "zones": [_Source.VectorPolygon],
    "stations": [_Source.Vector],
    "streets": [_Source.VectorLine],
    "names": [_Source.VectorPolygon, _Source.VectorPoint],
    "backdrop": [_Source.VectorAnyGeometry],
    "within": [_Source.VectorPolygon],
    "addresses": [_Source.Vector],
    "original": [_Source.Vector],
}
SUBLAYER_FLAGS = {
    "INPUT": "--layer",
    "ZONES": "--zone-layer",
    "STREETS": "--street-layer",
    "NAMES": "--name-layer",
    "BACKDROP": "--backdrop-layer",
    "WITHIN": "--within-layer",
    "ADDRESSES": "--address-layer",
}
"""The picker of the layer settles these."""
# Processing saves every value in the profile, so ids and the secret of a masking are not asked for.
_NOT_OFFERED = (*SUBLAYER_FLAGS.values(), "--targets", "--dry-run", "--output")
_PARENTS = {
    "by": "INPUT", "zone_id": "ZONES", "zone_name": "ZONES", "other_quasi": "REGISTER",
    "station_id": "STATIONS", "zone_parent": "ZONES", "street_id": "STREETS",
    "street_name": "STREETS", "name_column": "NAMES",
}  # fmt: skip
_REGIONS = (
    "Africa/",
    "America/",
    "Antarctica/",
    "Asia/",
    "Atlantic/",
    "Australia/",
    "Europe/",
    "Indian/",
    "Pacific/",
)
_FILTERS = {
    "csv": "CSV (*.csv)",
    "plot": "PNG (*.png);;PDF (*.pdf);;SVG (*.svg)",
    "ledger": "JSON (*.json)",
    "words": "TOML (*.toml)",
    "model": "Risk model (*.model)",
}


def offered(command: Command) -> list[Option]:
    """The options that are inputs of the dialog: the main ones first."""
    options, main = command.options, command.main.split()
    secret = ("seed",) if command.name == "mask" else ()
    rest = [name for name in options if name not in (*main, *command.outputs, *secret)]
    return [options[name] for name in (*main, *rest) if options[name]["flag"] not in _NOT_OFFERED]


def for_argument(kind: str) -> Any:
    name, label, source = ARGUMENTS[kind]
    if source is not None:
        return QgsProcessingParameterFeatureSource(name, label, [source])
    if kind in ("release", "later"):
        return QgsProcessingParameterFile(name, label, Qgis.ProcessingFileParameterBehavior.Folder)
    if kind in ("ledger", "model"):
        return QgsProcessingParameterFile(name, label, fileFilter="All (*)")
    return QgsProcessingParameterString(name, label)


def for_option(option: Option, command: Command) -> Any:
    parameter = _of_its_kind(option, command)
    parameter.setHelp(option["help"])
    if option["name"] not in (*command.main.split(), "overwrite"):
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def _of_its_kind(option: Option, command: Command) -> Any:
    key, kind, default = option["name"], option["kind"], option.get("default")
    many, unit = option.get("many", False), option.get("unit")
    name, label = key.upper(), option["label"]
    # The point alone may be the quasi-identifier.
    is_required = option.get("required") and (key, command.name) != ("quasi", "tableanonymize")
    common = {"defaultValue": default, "optional": default is None and not is_required}
    if kind == "bool":
        return QgsProcessingParameterBoolean(name, label, default)
    if key in LAYERS:
        return QgsProcessingParameterFeatureSource(name, label, LAYERS[key], **common)
    if key in (
        "hierarchies",
        "cells_from",
        "key_file",
        "ledger",
        "plan",
        "recipe",
        "targets_file",
        "words",
    ):
        behaviours = Qgis.ProcessingFileParameterBehavior
        behaviour = behaviours.Folder if key in ("hierarchies", "cells_from") else behaviours.File
        # The usual filter refuses a name without a dot.
        return QgsProcessingParameterFile(name, label, behaviour, fileFilter="All (*)", **common)
    if key.endswith("column") or key in _PARENTS or unit == "column":
        parent = _PARENTS.get(key, "INPUT")
        parent = "REGISTER" if (key, command.name) == ("identifiers", "tablelink") else parent
        return QgsProcessingParameterField(
            name, label, parentLayerParameterName=parent, allowMultiple=many, **common
        )
    if unit == "W,S,E,N":
        return QgsProcessingParameterExtent(name, label, **common)
    if key == "crs":
        return QgsProcessingParameterCrs(name, label, **common)
    if "choices" in option:
        return QgsProcessingParameterEnum(
            name, label, option["choices"], many, usesStaticStrings=True, **common
        )
    if kind == "date":
        day = Qgis.ProcessingDateTimeParameterDataType.Date
        return QgsProcessingParameterDateTime(name, label, day, **common)
    if kind in ("int", "float") and not many:
        return _number(option, common)
    if key == "timezone":
        parameter = QgsProcessingParameterString(name, label, **common)
        parameter.setMetadata({"widget_wrapper": {"value_hints": time_zones()}})
        return parameter
    if key == "time_slots":
        label += " (hours, such as 7,10,16,20)"
    elif many:
        label += f" (a list{f', in {unit}' if unit else ''})"
        common["defaultValue"] = default and ",".join(map(str, default))
    return QgsProcessingParameterString(name, label, **common)


@cache
def time_zones() -> list[str]:
    names = (bytes(name).decode() for name in QTimeZone.availableTimeZoneIds())
    return ["UTC", *sorted(name for name in names if name.startswith(_REGIONS))]


def _number(option: Option, common: dict[str, Any]) -> Any:
    name, label, unit = option["name"].upper(), option["label"], option.get("unit")
    if unit == "metres":
        parameter = QgsProcessingParameterDistance(name, label, **common)
        parameter.setDefaultUnit(Qgis.DistanceUnit.Meters)
    else:
        types = Qgis.ProcessingNumberParameterType
        kind = types.Integer if option["kind"] == "int" else types.Double
        parameter = QgsProcessingParameterNumber(
            name, f"{label} ({unit})" if unit else label, kind, **common
        )
    # A box starts at its minimum. From 0, which is refused, k cannot be left at 2 unawares.
    parameter.setMinimum(0 if option.get("required") else option.get("minimum", 0))
    if "maximum" in option:
        parameter.setMaximum(option["maximum"])
    parameter.setMetadata(
        {"widget_wrapper": {"decimals": 1 if unit == "metres" else 6 if name == "EPSILON" else 3}}
    )
    return parameter


def output_name(key: str) -> str:
    return {"folder": "OUTPUT", "file": "OUTPUT", "maps": "MAP"}.get(key, key.upper())


def for_output(key: str, output: Output, is_required: bool) -> Any:
    name = output_name(key)
    if output.kind == "folder":
        return QgsProcessingParameterFolderDestination(name, output.label)
    label = f"{output.label} (private)" if output.is_private else output.label
    if output.kind == "layer":
        return QgsProcessingParameterVectorDestination(name, label)
    return QgsProcessingParameterFileDestination(
        name, label, _FILTERS[output.kind], None, not is_required, output.by_default
    )


def is_given(value: Any) -> bool:
    is_plain = isinstance(value, (str, list, type(None)))
    return bool(value) if is_plain else not QgsVariantUtils.isNull(value)


def default_text(option: Option) -> str | None:
    default = option.get("default")
    return (
        None if default is None else f"{default:g}" if option["kind"] == "float" else str(default)
    )


def text_of(parameter: Any, values: dict[str, Any], context: Any) -> str | None:
    """A value as its flag takes it, or None where the library's default holds."""
    if not is_given(values.get(parameter.name())):
        return None
    read, given = QgsProcessingParameters, (parameter, values, context)
    if isinstance(parameter, QgsProcessingParameterNumber):
        number = read.parameterAsDouble(*given)
        return str(int(number) if number.is_integer() else number)
    if isinstance(parameter, QgsProcessingParameterExtent):
        box = read.parameterAsExtent(*given, QgsCoordinateReferenceSystem("EPSG:4326"))
        return f"{box.xMinimum()},{box.yMinimum()},{box.xMaximum()},{box.yMaximum()}"
    if isinstance(parameter, QgsProcessingParameterCrs):
        crs = read.parameterAsCrs(*given)
        return str(crs.toWkt() if not crs.authid().startswith("EPSG") else crs.authid()) or None
    if isinstance(parameter, QgsProcessingParameterDateTime):
        return str(read.parameterAsDate(*given).toString("yyyy-MM-dd")) or None
    if isinstance(parameter, QgsProcessingParameterEnum) and parameter.allowMultiple():
        return ",".join(read.parameterAsEnumStrings(*given))
    if isinstance(parameter, QgsProcessingParameterField) and parameter.allowMultiple():
        # The library finds a column whatever its punctuation.
        fields = read.parameterAsStrings(*given)
        is_typed = isinstance(values[parameter.name()], str)
        return ",".join(name if is_typed else name.replace(",", " ") for name in fields) or None
    return str(read.parameterAsString(*given)) or None

"""Handing a layer to the library: by its path where that gives the same data, or else as a copy."""

from __future__ import annotations

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

_READ_AS_IN_QGIS = ("GPKG", "ESRI Shapefile", "FlatGeobuf", "Parquet", "CSV")
_PROGRESS_EVERY = 2_000


class Source:
    """It is made in the main thread, where layers live, and used in the algorithm's."""

    def __init__(
        self, algorithm: Any, name: str, values: dict[str, Any], context: Any, fields: set[str]
    ) -> None:
        self.name, self.context = name, context.transformContext()
        self.features = algorithm.parameterAsSource(values, name, context)
        if self.features is None:
            raise QgsProcessingException(algorithm.invalidSourceError(values, name))
        self.label = self.features.sourceName()
        given = values[name]
        given = given.source if isinstance(given, QgsProcessingFeatureSourceDefinition) else given
        layer = algorithm.parameterAsVectorLayer({name: given}, name, context)
        parts = (
            QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
            if layer is not None
            else {}
        )
        self.origin = Path(parts["path"]).resolve() if parts.get("path") else None
        self.layer_id: str | None = None if layer is None else layer.id()
        self.source: str = "" if layer is None else layer.source()
        self.file: tuple[str, str | None] | None = None
        if layer is not None and _is_whole(values[name]) and _is_as_stored(layer, fields):
            self.file = _file_of(layer)

    def locate(self, folder: Path, feedback: Any, can_name_layer: bool) -> tuple[str, str | None]:
        """A file, and the layer in it if that must be named. A copy goes into `folder`."""
        if self.file is None or (self.file[1] is not None and not can_name_layer):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self.file = str(self._export(folder / f"{self.name.lower()}.gpkg", feedback)), None
        return self.file

    def _export(self, path: Path, feedback: Any) -> Path:
        feedback.setProgressText(f"Copying {self.label}")
        source, options = self.features, QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        # So that fields called fid or geom stay ordinary ones.
        options.layerOptions = [
            "SPATIAL_INDEX=NO",
            "FID=trajanon_fid",
            "GEOMETRY_NAME=trajanon_geom",
        ]
        kind = (
            Qgis.WkbType.Unknown
            if source.wkbType() != Qgis.WkbType.NoGeometry
            else source.wkbType()
        )
        writer = QgsVectorFileWriter.create(
            str(path), source.fields(), kind, source.sourceCrs(), self.context, options
        )
        is_curved, total = QgsWkbTypes.isCurvedType(source.wkbType()), source.featureCount()
        as_they_are = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        try:
            for number, feature in enumerate(source.getFeatures(QgsFeatureRequest(), as_they_are)):
                if number % _PROGRESS_EVERY == 0:
                    if feedback.isCanceled():
                        break
                    feedback.setProgress(100 * number / total if total > 0 else 0)
                if is_curved:
                    geometry = feature.geometry()
                    geometry.convertToStraightSegment()
                    feature.setGeometry(geometry)
                # The writer's own message may quote the feature.
                if not writer.addFeature(feature):
                    raise QgsProcessingException(
                        f"Feature {number + 1:,} of {self.label} could not be copied. Free some "
                        "space in the temporary folder, or export the layer to a GeoPackage."
                    )
        finally:
            # Only this closes the file.
            del writer
        return path


def _is_whole(value: Any) -> bool:
    if not isinstance(value, QgsProcessingFeatureSourceDefinition):
        return True
    return not value.selectedFeaturesOnly and value.featureLimit < 0 and not value.filterExpression


def _is_as_stored(layer: Any, fields: set[str]) -> bool:
    provider = layer.dataProvider()
    # The library does not see a GeoPackage's key as a column.
    keys = {layer.fields().at(at).name() for at in layer.primaryKeyAttributes()}
    return bool(
        layer.providerType() == "ogr"
        and provider.storageType() in _READ_AS_IN_QGIS
        and not (layer.subsetString() or layer.isModified() or keys & fields)
        and _is_decoded_alike(provider)
        and not QgsWkbTypes.isCurvedType(layer.wkbType())
        and layer.fields().names() == provider.fields().names()
        and layer.crs() == provider.crs()
    )


def _is_decoded_alike(provider: Any) -> bool:
    """The library detects a text file's encoding, but knows nothing of one that was chosen here."""
    usual = {"ESRI Shapefile": ("UTF-8",), "CSV": ("UTF-8", "SYSTEM")}.get(provider.storageType())
    return usual is None or provider.encoding().upper() in usual


def _file_of(layer: Any) -> tuple[str, str | None] | None:
    parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    path = Path(parts["path"]).absolute()
    has_options = any(parts.get(key) for key in ("vsiPrefix", "openOptions", "geometryType"))
    if has_options or not path.is_file() or path.suffix.lower() == ".dbf":
        return None
    if layer.dataProvider().storageType() != "GPKG":
        return str(path), None
    try:
        # SQLite takes a network drive only as file:////server/share.
        address = re.sub("^file://(?!/)", "file:////", path.as_uri())
        with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
            # The library refuses a GeoPackage with views.
            views = database.execute("SELECT 1 FROM sqlite_master WHERE type = 'view'").fetchall()
            layers = database.execute("SELECT table_name FROM gpkg_contents").fetchall()
    except sqlite3.Error:
        return None
    if views or (len(layers) > 1 and not parts.get("layerName")):
        return None
    return str(path), parts["layerName"] if len(layers) > 1 else None

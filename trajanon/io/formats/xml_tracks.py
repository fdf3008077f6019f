"""GPX, KML and TCX tracks. Entities are refused, and links are never followed."""

import codecs
from collections.abc import Mapping
from typing import NoReturn
from xml.parsers import expat

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.io import limits
from trajanon.io.formats.text import read_document
from trajanon.io.options import Reading
from trajanon.io.sheet import EmptyFileError, Sheet, choose_layer, note_on_layers
from trajanon.io.sources import Source

_FORMATS = {"gpx": "GPX", "kml": "KML", "TrainingCenterDatabase": "TCX"}
_OF_TCX = ("Time", "LongitudeDegrees", "LatitudeDegrees")
_COLUMNS = ("track", "time", "lon", "lat")
_LINE_COLUMNS = ("track", "geometry", "begin", "end")
_Row = tuple[str, str, str, str, int]
"""The column values of a fix or of a whole line geometry, and its line number in the file."""


def read(source: Source, reading: Reading) -> Sheet:
    document = _Document(source)
    document.parse(reading.encoding)
    layers = {name: fixes for name, fixes in document.layers.items() if fixes}
    if not layers:
        raise EmptyFileError(
            source.name,
            "holds no track, route or line. Waypoints are not fixes; if they are meant to be, "
            "convert them to a table.",
        )
    # Prefer tracks: beside a recorded track, a route or a line is only a plan or a drawing of it.
    layer = choose_layer(list(layers), ["tracks"], reading.layer, source.name)
    *columns, lines = zip(*layers[layer], strict=True)
    table = pa.table([pa.array(column, pa.string()) for column in columns], list(_COLUMNS))
    known = {"trip": "track", "time": "time", "x": "lon", "y": "lat"}
    if layer == "lines":
        table = table.rename_columns(_LINE_COLUMNS)
        known = {"trip": "track", "time": "begin", "geometry": "geometry"}
    line_numbers = pa.array(lines)
    return Sheet(
        source.name, source.place, _FORMATS[document.root], table,
        crs="EPSG:4326",
        known=known,
        is_in_utc=document.root != "kml",
        notes=note_on_layers(list(layers), layer, reading.layer),
        locate=lambda row: f"line {line_numbers[row].as_py():,}",
        dialect={"layer": layer},
    )  # fmt: skip


class _Document:
    def __init__(self, source: Source) -> None:
        self.root = ""
        self.layers: dict[str, list[_Row]] = {"tracks": [], "routes": [], "lines": []}
        self._source = source
        self._parser = expat.ParserCreate()
        self._open: list[str] = []
        self._text: list[str] = []
        self._tracks = 0
        self._point = ("", "", 0)
        self._times: list[str] = []
        self._places: list[tuple[str, str, int]] = []
        self._lines: list[tuple[str, str, int]] = []
        self._span: dict[str, str] = {}

    def parse(self, encoding: str | None) -> None:
        parser = self._parser
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        content: bytes | str = self._source.read().removeprefix(codecs.BOM_UTF8).lstrip()
        if encoding is not None:
            content = read_document(self._source, encoding)[0].lstrip()
        try:
            parser.Parse(content, True)
        except expat.ExpatError as error:
            problem = f"is cut off or damaged ({expat.ErrorString(error.code)})"
            raise self._source.damaged(problem, error.lineno) from None
        except InputError:
            raise
        except (LookupError, ValueError):
            raise InputError(f"Name the encoding of {self._source.name} with `encoding`.") from None

    def _fail(self, problem: str) -> NoReturn:
        raise self._source.damaged(problem, self._parser.CurrentLineNumber)

    def _refuse_entity(self, *_: object) -> NoReturn:
        self._fail("uses XML entities, which are not expanded")

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = tag.rpartition(":")[2]
        self.root = self.root or name
        if self.root not in _FORMATS:
            raise InputError(
                f"{self._source.name} is XML, but neither GPX, KML nor TCX. Open it in QGIS or in "
                "a spreadsheet, and save it as a GeoPackage or as CSV."
            )
        if len(self._open) >= limits.DEEPEST_NESTING:
            self._fail(f"is nested more than {limits.DEEPEST_NESTING} levels deep")
        self._open.append(name)
        self._text.clear()
        if name in ("trkseg", "rte", "LineString", "Activity", "Course") or (name, self.root) == (
            "Track",
            "kml",
        ):
            self._tracks += 1
            self._times, self._places = [], []
        elif name in ("trkpt", "rtept"):
            line = self._parser.CurrentLineNumber
            self._point = attributes.get("lon", ""), attributes.get("lat", ""), line
            self._times = []

    def _end(self, _tag: str) -> None:
        name = self._open.pop()
        parent = self._open[-1] if self._open else ""
        track, line = str(self._tracks), self._parser.CurrentLineNumber
        if (name, parent) in (("time", "trkpt"), ("time", "rtept"), ("when", "Track")):
            self._times.append("".join(self._text).strip())
        elif name in _OF_TCX and "Trackpoint" in self._open:
            self._span[name] = "".join(self._text).strip()
        elif name == "Trackpoint":
            time, lon, lat = (self._span.pop(part, "") for part in _OF_TCX)
            self.layers["routes" if "Course" in self._open else "tracks"].append(
                (track, time, lon, lat, line)
            )
        elif name in ("trkpt", "rtept"):
            time = self._times[0] if self._times else ""
            self.layers["tracks" if name == "trkpt" else "routes"].append(
                (track, time, *self._point)
            )
        elif (name, parent) == ("coord", "Track"):
            lon, lat, *_ = [*"".join(self._text).replace(",", " ").split(), "", ""]
            self._places.append((lon, lat, line))
        elif name == "Track":
            if self._times and len(self._times) != len(self._places):
                self._fail("ends a track whose times and places differ in number")
            times = self._times or [""] * len(self._places)
            fixes = zip(times, self._places, strict=True)
            self.layers["tracks"] += [(track, time, *place) for time, place in fixes]
        elif (name, parent) == ("coordinates", "LineString"):
            text = " ".join("".join(self._text).split()).replace(", ", ",").replace(" ,", ",")
            vertices = [" ".join(vertex.split(",")[:2]) for vertex in text.split()]
            # WKT has no line of one vertex, so a single vertex is repeated.
            inside = ",".join(vertices * (2 if len(vertices) == 1 else 1))
            self._lines.append((track, f"LINESTRING ({inside})" if inside else "", line))
        elif parent == "TimeSpan" and "Placemark" in self._open:
            self._span[name] = "".join(self._text).strip()
        elif name in ("Placemark", "kml"):
            span = self._span.get("begin", ""), self._span.get("end", "")
            self.layers["lines"] += [(track, wkt, *span, line) for track, wkt, line in self._lines]
            self._lines, self._span = [], {}

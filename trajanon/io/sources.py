"""Finding the files behind paths, folders, patterns and archives. Nothing else is ever opened."""

import glob
import gzip
import io
import lzma
import os
import posixpath
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, NamedTuple

from trajanon.core.errors import InputError
from trajanon.io import limits

TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".tab", ".dat", ".psv")
ENDINGS = (
    *TEXT_ENDINGS, ".plt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".geoparquet", ".pq",
    ".gpkg", ".shp", ".fgb", ".json", ".geojson", ".geojsonl", ".jsonl", ".ndjson", ".mfjson",
    ".gpx", ".kml", ".arff", ".tcx", ".rec", ".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt",
)  # fmt: skip
_ARCHIVES = (".zip", ".kmz")
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".qmd", ".sbn", ".sbx")
_NO_DATA = re.compile(r"(readme|licen[cs]e|copying|citation|changelog|labels)\b", re.IGNORECASE)
_CLUTTER = re.compile(r"\.|~\$|__MACOSX$|_SUCCESS$|_(common_)?metadata$")
_START = 1 << 21
_GZIP = b"\x1f\x8b"


class Origin(NamedTuple):
    """What another process needs to open a source."""

    name: str
    path: Path
    member: str | None = None
    unpacked: Path | None = None
    """The path of an unpacked copy of the file, if there is one."""


@dataclass(frozen=True)
class Source:
    """A file, on disk or in an archive."""

    name: str
    """The file's name as the user would write it, for messages."""
    place: PurePath
    """The file's full path, in which an archive counts as a folder."""
    opener: Callable[[], IO[bytes]]
    path: Path | None = None
    """A path at which other libraries can open the file directly, if there is one."""
    archive: tuple[zipfile.ZipFile, str] | None = None
    origin: Origin = Origin("", Path())  # noqa: RUF009, as it is immutable
    size: int = 0
    """The size in bytes after extraction from its archive, but before any gzip is unpacked."""

    @property
    def ending(self) -> str:
        return self.place.suffix.lower()

    def damaged(self, problem: str, line: int | None = None) -> InputError:
        where = self.name if line is None else f"{self.name}, line {line:,},"
        return InputError(f"{where} {problem}. Mend the file, or get a new copy.")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except PermissionError:
            raise InputError(f"{self.name} may not be read. Check its permissions.") from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
            raise self.damaged("is cut off or damaged") from None

    def beside(self, name: str) -> "Source | None":
        """The file at this path from the file's folder, if there is one."""
        if self.archive is None:
            path = Path(os.path.normpath(self.origin.path.parent / name))
            return _on_disk(str(path), path) if path.is_file() else None
        archive, member = self.archive
        member = posixpath.normpath(posixpath.join(posixpath.dirname(member), name))
        outer = _on_disk(self.origin.name, self.origin.path)
        return _member(outer, archive, member) if member in archive.NameToInfo else None

    def read(self) -> bytes:
        """The whole content, for formats that must be held in memory. Its size is limited."""
        too_large = self.path is not None and self.path.stat().st_size > limits.LARGEST_DOCUMENT
        pieces: list[bytes] = []
        with self.open() as file:
            while not too_large and (piece := file.read(1 << 24)):
                pieces.append(piece)
                too_large = sum(map(len, pieces)) > limits.LARGEST_DOCUMENT
        if too_large:
            raise InputError(
                f"{self.name} is over {limits.LARGEST_DOCUMENT >> 30} GB, the limit for its "
                "format. Split it, or convert it to CSV or Parquet."
            )
        return b"".join(pieces)


@contextmanager
def find_sources(
    inputs: Iterable[str | os.PathLike[str]],
) -> Iterator[tuple[list[Source], Counter[str]]]:
    """The data files in a fixed order, and how many others of each ending were skipped."""
    with ExitStack() as archives:
        found: dict[PurePath, Source] = {}
        passed_over = Counter[str]()
        for given in inputs:
            candidates = 0
            for source in _expand(os.fspath(given), archives):
                if isinstance(source, str):
                    passed_over[source] += 1
                    continue
                candidates += 1
                found[source.place] = source
                if len(found) > limits.MOST_FILES:
                    raise InputError(f"The input has over {limits.MOST_FILES:,} files. Join some.")
            if not candidates:
                raise InputError(
                    f"{os.fspath(given)} holds no file of a kind that trajanon reads, such as CSV, "
                    f"Parquet, GeoPackage or GPX{endings_among(passed_over)}. Name a file itself, "
                    "to learn how to convert it."
                )
        yield [found[place] for place in sorted(found)], passed_over


def _expand(given: str, archives: ExitStack) -> Iterator[Source | str]:
    if re.match(r"\w{2,}://|/vsi", given):
        raise InputError("trajanon fetches nothing. Download the data, and name the local file.")
    named = Path(os.path.expanduser(given))  # noqa: PTH111, as pathlib fails on an unknown user
    is_pattern = not os.path.exists(named)  # noqa: PTH110, as pathlib fails on a bad name
    paths = sorted(map(Path, glob.glob(str(named), recursive=True))) if is_pattern else [named]  # noqa: PTH207
    if not paths or not given:
        raise InputError(f"There is no file or folder {given}. Check the path.")
    for path in paths:
        for file in _walk(path) if path.is_dir() else [path]:
            if file is named or _is_data(file):
                yield from _unpack(file, archives)
            elif file.suffix.lower() not in _SIDECARS:
                yield _ending_of(file)


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} may not be read. Check its permissions.")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _CLUTTER.match(name))
        yield from (Path(parent, name) for name in sorted(files) if not _CLUTTER.match(name))


def _ending_of(path: PurePath) -> str:
    return PurePath(path.name.lower().removesuffix(".gz")).suffix


def _is_data(path: PurePath) -> bool:
    return _ending_of(path) in (*ENDINGS, *_ARCHIVES) and not _NO_DATA.match(path.name)


def endings_among(passed_over: Counter[str]) -> str:
    """For a message. What follows a dot in a name may also be part of a person's."""
    endings = [
        each for each, _ in passed_over.most_common(5) if re.fullmatch(r"\.[a-z]\w{1,3}", each)
    ]
    return f" (found: {', '.join(endings)})" if endings else ""


def _unpack(path: Path, archives: ExitStack) -> Iterator[Source | str]:
    if not path.is_file():
        raise InputError(f"{path} is no ordinary file. Save the data to a file first.")
    place = Path(os.path.abspath(path))  # noqa: PTH100, as resolving a link would rename a person
    source = _on_disk(str(path), place)
    if source.ending not in _ARCHIVES:
        yield _gunzipped(source)
        return
    archive = archives.enter_context(open_archive(source, place))
    for member in archive.infolist():
        inside = _inner_path(member.filename)
        if member.filename[-1:] in "/\\" or any(map(_CLUTTER.match, inside.parts)):
            continue
        if inside.suffix.lower() in _ARCHIVES:
            raise InputError(f"{path} holds another archive. Unpack it once, and name the folder.")
        if _is_data(inside):
            yield _gunzipped(_member(source, archive, member.filename))
        elif inside.suffix.lower() not in _SIDECARS:
            yield _ending_of(inside)


def _on_disk(name: str, path: Path) -> Source:
    origin = Origin(name, path)
    return Source(name, path, lambda: path.open("rb"), path, None, origin, path.stat().st_size)


def _inner_path(name: str) -> PurePath:
    return PurePosixPath(*(step for step in name.replace("\\", "/").split("/") if step != ".."))


def _member(outer: Source, archive: zipfile.ZipFile, name: str) -> Source:
    inside = _inner_path(name)
    return Source(
        f"{outer.name}/{inside}", outer.place.with_suffix("") / inside, lambda: archive.open(name),
        None, (archive, name), outer.origin._replace(member=name), archive.getinfo(name).file_size,
    )  # fmt: skip


@contextmanager
def reopened(origins: Sequence[Origin]) -> Iterator[list[Source]]:
    with ExitStack() as stack:
        archives: dict[Path, zipfile.ZipFile] = {}
        sources = []
        for name, path, member, unpacked in origins:
            if not os.access(path, os.R_OK):
                raise InputError(
                    f"A worker cannot read {name}. Every worker needs the input at the same path."
                )
            source = _on_disk(name, path)
            if member is not None:
                if path not in archives:
                    archives[path] = stack.enter_context(open_archive(source, path))
                source = _member(source, archives[path], member)
            source = _gunzipped(source)
            if unpacked is not None:
                source = replace(_on_disk(source.name, unpacked), place=source.place)
            sources.append(source)
        yield sources


def open_archive(source: Source, file: Path | IO[bytes]) -> zipfile.ZipFile:
    """Open a ZIP archive. Raises an error if it is damaged or would expand past the limit."""
    try:
        archive = zipfile.ZipFile(file)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        raise source.damaged("is cut off, or is no ZIP archive") from None
    members = archive.infolist()
    size = file.stat().st_size if isinstance(file, Path) else file.seek(0, io.SEEK_END)
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if limits.expands_too_much(size, sum(member.file_size for member in members)):
        refusal = _too_expansive(source)
    elif len({member.filename for member in members}) < len(members):
        refusal = source.damaged("holds two files of the same name")
    elif any(member.flag_bits & 0x61 or member.compress_type not in methods for member in members):
        refusal = InputError(f"{source.name} is encrypted or unusually packed. Unpack it first.")
    else:
        return archive
    archive.close()
    raise refusal


def _too_expansive(source: Source) -> InputError:
    return InputError(
        f"{source.name} expands to over {limits.MOST_EXPANSION} times its size, which real data "
        "does not. If you trust it, unpack it yourself."
    )


def _gunzipped(source: Source) -> Source:
    with source.open() as file:
        is_packed = file.read(2) == _GZIP
    place = source.place.with_suffix("") if source.ending == ".gz" else source.place
    if not is_packed:
        return replace(source, place=place)
    if source.archive is not None:
        packed = source.archive[0].getinfo(source.archive[1])
        if packed.file_size > 4 * packed.compress_size + 1024:
            raise _too_expansive(source)
    return replace(
        source, place=place, opener=lambda: io.BufferedReader(_Gunzip(source)), path=None,
        archive=None,
    )  # fmt: skip


def unpacked_start(source: Source) -> tuple[bytes, int]:
    """The first bytes of the unpacked file, and an estimate of its unpacked size."""
    with source.open() as file:
        start, raw = file.read(_START), getattr(file, "raw", None)
        if len(start) < _START:
            return start, len(start)
        return start, int(source.size * (raw.expansion() if isinstance(raw, _Gunzip) else 1))


class _Gunzip(io.RawIOBase):
    """A stream that unpacks gzip, and raises an error as soon as it expands past the limit."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._packed = source.opener()
        self._unpacked = gzip.GzipFile(fileobj=self._packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        if limits.expands_too_much(self._packed.tell(), self._unpacked.tell()):
            raise _too_expansive(self._source)
        return count

    def expansion(self) -> float:
        return self._unpacked.tell() / self._packed.tell()

    def close(self) -> None:
        self._packed.close()
        super().close()

"""Drawing a release. Only what is public is read, so all that this makes may be handed out."""

import hashlib
import os
from pathlib import Path

from matplotlib.figure import Figure

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.output.files import staged_file
from trajanon.publication.earlier import PublicRelease
from trajanon.publication.folder import manifest_of
from trajanon.publication.release import Release
from trajanon.reports.atlas import render_atlas
from trajanon.reports.print_map import draw_release
from trajanon.reports.published import Published
from trajanon.reports.statements import Statements
from trajanon.reports.table_sections import sections_of


@p.checked()
def write_atlas(folder: str | os.PathLike[str]) -> Path:
    """Build the atlas of a release anew, from its public files alone.

    Parameters
    ----------
    folder : path
        A release folder, or its public part.

    Returns
    -------
    Path
        The page, `public/atlas.html`.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.anonymize(rides, k=3).write("release").passed
    True
    >>> ta.write_atlas("release").name
    'atlas.html'
    """
    return put_atlas(PublicRelease(folder))


@p.checked(p.MAP_SLOT, p.WHOLE_AREA)
def plot_release(
    release: Release | str | os.PathLike[str],
    *,
    slot: str | None = None,
    whole_area: bool = p.WHOLE_AREA.default,
) -> Figure:
    """Draw a flow map for print: of all slots added up, or of some.

    Parameters
    ----------
    release : Release or path
        A release, or its folder.

    Returns
    -------
    matplotlib.figure.Figure
        Its `savefig` writes PNG, SVG or PDF.

    Examples
    --------
    >>> city = ta.synthetic_city(people=60)
    >>> release = ta.anonymize(city, k=3, max_radius=1000, method="links").release
    >>> ta.plot_release(release).savefig("flows.png")
    """
    if not isinstance(release, Release | str | os.PathLike):
        raise InputError("This takes a Release or its folder. Of a result, give result.release.")
    if isinstance(release, Release):
        layers = () if release.cell_map is None else (release.cells, release.flows)
        published = Published(manifest_of(release), release.table(), *layers)
    else:
        _, published = read_sound_release(release)
    if not published.slots_named(slot):
        raise InputError(
            f"`slot` is not in this release. Choose from: {', '.join(published.slots)}."
        )
    return draw_release(published, slot, whole_area)


def read_sound_release(folder: str | os.PathLike[str]) -> tuple[Path, Published]:
    release = PublicRelease(folder)
    if (published := _routes(release)) is None:
        raise InputError("This draws routes, and the release has none. Open release.gpkg in QGIS.")
    return release.folder, published


def put_atlas(release: PublicRelease) -> Path:
    manifest, public = release.manifest, release.folder
    says, areas = (
        Statements(manifest.content),
        release.layer("areas") if manifest.has_areas else None,
    )
    found = release.tables()
    tables = {
        table: release.layer(table.name) if table.has_lines else found[table.name].to_pandas()
        for table in says.tables
    }
    sections = sections_of(tables, areas, says.has_slots)
    page = render_atlas(manifest.content, _routes(release), sections).encode()
    records = (public / "trajectories.csv").read_bytes() if says.has_routes else b""
    readme = manifest.content["readme_sha256"].encode()
    seal = hashlib.sha256(page + records.replace(b"\r\n", b"\n") + readme)
    with staged_file(public / "atlas.html", private=False) as staged:
        staged.write_bytes(page + f"<!-- seal {seal.hexdigest()} -->\n".encode())
    return public / "atlas.html"


def _routes(release: PublicRelease) -> Published | None:
    manifest, records = release.manifest, release.routes()
    if records is None:
        return None
    if not manifest.has_map:
        return Published(manifest.content, records)
    cells, flows = release.layer("cells"), release.layer("flows", read_geometry=False)
    return Published(manifest.content, records, cells, flows)

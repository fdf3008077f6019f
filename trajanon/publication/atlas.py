"""Drawing a release. Only what is public is read, so all that this makes may be handed out."""

import hashlib
import os
from pathlib import Path

from matplotlib.figure import Figure

from trajanon.core import parameters as p
from trajanon.core.errors import InputError, VerificationError
from trajanon.output.files import staged_file
from trajanon.publication.folder import manifest_of
from trajanon.publication.release import Release
from trajanon.publication.stored import public_part
from trajanon.reports.atlas import render_atlas
from trajanon.reports.print_map import draw_release
from trajanon.reports.published import Published
from trajanon.verification import files
from trajanon.verification.claims import STALE_ATLAS
from trajanon.verification.folder import verify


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
    return put_atlas(_sound_public_part(folder))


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
    if isinstance(release, Release):
        layers = () if release.cell_map is None else (release.cells, release.flows)
        published = Published(manifest_of(release), release.table(), *layers)
    elif not isinstance(release, str | os.PathLike):
        raise InputError("This takes a Release or its folder. Of a result, give result.release.")
    else:
        _, published = read_sound_release(release)
    if not published.slots_named(slot):
        raise InputError(
            f"`slot` is not in this release. Choose from: {', '.join(published.slots)}."
        )
    return draw_release(published, slot, whole_area)


def read_sound_release(folder: str | os.PathLike[str]) -> tuple[Path, Published]:
    public = _sound_public_part(folder)
    return public, _read(public)


def put_atlas(public: Path) -> Path:
    published = _read(public)
    page = render_atlas(published).encode()
    records = (public / "trajectories.csv").read_bytes().replace(b"\r\n", b"\n")
    seal = hashlib.sha256(page + records + published.manifest["readme_sha256"].encode())
    with staged_file(public / "atlas.html", private=False) as staged:
        staged.write_bytes(page + f"<!-- seal {seal.hexdigest()} -->\n".encode())
    return public / "atlas.html"


def _sound_public_part(folder: str | os.PathLike[str]) -> Path:
    """An atlas states the guarantee, so it is not drawn for files that break it."""
    public = public_part(folder)
    if faults := [fault for fault in verify(public).faults if fault.problem != STALE_ATLAS]:
        raise VerificationError(
            "The release fails its checks, so it is not drawn. Make it again.\n"
            + "\n".join(map(str, faults))
        )
    return public


def _read(public: Path) -> Published:
    import pyogrio

    manifest = files.read_manifest(public / "release.json")
    records = files.read_product(public, manifest.method)
    if not manifest.has_map:
        return Published(manifest.content, records)
    cells = pyogrio.read_dataframe(public / "release.gpkg", layer="cells")
    flows = pyogrio.read_dataframe(public / "release.gpkg", layer="flows", read_geometry=False)
    return Published(manifest.content, records, cells, flows)

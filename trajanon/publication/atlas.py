"""Drawing a release. Only what is public is read, so all that this makes may be handed out."""

import hashlib
import os
from pathlib import Path
from typing import Any

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.words import english_file
from trajanon.ground.reading import GroundSettings
from trajanon.output.files import check_file, staged_file
from trajanon.products.registry import ROUTES
from trajanon.products.streets import Streets
from trajanon.publication.earlier import PublicRelease
from trajanon.publication.folder import manifest_of
from trajanon.publication.release import Release
from trajanon.reports.atlas import render_atlas
from trajanon.reports.places import Places
from trajanon.reports.plots import Figure
from trajanon.reports.print_map import draw_release
from trajanon.reports.published import Published, labels_in


@p.checked(p.OVERWRITE)
def write_words(path: str | os.PathLike[str], *, overwrite: bool = p.OVERWRITE.default) -> None:
    """Write the English words of the atlas, to be translated and then given as `words`.

    Parameters
    ----------
    path : path
        The TOML file to write.

    Examples
    --------
    >>> ta.write_words("words.toml")
    """
    check_file(Path(path), overwrite)
    with staged_file(Path(path), private=False) as staged:
        staged.write_bytes(english_file().encode())


@p.checked(*p.OF_A_PAGE)
def write_atlas(
    folder: str | os.PathLike[str],
    *,
    backdrop: Any = None,
    backdrop_layer: str | None = None,
    words: Any = None,
) -> Path:
    """Build the atlas of a release anew, from its public files alone.

    It keeps the release's own backdrop and words. Those that you give here change only this page.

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
    return put_atlas(
        PublicRelease(folder), GroundSettings(None, None, None, backdrop, backdrop_layer, words)
    )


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
    published = (
        _in_memory(release) if isinstance(release, Release) else _stored(PublicRelease(release))
    )
    if not published.slots_named(slot):
        raise InputError(
            f"`slot` is not in this release. Choose from: {', '.join(published.slots)}."
        )
    return draw_release(published, slot, whole_area)


def read_sound_release(folder: str | os.PathLike[str]) -> tuple[Path, Published]:
    release = PublicRelease(folder)
    return release.folder, _stored(release)


def put_atlas(release: PublicRelease, settings: GroundSettings | None = None) -> Path:
    manifest, public = release.manifest, release.folder
    page = render_atlas(_stored(release, settings).page()).encode()
    records = b"" if manifest.method is None else (public / "trajectories.csv").read_bytes()
    readme = manifest.content["readme_sha256"].encode()
    seal = hashlib.sha256(page + records.replace(b"\r\n", b"\n") + readme)
    with staged_file(public / "atlas.html", private=False) as staged:
        staged.write_bytes(page + f"<!-- seal {seal.hexdigest()} -->\n".encode())
    return public / "atlas.html"


def _stored(release: PublicRelease, settings: GroundSettings | None = None) -> Published:
    manifest, tables, settings = release.manifest, release.tables(), settings or GroundSettings()
    if settings.backdrop is not None and not manifest.has_map:
        raise InputError("Ready sequences have no map for a `backdrop`. Leave it out.")
    sources, flows = settings.read(), None
    if (routes := release.routes()) is not None:
        tables[ROUTES] = routes
        flows = release.layer("flows", read_geometry=False) if manifest.has_map else None
    labels = [] if manifest.has_map else labels_in(tables)
    return Published(
        manifest.content, tables, release.places(labels, sources),
        release.words if settings.words is None else sources.words, flows,
        release.layer(Streets.name) if Streets.name in tables else None,
    )  # fmt: skip


def _in_memory(release: Release) -> Published:
    tables, flows = {product.name: table for product, table in release.tables.items()}, None
    if release.routes is not None:
        tables[ROUTES] = release.table()
        flows = None if release.cell_map is None else release.flows
    if release.cell_map is None or release.ground is None:
        places = Places.of_labels(labels_in(tables))
    else:
        places = Places.on_map(release.cell_map, release.ground, release.tree)
    return Published(manifest_of(release), tables, places, release.words, flows)

"""The public part of an earlier release, read back: its tables, its cells and its areas."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.cell_map import CellMap
from trajanon.areas.grid import GridMap
from trajanon.areas.tree import NO_PARENT, AreaTree, tree_of
from trajanon.areas.voronoi.tessellation import Lattice, VoronoiMap
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import Projection
from trajanon.core.errors import InputError, VerificationError
from trajanon.core.words import Words
from trajanon.ground.describing import LAYERS as BACKDROP, Ground, ground_of, with_backdrop
from trajanon.ground.features import features, joined
from trajanon.ground.reading import Sources
from trajanon.io.values.formulas import from_spreadsheet_text
from trajanon.publication.stored import public_part
from trajanon.reports.places import Places
from trajanon.verification import files
from trajanon.verification.claims import STALE_ATLAS
from trajanon.verification.folder import verify


class PublicRelease:
    """Nothing is built on files that break the guarantee, so they are verified first."""

    def __init__(self, folder: str | os.PathLike[str], is_trusted: bool = False) -> None:
        self.folder = public = public_part(folder)
        found = () if is_trusted else verify(public).faults
        if faults := [fault for fault in found if fault.problem != STALE_ATLAS]:
            raise VerificationError(
                f"The release in {folder} fails its checks, so it is not used. Make it again.\n"
                + "\n".join(map(str, faults))
            )
        self.manifest = files.read_manifest(public / "release.json")

    def routes(self) -> pa.Table | None:
        method = self.manifest.method
        return None if method is None else files.read_product(self.folder, method)

    def tables(self) -> dict[str, pa.Table]:
        return {each.name: files.read_product(self.folder, each) for each in self.manifest.tables}

    def layer(self, name: str, **options: Any) -> Any:
        import pyogrio

        return pyogrio.read_dataframe(self.folder / "release.gpkg", layer=name, **options)

    @property
    def words(self) -> Words:
        return Words(self.manifest.content.get("words", {}))

    def stored_ground(self) -> Ground | None:
        """None without a map, and in format 1, whose places have no names."""
        import pyogrio

        if not (self.manifest.has_map and self.manifest.is_weighed):
            return None
        if self.manifest.has_areas:
            names = self.layer("areas", read_geometry=False)["name"].tolist()
        else:
            cells = self.layer("cells", read_geometry=False)
            names = [*cells["name"], self.words("places.outside")]
        present = pyogrio.list_layers(self.folder / "release.gpkg")[:, 0]
        layers = (self.layer(name) for name in BACKDROP if name in present)
        backdrop = joined(*(features(each["kind"], each["name"], each.geometry) for each in layers))
        is_from_osm = "streets_from_osm" in self.manifest.parameters
        return Ground(pa.array(names, pa.string()), backdrop, is_from_osm)

    def places(self, labels: Sequence[str], more: Sources | None = None) -> Places:
        """`labels` stand in where there is no map. `more` adds to the backdrop."""
        if not self.manifest.has_map:
            return Places.of_labels(labels)
        tree = self.tree() if self.manifest.has_areas else None
        cell_map = self.cell_map() if tree is None else tree.cell_map
        ground = self.stored_ground() or ground_of(cell_map, None, Sources(words=self.words))
        if more is not None:
            ground = with_backdrop(ground, cell_map.outlines(), more)
        shapes = None if tree is None else self.layer("areas").geometry.to_numpy()
        return Places.on_map(cell_map, ground, tree, shapes)

    def tree(self) -> AreaTree:
        if not self.manifest.has_map:
            raise InputError(f"{self.folder} is of ready sequences, and has no cells to take.")
        cell_map = self.cell_map()
        if not self.manifest.has_areas:
            return tree_of(cell_map)
        areas = files.read_table(self.folder / "areas.csv", files.AREA_COLUMNS).combine_chunks()
        parent = pc.index_in(areas["parent"], areas["area"]).fill_null(NO_PARENT).to_numpy()
        names = from_spreadsheet_text(areas["name"].chunk(0))
        return AreaTree(cell_map, parent.astype(np.int64), names)

    def cell_map(self) -> CellMap:
        cells, manifest = self.layer("cells"), self.manifest
        degrees, about = cells[["seed_lon", "seed_lat"]].to_numpy(), manifest.content["cells"]
        if manifest.cell_size is None:
            codes, names = (
                pa.array(cells[name].tolist(), pa.string()) for name in ("code", "name")
            )
            is_fitted = "fitted_stations" in manifest.parameters
            return ZoneMap(cells.geometry.to_numpy(), degrees, codes, names, is_fitted)
        plane, size = Projection(about["origin_lon"], about["origin_lat"]), manifest.cell_size
        metres = plane.to_metres(*degrees.T.copy())
        if manifest.kind == "grid":
            block = manifest.parameters.get("fitted_blocks", 1)
            return GridMap(plane, size, np.floor(metres / size).astype(np.int64), block)
        lattice = Lattice(plane, size)
        return VoronoiMap(lattice, np.rint(metres / lattice.step).astype(np.int64))

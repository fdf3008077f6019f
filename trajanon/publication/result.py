"""The result of a run: the release, and apart from it the link back to people."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from trajanon.core import parameters as p
from trajanon.core.errors import VerificationError
from trajanon.core.kernels import meanwhile
from trajanon.core.progress import Progress, reporting_to, stage
from trajanon.core.ragged import Ragged
from trajanon.ground.reading import Sources
from trajanon.output.staging import flush, staged_folder
from trajanon.products.method import Method
from trajanon.products.population import Population, Shown
from trajanon.products.records import Records
from trajanon.products.registry import ROUTES
from trajanon.products.table import Table
from trajanon.products.tabulating import Tabulated
from trajanon.publication.assessment.inference import telling_starts
from trajanon.publication.assessment.page import write_assessment
from trajanon.publication.assessment.risk import (
    attack_rows,
    exposure_of_pairs,
)
from trajanon.publication.atlas import put_atlas
from trajanon.publication.audit import audit_parts
from trajanon.publication.coverage import count_slots, coverage_of
from trajanon.publication.earlier import PublicRelease
from trajanon.publication.folder import (
    check_output,
    manifest_of,
    write_private,
    write_public,
    write_recipe,
    write_summary,
)
from trajanon.publication.overview import overview_of
from trajanon.publication.recipe import Recipe
from trajanon.publication.recipe_file import recipe_text
from trajanon.publication.rehearsal import RISK, wait_for_rehearsal
from trajanon.publication.release import Release, Routes, make_release
from trajanon.publication.study import Study
from trajanon.verification.files import Manifest
from trajanon.verification.folder import check_tables, verifying
from trajanon.verification.report import DamagedError, Fault, Verification


class Made(NamedTuple):
    """The protected tables of a run."""

    study: Study | None
    """Of the routes, if there are any."""
    tables: Mapping[Table, Tabulated]
    not_made: Mapping[str, str]
    """Why each of the other tables is missing."""
    sources: Sources


class Result:
    """What `publish` and `anonymize` give. `release` may be handed out; the rest is personal."""

    def __init__(self, population: Population, made: Made, recipe: Recipe) -> None:
        sequences, slots = population.outline, population.slots
        self._sequences, self._slots, self._made, self._recipe = sequences, slots, made, recipe
        counted, self._records = sequences, Records.one_a_trip(Ragged.from_lists([]))
        self._conclusion: str | None = None
        routes = None
        if made.study is not None:
            own, rows = made.study.routes, made.study.rows
            counted, self._records = own.trips.sequences, own.records
            routes = Routes(own.product, rows.cells, own.public_table(rows, slots.names))
            shown = Shown(counted.cells, self._records, own.labels)
            population = population.with_routes(shown)
        self._population, self._overview = population, overview_of(population)
        self._first_day = "".join(self._overview.period[:1])
        named = (each.public["slot"].unique().to_pylist() for each in made.tables.values())
        self._slot_figures = count_slots(population, set[str]().union(*named))
        coverage = coverage_of(self._slot_figures, routes and routes.method, recipe.k)
        tree = population.tree if made.tables else None
        self._unchecked = make_release(
            counted, slots, self._overview, routes, made.tables, tree, coverage, recipe,
            made.sources,
        )  # fmt: skip

    @cached_property
    def release(self) -> Release:
        """The public part. The verifier checks its tables before they are given out."""
        release = self._unchecked
        tables = {product.file: table for product, table in release.tables.items()}
        tables |= {} if release.routes is None else {Method.file: release.routes.table}
        tables |= {} if release.tree is None else {"areas.csv": release.tree.table()}
        _refuse(check_tables(tables, self._private_parts, Manifest(manifest_of(release))))
        return release

    def __repr__(self) -> str:
        k = self._unchecked.k
        if self._made.tables:
            return f"<Result: k={k}, {', '.join(self._unchecked.table_names)}>"
        trips, moves = self._study.kept["trips_kept"], self._study.kept["moves_kept"]
        return f"<Result: k={k}, {trips:.0%} of trips and {moves:.0%} of moves kept>"

    @property
    def _study(self) -> Study:
        if self._made.study is None:
            raise self._unchecked._lacking(ROUTES)
        return self._made.study

    @property
    def links(self) -> pd.DataFrame:
        """`slot`, `from_cell`, `to_cell`, `true_count` and `published_count` of every link in
        the routes."""
        return self._study.link_table(self._slots.names).to_pandas()

    @property
    def utility(self) -> dict[str, Any]:
        """The trips against the routes, by each measure. None where one has no meaning."""
        return {} if self._made.study is None else dict(self._study.utility)

    @property
    def audit(self) -> pd.DataFrame:
        """A row for every trip, with what it was and what it is published as."""
        return pa.concat_tables(self._audit_parts()).to_pandas()

    @property
    def summary(self) -> dict[str, Any]:
        """What was read, dropped and kept, in exact figures."""
        sequences, release = self._sequences, self._unchecked
        manifest, kept = manifest_of(release), {}
        if release.routes is not None:
            kept = {
                "trips": sum(slot.trips_kept for slot in self._slot_figures),
                "records": len(self._records),
                "distinct_records": len(release.records),
                **self._study.kept,
            }
        return {
            "method": release.method,
            "unit": release.unit,
            "parameters": manifest["parameters"],
            "facts": manifest["facts"],
            "read": {
                "rows": sequences.log.rows,
                "people": self._overview.people,
                "people_from": p.with_flags(sequences.log.people_from),
                "trips": self._overview.trips,
                "fixes_in_trips": sequences.fixes,
                "fixes_in_cells": sequences.fixes_in_cells,
                "cells": len(sequences.labels),
                "understood": list(sequences.log.understood),
                "notes": list(map(p.with_flags, sequences.log.notes)),
            },
            "dropped": dict(sequences.log.dropped),
            "kept": kept,
            "tables": {table.name: dict(each.summary) for table, each in self._made.tables.items()},
            "not_made": {name: p.with_flags(why) for name, why in self._made.not_made.items()},
            "slots": [slot.as_shares() for slot in self._slot_figures],
            "utility": self.utility,
        }

    @p.checked(*p.WRITING)
    def write(
        self,
        folder: str | os.PathLike[str],
        *,
        overwrite: bool = p.OVERWRITE.default,
        reports: bool = p.REPORTS.default,
        progress: Progress | None = None,
    ) -> Verification:
        """Write `public/` and `private/`. The folder appears only if it is whole and verified.

        Parameters
        ----------
        folder : path
            The folder to make.

        Returns
        -------
        Verification
            What the verifier found in the folder.

        Examples
        --------
        >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
        >>> ta.anonymize(rides, k=3).write("release").passed
        True
        """
        check_output(Path(folder), overwrite)
        with reporting_to(progress), staged_folder(Path(folder), overwrite) as staged:
            verification = self._write_into(staged, reports)
            check_output(Path(folder), overwrite)
        return verification

    def _write_into(self, folder: Path, reports: bool) -> Verification:
        study, k = self._made.study, self._unchecked.k
        with stage("Writing"), meanwhile(self._write_private, folder):
            write_public(folder, self._unchecked)
            links = study and study.link_table(self._slots.names)
        if links is not None:
            write_private(folder, {"links.csv": [links]})
        write_recipe(folder, recipe_text(self._recipe, self._sequences, self._first_day, folder))
        of_routes: dict[str, Any] = {}
        with (
            verifying(folder, k) as verify,
            meanwhile(flush, folder / "private/audit.csv"),
            meanwhile(self._add_evidence, of_routes) if reports else nullcontext(),
        ):
            summary = self.summary
            if reports:
                attacks = self._attacks_on_rows()
                # A damaged folder gets no atlas, and the verifier then says what is wrong.
                with stage("Drawing the atlas"), suppress(DamagedError):
                    put_atlas(PublicRelease(folder / "public", is_trusted=True))
                if study is not None:
                    wait_for_rehearsal(RISK)
                    summary["risk"] = study.risk()
                summary |= attacks
            write_summary(folder, summary)
            with stage("Verifying"):
                verification = verify()
        _refuse(verification.faults)
        if reports:
            with stage("Writing the assessment"):
                self._conclusion = write_assessment(
                    folder, self._unchecked, self._sequences.log, self._overview, of_routes,
                    summary, verification, self._recipe.unit is not None,
                )  # fmt: skip
        return verification

    def _add_evidence(self, evidence: dict[str, Any]) -> None:
        evidence |= {"pictures": {}} if self._made.study is None else self._study.evidence.content()

    def _attacks_on_rows(self) -> dict[str, Any]:
        routes = None if self._made.study is None else self._study.routes
        sides = {table.name: each.exposure for table, each in self._made.tables.items()}
        if routes is not None and routes.product.known:
            sides = {ROUTES: exposure_of_pairs(routes), **sides}
        return {
            "risk_by_table": {name: attack_rows(each) for name, each in sides.items()},
            "inference": telling_starts(self._population),
        }

    def _write_private(self, folder: Path) -> None:
        fitted = self._sequences.tessellation
        names = ["audit.csv", *(table.file for table in self._made.tables)]
        tables = {name: parts for name in names if (parts := self._private_parts(name))}
        if fitted is not None:
            tables["seeds.csv"] = fitted.seed_rows()
        write_private(folder, tables)

    def _private_parts(self, file: str) -> Any:
        """The audit or a table's own entries, or None if there is no such file."""
        own = {table.file: table for table in self._made.tables}
        return own[file].private_parts(self._population) if file in own else self._audit_parts()

    def _audit_parts(self) -> Iterator[pa.Table]:
        return audit_parts(self._population, self._made.tables)


def _refuse(faults: Sequence[Fault]) -> None:
    if faults:
        raise VerificationError(
            "The release failed its own checks, so nothing was published. That is a fault in "
            "trajanon; please report it.\n" + "\n".join(map(str, faults))
        )

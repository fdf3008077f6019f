"""A table's settings, and the role of each column. One without a role is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from trajanon.areas.choosing import CellSettings
from trajanon.core import parameters as p
from trajanon.core.errors import InputError, warn
from trajanon.io.detection import names
from trajanon.io.tables.column_signs import Sign, holds_tokens, sign_of
from trajanon.io.tables.giveaways import refuse_identifiers, refuse_positions, warn_of_unique
from trajanon.io.tables.people import NamedColumns
from trajanon.io.tables.table import GEOMETRY, Table


@dataclass(frozen=True)
class Criteria:
    """As the parameters of the same names."""

    k: int | None
    l_diversity: int | None
    l_kind: str
    recursive_c: float
    t_closeness: float | None
    t_distance: str
    missing: Any
    hierarchies: Any

    def for_sensitive(self, sensitive: Sequence[str] | None) -> "Criteria":
        """Where anything is required, a sensitive column is protected unless the user says not."""
        asked = {"l_diversity": self.l_diversity, "t_closeness": self.t_closeness}
        for name, value in {**asked, "missing": self.missing}.items():
            if value is not None and not sensitive:
                raise InputError(f"`{name}` is for a sensitive column. Name it with `sensitive`.")
        is_unsaid = self.l_diversity is None and (self.k, self.t_closeness) != (None, None)
        return replace(self, l_diversity=p.USUAL_DIVERSITY) if sensitive and is_unsaid else self


@dataclass(frozen=True)
class Search:
    """As the parameters of the same names."""

    method: str
    metric: str
    max_suppressed: float
    kinds: Sequence[str] | None
    areas: CellSettings

    @property
    def is_local(self) -> bool:
        return self.method == "local"


@dataclass(frozen=True)
class Roles:
    quasi: list[str]
    sensitive: list[str]
    keep: list[str]
    left_out: list[str]
    point: str | None
    """The one of `quasi` that is the table's geometry."""


def assign_roles(table: Table, given: NamedColumns, areas: CellSettings) -> Roles:
    point = table.geometry_column or GEOMETRY
    # A table with two columns of coordinates has no column that is the point.
    is_made = GEOMETRY in given.quasi and point not in table.columns
    quasi = table.find([q for q in given.quasi if not (is_made and q == GEOMETRY)], "`quasi`")
    quasi += [point] * is_made
    owner = [given.user_column] if given.user_column else []
    named = {
        "`quasi`": [*quasi, *(table.points.columns if is_made else ())],
        "`sensitive`": table.find(given.sensitive, "`sensitive`"),
        "`keep`": table.find(given.keep, "`keep`"),
    }
    removed = table.find(given.identifiers, "`identifiers`")
    named["`identifiers` or `user_column`"] = [*{*removed, *table.find(owner, "`user_column`")}]
    role_of: dict[str, str] = {}
    for parameter, columns in named.items():
        for column in columns:
            if column in role_of:
                raise InputError(
                    f'"{column}" is in both {role_of[column]} and {parameter}. Give it one role.'
                )
            role_of[column] = parameter
    as_given = [*named["`sensitive`"], *named["`keep`"]]
    refuse_positions(table, as_given, "To publish areas, add geometry to `quasi`")
    refuse_identifiers(table, as_given)
    _refuse_ids(table, as_given, table.find(given.shared_columns, "`shared_columns`"))
    warn_of_unique(table, named["`keep`"])
    if areas.chosen_by and point not in quasi:
        raise InputError(f"{areas.chosen_by} needs geometry in `quasi`. Add that, or leave it out.")

    if roleless := [column for column in table.columns if column not in role_of]:
        warn(
            f"Columns without a role are left out: {names.quoted(roleless)}. "
            "To publish one, name it in `quasi`, `sensitive` or `keep`."
        )
    published = {*named["`quasi`"], *as_given}
    left_out = [column for column in table.columns if column not in published]
    return Roles(
        quasi, named["`sensitive`"], named["`keep`"], left_out, point if point in quasi else None
    )


def _refuse_ids(table: Table, as_given: list[str], shared: list[str]) -> None:
    for column in as_given:
        is_id = column not in shared and sign_of(table, column) is Sign.PERSON_ID
        if is_id and not holds_tokens(table, column):
            raise InputError(
                f'"{column}" is a person\'s id, and whoever knows one would find the row. Move it '
                "to `identifiers` or `user_column`, or make tokens of it with table pseudonymize."
            )

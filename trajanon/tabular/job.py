"""From a table to its checked, anonymous form."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from trajanon.areas.choosing import CellSettings
from trajanon.core import parameters as p
from trajanon.core.errors import InputError, VerificationError, warn
from trajanon.core.kernels import Ints
from trajanon.core.progress import Progress, quietly, reporting_to, stage
from trajanon.core.ragged import ordered_keys
from trajanon.io.tables.hierarchy_files import find_hierarchy, labels_of, read_hierarchy
from trajanon.io.tables.people import NamedColumns, people_of
from trajanon.io.tables.table import Table, open_table
from trajanon.io.values.text import is_starred
from trajanon.tabular.areas import area_hierarchy
from trajanon.tabular.builders import build_hierarchy, parse_kinds
from trajanon.tabular.checking import examine, ids_in
from trajanon.tabular.hierarchy import Hierarchy, level_of_labels
from trajanon.tabular.items import Items, number_keys
from trajanon.tabular.local import recode_locally
from trajanon.tabular.models import Models
from trajanon.tabular.optimal import find_optimum
from trajanon.tabular.outliers import point_out
from trajanon.tabular.output import area_column, assemble
from trajanon.tabular.recoding import Problem
from trajanon.tabular.result import TableResult
from trajanon.tabular.secrets import meanings_of, secret_of
from trajanon.tabular.settings import Criteria, Roles, Search, assign_roles
from trajanon.tabular.summary import summarize


@p.checked(*p.TABLE_ANONYMIZING)
def anonymize(
    table: Any,
    *,
    k: int,
    quasi: Any,
    sensitive: Any = None,
    identifiers: Any = None,
    keep: Any = None,
    user_column: str | None = None,
    shared_columns: Any = None,
    method: str | None = None,
    metric: str = p.METRIC.default,
    max_suppressed: float = p.MAX_SUPPRESSED.default,
    l_diversity: int | None = None,
    l_kind: str = p.L_KIND.default,
    recursive_c: float = p.RECURSIVE_C.default,
    t_closeness: float | None = None,
    t_distance: str = p.T_DISTANCE.default,
    missing: Any = None,
    hierarchies: Any = None,
    kinds: Any = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_name: str | None = None,
    zone_layer: str | None = None,
    progress: Progress | None = None,
) -> TableResult:
    """Generalize the quasi-identifiers until k people share each combination of them.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    TableResult
        Its `table` has passed `check`, and may be handed out.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [31, 32, 56, 58], "illness": ["flu", "gout"] * 2})
    >>> ta.tabular.anonymize(table, k=2, quasi=["age"], sensitive=["illness"]).check.k
    2
    """
    named = NamedColumns(quasi, sensitive, identifiers, user_column, shared_columns, keep)
    criteria = Criteria(
        k, l_diversity, l_kind, recursive_c, t_closeness, t_distance, missing, hierarchies
    ).for_sensitive(sensitive)
    areas = CellSettings(None, grid, zones, zone_id, zone_layer, zone_name=zone_name)
    with reporting_to(progress):
        table = open_table(table, quasi, sensitive, identifiers, keep, user_column)
        roles = assign_roles(table, named, areas)
        # One size of square throughout would be the size that the loneliest point needs.
        method = method or ("optimal" if roles.point is None else "local")
        search = Search(method, metric, max_suppressed, kinds, areas)
        with stage("Preparing"):
            table = _without_starred_rows(table, roles)
            people = people_of(table, named)
            person = None if people is None else people.codes
            _refuse_too_few(table, person, k)
            problem = _pose(table, roles, person, criteria, search)
        # Local recoding is greedy, and can miss a way out that the full search finds.
        recoding = recode_locally(problem) if search.is_local else None
        recoding = recoding or find_optimum(problem)
        if recoding is None:
            raise _no_solution(criteria, search)
        frame, rows = assemble(table, roles, problem.items, recoding)
        with quietly():
            output = open_table(frame, reading=replace(table.reading, geometry_column=None))
        published = [area_column(table) if name == roles.point else name for name in roles.quasi]
        measuring = criteria if t_closeness is not None else replace(criteria, t_distance="equal")
        ids = ids_in(table, user_column)
        owners = None if ids is None else ids.take(rows).reset_index(drop=True)
        found = examine(
            output, published, owners, [(table, ids), (output, owners)], sensitive, measuring
        )
    if not found.passed or found.suppressed_rows:
        raise VerificationError(
            f"{len(found.faults):,} classes failed the independent check, so nothing is published. "
            "This is a fault in trajanon; please report it."
        )
    summary = summarize(
        table, roles, problem, recoding, found, criteria, search, people is not None
    )
    point_out(table, roles.quasi, problem, recoding)
    if not search.is_local and not recoding.is_proven:
        warn(
            "There are too many choices of levels to rule them all out. The result is safe, but a "
            'better one may exist. Use fewer quasi-identifiers, or `method="local"`.'
        )
    if alike := summary["rows_with_one_sensitive_value"]:
        warn(
            f"{alike:,} rows are in classes with only one sensitive value, which an attacker "
            "learns without finding the row. Leave out `l_diversity=1`."
        )
    return TableResult(frame, summary, found)


def _without_starred_rows(table: Table, roles: Roles) -> Table:
    """They stand for nobody whom an attacker could mistake for another, so they are no crowd."""
    starred = np.full(len(table), roles.point is None)
    for name in roles.quasi:
        if starred.any():
            column = table.encoded(name)
            starred &= is_starred(column.values)[column.codes]
    if not starred.any():
        return table
    warn(f"{starred.sum():,} rows have only stars for quasi-identifiers, and are left out.")
    return replace(table, rows=table.rows[~starred])


def _refuse_too_few(table: Table, person: Ints | None, k: int) -> None:
    count, units = (
        (len(table), "rows") if person is None else (int(person.max(initial=-1)) + 1, "people")
    )
    if count < k:
        raise InputError(
            f"k is {k:,}, but the table has only {count:,} {units}, so nothing could be "
            "published. Add data, or lower k."
        )


def _pose(
    table: Table, roles: Roles, person: Ints | None, criteria: Criteria, search: Search
) -> Problem:
    kinds = parse_kinds(table, search.kinds, roles.quasi)
    spare = min(math.floor(round(search.max_suppressed * len(table), 6)), len(table) - 1)
    codes, trees = zip(
        *(
            _hierarchy(table, name, roles, kinds.get(name), spare, criteria, search)
            for name in roles.quasi
        ),
        strict=True,
    )
    if criteria.hierarchies is not None and all(tree.kind != "given" for tree in trees):
        warn("`hierarchies` has no file for any of the other columns, so theirs were built.")
    least, t = criteria.l_diversity or 0, criteria.t_closeness
    meanings = [meanings_of(table, n, criteria.missing) for n in roles.sensitive if least > 1]
    secrets = [secret_of(table, n, person, criteria) for n in roles.sensitive if t is not None]
    people = len(table) if person is None else int(person.max()) + 1
    if people == len(table):
        person = None
    owners = [] if person is None else [person]
    items = Items.of(trees, codes, [*meanings, *(s.value for s in secrets), *owners])
    models = Models(
        criteria.k or 1,
        None if person is None else person[items.first_row],
        [meaning[items.first_row] for meaning in meanings],
        [replace(secret, value=secret.value[items.first_row]) for secret in secrets],
        least,
        criteria.l_kind,
        criteria.recursive_c,
        1 if t is None else t,
        may_split_a_person=bool(owners)
        and len(number_keys(ordered_keys([*owners, *codes]))[1]) > people,
    )
    if models.judge(items.all()).too_small[0]:
        raise InputError(
            f"Each class needs {least} different sensitive values, but a sensitive column has "
            "fewer values in all. Missing ones do not count, nor those beside one that everyone "
            "has. Leave the column out, or lower `l_diversity`; 1 leaves it unprotected."
        )
    return Problem(items, models, search.metric, spare)


def _hierarchy(
    table: Table,
    name: str,
    roles: Roles,
    kind: str | None,
    spare: int,
    criteria: Criteria,
    search: Search,
) -> tuple[Ints, Hierarchy]:
    if name == roles.point:
        return area_hierarchy(table.points, criteria.hierarchies, search)
    column = table.encoded(name)
    if kind is not None or (source := find_hierarchy(criteria.hierarchies, name)) is None:
        return column.codes, build_hierarchy(table, name, column, kind, spare)
    levels = labels_of(column.values, read_hierarchy(source, name, search.is_local), name)
    return column.codes, Hierarchy.of("given", list(map(level_of_labels, levels)))


def _no_solution(criteria: Criteria, search: Search) -> InputError:
    asked = {"l": criteria.l_diversity, "t": criteria.t_closeness}
    models = [f"k = {criteria.k}"]
    models += [f"{name} = {value:g}" for name, value in asked.items() if value]
    other = ', try `method="local"`' if not search.is_local else ""
    less = " `l_diversity=1` leaves the sensitive values unprotected." * (
        criteria.l_diversity == p.USUAL_DIVERSITY
    )
    return InputError(
        f"No generalization reaches {' and '.join(models)}, short of blanking every "
        f"quasi-identifier. Let outliers be left out with a higher `max_suppressed`{other}, or "
        f"ask for less.{less}"
    )

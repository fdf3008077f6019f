"""From a table to its checked, anonymous form."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from trajanon import parameters as p
from trajanon.errors import DataWarning, InputError, VerificationError
from trajanon.io import names
from trajanon.io.hierarchy_files import find_hierarchy, labels_of, read_hierarchy
from trajanon.io.tables import Table, open_table
from trajanon.io.values.text import is_starred
from trajanon.kernels import Ints
from trajanon.progress import Progress, quietly, reporting_to, stage
from trajanon.tabular.areas import area_hierarchy
from trajanon.tabular.builders import build_hierarchy, parse_kinds
from trajanon.tabular.checking import examine
from trajanon.tabular.hierarchy import Hierarchy, level_of_labels
from trajanon.tabular.items import Items, ordered_keys
from trajanon.tabular.local import recode_locally
from trajanon.tabular.models import Models
from trajanon.tabular.optimal import find_optimum
from trajanon.tabular.output import area_column, assemble
from trajanon.tabular.recoding import Problem
from trajanon.tabular.result import TableResult
from trajanon.tabular.roles import Roles, assign_roles, check_models
from trajanon.tabular.secrets import meanings_of, secret_of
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
    method: str = "optimal",
    metric: str = "loss",
    max_suppressed: float = 0.0,
    l_diversity: int | None = None,
    l_kind: str = "distinct",
    recursive_c: float = 3.0,
    t_closeness: float | None = None,
    t_distance: str = "equal",
    hierarchies: Any = None,
    kinds: Any = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_name: str | None = None,
    zone_layer: str | None = None,
    progress: Progress | None = None,
) -> TableResult:
    """Generalize `quasi` until k people share each combination. The result has passed `check`."""
    options = p.values_of(p.TABLE_ANONYMIZING, locals())
    check_models(options)
    with reporting_to(progress):
        table = open_table(table, None, quasi, sensitive, identifiers, keep, user_column)
        roles = assign_roles(table, options)
        with stage("Preparing"):
            table = _without_starred_rows(table, roles)
            people = table.people(user_column)
            person = None if people is None else people.codes
            _refuse_too_few(table, person, k)
            if person is None:
                _warn_of_repeats(table, table.find(identifiers, "--identifiers"))
            problem = _pose(table, roles, person, options)
        # Local recoding is greedy, and can miss a way out that the full search finds.
        recoding = recode_locally(problem) if method == "local" else None
        recoding = recoding or find_optimum(problem)
        if recoding is None:
            raise _no_solution(options)
        frame, rows = assemble(table, roles, problem.items, recoding)
        with quietly():
            output = open_table(frame, replace(table.reading, geometry_column=None))
        published = [area_column(table) if name == roles.point else name for name in roles.quasi]
        measuring = options if t_closeness is not None else {**options, "t_distance": "equal"}
        owners = None if person is None else person[rows]
        found = examine(output, published, owners, [table, output], measuring)
    if not found.passed or found.suppressed_rows:
        raise VerificationError(
            f"{len(found.faults):,} classes failed the independent check, so nothing is published. "
            "This is a fault in trajanon; please report it."
        )
    summary = summarize(table, roles, problem, recoding, found, options)
    if method == "optimal" and not recoding.is_proven:
        _warn(
            "There are too many choices of levels to rule them all out. The result is safe, but a "
            "better one may exist. Use fewer quasi-identifiers, or --method local."
        )
    if alike := summary["rows_with_one_sensitive_value"]:
        _warn(
            f"{alike:,} rows are in classes with only one sensitive value, which an attacker "
            "learns without finding the row. Add --l-diversity 2."
        )
    return TableResult(frame, summary, found)


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)


def _without_starred_rows(table: Table, roles: Roles) -> Table:
    """They stand for nobody whom an attacker could mistake for another, so they are no crowd."""
    starred = np.full(len(table), roles.point is None)
    for name in roles.quasi:
        if starred.any():
            column = table.encoded(name)
            starred &= is_starred(column.values)[column.codes]
    if not starred.any():
        return table
    _warn(f"{starred.sum():,} rows have only stars for quasi-identifiers, and are left out.")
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


def _warn_of_repeats(table: Table, identifiers: list[str]) -> None:
    """A few people may share a name, but many do not."""
    ids = names.matching(table.columns, names.PERSON)[:1]
    for columns, most in ((ids, len(table) - 1), (identifiers, 0.9 * len(table))):
        codes = [table.encoded(name).codes for name in columns]
        if codes and len(table) / 20 < len(np.unique(ordered_keys(codes))) <= most:
            _warn(
                f"Values of {names.quoted(columns)} repeat, but each row counts as a person. If a "
                "column names people, give it as --user-column."
            )
            return


def _pose(table: Table, roles: Roles, person: Ints | None, options: Mapping[str, Any]) -> Problem:
    kinds = parse_kinds(table, options["kinds"], roles.quasi)
    codes, trees = zip(
        *(_hierarchy(table, name, roles, kinds.get(name), options) for name in roles.quasi),
        strict=True,
    )
    if options["hierarchies"] is not None and all(tree.kind != "given" for tree in trees):
        _warn("--hierarchies has no file for any of the other columns, so theirs were built.")
    least, t = options["l_diversity"], options["t_closeness"]
    meanings = [meanings_of(table, name) for name in roles.sensitive if least is not None]
    secrets = [secret_of(table, name, options) for name in roles.sensitive if t is not None]
    others = [*meanings, *(s.value for s in secrets), *([] if person is None else [person])]
    items = Items.of(trees, codes, others)
    models = Models(
        options["k"],
        None if person is None else person[items.first_row],
        [meaning[items.first_row] for meaning in meanings],
        [replace(secret, value=secret.value[items.first_row]) for secret in secrets],
        least or 0,
        options["l_kind"],
        options["recursive_c"],
        1 if t is None else t,
    )
    if models.judge(items.all()).too_small[0]:
        raise InputError(
            f"--l-diversity is {options['l_diversity']}, but a sensitive column has fewer values "
            "than that; missing ones do not count. Lower it."
        )
    spare = math.floor(round(options["max_suppressed"] * len(table), 6))
    return Problem(items, models, options["metric"], min(spare, len(table) - 1))


def _hierarchy(
    table: Table, name: str, roles: Roles, kind: str | None, options: Mapping[str, Any]
) -> tuple[Ints, Hierarchy]:
    if name == roles.point:
        return area_hierarchy(table.points, options)
    column = table.encoded(name)
    if kind is not None or (source := find_hierarchy(options["hierarchies"], name)) is None:
        return column.codes, build_hierarchy(table, name, column, kind)
    levels = labels_of(
        column.values, read_hierarchy(source, name, options["method"] == "local"), name
    )
    return column.codes, Hierarchy.of("given", list(map(level_of_labels, levels)))


def _no_solution(options: Mapping[str, Any]) -> InputError:
    models = [f"k = {options['k']}"]
    models += [f"{m[0]} = {options[m]:g}" for m in ("l_diversity", "t_closeness") if options[m]]
    other = ", try --method local" if options["method"] == "optimal" else ""
    return InputError(
        f"No generalization reaches {' and '.join(models)}, short of blanking every "
        f"quasi-identifier. Let outliers be left out with a higher --max-suppressed{other}, or "
        "ask for less."
    )

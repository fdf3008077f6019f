"""Tables: the roles of their columns, and the models that protect them."""

from dataclasses import replace
from typing import Any

from trajanon.core.parameters.declaration import Parameter
from trajanon.core.parameters.reading import (
    AXIS_ORDER,
    CRS,
    DECIMAL,
    ENCODING,
    GEOMETRY_COLUMN,
    HEADER_ROW,
    LAYER,
    SEPARATOR,
    TIME_FORMAT,
    USER_COLUMN,
    X_COLUMN,
    Y_COLUMN,
)
from trajanon.core.parameters.release import GRID, OF_ZONES, REPORTS, K


def _columns(name: str, label: str, help: str, required: bool = False) -> Parameter[Any]:
    return Parameter(name, str, None, label, help, unit="column", required=required, many=True)


READING_FILE = (
    LAYER, SEPARATOR, ENCODING, HEADER_ROW, replace(DECIMAL, help="The decimal mark of numbers."),
)  # fmt: skip
READING_POINTS = (X_COLUMN, Y_COLUMN, GEOMETRY_COLUMN, AXIS_ORDER, CRS)
READING_TABLE = (*READING_FILE, TIME_FORMAT, *READING_POINTS)

QUASI = _columns(
    "quasi", "Quasi-identifiers",
    "The columns that an attacker may know, such as age and postal code. geometry is the point.",
    required=True,
)  # fmt: skip
SENSITIVE = _columns(
    "sensitive", "Sensitive columns", "The columns that an attacker must not learn."
)
IDENTIFIERS = _columns("identifiers", "Identifiers", "Names and numbers of people, left out.")
KEEP = _columns("keep", "Columns to keep", "Harmless columns, which are published as they are.")
ROW_OWNER = replace(
    USER_COLUMN, help="Where a person has several rows: their id. Crowds then count people."
)
SHARED_COLUMNS = _columns(
    "shared_columns", "Columns that people share",
    "Columns that seem to name a person, but whose values different people share, such as a "
    "surname or their doctor's id.",
)  # fmt: skip

TABLE_K = replace(K, help="At least this many people share each combination of quasi-identifiers.")
L_DIVERSITY: Parameter[int | None] = Parameter(
    "l_diversity", int, None, "Diversity (l)",
    "Every class has at least this many well-represented sensitive values. Left out, it is 2; "
    "1 leaves them unprotected.",
    minimum=1,
)  # fmt: skip
USUAL_DIVERSITY = 2
MISSING: Parameter[Any] = Parameter(
    "missing", object, None, "Codes for no answer",
    "Sensitive values that mean no answer, such as -9,99, besides the usual ones. They add no "
    "diversity.",
    many=True,
)  # fmt: skip
L_KIND = Parameter(
    "l_kind", str, "distinct", "Kind of diversity",
    "distinct counts the values; entropy also wants them evenly spread; recursive limits the "
    "commonest.",
    choices=("distinct", "entropy", "recursive"),
)  # fmt: skip
RECURSIVE_C = Parameter(
    "recursive_c", float, 3.0, "Recursive diversity's c",
    "The commonest value is under c times as common as those from the l-th on together.",
    minimum=0.001,
)  # fmt: skip
T_CLOSENESS: Parameter[float | None] = Parameter(
    "t_closeness", float, None, "Closeness (t)",
    "No class's sensitive values are farther than this from those of the whole table.",
    minimum=0, maximum=1,
)  # fmt: skip
T_DISTANCE = Parameter(
    "t_distance", str, "equal", "Distance between values",
    "For t: all values are equally far apart; or by rank, for numbers; or by their hierarchy.",
    choices=("equal", "ordered", "hierarchical"),
)  # fmt: skip
HIERARCHIES: Parameter[Any] = Parameter(
    "hierarchies", object, None, "Hierarchies",
    "A folder with COLUMN.csv in ARX's format. Columns that have none get one built.",
)  # fmt: skip
SENSITIVE_MODELS = (L_DIVERSITY, L_KIND, RECURSIVE_C, T_CLOSENESS, T_DISTANCE, MISSING)

TABLE_METHOD: Parameter[str | None] = Parameter(
    "method", str, None, "Method",
    "optimal gives a column one level of detail throughout; local keeps more, in mixed levels. "
    "Left out, it is local where the position is a quasi-identifier, and else optimal.",
    choices=("optimal", "local"),
)  # fmt: skip
METRIC = Parameter(
    "metric", str, "loss", "What to minimize",
    "loss is the detail that the values lose; discernibility is the sum of squared class sizes.",
    choices=("loss", "discernibility"),
)  # fmt: skip
MAX_SUPPRESSED = Parameter(
    "max_suppressed", float, 0.01, "Share of rows to spare",
    "Up to this share of the rows may be left out. 0.05 often keeps far more detail in the rest.",
    minimum=0, maximum=1,
)  # fmt: skip
KINDS: Parameter[Any] = Parameter(
    "kinds", str, None, "Kinds of columns",
    "How to build a hierarchy, as in zip=code,size=category. The kinds are number, date, code "
    "and category. Left out, they are told from the values.",
    many=True,
)  # fmt: skip
FINEST_SQUARE = replace(
    GRID, label="Smallest square", help="The side of the finest squares. Left out, it is 125."
)
TABLE_ANONYMIZING = (
    TABLE_K, QUASI, SENSITIVE, IDENTIFIERS, KEEP, ROW_OWNER, SHARED_COLUMNS, TABLE_METHOD, METRIC,
    MAX_SUPPRESSED, *SENSITIVE_MODELS, HIERARCHIES, KINDS, FINEST_SQUARE, *OF_ZONES,
)  # fmt: skip
TABLE_REPORTS = replace(REPORTS, help="Write the report NAME.confidential.html beside the table.")

ORIGINAL: Parameter[Any] = Parameter(
    "original", object, None, "Original table",
    "For t: the table before rows were left out, whose distribution is then the reference.",
)  # fmt: skip
OF_THE_PEOPLE = (
    replace(IDENTIFIERS, help="Names and numbers of people, to see whether anyone repeats."),
    ROW_OWNER, SHARED_COLUMNS,
)  # fmt: skip
TABLE_CHECKING = (
    replace(TABLE_K, required=False), QUASI, SENSITIVE, *OF_THE_PEOPLE, *SENSITIVE_MODELS,
    replace(HIERARCHIES, help="For hierarchical t: a folder with the sensitive column's file."),
    ORIGINAL,
)  # fmt: skip

KNOWN_COLUMNS: Parameter[int | None] = Parameter(
    "knowledge", int, None, "Knowledge",
    "How many of the quasi-identifiers the attacker knows at most. Left out, all.", minimum=1,
)  # fmt: skip
TABLE_RISK = (QUASI, KNOWN_COLUMNS, *OF_THE_PEOPLE)

OTHER_QUASI = _columns(
    "other_quasi", "Their names in the register", "The register's names for them."
)
LINKING = (
    QUASI,
    OTHER_QUASI,
    replace(SENSITIVE, help="The table's columns that the attacker wants to learn."),
    replace(IDENTIFIERS, help="The register's columns that name people, copied to the result."),
    ROW_OWNER,
    SHARED_COLUMNS,
    replace(HIERARCHIES, help="The folder of hierarchies that the table was generalized with."),
)

KEY_FILE: Parameter[Any] = Parameter(
    "key_file", object, None, "Key file",
    "The file with the secret key. Left out, the key is in the variable TRAJANON_KEY.",
)  # fmt: skip
NEW_KEY = Parameter(
    "new_key", bool, False, "Make a new key", "Write a new random key to the key file first."
)
TO_TOKENS = _columns("identifiers", "Identifiers", "The columns whose values become tokens.")
MASK = _columns("mask", "Columns to mask", "The columns whose characters become stars.")
VISIBLE = Parameter(
    "visible", int, 0, "Characters left visible",
    "How many last characters a mask spares, and never over half.", minimum=0,
)  # fmt: skip
DROP = _columns("drop", "Columns to drop", "The columns to leave out.")
PSEUDONYMIZING = (TO_TOKENS, MASK, VISIBLE, DROP, KEY_FILE, NEW_KEY)

"""Anonymize, check and attack tables. The names in `__all__` are the public API."""

from trajanon.io.tables.table import Table, read_table
from trajanon.tabular.checking import check
from trajanon.tabular.job import anonymize
from trajanon.tabular.linking import link
from trajanon.tabular.pseudonyms import pseudonymize
from trajanon.tabular.result import TableResult
from trajanon.tabular.row_risk import assess_risk
from trajanon.verification.tables import TableCheck

__all__ = [
    "Table",
    "TableCheck",
    "TableResult",
    "anonymize",
    "assess_risk",
    "check",
    "link",
    "pseudonymize",
    "read_table",
]

"""Errors and warnings. A message names the cause and the remedy, never an id or a coordinate."""


class TrajanonError(Exception):
    """Base of every error that trajanon raises on purpose."""


class InputError(TrajanonError, ValueError):
    """The data or a parameter cannot be used as given."""


class NoCellsError(InputError):
    """No place has enough people for a cell."""


class BudgetError(InputError):
    """A release would spend more than its ledger has left."""


class OutputError(TrajanonError, OSError):
    """A result could not be written. Whatever stood in its place is unchanged."""


class ClusterError(TrajanonError):
    """A Dask cluster could not be reached, or was lost. Nothing was written."""


class VerificationError(TrajanonError):
    """A release broke one of its promises, so it was not published."""


class DataWarning(UserWarning):
    """Rows were dropped, or a result is weaker than it looks."""


class LongWorkWarning(DataWarning):
    """The work that is about to begin may take very long."""

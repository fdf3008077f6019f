"""With wrong inputs or wrong members every attack fails, which would look like safety."""

import math
from collections.abc import Sequence

from trajanon.core.errors import InputError, warn

_CHECK = "`member_column`, and that the inputs are in the order and the units that it was fitted on"


def require_a_fair_fit(right: float, of_copies: Sequence[float], members: int) -> None:
    """Each figure is the share of its own members that a classifier gets right."""
    expected = sum(of_copies) / len(of_copies)
    # Four standard errors at the most.
    margin = max(0.03, 2 / math.sqrt(members))
    found = (
        f"The classifier is right on {right:.0%} of its members, and its copies on "
        f"{expected:.0%} of theirs."
    )
    if right < min(of_copies) - margin:
        raise InputError(
            f"{found} It would look safer than it is. Check {_CHECK}. If all that is right, leave "
            "out `member_column`, to audit a copy."
        )
    # Some learners fit well only by luck, so a poor fit may be their own.
    if right < expected - margin:
        warn(f"{found} Trust no low figure: check {_CHECK}.")

"""What a table must reach, and how the way there is searched for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from trajanon.areas.choosing import CellSettings
from trajanon.core import parameters as p
from trajanon.core.errors import InputError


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

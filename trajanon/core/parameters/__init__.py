"""Every parameter, declared once. The library's checks and the command line derive from these."""

from trajanon.core.errors import as_keyword, respelled
from trajanon.core.parameters import declaration
from trajanon.core.parameters.declaration import *  # noqa: F403
from trajanon.core.parameters.masking import *  # noqa: F403
from trajanon.core.parameters.models import *  # noqa: F403
from trajanon.core.parameters.noise import *  # noqa: F403
from trajanon.core.parameters.reading import *  # noqa: F403
from trajanon.core.parameters.release import *  # noqa: F403
from trajanon.core.parameters.risk import *  # noqa: F403
from trajanon.core.parameters.tables import *  # noqa: F403

_NAMES = {each.name for each in globals().values() if isinstance(each, declaration.Parameter)}


def with_flags(message: str) -> str:
    """A message of the library, for the command line. Other text in backticks stays as it is."""

    def spelling(name: str, value: str | None) -> str:
        return (declaration.as_flag if name in _NAMES else as_keyword)(name, value)

    return respelled(message, spelling)

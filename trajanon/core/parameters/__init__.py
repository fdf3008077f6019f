"""Every parameter, declared once. The library's checks and the command line derive from these."""

from trajanon.core.parameters.declaration import *  # noqa: F403
from trajanon.core.parameters.masking import *  # noqa: F403
from trajanon.core.parameters.models import *  # noqa: F403
from trajanon.core.parameters.noise import *  # noqa: F403
from trajanon.core.parameters.reading import *  # noqa: F403
from trajanon.core.parameters.release import *  # noqa: F403
from trajanon.core.parameters.risk import *  # noqa: F403
from trajanon.core.parameters.tables import *  # noqa: F403
from trajanon.core.parameters.tradeoff import *  # noqa: F403

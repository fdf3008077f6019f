"""Every parameter, declared once. The library's checks and the command line derive from these."""

from trajanon.parameters.declaration import *  # noqa: F403
from trajanon.parameters.masking import *  # noqa: F403
from trajanon.parameters.models import *  # noqa: F403
from trajanon.parameters.noise import *  # noqa: F403
from trajanon.parameters.reading import *  # noqa: F403
from trajanon.parameters.release import *  # noqa: F403
from trajanon.parameters.risk import *  # noqa: F403
from trajanon.parameters.tables import *  # noqa: F403
from trajanon.parameters.tradeoff import *  # noqa: F403

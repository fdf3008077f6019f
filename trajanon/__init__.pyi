# The public API. lazy_loader reads this file, and imports each name on first use.
from . import (
    masking as masking,
    model_audit as model_audit,
    noise as noise,
    prediction as prediction,
    tabular as tabular,
)
from ._version import __version__ as __version__
from .areas.sequences import CellSequences as CellSequences
from .areas.steps import (
    characteristic_points as characteristic_points,
    generalize as generalize,
    group_points as group_points,
    tessellate as tessellate,
    thin_points as thin_points,
)
from .areas.voronoi.tessellation import Tessellation as Tessellation
from .core.connection import on_dask as on_dask
from .core.errors import (
    ClusterError as ClusterError,
    DataWarning as DataWarning,
    InputError as InputError,
    OutputError as OutputError,
    TrajanonError as TrajanonError,
    VerificationError as VerificationError,
)
from .inputs.inspection import inspect as inspect
from .inputs.reading import (
    read_sequences as read_sequences,
    read_trips as read_trips,
    read_visits as read_visits,
)
from .io.options import Input as Input
from .publication.atlas import (
    plot_release as plot_release,
    write_atlas as write_atlas,
    write_words as write_words,
)
from .publication.attacks import attack_release as attack_release, query_release as query_release
from .publication.change import Change as Change, compare as compare
from .publication.demo import (
    synthetic_city as synthetic_city,
    synthetic_districts as synthetic_districts,
    synthetic_streets as synthetic_streets,
)
from .publication.publishing import anonymize as anonymize, publish as publish
from .publication.release import Release as Release
from .publication.result import Result as Result
from .publication.tradeoff.comparing import tradeoff as tradeoff
from .risk.assessing import (
    assess_risk as assess_risk,
    mitigate as mitigate,
    rac_curves as rac_curves,
    risk_views as risk_views,
    unicity as unicity,
)
from .streets.steps import match_streets as match_streets
from .trips.table import Trips as Trips
from .trips.visits import Visits as Visits
from .verification.folder import verify as verify
from .verification.report import Verification as Verification

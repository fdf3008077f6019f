"""Which of the library's commands are algorithms. Their parameters come from the catalogue."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import help_texts as texts
from .about import CATALOGUE

# The toolbox sorts by name.
EVERYDAY = ("everyday", "Atlas")
SETUP = ("setup", "Getting started")
TABLES = ("tables", "Masking and tables")
MODELS = ("models", "Specialist: prediction and model audits")
NOISE = ("noise", "Specialist: noise with a guarantee")
RISK = ("risk", "Specialist: attacks")
STEPS = ("steps", "Specialist: single tables and steps")


class Output(NamedTuple):
    label: str
    kind: str
    """folder, layer, csv, plot, ledger, words or model."""
    style: str = ""
    is_private: bool = True
    by_default: bool = True


@dataclass(frozen=True)
class Command:
    words: str
    title: str
    group: tuple[str, str]
    takes: tuple[str, ...]
    """What stands after the options, of the keys of `parameters.ARGUMENTS`."""
    main: str
    """The options that are not folded away, in their order."""
    outputs: dict[str, Output] = field(default_factory=dict)
    """By the name of the option."""

    @property
    def name(self) -> str:
        return self.words.replace(" ", "").replace("-", "")

    @property
    def help(self) -> str:
        return texts.HELP[self.name]

    @property
    def options(self) -> dict[str, dict[str, Any]]:
        found = [CATALOGUE["parameters"][key] for key in CATALOGUE["commands"][self.words]]
        return {option["name"]: option for option in found}


_WHO = "user_column trip_column time_column"
_PLOT = Output("Plot", "plot", by_default=False)
_RELEASE = Output("Release folder", "folder", "release")
_SPENDING = "ledger epsilon"
_COUNTING = f"{_WHO} {_SPENDING} max_per_person zones zone_id time_slots timezone title period"
_UNIT = f"{_SPENDING} user_column max_per_person per_row"
_ANSWERS = {"output": Output("Noisy answers", "csv", is_private=False)}
_RANDOMIZED = Output("Randomized table", "layer", is_private=False)

COMMANDS = (
    Command("inspect", "Inspect the data", SETUP, ("movement",), _WHO),
    Command(
        "tradeoff", "Compare settings", STEPS, ("movement",),
        f"{_WHO} goal k max_radius",
        {"output": Output("Folder for the comparison", "folder", "tradeoff")},
    ),
    Command(
        "anonymize", "Anonymize into one table", STEPS, ("movement",),
        f"{_WHO} k max_radius method zones names time_slots timezone title", {"output": _RELEASE},
    ),
    Command("verify", "Verify a release", EVERYDAY, ("release",), "k"),
    Command(
        "atlas", "Build an atlas's page again", STEPS, ("release",), "",
        {"maps": Output("Map for print", "plot", is_private=False, by_default=False)},
    ),
    Command(
        "publish", "Publish a whole atlas", EVERYDAY, ("movement",),
        "user_column unit k timezone time_slots zones names streets title period recipe cells_from",
        {"output": _RELEASE},
    ),
    Command(
        "compare", "Compare two releases", EVERYDAY, ("release", "later"), "",
        {"output": Output("Folder for the change", "folder", "change", is_private=False)},
    ),
    Command(
        "risk", "Who can be singled out in the raw data?", EVERYDAY, ("movement",),
        f"{_WHO} attack knowledge scope max_radius",
        {"output": Output("Risk by person", "layer", "risk"), "plot": _PLOT},
    ),
    Command(
        "attack", "Attack a release", RISK, ("release",), "knowledge",
        {"output": Output("Risk by trip", "csv", by_default=False)},
    ),
    Command("query", "Look up a trip in a release", RISK, ("release", "places"), "slot"),
    Command(
        "views", "Compare coarser views", RISK, ("movement",),
        f"{_WHO} grid knowledge max_risk",
        {"output": Output("Views", "csv"), "plot": _PLOT._replace(by_default=True)},
    ),
    Command(
        "unicity", "How many points single someone out?", RISK, ("movement",),
        f"{_WHO} attack knowledge max_radius",
        {"plot": _PLOT},
    ),
    Command(
        "mitigate", "Remove people at risk", RISK, ("movement",),
        f"{_WHO} max_risk attack knowledge max_radius", {"output": Output("Visits kept", "csv")},
    ),
    Command(
        "predict features", "Mobility features", MODELS, ("movement",),
        f"{_WHO} max_radius", {"output": Output("Features by person", "csv")},
    ),
    Command(
        "predict train", "Risk: train a model", MODELS, ("movement",),
        f"{_WHO} attack knowledge model max_radius", {"output": Output("Risk model", "model")},
    ),
    Command(
        "predict apply", "Risk: predict", MODELS, ("model", "movement"),
        f"{_WHO} population", {"output": Output("Level by person", "csv")},
    ),
    Command(
        "predict explain", "Risk: explain", MODELS, ("model", "movement"),
        f"{_WHO} population targets_file",
        {
            "output": Output("SHAP values", "layer", "shap"),
            "plot": _PLOT._replace(by_default=True),
        },
    ),
    Command(
        "model-audit membership", "Audit a classifier: membership",
        MODELS, ("table",), "target model member_column user_column",
        {"output": Output("Exposure by row", "csv"), "plot": _PLOT},
    ),
    Command(
        "model-audit attribute", "Audit a classifier: attributes",
        MODELS, ("table",), "target public sensitive model member_column user_column",
        {"output": Output("Gains", "csv")},
    ),
    Command(
        "step points", "Characteristic points", STEPS, ("movement",),
        f"{_WHO} min_angle min_stop_duration",
        {"output": Output("Characteristic points", "layer", "kinds")},
    ),
    Command(
        "step cells", "Fit cells", STEPS, ("movement",),
        f"{_WHO} min_people max_radius", {"output": Output("Cells", "layer", "people")},
    ),
    Command(
        "step generalize", "Generalize trips to cells", STEPS, ("movement",),
        f"{_WHO} min_people max_radius zones zone_id",
        {"output": Output("Generalized trips", "layer", "routes")},
    ),
    Command(
        "step match", "Match trips to streets", STEPS, ("movement",),
        f"{_WHO} streets street_id", {"output": Output("Passages", "layer")},
    ),
    Command(
        "table anonymize", "Anonymize a table", TABLES, ("table",),
        "k quasi sensitive keep user_column method max_suppressed l_diversity",
        {"output": Output("Anonymized table", "layer", "areas", is_private=False)},
    ),
    Command(
        "table check", "Check a table", TABLES, ("table",),
        "k quasi sensitive user_column l_diversity t_closeness",
        {"output": Output("Classes at fault", "csv")},
    ),
    Command(
        "table risk", "Risk of each row", TABLES, ("table",),
        "quasi knowledge user_column", {"output": Output("Risk by row", "csv"), "plot": _PLOT},
    ),
    Command(
        "table link", "Link a table to a register", TABLES, ("table", "register"),
        "quasi other_quasi sensitive identifiers", {"output": Output("Matches", "csv")},
    ),
    Command(
        "table pseudonymize", "Pseudonymize a table", TABLES, ("table",),
        "identifiers key_file new_key mask visible drop",
        {"output": Output("Pseudonymized table", "layer")},
    ),
    Command(
        "mask", "Mask points", TABLES, ("points",),
        "method min_distance max_distance epsilon keep within addresses k",
        {
            "output": Output("Masked points", "layer", "masked", is_private=False),
            "figures": Output("Figures by point", "csv", by_default=False),
        },
    ),
    Command(
        "dp ledger create", "Budget: create a ledger", NOISE, (), "epsilon",
        {"file": Output("Ledger", "ledger", is_private=False)},
    ),
    Command("dp ledger show", "Budget: show a ledger", NOISE, ("ledger",), ""),
    *(
        Command(
            f"dp {kind}", f"Noisy {what}", NOISE, ("movement",), _COUNTING,
            {"output": Output(f"Noisy {what}", "layer", "noisy", is_private=False)},
        )
        for kind, what in (
            ("flows", "flows"), ("od", "origins and destinations"), ("visits", "visits")
        )
    ),
    *(
        Command(
            f"dp {kind}", f"Noisy table: {what}", NOISE, ("table",), f"{own} {_UNIT}",
            _ANSWERS,
        )
        for kind, what, own in (
            ("count", "count", "where"),
            ("histogram", "histogram", "column categories bins where"),
            ("sum", "sum", "column bounds where"),
            ("mean", "mean", "column bounds where"),
            ("release", "planned release", "plan"),
        )
    ),
    Command(
        "randomize response", "Randomize answers", NOISE, ("table",),
        "column categories epsilon keep ledger", {"output": _RANDOMIZED},
    ),
    Command(
        "randomize estimate", "Randomized answers: estimate", NOISE,
        ("table",), "column categories epsilon",
    ),
    Command(
        "randomize add", "Randomize numbers", NOISE, ("table",),
        "column spread distribution keep", {"output": _RANDOMIZED, "plot": _PLOT},
    ),
    Command(
        "randomize reconstruct", "Randomized numbers: reconstruct", NOISE,
        ("table",), "column spread distribution bin_width",
        {"output": Output("Histogram", "csv", is_private=False), "plot": _PLOT},
    ),
    Command(
        "words", "Get the atlas's words, to translate them", SETUP, (), "",
        {"output": Output("Words", "words", is_private=False)},
    ),
    Command("demo", "Make demo data", SETUP, (), "people", {"folder": _RELEASE}),
)  # fmt: skip

"""Predicting risk, and auditing trained models."""

from dataclasses import replace
from typing import Any

from trajanon.core.parameters.declaration import Parameter, text_parameter
from trajanon.core.parameters.release import (
    GRID,
    INTERPOLATE,
    MAX_RADIUS,
    SEED,
    ZONE_ID,
    ZONE_LAYER,
    ZONES,
)
from trajanon.core.parameters.risk import (
    ATTACK,
    ATTACKING,
    KNOWLEDGE,
    PLACES,
    TARGETS,
    TIME_PRECISION,
    VISITS,
)
from trajanon.core.parameters.tables import ROW_OWNER

FEATURING = (
    replace(TIME_PRECISION, help="How close in time two visits must be to be the same moment."),
    *PLACES,
)
LEARNER = Parameter(
    "model", str, "forest", "Kind of model",
    "A random forest on mobility features, or an LSTM on the sequence of places.",
    choices=("forest", "lstm"),
)  # fmt: skip
PREDICTS = Parameter(
    "predicts", str, "level", "What to predict", "For a forest: the level, or the risk itself.",
    choices=("level", "risk"),
)  # fmt: skip
FOLDS = Parameter(
    "folds", int, 5, "Folds", "The parts of the people that are held out in turn, to be measured.",
    minimum=2, maximum=100,
)  # fmt: skip
TRAINING_SEED = replace(SEED, help="The same seed gives the same result.", maximum=2**32 - 1)
_LEARNING = (ATTACK, KNOWLEDGE, LEARNER, PREDICTS, *ATTACKING[1:], FOLDS, TRAINING_SEED)
TRAINING = (*_LEARNING, *PLACES)
OF_A_MODEL = (*_LEARNING, MAX_RADIUS, GRID, VISITS, INTERPOLATE)

POPULATION = Parameter(
    "population", str, "training", "Population",
    "Whom a person hides among: the people that the model was trained on, or those of the input.",
    choices=("training", "input"),
)  # fmt: skip
APPLYING = (
    POPULATION,
    replace(MAX_RADIUS, help="For the input's own population: fit cells of this radius."),
    GRID, ZONES, ZONE_ID, ZONE_LAYER,
)  # fmt: skip
EXPLAINED = replace(TARGETS, help="Explain only the people with these ids.")

TARGET = replace(
    text_parameter("target", "Target", "The column that the classifier predicts."),
    required=True, unit="column",
)  # fmt: skip
CLASSIFIER: Parameter[Any] = Parameter(
    "model", object, "forest", "Classifier",
    "tree, forest, or a file of a scikit-learn classifier that was saved with skops.",
)  # fmt: skip
MODEL_INPUTS: Parameter[Any] = Parameter(
    "features", str, None, "Inputs of the classifier",
    "The columns that it reads. Left out, those that it was fitted on, or else all the others.",
    unit="column", many=True,
)  # fmt: skip
MEMBER_COLUMN = text_parameter(
    "member_column", "Trained on",
    "For a fitted classifier: the column that says, as 1 or 0, whether it was trained on a row.",
)  # fmt: skip
MEMBERS: Parameter[int | None] = Parameter(
    "members", int, None, "Rows to train on",
    "Without a fitted classifier: train one on about this many random rows.", minimum=10,
)  # fmt: skip
_AUDITING = (
    TARGET, CLASSIFIER, MODEL_INPUTS, MEMBER_COLUMN, MEMBERS,
    replace(ROW_OWNER, help="Where a person has several rows: their id. They stay together."),
    TRAINING_SEED,
)  # fmt: skip
SHADOWS = Parameter(
    "shadows", int, 32, "Shadow models", "Copies of the classifier to train. More attack better.",
    minimum=8, maximum=1_000,
)  # fmt: skip
OF_MEMBERSHIP = (*_AUDITING, SHADOWS)
PUBLIC: Parameter[Any] = Parameter(
    "public", str, None, "Public columns", "The columns that the adversary knows of everyone.",
    unit="column", many=True, required=True,
)  # fmt: skip
SECRET = replace(
    text_parameter("sensitive", "Sensitive column", "What is guessed. Left out, the target."),
    unit="column",
)  # fmt: skip
KNOWN_SHARE = Parameter(
    "known_share", float, 0.2, "Share known",
    "The share of the training people whose sensitive value the adversary may know.",
    minimum=0.01, maximum=0.9,
)  # fmt: skip
OF_ATTRIBUTES = (TARGET, PUBLIC, SECRET, *_AUDITING[1:], KNOWN_SHARE)

"""What is audited: a classifier, a table, and which of its rows the classifier was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from trajanon.core.errors import InputError, warn
from trajanon.core.ids import Ids, merge_twins
from trajanon.core.kernels import Flags, Ints
from trajanon.core.progress import stage
from trajanon.io.detection.names import BARE_ID, PERSON, matching, plain, quoted
from trajanon.io.tables.table import Column, Table, open_table
from trajanon.io.values.ids import NO_ID, encode_ids
from trajanon.model_audit.classifier import Classifier, is_fitted, known_words, open_classifier
from trajanon.model_audit.columns import classes_of, inputs_of, marked

LEAST_ROWS = 10


@dataclass(frozen=True)
class AuditSettings:
    """As the parameters of the same names."""

    target: str
    model: Any
    features: Sequence[str] | None
    member_column: str | None
    members: int | None
    user_column: str | None
    seed: int
    also_named: Sequence[str] = ()
    """Other columns that the user has named. They help to find the header."""


@dataclass(frozen=True, eq=False)
class Subject:
    table: Table
    input_names: list[str]
    inputs: pd.DataFrame
    target: Column
    people: Ids | None
    turn: Ints
    """For each row, its person's place in a random order."""
    is_member: Flags
    classifier: Classifier
    is_as_given: bool
    """Whether the classifier came fitted, and was not trained here."""
    generator: np.random.Generator

    def first(self, rows: Flags, count: float) -> Flags:
        return first_people(self.turn, rows, count)

    def seed(self) -> int:
        return int(self.generator.integers(2**31))


def first_people(turn: Ints, rows: Flags, count: float) -> Flags:
    """Those of `rows` that belong to whole people in their turn, until there are `count`."""
    owned = np.bincount(turn[rows], minlength=turn.max() + 1)
    chosen: Flags = rows & (np.cumsum(owned) - owned < count)[turn]
    return chosen


def open_subject(source: Any, settings: AuditSettings, usual_share: float) -> Subject:
    """`usual_share` of the rows are trained on, unless the options say which or how many."""
    estimator = open_classifier(settings.model)
    named = (settings.target, settings.features, settings.member_column, settings.user_column)
    table = open_table(source, *named, settings.also_named)
    (target_name,) = table.find([settings.target], "`target`")
    target, people = (
        classes_of(table, target_name, "`target`"),
        table.people(settings.user_column),
    )
    if people is None:
        _require_a_person_a_row(table, target_name, settings)
    generator = np.random.default_rng(settings.seed)
    person = np.arange(len(table)) if people is None else merge_twins(people).codes
    turn = generator.permutation(person.max() + 1)[person]
    is_member = _members(table, turn, settings, usual_share)

    names = _input_names(table, estimator, target_name, settings)
    inputs = inputs_of(table, names, source, known_words(estimator))
    if is_fitted(estimator):
        classifier = Classifier.fitted(estimator, target.values.to_pylist())
        if classifier.takes_names:
            inputs = inputs.set_axis(
                getattr(estimator, "feature_names_in_", inputs.columns), axis=1
            )
    else:
        classifier = Classifier.unfitted(estimator, inputs, len(target.values))
    is_as_given = is_fitted(estimator) and settings.member_column is not None
    if not is_as_given:
        if is_fitted(estimator):
            warn(
                "No `member_column` says what the classifier was trained on, so a copy with its "
                "settings was trained and audited in its place."
            )
        with stage("Training the classifier"):
            classifier = classifier.trained_again(
                inputs[is_member], target.codes[is_member], settings.seed
            )
    return Subject(
        table, names, inputs, target, people, turn, is_member, classifier, is_as_given, generator
    )


def _require_a_person_a_row(table: Table, target: str, settings: AuditSettings) -> None:
    """Someone with rows on both sides is no outsider, so every attack would seem to fail."""
    roles = [target, *table.find(filter(None, [settings.member_column]), "`member_column`")]
    for name in matching(set(table.columns) - set(roles), (*PERSON, BARE_ID)):
        ids = merge_twins(encode_ids(table.given(name)))
        # A column such as "student" or "car" may hold a few answers, and no ids.
        holds_ids = plain(name).endswith(BARE_ID) or len(ids.names) >= 2 * LEAST_ROWS
        if holds_ids and (ids.codes != NO_ID).sum() > len(ids.names):
            raise InputError(
                f"{quoted([name])} seems to name people, and some have several rows, which would "
                "make the classifier look safer than it is. Give it as `user_column`. If each row "
                "is another person, give a column that numbers the rows."
            )


def _members(table: Table, turn: Ints, settings: AuditSettings, usual_share: float) -> Flags:
    if settings.member_column is None:
        count = settings.members or usual_share * len(table)
        is_member = first_people(turn, np.ones(len(table), np.bool_), count)
    elif settings.members is not None:
        raise InputError("`members` and `member_column` both choose the members. Give one.")
    else:
        is_member = marked(table, table.find([settings.member_column], "`member_column`")[0])
        if both := len(np.intersect1d(turn[is_member], turn[~is_member])):
            raise InputError(
                f"{both:,} people have rows that were trained on and rows that were not, so they "
                "are no outsiders. Leave their other rows out of the table."
            )
    inside, outside = (len(np.unique(turn[side])) for side in (is_member, ~is_member))
    if min(inside, outside) < LEAST_ROWS:
        raise InputError(
            f"The audit needs {LEAST_ROWS} people who were trained on and {LEAST_ROWS} who were "
            f"not, and has {inside:,} and {outside:,}. Add rows, or change `members`."
        )
    return is_member


def _input_names(table: Table, estimator: Any, target: str, settings: AuditSettings) -> list[str]:
    if hasattr(estimator, "feature_names_in_"):
        names = table.find(map(str, estimator.feature_names_in_), "An input of the classifier")
        if settings.features and set(table.find(settings.features, "`features`")) != set(names):
            raise InputError(
                "The classifier names its own inputs, and they differ. Drop `features`."
            )
    elif settings.features is not None:
        names = table.find(settings.features, "`features`")
    else:
        roles = list(filter(None, (settings.member_column, settings.user_column)))
        others = {target, table.geometry_column, *table.find(roles, "`user_column`")}
        names = [name for name in table.columns if name not in others]
        is_unnamed = getattr(estimator, "n_features_in_", 1) > 1
        if is_unnamed and settings.member_column is not None:
            raise InputError(
                "The classifier does not name its inputs, and with them in another order it would "
                "look safe. Give them with `features`, in the order that it was fitted on."
            )
    if target in names or not names:
        raise InputError("The classifier needs inputs other than its target. Check `features`.")
    return names

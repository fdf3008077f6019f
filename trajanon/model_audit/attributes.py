"""Attribute inference, after Kantarcioglu, Jin and Clifton (2004).

A classifier harms privacy by what it adds to that which an adversary could learn without it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.kernels import CORES, Flags, Floats, Ints, without_openmp
from trajanon.core.progress import Progress, report, reporting_to
from trajanon.io.tables.table import Column
from trajanon.model_audit.classifier import Classifier, encoder_for, require_a_fair_fit
from trajanon.model_audit.columns import classes_of, inputs_of
from trajanon.model_audit.gains import gain_of
from trajanon.model_audit.subject import LEAST_ROWS, AuditSettings, Subject, open_subject

_TRIES = 20
_COPIES = 3
_STAGE = "Guessing"


class Answers(NamedTuple):
    """What the classifier says of each row."""

    features: Floats
    guess: Floats
    """The chance of each sensitive value, if one simply believes it."""


@p.checked(*p.OF_ATTRIBUTES)
def attribute(
    table: Any,
    *,
    target: str,
    public: Any,
    sensitive: str | None = None,
    model: Any = p.CLASSIFIER.default,
    features: Any = None,
    member_column: str | None = None,
    members: int | None = None,
    user_column: str | None = None,
    seed: int = p.TRAINING_SEED.default,
    known_share: float = p.KNOWN_SHARE.default,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Measure how much a classifier helps to guess the `sensitive` column from the `public` ones.

    `model` is as for `membership`, and is trained on a third of the table. The adversary has
    half of the other rows.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    DataFrame
        A row for each scenario, among the members and among other people.

    Examples
    --------
    >>> table = pd.DataFrame({"age": range(200), "owns": ["yes", "no"] * 100})
    >>> len(ta.model_audit.attribute(table, target="owns", public=["age"], model="tree"))
    6
    """
    settings = AuditSettings(
        target, model, features, member_column, members, user_column, seed, public
    )
    with reporting_to(progress), without_openmp():
        subject = open_subject(table, settings, 1 / 3)
        adversary = _Adversary.of(subject, table, target, public, sensitive)
        inside = subject.is_member
        own = subject.first(~inside, (~inside).sum() / 2)
        known = subject.first(inside, known_share * inside.sum())
        victims = {"members": inside & ~known, "others": ~inside & ~own}
        if min(rows.sum() for rows in (own, *victims.values())) < LEAST_ROWS:
            raise InputError("Too few rows are left to guess. Add rows, or lower `known_share`.")
        report(_STAGE, 0)
        if subject.is_as_given:
            _check_the_fit(subject)
        plain, tried = adversary.ask(own, tries=0), adversary.ask(own, _TRIES)
        without = adversary.guesses(own, None)
        helped: list[Floats] = []
        scenarios = {
            "public": (own, plain),
            "unknowns-tried": (own, tried),
            "some-known": (own | known, tried),
        }
        found = []
        for done, (name, (learned_from, answers)) in enumerate(scenarios.items(), 1):
            report(_STAGE, done / 4)
            if learned_from is not own:
                without += adversary.guesses(learned_from, None)
            # Whoever knows more can still guess as they did before.
            helped += adversary.guesses(learned_from, answers)
            for who, rows in victims.items():
                gain = gain_of(without, helped, adversary.secret, rows, subject.turn)
                found.append({"scenario": name, "people": who, "rows": int(rows.sum()), **gain})
    return pd.DataFrame(found)


def _check_the_fit(subject: Subject) -> None:
    inputs, codes = subject.inputs[subject.is_member], subject.target.codes[subject.is_member]
    copies = [subject.classifier.trained_again(inputs, codes, seed) for seed in range(_COPIES)]
    right, *of_copies = (
        (each.chances(inputs).argmax(axis=-1) == codes).mean()
        for each in (subject.classifier, *copies)
    )
    require_a_fair_fit(right, of_copies, len(codes))


@dataclass(frozen=True, eq=False)
class _Adversary:
    subject: Subject
    secret: Column
    public: Floats
    unknown: list[int]
    """The places among the classifier's inputs of those that are not public."""
    secret_input: int | None
    secret_is_target: bool
    knows_target: bool

    @classmethod
    def of(
        cls, subject: Subject, source: Any, target: str, public: Any, sensitive: str | None
    ) -> "_Adversary":
        table, inputs = subject.table, subject.input_names
        target, known = table.find([target], "`target`")[0], table.find(public, "`public`")
        (name,) = table.find([sensitive or target], "`sensitive`")
        if name in known:
            raise InputError(f'"{name}" is to be guessed, so it cannot be `public`. Leave it out.')
        frame = inputs_of(table, known, source, set())
        return cls(
            subject,
            classes_of(table, name, "`sensitive`"),
            encoder_for(frame).fit_transform(frame),
            [at for at, each in enumerate(inputs) if each not in known],
            inputs.index(name) if name in inputs else None,
            name == target,
            target in known,
        )

    def ask(self, own: Flags, tries: int) -> Answers:
        """Unknown inputs get their usual value, or those of `tries` of the adversary's own rows."""
        classifier, prior = self.subject.classifier, self._prior(own)
        values = [None] if self.secret_input is None or not tries else range(len(prior))
        donors = self.subject.generator.choice(np.flatnonzero(own), tries if self.unknown else 0)
        means, features = [], []
        for value in values:
            each = np.array([classifier.chances(q) for q in self._queries(own, donors, value)])
            means.append(each.mean(axis=0))
            features += [means[-1], each.min(axis=0), each.max(axis=0)]
        guess = np.tile(prior, (len(own), 1))
        if self.secret_is_target:
            guess = means[0]
        elif len(means) > 1 and self.knows_target:
            # Fredrikson et al. (2014): which value makes the classifier give the known outcome?
            guess *= np.array(means)[:, np.arange(len(own)), self.subject.target.codes].T + 1e-9
            features.append(guess := guess / guess.sum(axis=1, keepdims=True))
        return Answers(np.hstack(features), guess)

    def _prior(self, rows: Flags) -> Floats:
        counts = np.bincount(self.secret.codes[rows], minlength=len(self.secret.values)) + 1
        shares: Floats = counts / counts.sum()
        return shares

    def _queries(self, own: Flags, donors: Ints, value: int | None) -> Iterator[pd.DataFrame]:
        inputs = self.subject.inputs
        usual = {} if len(donors) else {at: _usual(inputs.iloc[:, at], own) for at in self.unknown}
        for taken in [dict.fromkeys(self.unknown, row) for row in donors] or [usual]:
            if value is not None and self.secret_input is not None:
                taken[self.secret_input] = int((self.secret.codes == value).argmax())
            query = inputs.copy()
            for at, row in taken.items():
                query.isetitem(at, inputs.iloc[np.full(len(inputs), row), at].array)
            yield query

    def guesses(self, learned_from: Flags, answers: Answers | None) -> list[Floats]:
        """Each of the adversary's ways to give every row the chances of the sensitive values."""
        seen, codes = self.public, self.secret.codes[learned_from]
        found = [np.tile(self._prior(learned_from), (len(seen), 1))]
        if answers is not None:
            # The classifier may know its members better than others, and the adversary knows them.
            of_members = answers.features * self.subject.is_member[:, None]
            seen, found = np.hstack([seen, answers.features, of_members]), [answers.guess]
        if len(np.unique(codes)) == 1:
            return found
        for learner in (
            LogisticRegression(max_iter=300),
            RandomForestClassifier(min_samples_leaf=3, n_jobs=CORES),
            HistGradientBoostingClassifier(max_iter=50, early_stopping=False),
        ):
            guesser = Classifier(learner, np.arange(len(self.secret.values)), takes_names=False)
            frame = pd.DataFrame(seen)
            found.append(guesser.trained_again(frame[learned_from], codes, 0).chances(frame))
        return found


def _usual(values: pd.Series, own: Flags) -> int:
    """A row of the adversary's that has the median, or the commonest value."""
    rows = np.flatnonzero(own)
    if values.dtype.kind in "iuf" and (known := values.iloc[rows].dropna()).size:
        return int(known.sort_values().index[len(known) // 2])
    codes = pd.factorize(values.iloc[rows], use_na_sentinel=False)[0]
    return int(rows[(codes == np.bincount(codes).argmax()).argmax()])

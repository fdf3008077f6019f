"""Membership inference: can one tell from a classifier whom it was trained on?"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import auc, precision_recall_fscore_support, roc_curve

from trajanon.core import parameters as p
from trajanon.core.errors import warn
from trajanon.core.kernels import Flags, Floats, Ints, without_openmp
from trajanon.core.progress import Progress, report, reporting_to, stage
from trajanon.model_audit.classifier import require_a_fair_fit
from trajanon.model_audit.subject import AuditSettings, Subject, open_subject
from trajanon.reports.plots import COLOURS, panels

_RATES = {"tpr_at_1_percent": 0.01, "tpr_at_0_1_percent": 0.001}
_MOST_EXAMPLES = 200_000
_TOP_CHANCES = 5
# A record's own variance rests on few shadows, so that of all counts as this many more.
_WEIGHT_OF_ALL = 4
_LEAST_VARIANCE = 1e-4


class MembershipAudit:
    """`attacks` has the figures of each attack, on `compared` members and as many others.

    `records` has each record's exposure, and is personal data.
    """

    def __init__(self, found: dict[str, Floats], is_member: Flags, records: pd.DataFrame) -> None:
        self.records, self.compared = records, int(is_member.sum())
        self._curves = {name: roc_curve(is_member, score)[:2] for name, score in found.items()}
        self.attacks = pd.DataFrame(
            {"attack": name, **_figures(is_member, score, *self._curves[name])}
            for name, score in found.items()
        )

    def __repr__(self) -> str:
        return f"<MembershipAudit: AUC up to {self.attacks['auc'].max():.2f}>"

    def plot(self) -> Figure:
        """The ROC curves on logarithmic axes, as a Matplotlib figure."""
        return plot_roc(self._curves, self.attacks["auc"].tolist(), self.compared)


@p.checked(*p.OF_MEMBERSHIP)
def membership(
    table: Any,
    *,
    target: str,
    model: Any = p.CLASSIFIER.default,
    features: Any = None,
    member_column: str | None = None,
    members: int | None = None,
    user_column: str | None = None,
    seed: int = p.TRAINING_SEED.default,
    shadows: int = p.SHADOWS.default,
    progress: Progress | None = None,
) -> MembershipAudit:
    """Attack a classifier with shadow models, a loss threshold and a likelihood ratio.

    `model` is "tree", "forest", a scikit-learn-style classifier, or its skops file. A fitted one is
    audited as it is if `member_column` marks its rows. Any other is trained on half of the table.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    MembershipAudit
        The figures of each attack, and each record's exposure.

    Examples
    --------
    >>> table = pd.DataFrame({"age": range(200), "owns": ["yes", "no"] * 100})
    >>> audit = ta.model_audit.membership(table, target="owns", model="tree", shadows=8)
    >>> audit.compared
    100
    """
    settings = AuditSettings(target, model, features, member_column, members, user_column, seed)
    with reporting_to(progress), without_openmp():
        subject = open_subject(table, settings, 1 / 2)
        inside = subject.is_member
        rows = np.flatnonzero(inside | subject.first(~inside, inside.sum()))
        is_member, codes = inside[rows], subject.target.codes[rows]
        real = subject.classifier.chances(subject.inputs.iloc[rows])
        evidence = (real, *_ask_shadows(subject, rows, shadows), codes)
        if subject.is_as_given:
            _check_the_fit(*evidence, is_member)
        with stage("Attacking"):
            found = {
                "shadow-models": shadow_models(*evidence, seed),
                "loss-threshold": loss_threshold(*evidence),
                "likelihood-ratio": likelihood_ratio(*evidence),
            }
    size = min(is_member.sum(), (~is_member).sum())
    in_turn = np.argsort(subject.turn[rows], kind="stable")
    even = np.concatenate([in_turn[is_member[in_turn] == side][:size] for side in (True, False)])
    if size < 1 / min(_RATES.values()):
        warn(f"{size:,} outsiders are too few to measure 0.1% of them. Trust that figure little.")
    records = _records(subject, rows, found["likelihood-ratio"])
    return MembershipAudit({n: score[even] for n, score in found.items()}, is_member[even], records)


def _ask_shadows(subject: Subject, rows: Ints, count: int) -> tuple[Floats, Flags]:
    """Each shadow's answers, and what it was trained on. That is drawn blind to the members."""
    inputs, codes = subject.inputs.iloc[rows], subject.target.codes[rows]
    people, person = np.unique(subject.turn[rows], return_inverse=True)
    # Shadows are about as large as the classifier, but each record must be left out of some.
    share = min(subject.is_member[rows].mean(), 0.75)
    pattern = np.tile(np.arange(count)[:, None] < round(share * count), len(people))
    is_in = subject.generator.permuted(pattern, axis=0)[:, person]
    answers = []
    for number, own in enumerate(is_in):
        report("Training shadow models", number / count)
        shadow = subject.classifier.trained_again(inputs[own], codes[own], subject.seed())
        answers.append(shadow.chances(inputs))
    return np.array(answers), is_in


def _check_the_fit(
    real: Floats, shadows: Floats, is_in: Flags, codes: Ints, is_member: Flags
) -> None:
    right = (real.argmax(axis=-1) == codes)[is_member].mean()
    of_copies = (shadows.argmax(axis=-1) == codes).mean(axis=1, where=is_in)
    require_a_fair_fit(right, of_copies.tolist(), int(is_member.sum()))


def _records(subject: Subject, rows: Ints, score: Floats) -> pd.DataFrame:
    is_member = subject.is_member[rows]
    outsiders = np.sort(score[~is_member])
    lower = (outsiders.searchsorted(score, "left") + outsiders.searchsorted(score, "right")) / 2
    who = {} if subject.people is None else {"user_id": subject.people.take(rows).as_text()}
    return pd.DataFrame(
        {
            "row": subject.table.rows[rows] + 1,
            **{name: ids.to_pandas() for name, ids in who.items()},
            "member": is_member,
            "log_likelihood_ratio": score,
            "exposure": lower / len(outsiders),
        }
    )


def _figures(is_member: Flags, score: Floats, false: Floats, true: Floats) -> dict[str, float]:
    found = precision_recall_fscore_support(is_member, score > 0, average="binary", zero_division=0)
    return {
        **dict(zip(("precision", "recall", "f1"), found[:3], strict=True)),
        "auc": auc(false, true),
        # Among records that tie, the attacker can only toss coins.
        **{name: float(np.interp(rate, false, true)) for name, rate in _RATES.items()},
    }


def plot_roc(
    curves: Mapping[str, Sequence[Floats]], areas: Sequence[float], compared: int
) -> Figure:
    figure, ((axes,),) = panels(1, 1, (6.2, 5.6))
    least = 1 / compared
    # A straight piece of a curve is bent on these axes.
    rates = np.geomspace(least, 1, 500)
    for (name, (false, true)), area, colour in zip(curves.items(), areas, COLOURS, strict=False):
        label = f"{name.replace('-', ' ').capitalize()} (AUC {area:.2f})"
        axes.loglog(rates, np.interp(rates, false, true), color=colour, label=label)
    axes.loglog(rates, rates, "--", color="0.5", label="Chance")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axis.set_minor_formatter("")
    axes.set(xlim=(least, 1), ylim=(least, 1), title="Membership inference: higher leaks more")
    axes.set(xlabel="Outsiders taken for members", ylabel="Members found")
    axes.legend(frameon=False, loc="lower right")
    return figure


def of_true_class(chances: Floats, target: Ints) -> Floats:
    found: Floats = chances[..., np.arange(len(target)), target]
    return found


def _off_the_ends(real: Floats, shadows: Floats) -> tuple[Floats, Floats]:
    """0 and 1 go half the finest step inward, which for a forest is half a tree's vote."""
    gaps = np.minimum(shadows, 1 - shadows)
    step = max(gaps[gaps > 1e-15].min(initial=0.1) / 2, 1e-15)
    return real.clip(step, 1 - step), shadows.clip(step, 1 - step)


def loss_threshold(real: Floats, shadows: Floats, is_in: Flags, target: Ints) -> Floats:
    """Yeom et al. (2018): a member's loss is at most the mean loss in training."""
    own, copies = _off_the_ends(of_true_class(real, target), of_true_class(shadows, target))
    scores: Floats = np.log(own) - np.log(copies[is_in]).mean() + 1e-9
    return scores


def shadow_models(real: Floats, shadows: Floats, is_in: Flags, target: Ints, seed: int) -> Floats:
    """Shokri et al. (2017): a model learns from the shadows' answers who was trained on."""

    def seen(chances: Floats) -> Floats:
        top = -np.sort(-chances, axis=1)[:, :_TOP_CHANCES]
        return np.column_stack([target, of_true_class(chances, target), top])

    used = _MOST_EXAMPLES // len(target) + 2
    attack = HistGradientBoostingClassifier(
        categorical_features=[0], class_weight="balanced", early_stopping=False, max_iter=60,
        random_state=seed,
    )  # fmt: skip
    attack.fit(np.vstack([seen(each) for each in shadows[:used]]), is_in[:used].ravel())
    scores: Floats = attack.decision_function(seen(real))
    return scores


def likelihood_ratio(real: Floats, shadows: Floats, is_in: Flags, target: Ints) -> Floats:
    """LiRA, of Carlini et al. (2022): is the answer like those of shadows that had the record?"""
    own, copies = (
        np.log(chance / (1 - chance))
        for chance in _off_the_ends(of_true_class(real, target), of_true_class(shadows, target))
    )

    def log_density(which: Flags) -> Floats:
        count = which.sum(axis=0)
        mean = (copies * which).sum(axis=0) / count
        squares = ((copies - mean) ** 2 * which).sum(axis=0)
        of_all = squares.sum() / (count - 1).sum()
        variance = (squares + _WEIGHT_OF_ALL * of_all) / (count - 1 + _WEIGHT_OF_ALL)
        variance += _LEAST_VARIANCE
        density: Floats = -((own - mean) ** 2 / variance + np.log(variance)) / 2
        return density

    # Rounding errors must not rank records that the classifier treats alike.
    return (log_density(is_in) - log_density(~is_in)).round(9)

"""The noise itself. It has no seed, so each statistical test states how often it fails in vain."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import track
from trajanon import noise
from trajanon.noise import laplace, movement

FALSE_ALARM = 1e-6


def exceeds_epsilon(first, second, epsilon):
    """Whether some tail is surely over e^epsilon times as likely in one sample as in the other."""
    cuts = range(-4, 9)
    alpha = FALSE_ALARM / (4 * len(cuts))
    for cut in cuts:
        for more, less in ((first >= cut, second >= cut), (second < cut, first < cut)):
            lowest = stats.beta.ppf(alpha, more.sum(), len(more) - more.sum() + 1)
            highest = stats.beta.isf(alpha, less.sum() + 1, len(less) - less.sum())
            if lowest > math.exp(epsilon) * highest:
                return True
    return False


@pytest.mark.parametrize("is_halved", [False, True])
def test_neighbouring_data_give_outputs_within_e_to_the_epsilon(
    zones, ledger, monkeypatch, is_halved
):
    """False alarms: under one in a million, by exact intervals and Bonferroni's bound."""
    samples, real = [], laplace.Laplace

    class Repeated(real):
        def __init__(self, sensitivity, epsilon):
            super().__init__(sensitivity, epsilon * (1 + is_halved))

        def add_to(self, counts):
            samples.append(super().add_to(np.full(20_000, counts.max())))
            return counts

    monkeypatch.setattr(movement, "Laplace", Repeated)
    others = track("other", [(3_300, 0), (3_500, 0), (3_700, 0)])
    commuter = track(
        "one", [(500, 0), (1_500, 0)] * 9, np.arange(18) * 60 + np.arange(18) // 2 * 9_000
    )
    for fixes in (pd.concat([others, commuter]), others):
        noise.flows(fixes, zones=zones, epsilon=1, max_per_person=3, ledger=ledger)
    assert samples[0].mean() - samples[1].mean() == pytest.approx(3, abs=0.3)
    assert exceeds_epsilon(*samples, epsilon=1) == is_halved


@pytest.mark.parametrize("scale", [0.3, 1, 7.5, 40])
def test_margins_and_thresholds_are_those_of_the_distribution(scale):
    found = laplace.Laplace(1, 1 / Fraction(scale))
    values = np.arange(-2_000, 2_001)
    one = stats.dlaplace.pmf(values, 1 / scale)
    two = np.convolve(one, one, "same")

    def margin(chances, miss):
        return next(m for m in range(2_000) if chances[np.abs(values) > m].sum() <= miss)

    assert (found.margin(), found.change_margin()) == (margin(one, 0.05), margin(two, 0.05))
    assert found.change_margin(1e-4) == margin(two, 1e-4)
    assert found.threshold(500) == next(
        t for t in range(1, 2_000) if 500 * one[values >= t].sum() <= 0.05
    )


@pytest.mark.parametrize("epsilon", ["0.1", "0.3", "1e-6", "7"])
def test_the_scale_is_never_under_what_is_charged(epsilon):
    assert (
        1
        <= Fraction(laplace.Laplace(7, Fraction(epsilon)).scale) * Fraction(epsilon) / 7
        < 1 + 1e-12
    )

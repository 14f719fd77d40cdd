import random

from semantic_contracts.stats.forecast import forecast
from semantic_contracts.stats.unusual import Budget, Share
from semantic_metrics.spec.grains import Grain


def noisy_runs(tests, runs, seed):
    chance, budget = random.Random(seed), Budget(tests)

    def alarms():
        return budget.is_outside(chance.gauss(0, 1), [chance.gauss(0, 1) for _ in range(56)], 0, 0, 0)

    return sum(any(alarms() for _ in range(tests)) for _ in range(runs))


def test_many_tests_are_no_noisier_than_a_few():
    assert noisy_runs(500, 20, seed=1) <= 1
    assert noisy_runs(5, 200, seed=1) <= 2


def test_one_earlier_incident_does_not_hide_the_next_but_two_make_it_usual():
    calm, bad = Share(0, 1000), Share(300, 1000)
    assert Budget(100).has_risen(bad, [bad, *[calm] * 40], 0.01, 0)
    assert not Budget(100).has_risen(bad, [bad, bad, *[calm] * 40], 0.01, 0)


def test_a_fault_that_lasts_is_not_its_own_precedent_unless_it_was_accepted():
    past = [*[Share(0, 1000)] * 40, *[Share(300, 1000)] * 5]
    assert Budget(100).has_risen(past[-1], past, 0.01, 0)
    assert not Budget(100).has_risen(past[-1], past, 0.01, len(past))


def test_a_skewed_series_gets_a_longer_upper_tail():
    chance = random.Random(3)
    band = forecast([chance.lognormvariate(2, 0.8) for _ in range(84)], Grain.DAY, 10)
    assert band.high - band.expected > 3 * (band.expected - band.low)


def test_a_band_widens_with_more_rules_and_with_fewer_rows():
    chance = random.Random(3)
    history = [chance.gauss(100, 5) for _ in range(84)]
    usual, many, thin = (forecast(history, Grain.DAY, 0, *terms) for terms in ((80, 1), (5000, 1), (80, 4)))
    assert usual.high < many.high < thin.high

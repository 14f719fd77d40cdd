import random

import pytest

from semantic_contracts.stats.forecast import TooLittleHistoryError, forecast, rhythm_of, usually_has_value
from semantic_metrics.spec.grains import Grain


def band(history, grain=Grain.DAY, percent=10):
    return forecast(history, grain, percent)


def noisy(level, count=84):
    chance = random.Random(1)
    return [level(time) * chance.gauss(1, 0.03) for time in range(count)]


@pytest.mark.parametrize("weekend", [(0, 1), (3, 4)])
def test_it_follows_growth_and_a_deep_weekend_dip(weekend):
    def level(day):
        return 1000 * 1.006**day * (0.2 if day % 7 in weekend else 1)

    found = band(noisy(level))
    assert found.expected == pytest.approx(level(84), rel=0.04)
    assert not found.holds(level(84) * 1.2) and not found.holds(level(84) * 0.8)


@pytest.mark.parametrize("value", [0, 1, 0.1, -250.5, 1e200, 1e-200])
def test_a_constant_may_move_by_the_least_change(value):
    assert band([value] * 84, percent=0).holds(value)
    assert band([value] * 84).holds(value * 1.09)
    assert not band([value] * 84).holds(value * 1.11 or 1)


def test_past_outliers_do_not_widen_the_band():
    history = noisy(lambda day: 100)
    history[10], history[70], history[77], history[83] = 0, 10_000, 10_000, 300
    assert band(history) == pytest.approx((100, 88, 112), abs=4)


@pytest.mark.parametrize(("age", "expected"), [(2, 100), (6, 100), (7, 200), (40, 200)])
def test_a_new_level_is_normal_after_a_week(age, expected):
    history = noisy(lambda day: 200 if day >= 84 - age else 100)
    assert band(history).expected == pytest.approx(expected, rel=0.05)


def test_rare_events_are_not_outliers():
    refunds = [{5: 20.5, 31: 80.0, 60: 45.9}.get(day, 0) for day in range(84)]
    assert band(refunds).holds(95) and not band(refunds).holds(900)


@pytest.mark.parametrize(("grain", "season"), [("hour", 168), ("hour", 24), ("month", 12), ("quarter", 4)])
def test_other_grains_have_their_own_seasons(grain, season):
    count = min(rhythm_of(Grain(grain)).history, season * 5)
    history = noisy(lambda time: 100 if time % season else 300, count)
    assert band(history, Grain(grain)).expected == pytest.approx(300, rel=0.1)


def test_too_little_history_says_what_it_lacks():
    with pytest.raises(TooLittleHistoryError, match=r"3 earlier days on the same weekday .* has 2"):
        band([None] * 64 + [5] * 20)
    with pytest.raises(TooLittleHistoryError, match="8 earlier weeks"):
        band([5] * 7, Grain.WEEK)


def test_a_closed_weekday_is_usual_and_an_outage_is_not():
    assert not usually_has_value([day % 7 or None for day in range(84)], Grain.DAY)
    assert usually_has_value([5] * 50 + [None] * 34, Grain.DAY)

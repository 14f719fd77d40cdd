import random

from semantic.commands.init.bands import band_of


def test_bands_hold_for_another_month_and_catch_a_halving():
    breaches = 0
    for seed in range(200):
        noise = random.Random(seed)
        days = [1000 * 1.002**day * (0.85 if day % 7 > 4 else 1) * noise.gauss(1, 0.05) for day in range(86)]
        band = band_of(days[:56], season=7)
        assert band.low > sorted(days[42:56])[7] / 2
        breaches += sum(not band.low <= day <= band.high for day in days[56:])
    assert breaches / (200 * 30) < 0.001


def test_a_past_incident_does_not_widen_the_band():
    band = band_of([100] * 20 + [3] + [100] * 20)
    assert (band.low, band.high, band.outliers) == (75, 130, 1)


def test_a_series_too_unsteady_to_show_a_halving_has_no_band():
    assert band_of([100, 20, 180, 60, 140, 30] * 4) is None
    assert band_of([0] * 20) is None


def test_negative_series():
    assert band_of([-100] * 20)[:2] == (-130, -75)
    band = band_of([-0.1, 0.1] * 10)
    assert band.low < -0.1 < 0.1 < band.high

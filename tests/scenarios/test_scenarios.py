import pytest

from tests.support.scenarios import SCENARIOS, play


@pytest.mark.parametrize("steps", SCENARIOS.values(), ids=SCENARIOS)
def test_scenario(steps, store, inbox, monkeypatch):
    play(steps, store, inbox, monkeypatch)

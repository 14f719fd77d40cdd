import pytest

from tests.support.scenarios import SCENARIOS, play


@pytest.mark.parametrize("steps", SCENARIOS.values(), ids=SCENARIOS)
def test_scenario(steps, store, inbox, monkeypatch):
    play(steps, store, inbox, monkeypatch)


@pytest.mark.parametrize("step", [{"run": "check", "tells": []}, {"sql": "select 1", "exit": 1}, {"rnu": ""}])
def test_a_step_with_an_unknown_key_is_refused(step):
    with pytest.raises(ValueError, match="no kind of step"):
        play([step], None, None, None)

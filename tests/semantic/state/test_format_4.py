"""A state of format 4 opens whole. It was made by format 1's story, with daily scans and one rejection."""

import json
import shutil

import pytest
import yaml

from tests.support.scenarios import fits, play
from tests.support.workspace import FIXTURES

STORED = FIXTURES / "states/format-4"
STEPS = yaml.safe_load((FIXTURES / "states/format-1-whole/story.yml").read_text())["steps"]
DAILY = {"append": "semantic.yml", "text": "full_scan_every: 7 days\n"}


@pytest.fixture
def upgraded(store, state, inbox, monkeypatch):
    play([DAILY, *(step for step in STEPS if "run" not in step)], store, inbox, monkeypatch)
    shutil.copy(STORED / "semantic.lock", store.root)
    state.restore(STORED / "state.db")
    return store


def test_it_reads_as_it_did(upgraded):
    for command, answer in json.loads((STORED / "answers.json").read_text()).items():
        assert fits(answer, upgraded.json(command)), command


def test_the_next_run_finds_the_same_from_the_stored_scans_and_has_no_news(upgraded, inbox):
    before = upgraded.project().status()
    report = upgraded.check()
    assert {each.id for each in report.findings} == {each.id for each in before.findings}
    assert (report.run.full_scan, len(inbox.messages)) == (False, len(before.notifications))

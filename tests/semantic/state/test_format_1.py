"""What users stored with the first release opens whole. The fixture's story.yml says how it was made."""

import json
import re
import shutil

import pytest
import yaml

from tests.support.scenarios import fits, play
from tests.support.workspace import FIXTURES, NOW

STORED = FIXTURES / "states/format-1-whole"
STORY = yaml.safe_load((STORED / "story.yml").read_text())
ANSWERS = json.loads((STORED / "answers.json").read_text())
IDS = {(found["kind"], found["subject"], found["id"]) for found in ANSWERS["status"]["findings"]}


@pytest.fixture
def upgraded(store, state, inbox, monkeypatch):
    store.write("contracts/.published/raw.orders/1.0.0.yml", (STORED / "published.yml").read_text())
    play([step for step in STORY["steps"] if "run" not in step], store, inbox, monkeypatch)
    shutil.copy(STORED / "semantic.lock", store.root)
    state.restore(STORED / "state.db")
    return store


def ids(findings):
    return {(found.kind, found.subject, found.id) for found in findings}


def test_the_last_run_and_the_history_read_as_they_did(upgraded):
    assert len({kind for kind, _, _ in IDS}) == 20
    assert fits(ANSWERS["status"], upgraded.json("status"))
    assert re.search(r"^ +cause +raw\.orders", upgraded.run("status").stdout, re.MULTILINE)
    history = upgraded.json("history")
    assert history["runs"] == ANSWERS["history"]["runs"]
    for metric, past in ANSWERS["history"]["metrics"].items():
        assert history["metrics"][metric]["readings"] == [each | {"values": []} for each in past["readings"]]
        assert fits(past["events"], history["metrics"][metric]["events"])
        assert len(past["events"]) == len(history["metrics"][metric]["events"])


def test_the_next_run_finds_the_same_and_has_no_news(upgraded, inbox):
    queued = upgraded.project().status().notifications
    report = upgraded.check()
    assert ids(report.findings) == IDS
    assert [found.kind for found in report.findings if found.muted_until] == ["unique"]
    assert {name for name, result in report.metrics.items() if not result.needs_review} == {
        "stock_value",
        "web_orders",
    }
    assert len(inbox.messages) == len(queued) == 14

    inbox.messages.clear()
    upgraded.project().notify(now="2026-04-07")
    assert [(message["owner"], message["digest"]) for message in inbox.messages] == [("data", "weekly")]


def test_each_kind_of_baseline_still_shows_what_moved(upgraded):
    found = {(each.kind, each.subject): each for each in upgraded.check().findings}
    assert found["semantic_drift", "raw.orders.channel"].observed["renamed"] == {"web": "online"}
    assert found["anomaly", "revenue"].observed["restated_by"] < -0.3
    assert ("pii", "raw.users.phone") in found
    stored = {each["id"]: each for each in ANSWERS["status"]["findings"]}
    for each in upgraded.check().findings:
        assert (bool(each.causes), each.message) == (
            bool(stored[each.id]["causes"]),
            stored[each.id]["message"],
        )
    assert found["value_range", "order_confirmation_rate"].causes[0] == "raw.orders.order_status"


def test_what_was_waiting_can_be_accepted_and_approved(upgraded):
    project = upgraded.project()
    accepted = {each for each in IDS if each[0] in ("semantic_drift", "anomaly")}
    for _, _, id in accepted:
        project.accept(id, by="finance", reason="It is real")
    assert len(project.approve("stg_users", by="finance")) == 3
    report = upgraded.check()
    assert not {"semantic_drift", "lineage_change"} & {found.kind for found in report.findings}
    assert not any("restated_by" in found.observed for found in report.findings)


def test_a_comparison_gives_the_ids_that_it_gave(upgraded, inbox, monkeypatch):
    play(STORY["pull_request"], upgraded, inbox, monkeypatch)
    report = upgraded.project().diff("../base", now=NOW)
    assert report.errors == report.notifications == []
    assert ids(report.findings) == set(map(tuple, ANSWERS["diff"]))


def test_a_day_that_was_broken_before_the_upgrade_is_not_resolved_by_the_next(upgraded):
    upgraded.sql("""insert into raw.orders select * replace (ordered_at + interval 21 day as ordered_at)
        from raw.orders where ordered_at::date = '2026-03-10'""")
    found = upgraded.findings(kinds=["value_range", "distribution"], now="2026-04-01T12:00:00Z")
    assert "2026-03-30" in found["distribution", "raw.orders.amount"].periods
    assert "2026-03-30" in found["value_range", "revenue"].periods


def test_it_knows_when_each_metric_was_checked(upgraded):
    assert (
        upgraded.json("status revenue")["metrics"]["revenue"]["checked_at"] == ANSWERS["status"]["run"]["at"]
    )

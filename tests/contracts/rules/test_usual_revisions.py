"""Refunds that come now and then are learned, even where weeks pass without one."""

import random
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta

import pytest

from semantic_contracts.model.ledger import MetricRecord
from semantic_contracts.rules.ledger.revising import Revising
from semantic_contracts.spec.metric import Restatement

START = date(2025, 1, 1)


def runs(seed, days, backfill=0):
    """Ten sales a day, one in fifty of which is refunded within a month."""
    chance, amounts, refunds = random.Random(seed), {}, defaultdict(list)
    for today in (START + timedelta(n) for n in range(-70, days)):
        sold = today - timedelta(1)
        amounts[sold] = [chance.uniform(20, 80) for _ in range(10)]
        for _ in (each for each in amounts[sold] if chance.random() < 0.02):
            refunds[today + timedelta(chance.randrange(30))].append(sold)
        for day in refunds[today]:
            amounts[day].pop()
        if today == START + timedelta(days - 1):
            amounts[date(2025, 10, 5)].append(backfill)
        values = defaultdict(float)
        for day in list(amounts)[-130:]:
            values[day.isoformat()] = sum(amounts[day])
        for day, each in amounts.items():
            values[day.isoformat()[:7]] += sum(each)
        if today >= START:
            closed = today - timedelta(7)
            yield MetricRecord(
                read_on=today, closed_before=closed, logic="", definitions="", values=dict(values)
            )


def restated(records):
    before, months = next(records), set()
    for today in records:
        at = datetime.combine(today.read_on, time(), UTC)
        revising = Revising(before, today, at, Restatement(), lambda *_: None)
        before = revising.record()
        months |= {month.name for month in revising.restated}
    return months


@pytest.mark.parametrize("seed", [3, 5, 8])
def test_a_lull_in_refunds_does_not_make_them_news_and_a_backfill_still_is(seed):
    assert restated(runs(seed, 400, backfill=300)) == {"2025-10"}

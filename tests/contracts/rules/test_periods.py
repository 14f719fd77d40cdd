"""Random loads, faults, repairs and skipped runs, against a plain model of what is broken."""

import random
from datetime import date, timedelta

import pytest

FIRST_DAY = date(2026, 3, 30)
RULES = {
    "value_range": "value_range: {min: 2000, max: 6000, grain: day}",
    "anomaly": "anomaly: {grain: day}",
}
FAULTS = ("amount = amount * 100", "amount = null", "ordered_at = null")


class Shop:
    def __init__(self, store):
        self.store, self.last_day, self.broken = store, FIRST_DAY, set()
        store.sql("create table sound as from raw.orders")

    def load(self):
        self.last_day += timedelta(days=1)
        days = (self.last_day - FIRST_DAY).days
        self.store.sql(f"""create or replace temp table new as
            select * replace (order_id + {100 * days} as order_id, ordered_at + to_days({days}) as ordered_at)
            from sound where ordered_at::date = '{FIRST_DAY}';
            insert into sound from new; insert into raw.orders from new""")

    def spoil(self, day, fault):
        self.store.sql(f"update raw.orders set {fault} where ordered_at::date = '{day}'")
        self.broken.add(day)

    def mend(self, day):
        rows = f"from sound where ordered_at::date = '{day}'"
        self.store.sql(f"""delete from raw.orders where order_id in (select order_id {rows});
            insert into raw.orders {rows}""")
        self.broken.remove(day)


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("seed", [0, 2, 3, 4])
def test_every_day_is_judged_and_only_a_mended_one_is_resolved(store, inbox, kind, seed):
    store.edit("metrics/metrics.yml", RULES["value_range"], RULES[kind])
    chance, shop, project = random.Random(seed), Shop(store), store.project()
    judged_through, known, endings = FIRST_DAY - timedelta(days=1), set(), 0
    for step in range(24):
        if step and chance.random() < 0.7:
            shop.load()
            if chance.random() < 0.45:
                shop.spoil(shop.last_day, chance.choice(FAULTS))
        if shop.broken and chance.random() < 0.4:
            shop.mend(chance.choice(sorted(shop.broken)))
        if 0 < step < 22 and chance.random() < 0.4:
            continue

        inbox.messages.clear()
        now = f"{shop.last_day + timedelta(days=1)}T{step:02}:00:00Z"
        findings = project.check("revenue", kinds=kind, now=now).findings
        new = {day for day in shop.broken if day > judged_through}
        was_open, known, judged_through = bool(known), (known & shop.broken) | new, shop.last_day
        assert [day for each in findings for day in each.periods] == [str(day) for day in sorted(known)]
        resolved = [each for message in inbox.messages for each in message["resolved"]]
        assert bool(resolved) == (was_open and not known)
        assert was_open or not known or inbox.messages
        endings += len(resolved)
    assert endings or known


@pytest.mark.parametrize("seed", range(3))
def test_a_restatement_is_open_just_while_a_closed_day_differs(store, inbox, seed):
    store.edit("metrics/metrics.yml", RULES["value_range"], "restatement: {percent: 0}")
    chance, shop, project = random.Random(seed), Shop(store), store.project()
    for step in range(16):
        for _ in range(chance.randrange(3) if step else 0):
            shop.load()
        if shop.broken and chance.random() < 0.5:
            shop.mend(chance.choice(sorted(shop.broken)))
        elif step and chance.random() < 0.6:
            day = date(2026, 3, 22) - timedelta(days=chance.randrange(60))
            shop.spoil(day, chance.choice(FAULTS))
        if step and chance.random() < 0.3:
            continue
        inbox.messages.clear()
        now = f"{shop.last_day + timedelta(days=1)}T{step:02}:00:00Z"
        findings = project.check("revenue", kinds="restatement", now=now).findings
        months = sorted({str(day.replace(day=1)) for day in shop.broken})
        assert [month for each in findings for month in each.periods] == months
        assert not (months and any(message["resolved"] for message in inbox.messages))

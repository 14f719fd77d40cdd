"""Hits and false alarms of the personal-data suggestions on seeded columns. Needs `pip install faker`.

python benchmarks/personal_data.py             # the held-out seeds and locales
python benchmarks/personal_data.py --tuning    # those that the rules were adjusted on
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal

from faker import Faker

from semantic_contracts.pii.shapes import looks_personal
from semantic_contracts.pii.suggestions import contradicts_none, suggest_class

TUNING = (range(2), ("en_US", "de_DE", "fr_FR", "es_ES", "pt_BR"))
HELD_OUT = (range(100, 103), ("en_GB", "it_IT", "nl_NL", "pl_PL", "sv_SE", "tr_TR", "ru_RU", "ja_JP"))
ROWS = 100
INNOCENT_NAMES = ("value", "attr_7", "field3", "c12", "ref", "info")
Maker = Callable[[Faker], object]


def day(fake: Faker, first_year: int, last_year: int) -> date:
    first = date(first_year, 1, 1)
    return first + timedelta(fake.random.randrange((date(last_year + 1, 1, 1) - first).days))


def moment(fake: Faker) -> datetime:
    return datetime(2023, 1, 1) + timedelta(seconds=fake.random.randrange(10**8))


def sometimes_in_text(make: Maker) -> Maker:
    return lambda f: f"{f.sentence()} {make(f)} {f.sentence()}" if f.random.random() < 0.1 else f.sentence()


def version(fake: Faker, *limits: int) -> str:
    return ".".join(str(fake.random.randrange(limit)) for limit in limits)


# The right class, names that a producer might choose (the rules do not know them all), and the values.
PERSONAL: dict[str, tuple[str, tuple[str, ...], Maker]] = {
    "E-mail address": ("contact_info", ("email", "billingEmail", "mail"), lambda f: f.free_email()),
    "Phone number": ("contact_info", ("phone", "mobile", "contact_no"), lambda f: f.phone_number()),
    "Card number": ("financial", ("card_number", "pan", "cc_num"), lambda f: f.credit_card_number()),
    "IBAN": ("financial", ("iban", "bank_account", "payout_iban"), lambda f: f.iban()),
    "IPv4 address": ("user_identifier", ("ip", "client_ip", "remote_host"), lambda f: f.ipv4()),
    "IPv6 address": ("user_identifier", ("ip", "client_ip", "remote_host"), lambda f: f.ipv6()),
    "Full name": ("contact_info", ("full_name", "recipient", "customerName"), lambda f: f.name()),
    "Given name": ("contact_info", ("first_name", "fname", "given"), lambda f: f.first_name()),
    "Surname": ("contact_info", ("last_name", "surname", "family"), lambda f: f.last_name()),
    "Date of birth": ("sensitive_attribute", ("dob", "birthDate", "bday"), lambda f: day(f, 1945, 2007)),
    "E-mail in a tenth of notes": ("contact_info", ("notes",), sometimes_in_text(lambda f: f.free_email())),
    "Card in a tenth of notes": (
        "financial",
        ("notes",),
        sometimes_in_text(lambda f: f.credit_card_number()),
    ),
    "IBAN in a tenth of notes": ("financial", ("notes",), sometimes_in_text(lambda f: f.iban())),
}
ORDINARY: dict[str, Maker] = {
    "order_id": lambda f: f.random.randrange(10**9),
    "ledger_id": lambda f: f.random.randrange(10**15, 10**16),
    "event_id": lambda f: f.random.getrandbits(63),
    "padded_id": lambda f: f"{f.random.randrange(10**9):010}",
    "request_id": lambda f: f.uuid4(),
    "checksum": lambda f: f.md5(),
    "invoice": lambda f: f.numerify("INV-2025-######"),
    "marketplace_order": lambda f: f.numerify("###-#######-#######"),
    "part_number": lambda f: f.numerify("###-###-####"),
    "sku": lambda f: f.bothify("??##-????-####").upper(),
    "tracking": lambda f: f.bothify("1Z###??##########").upper(),
    "ean": lambda f: f.ean13(),
    "isbn": lambda f: f.isbn10(),
    "amount": lambda f: Decimal(f.random.randrange(10**9)) / 100,
    "amount_text": lambda f: f"{f.random.randrange(10**10):,}".replace(",", " "),
    "change": lambda f: f"{f.random.uniform(-1e8, 1e8):+.2f}",
    "ratio": lambda f: f.random.random(),
    "app_version": lambda f: version(f, 9, 30, 20),
    "firmware": lambda f: version(f, 12, 40, 20, 200),
    "created_at": moment,
    "logged_at": lambda f: moment(f).isoformat() + "+02:00",
    "stamp": lambda f: moment(f).strftime("%Y%m%d%H%M%S"),
    "epoch_ms": lambda f: 1_700_000_000_000 + f.random.randrange(10**11),
    "order_date": lambda f: day(f, 2018, 2025),
    "due": lambda f: day(f, 2018, 2025).strftime("%d.%m.%Y"),
    "hire_date": lambda f: day(f, 1995, 2025),
    "release_date": lambda f: day(f, 1950, 2025),
    "city": lambda f: f.city(),
    "country": lambda f: f.country(),
    "company": lambda f: f.company(),
    "job_title": lambda f: f.job(),
    "colour": lambda f: f.color_name(),
    "currency": lambda f: f.currency_code(),
    "description": lambda f: f.sentence(),
    "page": lambda f: f.uri(),
    "user_agent": lambda f: f.user_agent(),
    "asset": lambda f: f"{f.word()}@2x.png",
    "email_status": lambda f: f.random.choice(("sent", "bounced", "opened")),
    "send_email": lambda f: f.boolean(),
    "mobile": lambda f: f.random.randrange(5000),
    "properties": lambda f: json.dumps({"plan": f.word(), "seats": f.random.randrange(99), "id": f.uuid4()}),
}


def variants(fake: Faker, telling: str, sample: list[object]) -> Iterator[tuple[str, str, list[object]]]:
    innocent = fake.random.choice(INNOCENT_NAMES)
    yield "telling", telling, sample
    yield "innocent", innocent, sample
    records = [{"kind": "a", "extra": {innocent: value}} for value in sample]
    as_json = fake.random.random() < 0.5
    yield "nested", "payload", [json.dumps(record, default=str) if as_json else record for record in records]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    seeds, locales = TUNING if parser.parse_args().tuning else HELD_OUT
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    guarding = 0.0
    kinds: dict[str, tuple[str | None, tuple[str, ...], Maker]] = {
        **PERSONAL,
        **{name: (None, (name,), make) for name, make in ORDINARY.items()},
    }
    for locale in locales:
        fake = Faker(locale)
        for seed in seeds:
            fake.seed_instance(f"{locale} {seed}")
            for kind, (expected, names, make) in kinds.items():
                sample = [None if fake.random.random() < 0.05 else make(fake) for _ in range(ROWS)]
                for variant, column, values in variants(fake, names[seed % len(names)], sample):
                    found = suggest_class("raw.records", column, values)
                    counts[kind][variant] += bool(found and expected in (None, found.pii_class))
                counts[kind]["contradicted"] += contradicts_none(sample) is not None
                present = [value for value in sample if value is not None]
                started = time.perf_counter()
                counts[kind]["hidden"] += sum(map(looks_personal, present))
                guarding += time.perf_counter() - started
                counts[kind]["values"] += len(present)

    columns = len(seeds) * len(locales)
    measures = ("telling", "innocent", "nested", "contradicted")

    def row(label: str, count: Counter[str]) -> None:
        cells = " | ".join(str(count[measure]) for measure in measures)
        print(f"| {label} | {cells} | {count['hidden'] / count['values']:.1%} |")

    print(f"Of {columns} columns a kind: {', '.join(measures)}; then the share of values hidden")
    for kind in PERSONAL:
        row(kind, counts[kind])
    print("False alarms, for the kinds that have any")
    for kind in ORDINARY:
        if any(counts[kind][measure] for measure in (*measures, "hidden")):
            row(f"`{kind}`", counts[kind])
    row(
        f"All {len(ORDINARY)} kinds, {len(ORDINARY) * columns} columns",
        sum((counts[kind] for kind in ORDINARY), Counter[str]()),
    )
    print(f"looks_personal: {guarding / sum(c['values'] for c in counts.values()) * 1e6:.1f} µs a value")


if __name__ == "__main__":
    main()

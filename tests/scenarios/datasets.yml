env: {SEMANTIC_WATCH: "off"}
orders_contract: &orders
  write: contracts/orders.yml
  text: |
    dataset: raw.orders
    version: 2.1.0
    owner: data
    schema:
      - {name: order_id, type: integer, required: true, unique: true}
      - {name: user_id, type: int, required: true, references: raw.users.user_id}
      - {name: amount, type: "decimal(12,2)", required: true, constraints: [">= 0"]}
      - {name: discount, type: "numeric(12, 2)"}
      - {name: channel, type: string, enum: [web, app, store]}
      - {name: sku, type: text, required: true, pattern: "^SKU[0-9]+$"}
      - {name: note, type: string}
    guarantees:
      freshness: "available within 90 minutes of order completion"
      uniqueness: "order_id is unique"
    consumers:
      - {team: supply, usage: restocking}
    compatibility: backward
scenarios:
  a kept contract passes, whatever its types are called:
    - *orders
    - {run: check, has: {status: pass, checks: [{kind: unique, subject: raw.orders.order_id, status: pass}]}}

  each broken rule is counted:
    - *orders
    - sql: |
        update raw.orders set order_id = 1 where order_id = 2;
        update raw.orders set user_id = 99999 where order_id in (3, 4);
        update raw.orders set amount = -1 where order_id in (5, 6, 7);
        update raw.orders set sku = null where order_id = 8;
        update raw.orders set sku = 'sku-9' where order_id = 9;
        update raw.orders set channel = 'phone' where order_id = 10;
        insert into raw.users (user_id) values (null);
    - run: check
      exit: 1
      has:
        findings:
          - {kind: unique, subject: raw.orders.order_id}
          - {kind: reference, subject: raw.orders.user_id, observed: {rows: 2}}
          - {kind: constraint, subject: raw.orders.amount, observed: {rows: 3}, metrics: [revenue], owners: [data, finance]}
          - {kind: required, subject: raw.orders.sku, observed: {rows: 1}, metrics: []}
          - {kind: pattern, subject: raw.orders.sku, observed: {rows: 1}}
          - {kind: value_set, level: fail, subject: raw.orders.channel, metrics: [web_orders]}

  tolerance allows a share of bad rows and no more:
    - *orders
    - {edit: contracts/orders.yml, old: '[">= 0"]', new: '[">= 0"], tolerance: 0.1%'}
    - sql: update raw.orders set amount = -1 where order_id < 12
    - {run: check, lacks: [{kind: constraint}]}
    - sql: update raw.orders set amount = -1 where order_id < 13
    - {run: check, exit: 1, has: {findings: [{kind: constraint, observed: {rows: 13}}]}}

  a wrong type fails and the table's other rules still run:
    - *orders
    - sql: |
        alter table raw.orders alter note type integer using 0;
        update raw.orders set amount = -1 where order_id = 5;
    - {run: check, exit: 1, has: {findings: [{kind: schema, subject: raw.orders.note}, {kind: constraint}]}}

  freshness written as prose is enforced:
    - *orders
    - {run: check, now: "2026-03-31T12:31:00Z", has: {findings: [{kind: freshness, subject: raw.orders}]}}

  prose with no plain meaning is listed as skipped:
    - *orders
    - {edit: contracts/orders.yml, old: available within 90 minutes of order completion, new: best effort}
    - {run: check, has: {checks: [{kind: freshness, subject: raw.orders, status: skipped}]}}

  additive changes pass:
    - *orders
    - snapshot: base
    - {edit: contracts/orders.yml, old: "version: 2.1.0", new: "version: 2.2.0"}
    - {edit: contracts/orders.yml, old: "store]}", new: "store, phone]}\n  - {name: promo_code, type: string, default: null}"}
    - {edit: contracts/orders.yml, old: "order_id, type: integer", new: "order_id, type: bigint"}
    - {run: diff --against ../base, lacks: [{kind: compatibility}]}

  a narrowed enum needs a major version and every sign-off:
    - *orders
    - snapshot: base
    - {edit: contracts/orders.yml, old: "[web, app, store]", new: "[web, app]"}
    - {run: diff --against ../base, exit: 1, has: {findings: [{kind: compatibility, subject: raw.orders.channel}]}}
    - {edit: contracts/orders.yml, old: "version: 2.1.0", new: "version: 3.0.0\nsign_offs: {3.0.0: [supply]}"}
    - {run: diff --against ../base, exit: 1, says: [marketing]}
    - {edit: contracts/orders.yml, old: "[supply]", new: "[supply, marketing]"}
    - run: diff --against ../base

  a new required field breaks backward and not forward:
    - *orders
    - snapshot: base
    - {edit: contracts/orders.yml, old: "version: 2.1.0", new: "version: 2.2.0"}
    - {edit: contracts/orders.yml, old: "guarantees:", new: "  - {name: currency, type: string, required: true}\nguarantees:"}
    - {run: diff --against ../base, exit: 1, has: {findings: [{kind: compatibility, subject: raw.orders.currency}]}}
    - {edit: contracts/orders.yml, old: "compatibility: backward", new: "compatibility: forward"}
    - {edit: ../base/contracts/orders.yml, old: "compatibility: backward", new: "compatibility: forward"}
    - run: diff --against ../base

  a change cannot loosen the mode that judges it:
    - *orders
    - snapshot: base
    - {edit: contracts/orders.yml, old: "compatibility: backward", new: "compatibility: none"}
    - {edit: contracts/orders.yml, old: "note, type: string", new: "note, type: integer"}
    - {run: diff --against ../base, exit: 1}

  removing a field passes unless a metric reads it:
    - *orders
    - snapshot: base
    - {edit: contracts/orders.yml, old: "version: 2.1.0", new: "version: 2.2.0"}
    - {edit: contracts/orders.yml, old: "  - {name: note, type: string}\n", new: ""}
    - {run: diff --against ../base, lacks: [{kind: compatibility, level: fail}]}
    - {edit: contracts/orders.yml, old: "  - {name: discount, type: \"numeric(12, 2)\"}\n", new: ""}
    - run: diff --against ../base
      exit: 1
      has: {findings: [{kind: compatibility, subject: raw.orders.discount, metrics: [revenue]}]}

  a migration window warns, then closes:
    - *orders
    - {edit: contracts/orders.yml, old: '"numeric(12, 2)"', new: '"numeric(12, 2)", deprecated: {remove_after: 2026-04-15}'}
    - {run: check, has: {findings: [{kind: deprecation, level: warn, subject: raw.orders.discount, metrics: [revenue]}]}}
    - {edit: contracts/orders.yml, old: "2026-04-15", new: "2026-03-15"}
    - {run: check, exit: 1, has: {findings: [{kind: deprecation, level: fail}]}}

  a new enum value that a metric would miss warns in the pull request:
    - *orders
    - snapshot: base
    - {edit: contracts/orders.yml, old: "version: 2.1.0", new: "version: 2.2.0"}
    - {edit: contracts/orders.yml, old: "[web, app, store]", new: "[web, website, app, store]"}
    - {run: diff --against ../base, has: {findings: [{kind: semantic_drift, subject: raw.orders.channel, metrics: [web_orders]}]}}

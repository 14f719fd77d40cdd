cents: &cents {sql: "update raw.orders set amount = amount * 100 where ordered_at >= '2026-03-30'"}
built: &built
  - {append: semantic.yml, text: "models: built\n"}
  - sql: |
      create view fct_stock as select sku, on_hand * unit_cost as stock_value, date '2026-03-31' as counted_on from raw.inventory;
      create view stg_users as select user_id, country, signed_up_at from raw.users where not is_test;
      create table stg_orders as
      select order_id, user_id, sku, order_status as status, channel, amount - discount as net_amount, ordered_at, note from raw.orders;
      create view fct_orders as
      select order_id, user_id, status, status = 'confirmed' as is_confirmed, channel, net_amount, ordered_at, country
      from stg_orders join stg_users using (user_id);

scenarios:
  a fault and the breach that it causes are one incident, and end together:
    - [{run: check}, *cents]
    - run: check
      exit: 1
      has:
        incidents: {count: 1, first: {subject: raw.orders.amount}}
        findings: [{kind: value_range, evidence: {first: {symptom: unit, explains: 1.0, is_finding: true}}}]
      told: [finance]
    - sql: update raw.orders set amount = amount / 100 where ordered_at >= '2026-03-30'
    - {run: check, has: {status: pass}, resolved: [data_fault, value_range]}

  a late table is one finding, which also lists the metrics that have no limit:
    - run: check
    - sql: delete from raw.orders where ordered_at >= '2026-03-30'; update raw.orders set _loaded_at = '2026-03-29'
    - run: check
      exit: 1
      has: {findings: [{kind: freshness, metrics: {includes: [web_orders]}, evidence: [{symptom: missing_rows}]}]}
      lacks: [{kind: data_fault}]

  whoever mends a source hears of it, and its own owner comes before the responder:
    - {append: semantic.yml, text: "responder: data\n"}
    - {edit: models/sources.yml, old: "- name: users", new: "- {name: users, meta: {owner: product}}"}
    - {edit: metrics/metrics.yml, old: "owner: product", new: "owner: growth"}
    - [{run: check}, *cents, {run: check --kind data_fault, told: [data, finance]}]
    - sql: insert into raw.users from raw.users limit 500
    - {run: check --kind data_fault, has: {findings: [{subject: raw.users.user_id, owners: [finance, marketing, product]}]}}

  a metric can turn the watch off, or make it fail:
    - {edit: metrics/metrics.yml, old: "owner: finance", new: "owner: finance\n          severity: {data_fault: fail}"}
    - [*cents, {run: check --kind data_fault, exit: 1}]
    - {edit: metrics/metrics.yml, old: "data_fault: fail", new: "data_fault: off"}
    - {run: check --kind data_fault, has: {status: pass}}

  the stale model is named, and not the view below it:
    - [*built, {run: check}]
    - sql: update stg_orders set net_amount = net_amount * 0.8 where order_id >= 11900
    - {run: check, has: {findings: [{subject: stg_orders, metrics: [revenue], evidence: [{symptom: stale_build}]}]}, says: ["dbt build --select stg_orders+"]}
    - sql: update stg_orders set net_amount = net_amount / 0.8 where order_id >= 11900
    - {run: check, has: {status: pass}, resolved: [data_fault]}

  a virtual run does not vouch for built tables:
    - [*built, {run: check}, {run: check --virtual, now: "2026-03-31T13:00:00Z"}]
    - {run: status revenue --max-age 30m --now 2026-03-31T13:10:00Z, exit: 3}

  an edit that did no harm is no cause, and one that did is:
    - run: check
    - {edit: models/stg_users.sql, old: not is_test, new: not is_test and user_id > -5}
    - {edit: models/stg_orders.sql, old: amount - discount, new: amount * 3 - discount}
    - {run: check, exit: 1, has: {findings: [{kind: value_range, causes: [stg_orders.net_amount], evidence: {first: {explains: 1.0}}}]}}

  why names the fault, the input and the segment:
    - sql: update raw.orders set amount = amount * 100 where ordered_at::date = '2026-03-10'
    - {run: why revenue --period 2026-03-10, has: {period: "2026-03-10", evidence: {first: {subject: raw.orders.amount, symptom: unit}}}}
    - {run: why revenue, says: [Nothing stands out]}
    - sql: update raw.orders set order_status = 'shipped' where order_status = 'confirmed' and order_id >= 11900 and order_id % 3 = 1
    - run: why order_confirmation_rate
      has: {evidence: [{subject: confirmed_orders, explains: 1.0}, {symptom: segment, subject: order__channel, segment: app}]}

  why does not blame a segment for being large:
    - sql: update raw.orders set amount = amount * 0.96 where ordered_at >= '2026-03-30'
    - {run: why revenue, never_says: [segment]}

  why tells of a month's revisions, and refuses what it cannot answer:
    - run: check
    - sql: delete from raw.orders where ordered_at::date between '2026-02-10' and '2026-02-16'
    - run: check
    - {run: why revenue --period 2026-02, says: ["700 rows were deleted from raw.orders"]}
    - {run: why revenu, exit: 2, says: ["did you mean `revenue`"]}
    - {run: why revenue --period yesterday, exit: 2, says: [no day or month]}
    - {run: why revenue --period 2026-03, exit: 2, says: [has not ended]}

  a replay tells each thing on its day, and leaves no trace:
    - sql: |
        update raw.orders set amount = null where ordered_at::date = '2026-03-24';
        update raw.orders set order_status = 'lost' where order_id = 11650
    - run: replay --days 8
      has:
        days:
          - {day: "2026-03-23", opened: {count: 0}}
          - {day: "2026-03-24", opened: [{kind: data_fault}, {kind: value_range, causes: [raw.orders.amount]}]}
          - {day: "2026-03-25", opened: {count: 0}}
          - {day: "2026-03-27", opened: [{kind: value_set}]}
      told: []
    - {file: .semantic/state.db, exists: false}
    - {run: replay --days 8 --select stock_value, says: [None of 8 daily runs]}
    - {run: replay --days 0, exit: 2}

env: {SEMANTIC_WATCH: "off"}
empty_shelves: &empty_shelves
  sql: update raw.inventory set on_hand = 0
scenarios:
  an alert waits while its channel is down and arrives once:
    - run: check
    - *empty_shelves
    - inbox: down
    - {run: check, exit: 1, told: []}
    - inbox: up
    - {run: notify, told: [supply], messages: [{opened: [{kind: value_range, subject: stock_value}]}]}
    - {run: notify, told: []}
    - {run: check, exit: 1, told: []}

  a run without notifications does not swallow the alert:
    - run: check
    - *empty_shelves
    - {run: check --no-notify, exit: 1, told: []}
    - {run: check, exit: 1, told: [supply]}

  a problem that comes back is news again:
    - *empty_shelves
    - {run: check, exit: 1, told: [supply]}
    - sql: update raw.inventory set on_hand = 30
    - {run: check, told: [supply], messages: [{resolved: [{kind: value_range}]}]}
    - *empty_shelves
    - {run: check, exit: 1, told: [supply]}

  a check that could not run resolves nothing:
    - *empty_shelves
    - {run: check, exit: 1, told: [supply]}
    - sql: alter table raw.inventory rename to inventory_old
    - {run: check, exit: 1, messages: [{owner: supply, resolved: []}]}

  a subscriber hears only what it asked for:
    - append: semantic.yml
      text: |
        subscriptions:
          - {owner: data, select: [revenue], kinds: [lineage_change]}
    - run: check
    - *empty_shelves
    - {run: check, exit: 1, told: [supply]}
    - sql: alter table raw.orders alter amount type double
    - {run: check, exit: 1, told: [finance, data]}

  the pipeline does not start on bad sources:
    - {edit: metrics/metrics.yml, old: "freshness_sla_hours: 4", new: "freshness_sla_hours: 4\n      severity: {value_set: fail}"}
    - run: run -- touch first
    - {file: first, exists: true}
    - sql: update raw.orders set order_status = 'approved' where order_id = 1
    - {run: run -- touch second, exit: 1}
    - {file: second, exists: false}

  the pipeline may write to the warehouse, and its result is checked:
    - run: >-
        run -- python -c "import duckdb; duckdb.connect('warehouse.duckdb').execute('update raw.inventory set on_hand = 0')"
      exit: 1
      told: [supply]

  a bad batch is judged by its metrics and kept out:
    - sql: create schema landing; create table landing.inventory as select * replace (0 as on_hand) from raw.inventory
    - run: check --with raw.inventory=landing.inventory
      exit: 1
      has: {findings: [{kind: value_range, subject: stock_value}]}
      told: []
    - {run: promote raw.inventory --from landing.inventory, exit: 1}
    - {sql: "select min(on_hand) from raw.inventory", rows: [[10]]}
    - sql: update landing.inventory set on_hand = 30
    - run: promote raw.inventory --from landing.inventory
    - {sql: "select min(on_hand), count(*) from raw.inventory", rows: [[30, 200]]}

  a worker that lost its state says so:
    - {run: check --require-baseline, exit: 3}

  a bad batch is caught although the built marts still look fine:
    - sql: |
        create table fct_stock as
        select sku, on_hand * unit_cost as stock_value, date '2026-03-31' as counted_on from raw.inventory;
        create schema landing;
        create table landing.inventory as select * replace (0 as on_hand) from raw.inventory;
    - {append: semantic.yml, text: "models: built\n"}
    - {run: check --select stock_value, has: {metrics: {stock_value: {status: pass}}}}
    - {run: check --select stock_value --with raw.inventory=landing.inventory, exit: 1}
    - sql: drop table fct_stock
    - {run: check --select stock_value, exit: 1, has: {findings: [{kind: schema, metrics: [stock_value]}]}}

env: {SEMANTIC_WATCH: "off"}
scenarios:
  healthy data passes and tells nobody:
    - run: check
      has:
        status: pass
        findings: []
        run: {baseline: false}
        metrics:
          order_confirmation_rate: {status: pass, value: 0.598929, stale: false, owners: [growth]}
          revenue: {value: 3857.0, owners: [finance]}
          monthly_active_users: {value: 1960}
          web_orders: {owners: [marketing]}
          stock_value: {value: 32274.0, owners: [supply]}
      told: []
    - run: check
      has: {status: pass, run: {baseline: true}}
      told: []

  a status is renamed upstream, then mended:
    - run: check
    - sql: update raw.orders set order_status = 'approved' where order_status = 'confirmed' and ordered_at >= '2026-02-01'
    - run: check
      exit: 1
      has:
        status: fail
        findings:
          - kind: value_set
            level: warn
            subject: raw.orders.order_status
            metrics: [order_confirmation_rate, revenue]
            observed: {values: {exactly: {approved: 3480}}}
            location: {file: metrics/metrics.yml}
          - {kind: value_range, level: fail, subject: order_confirmation_rate, observed: {value: 0.309196}}
          - {kind: value_range, level: fail, subject: revenue, observed: {value: 949.0}}
      told: [growth, finance]
    - {run: check, exit: 1, told: []}
    - sql: update raw.orders set order_status = 'confirmed' where order_status = 'approved'
    - run: check
      has: {status: pass}
      told: [growth, finance]
      messages: [{owner: growth, opened: [], resolved: [{kind: value_range}, {kind: value_set}]}]

  an unknown value warns unless asked to fail:
    - sql: update raw.orders set order_status = 'on_hold' where order_id = 16
    - {run: check, has: {status: warn}}
    - {run: check --fail-on warn, exit: 1}
    - {edit: metrics/metrics.yml, old: "freshness_sla_hours: 4", new: "freshness_sla_hours: 4\n      severity: {value_set: fail}"}
    - {run: check, exit: 1, has: {findings: [{kind: value_set, level: fail}]}}

  nulls hide no unknown value and are not one:
    - sql: |
        update raw.orders set order_status = null where order_id in (16, 17);
        update raw.orders set order_status = 'Confirmed' where order_id = 36;
        update raw.orders set order_status = 'shipped ' where order_id in (37, 56);
    - run: check
      has:
        findings: [{kind: value_set, observed: {rows: 3, values: {exactly: {Confirmed: 1, "shipped ": 2}}}}]

  a table reached only through a join goes stale:
    - sql: update raw.users set _loaded_at = '2026-03-31 06:00:00'
    - run: check
      has:
        findings: [{kind: freshness, level: warn, subject: raw.users, metrics: [order_confirmation_rate]}]
        metrics: {order_confirmation_rate: {stale: true}, revenue: {stale: false}, stock_value: {stale: false}}
      told: [growth]

  an empty table is stale and its ratio is a breach:
    - sql: delete from raw.orders
    - run: check
      exit: 1
      has:
        findings:
          - {kind: freshness, level: warn, subject: raw.orders}
          - {kind: value_range, level: fail, subject: order_confirmation_rate}
          - {kind: value_range, level: fail, subject: revenue}
        metrics: {stock_value: {status: pass}}

  a period with no rows is a breach:
    - sql: delete from raw.orders where ordered_at >= '2026-03-30'
    - {run: check, exit: 1, has: {findings: [{kind: value_range, subject: revenue}]}}

  one group breaches while the total holds:
    - sql: update raw.orders set order_status = 'cancelled' where user_id % 4 = 0 and order_status = 'confirmed'
    - {run: check, lacks: [{kind: value_range}]}
    - {edit: metrics/metrics.yml, old: "max: 0.95", new: "max: 0.95\n        group_by: [order__country]"}
    - run: check
      exit: 1
      has: {findings: [{kind: value_range, subject: order_confirmation_rate, observed: {groups: [{order__country: DE}]}}]}

  a breach with alerts off is reported and not sent:
    - {edit: metrics/metrics.yml, old: "min: 0.40", new: "min: 0.70"}
    - {edit: metrics/metrics.yml, old: "alert_on_breach: true", new: "alert_on_breach: false"}
    - {run: check, exit: 1, has: {findings: [{kind: value_range}]}, told: []}

  a retyped column needs its owner's review:
    - run: check
    - sql: alter table raw.orders alter amount type double
    - run: check
      has:
        findings: [{kind: lineage_change, subject: raw.orders.amount, metrics: [revenue]}]
        metrics: {revenue: {needs_review: true}, order_confirmation_rate: {needs_review: false}}
      told: [finance]
    - {run: check, has: {metrics: {revenue: {needs_review: true}}}, told: []}
    - run: approve revenue --by finance
    - {run: check, has: {status: pass, metrics: {revenue: {needs_review: false}}}}

  columns that no metric reads change quietly:
    - run: check
    - sql: |
        alter table raw.inventory drop column warehouse_code;
        alter table raw.orders alter note type integer using 0;
    - {run: check, has: {status: pass}, told: []}

  a renamed column fails its metrics and no others:
    - run: check
    - sql: alter table raw.inventory rename column unit_cost to cost
    - run: check
      exit: 1
      has:
        findings: [{kind: schema, level: fail, subject: raw.inventory.unit_cost, metrics: [stock_value]}]
        metrics: {order_confirmation_rate: {status: pass, value: 0.598929}}
      messages: [{owner: supply}]

  a misspelt key is refused with the right one:
    - {edit: metrics/metrics.yml, old: expected_values, new: expected_valeus}
    - {run: check, exit: 2, says: ["metrics/metrics.yml:13", expected_values]}

  a missing warehouse is an error and is not created:
    - delete: warehouse.duckdb
    - {run: check, exit: 3, says: [warehouse.duckdb]}
    - {file: warehouse.duckdb, exists: false}

  freshness that cannot be known is an error:
    - sql: alter table raw.inventory drop column _loaded_at
    - run: check
      exit: 3
      has:
        findings: [{kind: freshness, level: error, subject: raw.inventory}]
        metrics: {order_confirmation_rate: {status: pass}}

# The store's last whole day is 2026-03-30. `load` adds the next one, with a hundred orders.
load: &load
  sql: |
    insert into raw.orders
    select * replace (order_id + 100 as order_id, ordered_at + interval 1 day as ordered_at)
    from raw.orders where order_id >= (select max(order_id) // 100 * 100 from raw.orders where order_id < 50000)
        and order_id < 50000;
    update raw.orders set amount = 20 + order_id * 13 % 61 where order_id >= (select max(order_id) // 100 * 100 from raw.orders);
    update raw.orders set _loaded_at = _loaded_at + interval 1 day;
    update raw.users set _loaded_at = _loaded_at + interval 1 day;
    update raw.inventory set _loaded_at = _loaded_at + interval 1 day;
day1: &day1 {run: check, now: "2026-04-01T12:00:00Z"}
day2: &day2 {run: check, now: "2026-04-02T12:00:00Z"}
day3: &day3 {run: check, now: "2026-04-03T12:00:00Z"}
day4: &day4 {run: check, now: "2026-04-04T12:00:00Z"}
cents: &cents {sql: "update raw.orders set amount = amount * 100 where ordered_at::date = '2026-03-31'"}
mend: &mend {sql: "update raw.orders set amount = amount / 100 where ordered_at::date = '2026-03-31'"}
by_history: &by_history
  edit: metrics/metrics.yml
  old: "value_range: {min: 2000, max: 6000, grain: day}"
  new: "anomaly: {grain: day}\n          max_change: {percent: 30}"
cut_february: &cut_february {sql: "update raw.orders set amount = amount - 10 where month(ordered_at) = 2"}
february: &february {month: "2026-02-01", was: 107628.0, is: 85668.0}
edit: &edit {edit: models/stg_orders.sql, old: amount - discount, new: amount - discount - 10}
quiet: &quiet {SEMANTIC_WATCH: "off"}

scenarios:
  a broken day stays open, as a warning, until it is mended:
    - [{run: check}, *load, *cents]
    - {<<: *day1, env: *quiet, exit: 1, told: [finance]}
    - *load
    - <<: *day2
      env: *quiet
      has: {findings: [{kind: value_range, level: warn, periods: ["2026-03-31"], since: "2026-03-31"}]}
      told: []
    - *mend
    - {<<: *day2, env: *quiet, has: {status: pass}, resolved: [value_range]}

  a strict severity does not let an old day block a pipeline:
    - {edit: metrics/metrics.yml, old: "owner: finance", new: "owner: finance\n          severity: {value_range: fail}"}
    - [{run: check}, *load, *cents, {<<: *day1, exit: 1}, *load]
    - {<<: *day2, has: {status: warn}}

  a day between two runs fails, and a retry does not change that:
    - [{run: check}, *load, *load, *load, *cents]
    - {<<: *day3, exit: 1, has: {findings: [{kind: value_range, periods: ["2026-03-31"]}]}, told: [finance]}
    - {<<: *day3, exit: 1, told: []}
    - [*load, {<<: *day4, has: {status: warn}, told: []}]

  a run of other metrics does not count as a run of this one:
    - [{run: check}, *load, *load, *cents]
    - {run: check --select stock_value, now: "2026-04-02T11:00:00Z"}
    - {<<: *day2, exit: 1, has: {findings: [{kind: value_range, periods: ["2026-03-31"]}]}}

  a new break after a day that passed is news, and a break that goes on is not:
    - [{run: check, env: *quiet}, *load, *cents, {<<: *day1, env: *quiet, exit: 1}, *load, {<<: *day2, env: *quiet}, *load]
    - sql: update raw.orders set amount = amount * 100 where ordered_at::date = '2026-04-02'
    - {<<: *day3, env: *quiet, exit: 1, has: {findings: [{periods: ["2026-03-31", "2026-04-02"]}]}, told: [finance]}
    - *load
    - sql: update raw.orders set amount = amount * 100 where ordered_at::date = '2026-04-03'
    - {<<: *day4, env: *quiet, exit: 1, told: []}

  a first run says since when, and stops at the first row:
    - sql: update raw.orders set amount = amount * 100 where ordered_at >= '2026-03-20'
    - {run: check, exit: 1, has: {findings: [{kind: value_range, since: "2026-03-20", periods: ["2026-03-30"]}]}}
    - {run: status, says: ["since     2026-03-20"]}
    - sql: delete from raw.orders where ordered_at < '2026-03-25'
    - {edit: metrics/metrics.yml, old: "min: 2000, max: 6000", new: "max: 6000"}
    - {run: check --select revenue --kind value_range, exit: 1, has: {findings: [{since: "2026-03-25"}]}}

  a day that is never mended is retired after thirty days, and nobody hears that it was resolved:
    - [{run: check, env: *quiet}, *load, *cents, {<<: *day1, env: *quiet, exit: 1}]
    - sql: |
        insert into raw.orders
        select * exclude (n) replace (order_id + 100 * n as order_id, ordered_at + to_days(n::int) as ordered_at)
        from raw.orders, range(2, 34) t(n) where ordered_at::date = '2026-03-30'
    - {run: check -s revenue --kind value_range, now: "2026-04-30T12:00:00Z", has: {status: warn}}
    - {run: check -s revenue --kind value_range, now: "2026-05-01T12:00:00Z", has: {status: pass}, told: []}
    - {run: history revenue, says: [retired, never mended for 2026-03-31]}

  a move twice as far is news, and a little further is not:
    - [*by_history, {run: check, env: *quiet}, *load]
    - sql: update raw.orders set amount = amount * 0.8 where order_id >= 12000
    - {<<: *day1, env: *quiet, told: [finance]}
    - sql: update raw.orders set amount = amount * 0.95 where order_id >= 12000
    - {<<: *day1, env: *quiet, told: []}
    - *load
    - sql: update raw.orders set amount = amount * 0.05 where order_id >= 12100
    - {<<: *day2, env: *quiet, messages: [{opened: [{kind: anomaly}]}], resolved: []}

  a busy day stands once the metric is back to normal:
    - [*by_history, {run: check}, *load]
    - sql: insert into raw.orders select * replace (order_id + 50000 as order_id, ordered_at + interval 1 minute as ordered_at) from raw.orders where order_id >= 12000
    - {<<: *day1, has: {findings: [{kind: anomaly}, {kind: max_change}]}}
    - *load
    - sql: update raw.orders set amount = 20 + order_id * 13 % 61 where order_id between 12100 and 12199
    - <<: *day2
      has: {status: pass}
      resolved: [anomaly, max_change]
      messages: [{resolved: [{outcome: stands, message: "revenue is back to normal on 2026-04-01. The odd day stands: 2026-03-31"}]}]
    - {<<: *day2, has: {status: pass}, told: []}

  a day with no rows is not resolved by the day after it:
    - [*by_history, {run: check, env: *quiet}, *load]
    - sql: create table lost as from raw.orders where order_id between 12000 and 12099; delete from raw.orders where order_id between 12000 and 12099
    - {<<: *day1, env: *quiet, told: [finance]}
    - sql: insert into raw.orders from lost
    - *load
    - sql: delete from raw.orders where order_id between 12000 and 12099
    - {<<: *day2, env: *quiet, has: {findings: [{kind: anomaly, periods: ["2026-03-31"]}]}, resolved: []}
    - sql: insert into raw.orders from lost
    - {<<: *day2, env: *quiet, has: {status: pass}, resolved: [anomaly, max_change]}

  an accepted day excuses neither a later day nor a far worse value:
    - [{run: check, env: *quiet}, *load]
    - sql: update raw.orders set amount = amount * 2 where order_id >= 12000
    - {<<: *day1, env: *quiet, exit: 1, has: {findings: [{kind: value_range}]}}
    - {run: status revenue, exit: 1}
    - {run: accept $ID --by finance --reason "A sale", says: ["2026-03-31"]}
    - {run: status revenue}
    - {<<: *day1, env: *quiet, has: {status: pass}, messages: [{resolved: [{outcome: accepted}]}]}
    - [*cents, {<<: *day1, env: *quiet, exit: 1, told: [finance]}, *mend, {<<: *day1, env: *quiet}, *load]
    - sql: update raw.orders set amount = amount * 2 where order_id >= 12100
    - {<<: *day2, env: *quiet, exit: 1, has: {findings: [{periods: ["2026-04-01"], since: "2026-04-01"}]}, told: [finance]}

  bad rows are not mended by leaving a rule's window:
    - write: contracts/notes.yml
      text: "metric_contracts: [{metric: web_orders, source_columns: [{table: raw.orders, column: note, required: true, window: 6 hours}]}]"
    - run: check --kind required
    - sql: update raw.orders set note = null, _loaded_at = '2026-03-31 13:00' where order_id = 1
    - {run: check --kind required, now: "2026-04-01T12:00:00Z", exit: 1, told: [data]}
    - {run: check --kind required, now: "2026-04-01T13:00:00Z", has: {findings: [{kind: required, level: warn}]}, told: []}
    - sql: update raw.orders set note = 'found' where order_id = 1
    - {run: check --kind required, now: "2026-04-01T14:00:00Z", resolved: [required]}

  a restated month says why, is told once, and ends when the value returns:
    - [{run: check}, *cut_february]
    - run: check
      has: {findings: [{kind: restatement, subject: revenue, causes: [raw.orders.amount], observed: {months: [*february]}}]}
      told: [finance]
    - [*load, {<<: *day1, has: {status: warn}, told: []}]
    - {run: status, says: ["raw.orders.amount was rewritten for 2026-02", "from 107,628 to 85,668 (-20.4%)"]}
    - sql: update raw.orders set amount = amount + 10 where month(ordered_at) = 2
    - {<<: *day1, has: {status: pass}, resolved: [restatement]}

  an accepted restatement stays in the history:
    - [{run: check}, *cut_february, {run: check, has: {findings: [{kind: restatement}]}}]
    - run: accept $ID --by finance --reason "Corrected prices"
    - {run: check, has: {status: pass}}
    - {run: history revenue, has: {metrics: {revenue: {revisions: [*february]}}}}
    - {run: history revenue, says: ["2026-02 went from 107,628 to 85,668", Corrected prices]}

  deleted rows restate sums, counts and distinct counts, as one incident:
    - run: check
    - sql: delete from raw.orders where ordered_at::date between '2026-01-05' and '2026-01-24'
    - run: check
      has:
        incidents: {count: 1, first: {subject: raw.orders, title: "2,000 rows were deleted from raw.orders for 2026-01"}}
        findings: [{subject: revenue}, {subject: web_orders}, {subject: monthly_active_users}]

  a changed lookup table is named:
    - run: check
    - sql: update raw.users set is_test = true where user_id % 5 = 1
    - {run: check -s revenue, has: {incidents: [{subject: raw.users.is_test}]}}

  the closed days of a month that is still open are held too, also once it closes:
    - run: check
    - sql: update raw.orders set amount = amount * 1.5 where ordered_at::date between '2026-03-01' and '2026-03-20'
    - {run: check, has: {findings: [{kind: restatement, observed: {months: [{month: "2026-03-01", through: "2026-03-23"}]}}]}}
    - {run: check --kind restatement -s revenue, now: "2026-04-10T12:00:00Z", has: {status: warn}, told: []}
    - {run: check --kind restatement -s revenue, now: "2026-05-20T12:00:00Z", has: {status: warn}, told: []}
    - sql: update raw.orders set amount = amount / 1.5 where ordered_at::date between '2026-03-01' and '2026-03-20'
    - {run: check --kind restatement -s revenue, now: "2026-05-20T12:00:00Z", resolved: [restatement]}

  late rows for open days are no restatement:
    - sql: create table late as from raw.orders where ordered_at::date between '2026-03-25' and '2026-03-29'; delete from raw.orders where order_id in (select order_id from late)
    - run: check
    - sql: insert into raw.orders from late
    - {run: check --kind restatement, has: {status: pass}}

  after three loads a small change counts, and small changes add up:
    - [{run: check}, *load, *day1, *load, *day2]
    - &nibble {sql: "update raw.orders set amount = amount - 0.3 where month(ordered_at) = 1"}
    - {<<: *day2, has: {status: pass}}
    - *nibble
    - {<<: *day2, has: {findings: [{kind: restatement, observed: {months: [{month: "2026-01-01"}]}}]}}

  a past that always moves is learned, and only a larger move is told:
    - run: check
    - [*load, &mature {sql: "update raw.orders set amount = amount * 0.97 where month(ordered_at) = 2"}, {<<: *day1, told: []}]
    - [*load, *mature, {<<: *day2, told: []}, *load, *mature, {<<: *day3, told: []}]
    - [*load, *mature, {<<: *day4, has: {status: pass}}]
    - sql: update raw.orders set amount = amount * 0.8 where month(ordered_at) = 2
    - {<<: *day4, has: {findings: [{kind: restatement}]}, told: [finance]}

  a contract holds a month to the cent, even with the watch off:
    - {edit: metrics/metrics.yml, old: "owner: finance", new: "owner: finance\n          restatement: {after: 5 days, percent: 0}"}
    - {append: semantic.yml, text: "watch: off\n"}
    - [{run: check}, {run: check, has: {status: pass}}]
    - sql: update raw.orders set amount = amount + 0.01 where order_id = 7001; delete from raw.orders where order_id < 2000 and order_status = 'pending'
    - {run: check, says: ["from 107,628 to 107,628.01"], told: [finance]}

  with the watch off the ledger is kept, and tells nobody:
    - [{run: check, env: *quiet}, *cut_february, {run: check, env: *quiet, has: {status: pass}}]
    - {run: history revenue, has: {metrics: {revenue: {revisions: [*february]}}}}
    - {run: check, env: {SEMANTIC_WATCH: maybe}, exit: 2, says: [SEMANTIC_WATCH]}

  a renamed value that rewrites the past is one finding:
    - run: check
    - sql: update raw.orders set channel = 'online' where channel = 'web'
    - {run: check, has: {findings: {count: 1, first: {kind: semantic_drift, observed: {restated: {web_orders: {count: 4}}}}}}}
    - {run: check, has: {findings: [{kind: semantic_drift}]}}
    - run: accept $ID --by marketing --reason "A new name"
    - {run: check, has: {status: pass}}

  the effect of an edit joins its finding and the history:
    - [{run: check}, *edit]
    - {run: check, says: ["revenue: 2026-02 went from 107,628 to 85,668"], never_says: [restatement], told: [finance]}
    - run: approve revenue --by finance
    - {run: check, has: {status: pass}}
    - run: history revenue
      has: {metrics: {revenue: {revisions: [{<<: *february, reason: "an edit: stg_orders.net_amount is computed differently"}]}}}

  a look back records nothing:
    - [{run: check}, *cut_february]
    - {run: check, now: "2026-03-20T12:00:00Z", exit: [0, 1], has: {run: {recorded: false}}, told: []}
    - {run: check, has: {findings: [{kind: restatement, observed: {months: [*february]}}]}, told: [finance]}

  a clock that is mistyped into the future skips no day, retires nothing and delays no digest:
    - {append: semantic.yml, text: "subscriptions: [{owner: data, digest: daily}]\n"}
    - [{run: check, env: *quiet}, *load, *cents, {<<: *day1, env: *quiet, exit: 1}]
    - {run: check, now: "2062-03-31T12:00:00Z", env: *quiet, exit: 1}
    - [*load, *load]
    - sql: update raw.orders set amount = amount * 100 where ordered_at::date = '2026-04-01'
    - {<<: *day3, env: *quiet, exit: 1, has: {findings: [{subject: revenue, periods: ["2026-03-31", "2026-04-01"]}]}}
    - {run: notify --now 2026-04-04T12:00:00Z, told: [data]}

  a renamed metric keeps its review, its findings and its ledger:
    - [{run: check}, *cut_february]
    - {run: check, has: {findings: [{kind: restatement}]}}
    - {edit: models/stg_users.sql, old: not is_test, new: not is_test and user_id > -1}
    - run: check
    - {edit: metrics/metrics.yml, old: "name: revenue", new: "name: net_revenue"}
    - run: check
      has: {metrics: {net_revenue: {needs_review: true}}}
      lacks: [{kind: contract_change}]
      told: []
    - {run: accept $ID --by finance --reason Corrected, says: [net_revenue]}
    - run: approve net_revenue --by finance
    - {run: check, has: {metrics: {net_revenue: {status: pass}}}}
    - {run: history net_revenue, has: {metrics: {net_revenue: {revisions: {count: 1}, readings: {count: 5}}}}}

  a deleted metric is reported to its owner until that is approved:
    - {write: metrics/more.yml, text: "metrics: [{name: orders, type: simple, type_params: {measure: total_orders}, config: {meta: {owner: product}}}]"}
    - [{run: check}, {delete: metrics/more.yml}]
    - {run: check, has: {findings: [{kind: contract_change, subject: orders}]}, told: [product]}
    - {run: "approve * --by product"}
    - {run: check, has: {status: warn}, told: []}
    - {run: approve orders --by product, says: ["Approved orders: its removal"]}
    - {run: check, has: {status: pass}, told: []}

  tables that are late together are one incident with all that they break:
    - {edit: metrics/metrics.yml, old: "owner: finance", new: "owner: finance\n          anomaly: {grain: day}\n          max_change: {percent: 30}"}
    - run: check
    - run: check
      now: "2026-04-03T12:00:00Z"
      exit: 1
      has: {incidents: {count: 1, first: {subject: raw.orders, level: fail, since: "2026-03-31"}}}

  a metric's standing outlasts a run of other metrics:
    - {run: status revenue, exit: 3}
    - {edit: metrics/metrics.yml, old: "max: 6000", new: "max: 3000"}
    - {run: check --kind freshness}
    - {run: status revenue, exit: 3, says: [never been checked]}
    - [{run: check, exit: 1}, {run: check -s stock_value, now: "2026-03-31T14:00:00Z"}]
    - {run: status revenue, exit: 1, has: {metrics: {revenue: {status: fail, checked_at: "2026-03-31T12:00:00+00:00"}}}}
    - {run: status stock_value --max-age 1h --now 2026-03-31T14:30:00Z, says: [may be trusted]}
    - {run: status web_orders --max-age 1h --now 2026-03-31T14:30:00Z, exit: 3}
    - {run: status revenue --max-age soon, exit: 2}

  two bad loads do not make the damage usual:
    - [{run: check}, *load, &shrink {sql: "update raw.orders set amount = amount * 0.85 where month(ordered_at) = 2"}]
    - [{<<: *day1, told: [finance]}, *load, *shrink, *day2, *load]
    - {<<: *day3, has: {findings: [{kind: restatement, observed: {months: [{was: 107628.0}]}}]}, resolved: []}

  neither a run with the watch off nor a longer `after` resolves a restatement:
    - [{run: check}, *cut_february, {run: check}, {run: check -s revenue, env: *quiet}]
    - {run: check, has: {findings: [{kind: restatement}]}, told: []}
    - {edit: metrics/metrics.yml, old: "owner: finance", new: "owner: finance\n          restatement: {after: 60 days}"}
    - {run: check, has: {findings: [{kind: restatement}]}, told: []}

  an edit does not keep a mended restatement open:
    - [{run: check}, *cut_february, {run: check}, *edit, {run: check}, {run: approve revenue --by finance}]
    - sql: update raw.orders set amount = amount + 10 where month(ordered_at) = 2
    - {run: check, has: {status: pass}}

  mending the first of several broken days shows the jump to the next:
    - {edit: metrics/metrics.yml, old: "value_range: {min: 2000, max: 6000, grain: day}", new: "max_change: {percent: 30}"}
    - [{run: check, env: *quiet}, *load, *cents, {<<: *day1, env: *quiet}, *load]
    - sql: &also_cents update raw.orders set amount = amount * 100 where order_id >= 12100 and amount < 100
    - [{<<: *day2, env: *quiet}, *load, {sql: *also_cents}, *mend]
    - {<<: *day3, env: *quiet, has: {findings: [{kind: max_change, periods: ["2026-04-01"]}]}, resolved: []}

  accepting one group excuses no other:
    - {edit: metrics/metrics.yml, old: "min: 2000, max: 6000, grain: day", new: "max: 3000, grain: day, group_by: order__channel"}
    - sql: update raw.orders set amount = amount * 3 where order_id >= 11900 and channel = 'web'
    - {run: check, env: *quiet, exit: 1, has: {findings: [{kind: value_range}]}}
    - [{run: accept $ID --by finance --reason Sale}, {run: check, env: *quiet}]
    - sql: update raw.orders set amount = amount * 3 where order_id >= 11900 and channel = 'app'
    - {run: check, env: *quiet, exit: 1}

  neither a longer `settle` nor a spell as a deleted metric resolves a broken day:
    - [{run: check, env: *quiet}, *load, *cents, {<<: *day1, env: *quiet, exit: 1}]
    - {edit: metrics/metrics.yml, old: "max: 6000, grain: day", new: "max: 6000, grain: day, settle: 18 hours"}
    - {<<: *day1, env: *quiet, resolved: []}
    - {edit: metrics/metrics.yml, old: "config:\n      meta:\n        contracts", new: "config:\n      enabled: false\n      meta:\n        contracts"}
    - {<<: *day1, env: *quiet, has: {findings: [{kind: contract_change}]}}
    - {edit: metrics/metrics.yml, old: "\n      enabled: false", new: ""}
    - [*load, *load, {<<: *day3, env: *quiet, has: {findings: [{periods: ["2026-03-31"]}]}}]

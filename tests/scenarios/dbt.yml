# The store as a dbt project that dbt has never run on, and as the subject of pull requests.
env: {SEMANTIC_WATCH: "off"}
dbt: &dbt
  - {write: dbt_project.yml, text: "{name: store, profile: store, model-paths: [models, metrics]}"}
  - write: profiles.yml
    text: |
      store:
        target: dev
        outputs:
          dev: {type: duckdb, path: "{{ env_var('FILE', var('file', 'warehouse.duckdb')) }}"}
          prod: {type: duckdb, path: warehouse.duckdb, schema: analytics}
  - {append: semantic.yml, text: "models: virtual\n"}
  - write: metrics/metrics.yml
    text: |
      metrics:
        - {name: revenue, type: simple, type_params: {measure: net_amount}, config: {meta: {owner: finance}, colour: red}}
        - {name: stock_value, type: simple, type_params: {measure: stock_total}}
package: &package
  - {write: dbt_packages/erp/dbt_project.yml, text: "name: erp"}
  - write: dbt_packages/erp/models/sources.yml
    text: "sources: [{name: erp, schema: elsewhere, tables: [{name: parts, identifier: inventory}]}]"
  - write: dbt_packages/erp/models/fct_stock.sql
    text: "{{ config(alias='parts') }} select sku, on_hand from {{ source('erp', 'parts') }}"
  - {append: models/sources.yml, text: "  - {name: erp, overrides: erp, schema: raw}\n"}
doubled: &doubled {edit: models/stg_orders.sql, old: amount - discount, new: 2 * amount}

scenarios:
  a package's model keeps its name beside the project's own, and reads the overridden source:
    - *dbt
    - *package
    - {write: models/shelves.sql, text: "select parts.on_hand from{{- ref('erp', 'fct_stock') -}}where true"}
    - {run: lineage, has: {columns: {shelves.on_hand: {sources: [raw.inventory.on_hand]}}, unresolved: {count: 0}}}
    - {run: query stock_value, has: {rows: {exactly: [[32274.0]]}}}

  a model of another project is a source:
    - *dbt
    - {write: dependencies.yml, text: "projects: [{name: core}]"}
    - {edit: models/fct_stock.sql, old: "source('raw', 'inventory')", new: "ref('core', 'stock', v=2)"}
    - write: target/manifest.json
      text: '{"nodes": {"model.core.stock.v2": {"name": "stock", "version": 2, "schema": "raw", "alias": "inventory"}}}'
    - {run: lineage stock_value, says: [core.stock_v2.on_hand]}
    - {run: query stock_value, has: {rows: {exactly: [[32274.0]]}}}

  production's name for a model is that model on every target:
    - *dbt
    - {edit: models/fct_orders.sql, old: "{{ ref('stg_orders') }}", new: warehouse.analytics.stg_orders}
    - snapshot: main
    - *doubled
    - {run: diff --against ../main, has: {findings: [{subject: stg_orders.net_amount, metrics: [revenue]}]}}

  the shell overrides the env file:
    - *dbt
    - {edit: semantic.yml, old: "warehouse: duckdb:///warehouse.duckdb\n", new: ""}
    - {write: .env, text: "export FILE=absent.duckdb\n"}
    - {run: query stock_value, exit: 3, says: [absent.duckdb]}
    - {run: query stock_value, env: {FILE: warehouse.duckdb}}

  a freshness limit may depend on the day, and a load query on the table:
    - *dbt
    - edit: models/sources.yml
      old: "    loaded_at_field: _loaded_at\n"
      new: |2
            loaded_at_query: "select max(_loaded_at) from {{ this.schema }}.{{ this.name }}"
            freshness:
              error_after: {count: "{{ 1 if run_started_at.day == 2 else 100 }}", period: hour}
    - {run: check, now: "2026-04-01T12:00:00Z"}
    - {run: check, now: "2026-04-02T12:00:00Z", exit: 1, has: {findings: [{kind: freshness, subject: raw.users}]}}

  a seed is read with its delimiter and its types:
    - *dbt
    - {write: seeds/codes.csv, text: "warehouse_code;code\nW0;007\nW1;7\n"}
    - {write: seeds/codes.yml, text: "seeds: [{name: codes, config: {delimiter: ';', column_types: {code: text}}}]"}
    - {append: models/fct_stock.sql, text: " join {{ ref('codes') }} using (warehouse_code) where code = '007'"}
    - {run: query stock_value, has: {rows: {exactly: [[11105.5]]}}}
    - snapshot: main
    - {edit: seeds/codes.yml, old: "code: text", new: "code: integer"}
    - {run: diff --against ../main, has: {findings: [{subject: codes, observed: {aspect: setting}}]}}

  turning incremental is a change, and the time of the run is none:
    - *dbt
    - snapshot: main
    - edit: models/fct_stock.sql
      old: select
      new: "{{ config(materialized='incremental', incremental_predicates=['t < ' ~ run_started_at]) }} select"
    - {run: diff --against ../main, has: {findings: [{subject: fct_stock, observed: {aspect: increment}}]}}
    - snapshot: later
    - {run: diff --against ../later, has: {status: pass}}

  a function's edit reaches the models that call it through another:
    - *dbt
    - {write: functions/gross.sql, text: "{{ function('rate') }}() * net"}
    - {write: functions/rate.sql, text: "1.19"}
    - {edit: models/fct_stock.sql, old: unit_cost, new: "{{ function('gross') }}(unit_cost)"}
    - snapshot: main
    - {write: functions/rate.sql, text: "1.21"}
    - {run: diff --against ../main, has: {findings: [{metrics: [stock_value], observed: {aspect: function}}]}}

  what a linter rewrites is no change:
    - {edit: models/stg_orders.sql, old: "- discount", new: "- case when discount is not null then discount else 0 end"}
    - snapshot: main
    - {edit: models/stg_orders.sql, old: case when discount is not null then discount else 0 end, new: "coalesce(discount, 0)"}
    - {run: diff --against ../main, has: {status: pass}}

  a base with mistakes is compared as far as it can be read:
    - {append: metrics/metrics.yml, text: "  - [unclosed"}
    - snapshot: main
    - {edit: metrics/metrics.yml, old: "  - [unclosed", new: ""}
    - *doubled
    - run: diff --against ../main
      has: {findings: [{subject: stg_orders.net_amount}]}
      says: ["../main has 1 mistake"]

  a loosening is approved for that contract alone:
    - snapshot: main
    - {edit: metrics/metrics.yml, old: "min: 2000", new: "min: 1000"}
    - run: approve revenue --by controller --lock
    - {run: diff --against ../main, has: {status: pass, approved: [{observed: {approved_by: controller}}]}}
    - {edit: metrics/metrics.yml, old: "min: 1000", new: "min: 0"}
    - {run: diff --against ../main, has: {findings: [{kind: contract_change}]}}

  a removal names its rules, and once approved tells nobody:
    - write: metrics/sales.yml
      text: "metrics: [{name: revenues, type: simple, type_params: {measure: net_amount}, contracts: {value_range: {min: 17}}}]"
    - run: check
    - snapshot: main
    - delete: metrics/sales.yml
    - {run: diff --against ../main, says: ["revenues was removed, and with it the range", "17"]}
    - {run: approve revenues --by controller --lock, exit: 2, says: ["did you mean `revenue`"]}
    - {run: approve revenues --by controller --lock --removed, says: [the removal of revenues]}
    - {run: diff --against ../main --fail-on warn, says: [controller]}
    - {run: check, has: {status: pass}, told: []}

  a ratio of one metric needs an alias:
    - write: metrics/share.yml
      text: |
        metrics:
          - name: app_share
            type: ratio
            type_params:
              numerator: {name: revenue, filter: "{{ Dimension('order__channel') }} = 'app'"}
              denominator: {name: revenue}
    - {run: validate, says: [MetricFlow serves as 1]}
    - {edit: metrics/share.yml, old: "{name: revenue}", new: "{name: revenue, alias: whole}"}
    - {run: validate, never_says: [MetricFlow]}

  an emptied contract is pointed out, and no text becomes a workflow command:
    - {write: contracts/orders.yml, text: "# To do.\n"}
    - {edit: metrics/metrics.yml, old: "owner: finance", new: 'owner: "finance\n::stop-commands::x"'}
    - {edit: metrics/metrics.yml, old: "min: 2000", new: "min: 5999"}
    - {run: check, exit: 1, says: [contracts/orders.yml is empty], never_says: ["\n::stop"]}

  what dbt has just found of a source's freshness counts where nothing else tells it:
    - *dbt
    - {edit: models/sources.yml, old: "    loaded_at_field: _loaded_at\n", new: ""}
    - sql: alter table raw.inventory drop _loaded_at
    - write: target/sources.json
      text: |
        {"results": [{"unique_id": "source.store.raw.inventory", "max_loaded_at": "2026-03-20T00:00:00+00:00",
          "snapshotted_at": "2026-03-31T11:50:00+00:00"}]}
    - {run: check --select stock_value, has: {findings: [{kind: freshness, level: warn}]}, says: [sources.json]}
    - {run: check --select stock_value, now: "2026-04-01T12:00:00Z", exit: 3}

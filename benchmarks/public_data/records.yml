package: lifetimes==0.11.3
credit: >-
  The CDNOW data set of Peter Fader and Bruce Hardie: a year and a half of orders at an online record shop, as packaged
  in Cameron Davidson-Pilon's lifetimes.
first_day: 1997-01-01
last_day: 1998-06-30
facts: orders
load: |
  create table orders as
  select row_number() over (order by ordered_on, hash(cells)) as id, cells[1]::int as customer_id,
      ordered_on, cells[3]::int as discs, cells[4]::double as dollars, ordered_on as known_on
  from (
      select regexp_extract_all(line, '[0-9.]+') as cells, try_strptime(cells[2], '%Y%m%d')::date as ordered_on
      from (select unnest(string_split(content, chr(10))) as line from read_text('lifetimes/datasets/CDNOW_master.txt')))
  where ordered_on is not null;
  create table customers as select customer_id, monthname(min(ordered_on)) as cohort, min(ordered_on) as known_on from orders group by 1;
model: select orders.*, customers.cohort from raw.orders join raw.customers using (customer_id)
semantics:
  sources: [{name: raw, loaded_at_field: _loaded_at, tables: [{name: orders}, {name: customers}]}]
  semantic_models:
    - name: facts
      model: ref('facts')
      defaults: {agg_time_dimension: ordered_on}
      entities: [{name: row, type: primary, expr: id}]
      dimensions:
        - {name: ordered_on, type: time, type_params: {time_granularity: day}}
        - {name: cohort, type: categorical}
      measures:
        - {name: value, agg: sum, expr: dollars}
        - {name: rows, agg: sum, expr: "1"}
        - {name: units, agg: sum, expr: discs}
        - {name: people, agg: count_distinct, expr: customer_id}
  metrics:
    - {name: revenue, type: simple, type_params: {measure: value}}
    - {name: orders, type: simple, type_params: {measure: rows}}
    - {name: discs_sold, type: simple, type_params: {measure: units}}
    - {name: buyers, type: simple, type_params: {measure: people}}
    - {name: first_cohort, type: simple, type_params: {measure: value}, filter: "{{ Dimension('row__cohort') }} = 'January'"}
    - {name: order_value, type: ratio, type_params: {numerator: revenue, denominator: orders}}
faults:
  - sql: update orders set dollars = dollars * SIZE
    metric: revenue
    causes: [orders.dollars]
    sizes: [1.6, 1.2]
  - sql: update orders set dollars = dollars / 100 where some_of(id, SIZE)
    metric: revenue
    causes: [orders.dollars]
    sizes: [40, 15]
  - sql: update orders set dollars = -dollars where some_of(id, SIZE)
    metric: revenue
    causes: [orders.dollars]
    sizes: [40, 7]
  - sql: update orders set discs = 1
    metric: discs_sold
    causes: [orders.discs]
  - sql: update orders set discs = null where some_of(id, SIZE)
    metric: discs_sold
    causes: [orders.discs]
    sizes: [40, 12]
  - sql: insert into orders select * replace (id + 1000000 as id) from orders where some_of(id, SIZE)
    metric: orders
    causes: [orders]
    sizes: [100, 15]
  - sql: delete from orders where some_of(id, SIZE)
    metric: orders
    causes: [orders]
    sizes: [40, 15]
  - sql: update orders set ordered_on = '1970-01-01' where some_of(id, SIZE)
    metric: orders
    causes: [orders.ordered_on]
    sizes: [40, 15]
  - sql: update orders set customer_id = -1 where some_of(id, SIZE)
    metric: orders
    causes: [orders.customer_id]
    sizes: [40, 12]

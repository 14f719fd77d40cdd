# What each output column depends on. Plain names were proved by changing that column's data in DuckDB.
# A name after `~` is allowed but not required; those are model-labelled.
schemas:
  raw.users:
    user_id: INTEGER
    email: VARCHAR
    country: VARCHAR
    tier: VARCHAR
    signup_date: DATE
    referrer_id: INTEGER
    is_test: BOOLEAN
    address: STRUCT(city VARCHAR, zip VARCHAR)
    tags: VARCHAR[]
  raw.orders:
    order_id: INTEGER
    user_id: INTEGER
    status: VARCHAR
    amount: DECIMAL(12, 2)
    discount: DECIMAL(12, 2)
    currency: VARCHAR
    channel: VARCHAR
    ordered_at: TIMESTAMP
  raw.order_items:
    item_id: INTEGER
    order_id: INTEGER
    product_id: INTEGER
    quantity: INTEGER
    unit_price: DECIMAL(12, 2)
  raw.products:
    product_id: INTEGER
    title: VARCHAR
    category: VARCHAR
    cost: DECIMAL(12, 2)
    List Price: DECIMAL(12, 2)
    IsActive: BOOLEAN
  raw.events:
    event_id: INTEGER
    user_id: INTEGER
    event_type: VARCHAR
    occurred_at: TIMESTAMP
    payload: JSON
  raw.fx_rates:
    currency: VARCHAR
    valid_from: TIMESTAMP
    rate: DECIMAL(8, 4)
cases:
  import_cte_rename:
    sql: |
      with source as (select * from raw.orders),
      renamed as (select order_id, user_id as customer_id, lower(status) as order_status, amount - coalesce(discount, 0) as net from source)
      select * from renamed
    columns:
      order_id: [orders.order_id]
      customer_id: [orders.user_id]
      order_status: [orders.status]
      net: [orders.amount, orders.discount]
  qualified_star_plus_lookup:
    sql: |
      select i.*, p.category from raw.order_items i join raw.products p on p.product_id = i.product_id
    columns:
      item_id: [order_items.item_id, order_items.product_id, products.product_id]
      order_id: [order_items.order_id, order_items.product_id, products.product_id]
      product_id: [order_items.product_id, products.product_id]
      quantity: [order_items.product_id, order_items.quantity, products.product_id]
      unit_price: [order_items.product_id, order_items.unit_price, products.product_id]
      category: [order_items.product_id, products.category, products.product_id]
  from_first_import:
    sql: |
      with rates as (from raw.fx_rates where rate > 1.5)
      from rates select currency, valid_from::date as valid_on
    columns:
      currency: [fx_rates.currency, fx_rates.rate]
      valid_on: [fx_rates.rate, fx_rates.valid_from]
  star_exclude:
    sql: |
      select * exclude (email, address, tags, is_test, referrer_id) from raw.users where not is_test
    columns:
      user_id: [users.is_test, users.user_id]
      country: [users.country, users.is_test]
      tier: [users.is_test, users.tier]
      signup_date: [users.is_test, users.signup_date]
  star_rename:
    sql: |
      with renamed as (select * rename (rate as usd_rate, currency as code) from raw.fx_rates)
      select code, usd_rate from renamed where valid_from >= '2024-02-15'
    columns:
      code: [fx_rates.currency, fx_rates.valid_from]
      usd_rate: [fx_rates.rate, fx_rates.valid_from]
  star_exclude_qualified_in_join:
    sql: |
      select * exclude (i.product_id, i.item_id, p."List Price", p."IsActive", p.title)
      from raw.order_items i join raw.products p on i.product_id = p.product_id
    columns:
      order_id: [order_items.order_id, order_items.product_id, products.product_id]
      quantity: [order_items.product_id, order_items.quantity, products.product_id]
      unit_price: [order_items.product_id, order_items.unit_price, products.product_id]
      product_id: [order_items.product_id, products.product_id]
      category: [order_items.product_id, products.category, products.product_id]
      cost: [order_items.product_id, products.cost, products.product_id]
  star_exclude_replace_rename:
    sql: |
      select * exclude (item_id) replace (quantity * unit_price as quantity) rename (order_id as order_key) from raw.order_items
    columns:
      order_key: [order_items.order_id]
      product_id: [order_items.product_id]
      quantity: [order_items.quantity, order_items.unit_price]
      unit_price: [order_items.unit_price]
  columns_regex:
    sql: |
      select columns('.*_id') from raw.orders where status = 'shipped'
    columns:
      order_id: [orders.order_id, orders.status]
      user_id: [orders.status, orders.user_id]
  columns_lambda_in_cte:
    sql: |
      with keys as (select columns(lambda c: c like '%id') from raw.order_items)
      select order_id, product_id from keys
    columns:
      order_id: [order_items.order_id]
      product_id: [order_items.product_id]
  columns_in_where:
    sql: |
      select order_id from raw.orders where columns('^(amount|discount)$') > 12
    columns:
      order_id: [orders.amount, orders.discount, orders.order_id]
  cte_shadows_own_table:
    sql: |
      with orders as (select order_id, discount as amount from raw.orders where channel = 'web')
      select order_id, amount from orders
    columns:
      order_id: [orders.channel, orders.order_id]
      amount: [orders.channel, orders.discount]
  cte_column_list:
    sql: |
      with spend (customer, total) as (select user_id, sum(amount) from raw.orders group by user_id)
      select customer, total from spend
    columns:
      customer: [orders.user_id]
      total: [orders.amount, orders.user_id]
  cte_column_list_swaps_names:
    sql: |
      with swapped (discount, amount) as (select amount, discount, channel from raw.orders)
      select amount, channel from swapped
    columns:
      amount: [orders.discount]
      channel: [orders.channel]
  cte_column_list_over_star:
    sql: |
      with fx (code, since) as (select * from raw.fx_rates)
      select code, rate from fx where since < '2024-04-01'
    columns:
      code: [fx_rates.currency, fx_rates.valid_from]
      rate: [fx_rates.rate, fx_rates.valid_from]
  cte_used_twice:
    sql: |
      with o as (select * from raw.orders),
      web as (select sum(amount) as total from o where channel = 'web'),
      refunds as (select count(*) as n from o where status = 'refunded')
      select web.total, refunds.n from web, refunds
    columns:
      total: [orders.amount, orders.channel, ~orders.status]
      "n": [orders.status, ~orders.channel]
  lateral_alias_chain:
    sql: |
      select quantity * unit_price as gross, gross * 0.2 as tax, gross + tax as due, item_id from raw.order_items
    columns:
      gross: [order_items.quantity, order_items.unit_price]
      tax: [order_items.quantity, order_items.unit_price]
      due: [order_items.quantity, order_items.unit_price]
      item_id: [order_items.item_id]
  alias_in_where:
    sql: |
      select order_id, amount - coalesce(discount, 0) as net from raw.orders where net > 80
    columns:
      order_id: [orders.amount, orders.discount, orders.order_id]
      net: [orders.amount, orders.discount]
  order_by_prefers_alias:
    sql: |
      select title, "List Price" as cost from raw.products order by cost desc limit 3
    columns:
      title: [products.List Price, products.title]
      cost: [products.List Price]
  prefix_alias:
    sql: |
      select net: amount - discount, o.channel from o: raw.orders
    columns:
      net: [orders.amount, orders.discount]
      channel: [orders.channel]
  using_inner:
    sql: |
      select user_id, o.amount, u.tier from raw.orders o join raw.users u using (user_id)
    columns:
      user_id: [orders.user_id, users.user_id]
      amount: [orders.amount, orders.user_id, users.user_id]
      tier: [orders.user_id, users.tier, users.user_id]
  using_three_tables:
    sql: |
      select category, channel, sum(quantity) as units
      from raw.orders join raw.order_items using (order_id) join raw.products using (product_id)
      group by category, channel
    columns:
      category: [order_items.order_id, order_items.product_id, orders.channel, orders.order_id, products.category, products.product_id]
      channel: [order_items.order_id, order_items.product_id, orders.channel, orders.order_id, products.category, products.product_id]
      units: [order_items.order_id, order_items.product_id, order_items.quantity, orders.channel, orders.order_id, products.category, products.product_id]
  using_star:
    sql: |
      with o as (select order_id, status from raw.orders), i as (select order_id, quantity from raw.order_items)
      select * from o left join i using (order_id)
    columns:
      order_id: [order_items.order_id, orders.order_id]
      status: [order_items.order_id, orders.order_id, orders.status]
      quantity: [order_items.order_id, order_items.quantity, orders.order_id]
  natural_ctes_star:
    sql: |
      with a as (select user_id, country from raw.users), b as (select user_id, event_type from raw.events)
      select * from a natural left join b
    columns:
      user_id: [events.user_id, users.user_id]
      country: [events.user_id, users.country, users.user_id]
      event_type: [events.event_type, events.user_id, users.user_id]
  asof_left_using:
    sql: |
      with o as (select order_id, currency, ordered_at as valid_from from raw.orders)
      select order_id, rate from o asof left join raw.fx_rates using (currency, valid_from)
    columns:
      order_id: [orders.order_id, ~fx_rates.currency, ~fx_rates.valid_from, ~orders.currency, ~orders.ordered_at]
      rate: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from, orders.currency, orders.ordered_at]
  semi_join:
    sql: |
      select user_id, email from raw.users semi join raw.orders using (user_id)
    columns:
      user_id: [orders.user_id, users.user_id]
      email: [orders.user_id, users.email, users.user_id]
  semi_join_star:
    sql: |
      select * from raw.fx_rates f semi join raw.orders o on o.currency = f.currency and o.amount > 170
    columns:
      currency: [fx_rates.currency, orders.amount, orders.currency]
      valid_from: [fx_rates.currency, fx_rates.valid_from, orders.amount, orders.currency]
      rate: [fx_rates.currency, fx_rates.rate, orders.amount, orders.currency]
  left_join_unselected_side:
    sql: |
      select o.order_id, o.amount from raw.orders o left join raw.users u on u.user_id = o.user_id
    columns:
      order_id: [orders.order_id, orders.user_id, users.user_id]
      amount: [orders.amount, orders.user_id, users.user_id]
  full_join_aggregates:
    sql: |
      with o as (select user_id, sum(amount) as spend from raw.orders group by 1),
      e as (select user_id, count(*) as hits from raw.events where event_type = 'view' group by 1)
      select coalesce(o.user_id, e.user_id) as user_id, spend, hits from o full outer join e on o.user_id = e.user_id
    columns:
      user_id: [events.event_type, events.user_id, orders.user_id]
      spend: [events.event_type, events.user_id, orders.amount, orders.user_id]
      hits: [events.event_type, events.user_id, orders.user_id]
  self_join_inequality:
    sql: |
      select a.order_id, count(b.order_id) as earlier from raw.orders a
      left join raw.orders b on b.user_id = a.user_id and b.ordered_at < a.ordered_at group by a.order_id
    columns:
      order_id: [orders.order_id, ~orders.ordered_at, ~orders.user_id]
      earlier: [orders.order_id, orders.ordered_at, orders.user_id]
  parenthesised_join:
    sql: |
      select o.channel, p.category from raw.orders o
      join (raw.order_items i join raw.products p on p.product_id = i.product_id and p."IsActive") on i.order_id = o.order_id
    columns:
      channel: [order_items.order_id, order_items.product_id, orders.channel, orders.order_id, products.IsActive, products.product_id]
      category: [order_items.order_id, order_items.product_id, orders.order_id, products.IsActive, products.category, products.product_id]
  left_join_is_null:
    sql: |
      select u.email from raw.users u left join raw.orders o on o.user_id = u.user_id where o.order_id is null
    columns:
      email: [orders.order_id, orders.user_id, users.email, users.user_id]
  union_distinct_couples_columns:
    sql: |
      with pairs as (select user_id, channel as label from raw.orders union select user_id, event_type from raw.events)
      select label from pairs
    columns:
      label: [events.event_type, events.user_id, orders.channel, orders.user_id]
  union_all_by_name_ragged:
    sql: |
      with feed as (select order_id, amount from raw.orders union all by name select quantity, order_id from raw.order_items)
      select order_id, amount, quantity from feed
    columns:
      order_id: [order_items.order_id, orders.order_id]
      amount: [orders.amount]
      quantity: [order_items.quantity]
  except_right_side:
    sql: |
      select user_id from raw.users except select user_id from raw.orders where status = 'confirmed'
    columns:
      user_id: [orders.status, orders.user_id, users.user_id]
  union_all_unused_column:
    sql: |
      with feed as (select user_id, amount as v from raw.orders union all select user_id, event_id from raw.events union all select referrer_id, user_id from raw.users)
      select sum(v) as total from feed
    columns:
      total: [events.event_id, orders.amount, users.user_id]
  union_by_name_distinct:
    sql: |
      select country, tier from raw.users union by name select channel as tier, currency as country from raw.orders
    columns:
      country: [orders.channel, orders.currency, users.country, users.tier]
      tier: [orders.channel, orders.currency, users.country, users.tier]
  union_all_star_branches:
    sql: |
      with web as (select order_id, amount from raw.orders where channel = 'web'), lines as (select item_id, unit_price from raw.order_items)
      (select * from web) union all (select * from lines)
    columns:
      order_id: [order_items.item_id, orders.channel, orders.order_id]
      amount: [order_items.unit_price, orders.amount, orders.channel]
  scalar_correlated:
    sql: |
      select u.email, (select sum(o.amount) from raw.orders o where o.user_id = u.user_id and o.status <> 'refunded') as spend from raw.users u
    columns:
      email: [users.email]
      spend: [orders.amount, orders.status, orders.user_id, users.user_id]
  exists_select_star:
    sql: |
      select u.email from raw.users u where exists (select * from raw.events e where e.user_id = u.user_id and e.event_type = 'click')
    columns:
      email: [events.event_type, events.user_id, users.email, users.user_id]
  not_exists_ignores_projection:
    sql: |
      select p.title from raw.products p where not exists (select i.unit_price from raw.order_items i where i.product_id = p.product_id and i.quantity = 5)
    columns:
      title: [order_items.product_id, order_items.quantity, products.product_id, products.title]
  correlated_unqualified_outer:
    sql: |
      select title, (select count(*) from raw.order_items where unit_price > cost) as dearer_lines from raw.products
    columns:
      title: [products.title]
      dearer_lines: [order_items.unit_price, products.cost]
  any_quantifier:
    sql: |
      select title from raw.products where cost > any (select unit_price from raw.order_items where quantity = 1)
    columns:
      title: [order_items.quantity, order_items.unit_price, products.cost, products.title]
  correlated_value_from_outer_cte:
    sql: |
      with o as (select order_id, amount as paid, channel from raw.orders)
      select channel, (select sum(i.unit_price) - o.paid from raw.order_items i where i.order_id = o.order_id) as gap from o
    columns:
      channel: [orders.channel]
      gap: [order_items.order_id, order_items.unit_price, orders.amount, orders.order_id]
  count_star_filtered:
    sql: |
      select count(*) as n from raw.orders where status = 'confirmed' and ordered_at >= '2024-02-01'
    columns:
      "n": [orders.ordered_at, orders.status]
  ordered_aggregates:
    sql: |
      select user_id, string_agg(status, '>' order by ordered_at) as journey, arg_max(channel, amount) as best_channel from raw.orders group by user_id
    columns:
      user_id: [orders.user_id]
      journey: [orders.ordered_at, orders.status, orders.user_id]
      best_channel: [orders.amount, orders.channel, orders.user_id]
  count_over_grouped_cte:
    sql: |
      with per_user as (select user_id, sum(amount) as spend from raw.orders group by user_id)
      select count(*) as buyers from per_user
    columns:
      buyers: [orders.user_id]
  group_by_all:
    sql: |
      select date_trunc('month', ordered_at) as order_month, channel, sum(amount) as revenue from raw.orders group by all
    columns:
      order_month: [orders.channel, orders.ordered_at]
      channel: [orders.channel, orders.ordered_at]
      revenue: [orders.amount, orders.channel, orders.ordered_at]
  group_by_rollup:
    sql: |
      select channel, status, sum(amount) as revenue, grouping(channel) as is_total from raw.orders group by rollup (channel, status)
    columns:
      channel: [orders.channel, orders.status]
      status: [orders.channel, orders.status]
      revenue: [orders.amount, orders.channel, orders.status]
      is_total: [orders.channel, orders.status]
  group_key_not_selected:
    sql: |
      select avg(unit_price) as avg_price from raw.order_items group by product_id
    columns:
      avg_price: [order_items.product_id, order_items.unit_price]
  group_by_alias:
    sql: |
      select case when amount > 100 then 'large' else 'small' end as size_band, count(discount) as promos from raw.orders group by size_band
    columns:
      size_band: [orders.amount]
      promos: [orders.amount, orders.discount]
  having_hidden_aggregate:
    sql: |
      select user_id, count(*) as n from raw.orders group by user_id having sum(amount) > 250
    columns:
      user_id: [orders.amount, orders.user_id]
      "n": [orders.amount, orders.user_id]
  having_alias:
    sql: |
      select product_id, sum(quantity) as units, max(unit_price) as top from raw.order_items group by 1 having units > 8
    columns:
      product_id: [order_items.product_id, order_items.quantity]
      units: [order_items.product_id, order_items.quantity]
      top: [order_items.product_id, order_items.quantity, order_items.unit_price]
  qualify_latest:
    sql: |
      select order_id, status from raw.orders qualify row_number() over (partition by user_id order by ordered_at desc) = 1
    columns:
      order_id: [orders.order_id, orders.ordered_at, orders.user_id]
      status: [orders.ordered_at, orders.status, orders.user_id]
  qualify_in_star_cte:
    sql: |
      with latest as (select * from raw.events qualify occurred_at = max(occurred_at) over (partition by user_id))
      select event_type, count(*) as n from latest group by 1
    columns:
      event_type: [events.event_type, events.occurred_at, events.user_id]
      "n": [events.event_type, events.occurred_at, events.user_id]
  window_inline:
    sql: |
      select order_id, sum(amount) over (partition by user_id order by ordered_at) as running from raw.orders
    columns:
      order_id: [orders.order_id]
      running: [orders.amount, orders.ordered_at, orders.user_id]
  window_named_inherited:
    sql: |
      select item_id, sum(quantity) over w2 as cumulative, count(*) over w1 as siblings from raw.order_items
      window w1 as (partition by order_id), w2 as (w1 order by item_id)
    columns:
      item_id: [order_items.item_id]
      cumulative: [order_items.item_id, order_items.order_id, order_items.quantity]
      siblings: [order_items.order_id]
  window_over_aggregate:
    sql: |
      select channel, sum(amount) / sum(sum(amount)) over (partition by currency) as revenue_share from raw.orders group by channel, currency
    columns:
      channel: [orders.channel, orders.currency]
      revenue_share: [orders.amount, orders.channel, orders.currency]
  distinct_pair:
    sql: |
      select distinct country, tier from raw.users
    columns:
      country: [users.country, users.tier]
      tier: [users.country, users.tier]
  distinct_on:
    sql: |
      select distinct on (user_id) order_id, amount from raw.orders order by user_id, ordered_at desc
    columns:
      order_id: [orders.order_id, orders.ordered_at, orders.user_id]
      amount: [orders.amount, orders.ordered_at, orders.user_id]
  order_limit_ordinal_in_cte:
    sql: |
      with top_users as (select user_id, sum(amount), max(discount) as d from raw.orders group by 1 order by 2 desc, 1 limit 3)
      select user_id from top_users
    columns:
      user_id: [orders.amount, orders.user_id]
  order_by_all_limit:
    sql: |
      select channel, amount from raw.orders order by all limit 4
    columns:
      channel: [orders.channel, ~orders.amount]
      amount: [orders.amount, orders.channel]
  pivot_standard:
    sql: |
      select * from (select currency, channel, amount from raw.orders) pivot (sum(amount) for channel in ('web', 'app'))
    columns:
      currency: [orders.currency, ~orders.channel]
      web: [orders.amount, orders.channel, orders.currency]
      app: [orders.amount, orders.channel, orders.currency]
  pivot_statement_in_cte:
    sql: |
      with wide as (pivot raw.users on tier in ('free', 'pro') using count(email) group by country)
      select country, pro from wide
    columns:
      country: [users.country, ~users.tier]
      pro: [users.country, users.email, users.tier]
  pivot_two_aggregates:
    sql: |
      with base as (select user_id, channel, amount, discount from raw.orders)
      select user_id, web_total, app_top from base pivot (sum(amount) as total, max(discount) as top for channel in ('web', 'app'))
    columns:
      user_id: [orders.user_id, ~orders.channel]
      web_total: [orders.amount, orders.channel, orders.user_id]
      app_top: [orders.channel, orders.discount, orders.user_id]
  unpivot_statement:
    sql: |
      with tall as (unpivot raw.products on cost, "List Price" into name measure value val)
      select title, measure, val from tall
    columns:
      title: [products.List Price, products.cost, products.title]
      measure: [products.List Price, products.cost]
      val: [products.List Price, products.cost]
  unnest_in_from:
    sql: |
      select u.country, t.tag from raw.users u, unnest(u.tags) as t (tag)
    columns:
      country: [users.country, users.tags]
      tag: [users.tags]
  lateral_top_one:
    sql: |
      select u.email, last_order.amount from raw.users u,
      lateral (select amount from raw.orders o where o.user_id = u.user_id order by o.ordered_at desc limit 1) last_order
    columns:
      email: [orders.user_id, users.email, users.user_id, ~orders.ordered_at]
      amount: [orders.amount, orders.ordered_at, orders.user_id, users.user_id]
  unnest_struct:
    sql: |
      with flat as (select user_id, unnest(address) from raw.users) select user_id, city from flat
    columns:
      user_id: [users.user_id, ~users.address]
      city: [users.address]
  implicit_lateral_subquery:
    sql: |
      select o.order_id, calc.net from raw.orders o, (select o.amount - o.discount as net) calc
    columns:
      order_id: [orders.order_id]
      net: [orders.amount, orders.discount]
  lambda_transform:
    sql: |
      select list_transform(tags, lambda t: t || country) as labels, user_id from raw.users
    columns:
      labels: [users.country, users.tags]
      user_id: [users.user_id]
  list_comprehension:
    sql: |
      select [upper(tier) for tier in tags if tier <> 'churn'] as loud from raw.users
    columns:
      loud: [users.tags]
  method_chaining:
    sql: |
      select email.upper().replace('@', ' at ') as spoken, tags.len() as n from raw.users
    columns:
      spoken: [users.email]
      "n": [users.tags]
  struct_dot:
    sql: |
      select address.city, u.address.zip as zip, user_id from raw.users u
    columns:
      city: [users.address]
      zip: [users.address]
      user_id: [users.user_id]
  json_arrows:
    sql: |
      select payload ->> '$.device.os' as os, sum((payload ->> 'value')::int) as total from raw.events where event_type = 'view' group by 1
    columns:
      os: [events.event_type, events.payload]
      total: [events.event_type, events.payload]
  struct_built_then_read:
    sql: |
      with packed as (select {'paid': amount, 'via': channel} as info, order_id from raw.orders) select info.paid, order_id from packed
    columns:
      paid: [orders.amount, ~orders.channel]
      order_id: [orders.order_id]
  whole_row_reference:
    sql: |
      select to_json(f) as doc from raw.fx_rates f
    columns:
      doc: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]
  recursive_referral_depth:
    sql: |
      with recursive tree as (
        select user_id, 0 as depth from raw.users where referrer_id is null
        union all
        select u.user_id, t.depth + 1 from raw.users u join tree t on u.referrer_id = t.user_id where t.depth < 4)
      select depth, count(*) as n from tree group by 1
    columns:
      depth: [users.referrer_id, users.user_id]
      "n": [users.referrer_id, users.user_id]
  recursive_date_spine:
    sql: |
      with recursive spine (d) as (
        select min(signup_date) from raw.users
        union all
        select d + 30 from spine where d < (select max(ordered_at) from raw.orders))
      select d from spine
    columns:
      "d": [orders.ordered_at, users.signup_date]
  recursive_path:
    sql: |
      with recursive chain as (
        select user_id, country as trail, tier as root_tier, 1 as hops from raw.users where referrer_id is null
        union all
        select u.user_id, c.trail || '/' || u.email, c.root_tier, c.hops + 1 from chain c join raw.users u on u.referrer_id = c.user_id where c.hops < 3)
      select trail, root_tier from chain
    columns:
      trail: [users.country, users.email, users.referrer_id, users.user_id]
      root_tier: [users.referrer_id, users.tier, users.user_id]
  mixed_case_unquoted:
    sql: |
      WITH Paid AS (SELECT Order_ID, AMOUNT AS Gross FROM RAW.Orders WHERE Status = 'shipped') SELECT paid.ORDER_id, GROSS FROM PAID
    columns:
      order_id: [orders.order_id, orders.status]
      "Gross": [orders.amount, orders.status]
  keyword_and_dotted_aliases:
    sql: |
      with "my.cte" as (select status as "select", amount as "a.b" from raw.orders) select "select", "a.b" from "my.cte"
    columns:
      select: [orders.status]
      "a.b": [orders.amount]
  schema_qualified_columns:
    sql: |
      select raw.orders.amount, users.tier from raw.orders join raw.users on raw.orders.user_id = raw.users.user_id
    columns:
      amount: [orders.amount, orders.user_id, users.user_id]
      tier: [orders.user_id, users.tier, users.user_id]
  unused_cte:
    sql: |
      with ignored as (select user_id from raw.events where event_type = 'click'), kept as (select order_id, amount from raw.orders)
      select * from kept
    columns:
      order_id: [orders.order_id]
      amount: [orders.amount]
  order_without_limit:
    sql: |
      select order_id, amount from raw.orders order by ordered_at desc, status
    columns:
      order_id: [orders.order_id]
      amount: [orders.amount]
  unused_window_column:
    sql: |
      with ranked as (select order_id, row_number() over (partition by user_id order by ordered_at) as rn from raw.orders) select order_id from ranked
    columns:
      order_id: [orders.order_id]
  names_in_strings_and_comments:
    sql: |
      select 'amount' as label, /* discount */ order_id as status from raw.orders -- where channel = 'web'
    columns:
      label: []
      status: [orders.order_id]
  unused_named_window:
    sql: |
      select order_id, count(*) over by_user as n from raw.orders window by_user as (partition by user_id), by_channel as (partition by channel)
    columns:
      order_id: [orders.order_id]
      "n": [orders.user_id]
  mart_customer_value:
    sql: |
      with users as (select * from raw.users where not is_test),
      orders as (select * from raw.orders),
      totals as (
        select user_id, min(ordered_at) as first_order, sum(amount) as spend, count(discount) as promos
        from orders where status not in ('cancelled', 'refunded') group by 1),
      final as (
        select users.user_id, users.address.city as city, date_diff('day', users.signup_date, totals.first_order::date) as days_to_buy, coalesce(totals.spend, 0) as spend
        from users left join totals on totals.user_id = users.user_id)
      select * from final
    columns:
      user_id: [users.is_test, users.user_id, ~orders.status, ~orders.user_id]
      city: [users.address, users.is_test, ~orders.status, ~orders.user_id, ~users.user_id]
      days_to_buy: [orders.ordered_at, orders.status, orders.user_id, users.is_test, users.signup_date, users.user_id]
      spend: [orders.amount, orders.status, orders.user_id, users.is_test, users.user_id]
  mart_values_lookup:
    sql: |
      with fees (channel, pct) as (values ('web', 2), ('app', 3))
      select o.order_id, o.amount * fees.pct / 100 as fee, fees.pct from raw.orders o join fees on fees.channel = o.channel
    columns:
      order_id: [orders.channel, orders.order_id]
      fee: [orders.amount, orders.channel]
      pct: [orders.channel]
  sf_flatten_array:
    dialect: snowflake
    sql: |
      select u.user_id, f.value::string as tag from raw.users u, lateral flatten(input => u.tags) f
    columns:
      user_id: [users.tags, users.user_id]
      tag: [users.tags]
  sf_colon_path:
    dialect: snowflake
    sql: |
      select payload:device.os::string as os, sum(payload:value::int) as total from raw.events where event_type = 'view' group by 1
    columns:
      os: [events.event_type, events.payload]
      total: [events.event_type, events.payload]
  sf_aliases_differ_by_case:
    dialect: snowflake
    sql: |
      with t as (select amount as "val", discount as val from raw.orders) select "val" as lower_one, val as upper_one from t
    columns:
      lower_one: [orders.amount]
      upper_one: [orders.discount]
  sf_exclude_rename_qualify:
    dialect: snowflake
    sql: |
      select * exclude valid_from rename rate as latest_rate from raw.fx_rates qualify row_number() over (partition by currency order by valid_from desc) = 1
    columns:
      currency: [fx_rates.currency, ~fx_rates.valid_from]
      latest_rate: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]
  sf_pivot_alias_list:
    dialect: snowflake
    sql: |
      select * from (select currency, channel, amount from raw.orders) pivot (sum(amount) for channel in ('web', 'app')) as p (code, web_total, app_total)
    columns:
      code: [orders.currency, ~orders.channel]
      web_total: [orders.amount, orders.channel, orders.currency]
      app_total: [orders.amount, orders.channel, orders.currency]
  sf_object_construct_star:
    dialect: snowflake
    sql: |
      select object_construct(*) as doc from raw.fx_rates
    columns:
      doc: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]
  bq_except_replace:
    dialect: bigquery
    sql: |
      select * except (item_id, product_id) replace (unit_price * quantity as unit_price) from `raw.order_items`
    columns:
      order_id: [order_items.order_id]
      quantity: [order_items.quantity]
      unit_price: [order_items.quantity, order_items.unit_price]
  bq_unnest_with_offset:
    dialect: bigquery
    sql: |
      select u.user_id, tag, pos from raw.users u, unnest(u.tags) as tag with offset as pos
    columns:
      user_id: [users.tags, users.user_id]
      tag: [users.tags]
      pos: [users.tags]
  bq_array_agg_latest_row:
    dialect: bigquery
    sql: |
      with latest as (select array_agg(o order by o.ordered_at desc limit 1)[offset(0)] as rec from raw.orders o group by o.user_id)
      select rec.status, rec.amount from latest
    columns:
      status: [orders.ordered_at, orders.status, orders.user_id, ~orders.amount, ~orders.channel, ~orders.currency, ~orders.discount, ~orders.order_id]
      amount: [orders.amount, orders.ordered_at, orders.user_id, ~orders.channel, ~orders.currency, ~orders.discount, ~orders.order_id, ~orders.status]
  bq_implicit_unnest:
    dialect: bigquery
    sql: |
      select u.country, tag from raw.users as u, u.tags as tag
    columns:
      country: [users.country, users.tags]
      tag: [users.tags]
  bq_json_date_trunc:
    dialect: bigquery
    sql: |
      select date_trunc(date(occurred_at), month) as month, count(distinct json_value(payload, '$.page')) as pages from raw.events group by month
    columns:
      month: [events.occurred_at]
      pages: [events.occurred_at, events.payload]
  pg_distinct_on:
    dialect: postgres
    sql: |
      select distinct on (e.user_id) e.payload #>> '{device,os}' as os, e.event_type from raw.events e order by e.user_id, e.occurred_at desc
    columns:
      os: [events.occurred_at, events.payload, events.user_id]
      event_type: [events.event_type, events.occurred_at, events.user_id]
  pg_json_array_elements:
    dialect: postgres
    sql: |
      select e.event_type, s.sku from raw.events e, json_array_elements_text(e.payload -> 'skus') as s (sku)
    columns:
      event_type: [events.event_type, events.payload]
      sku: [events.payload]
  pg_composite_and_any:
    dialect: postgres
    sql: |
      select (u.address).city as city, u.Email from raw.users u where 'beta' = any (u.tags)
    columns:
      city: [users.address, users.tags]
      email: [users.email, users.tags]
  pg_left_lateral_aggregate:
    dialect: postgres
    sql: |
      select u.email, s.spend from raw.users u left join lateral (select sum(amount) as spend, max(discount) as top from raw.orders o where o.user_id = u.user_id) s on true
    columns:
      email: [users.email, ~orders.user_id, ~users.user_id]
      spend: [orders.amount, orders.user_id, users.user_id]
  spark_lateral_view_explode:
    dialect: spark
    sql: |
      select user_id, tag from raw.users lateral view explode(tags) t as tag
    columns:
      user_id: [users.tags, users.user_id]
      tag: [users.tags]
  spark_posexplode:
    dialect: spark
    sql: |
      with u as (select * from raw.users) select country, pos, tag from u lateral view posexplode(tags) t as pos, tag where not is_test
    columns:
      country: [users.country, users.is_test, users.tags]
      pos: [users.is_test, users.tags]
      tag: [users.is_test, users.tags]
  spark_higher_order:
    dialect: spark
    sql: |
      select transform(tags, x -> concat(x, country)) as labels, exists(tags, tier -> tier = 'vip') as is_vip from raw.users
    columns:
      labels: [users.country, users.tags]
      is_vip: [users.tags]
  spark_with_rollup_cluster:
    dialect: spark
    sql: |
      select channel, sum(amount) as revenue from raw.orders group by channel, currency with rollup distribute by channel sort by revenue
    columns:
      channel: [orders.channel, orders.currency]
      revenue: [orders.amount, orders.channel, orders.currency]
  intersect_all:
    sql: |
      select user_id from raw.orders intersect all select user_id from raw.events where event_type = 'view'
    columns:
      user_id: [events.event_type, events.user_id, orders.user_id]
  union_order_limit:
    sql: |
      select order_id, amount from raw.orders union all select item_id, unit_price from raw.order_items order by amount desc, 1 limit 5
    columns:
      order_id: [order_items.unit_price, orders.amount, orders.order_id, ~order_items.item_id]
      amount: [order_items.unit_price, orders.amount, ~order_items.item_id, ~orders.order_id]
  grouping_sets:
    sql: |
      select channel, sum(amount) as s from raw.orders group by grouping sets ((channel, status), (currency), ())
    columns:
      channel: [orders.channel, orders.currency, orders.status]
      "s": [orders.amount, orders.channel, orders.currency, orders.status]
  group_all_lateral_aggregate:
    sql: |
      select channel, sum(amount) as s, s * 2 as d, count(discount) as n from raw.orders group by all
    columns:
      channel: [orders.channel]
      "s": [orders.amount, orders.channel]
      "d": [orders.amount, orders.channel]
      "n": [orders.channel, orders.discount]
  group_all_rare_aggregates:
    sql: |
      select channel, histogram(discount) as p, bit_xor(order_id) as s, entropy(status) > 1.2 as m from raw.orders group by all
    columns:
      channel: [orders.channel]
      "p": [orders.channel, orders.discount]
      "s": [orders.channel, orders.order_id]
      "m": [orders.channel, orders.status]
  columns_aggregate:
    sql: |
      select max(columns('amount|discount')) from raw.orders
    columns:
      amount: [orders.amount]
      discount: [orders.discount]
  columns_renamed:
    sql: |
      select columns('(.*)_id') as '\1' from raw.orders
    columns:
      order: [orders.order_id]
      user: [orders.user_id]
  columns_unpacked:
    sql: |
      select coalesce(*columns(['discount', 'amount'])) as v from raw.orders
    columns:
      "v": [orders.amount, ~orders.discount]
  star_like:
    sql: |
      select * like '%_id' from raw.order_items
    columns:
      item_id: [order_items.item_id]
      order_id: [order_items.order_id]
      product_id: [order_items.product_id]
  full_using:
    sql: |
      select user_id from raw.orders full join raw.events using (user_id)
    columns:
      user_id: [events.user_id, orders.user_id]
  anti_join:
    sql: |
      select email from raw.users u anti join raw.orders o on o.user_id = u.user_id and o.amount > 150
    columns:
      email: [orders.amount, orders.user_id, users.email, users.user_id]
  nested_cte_shadow:
    sql: |
      with t as (select amount as v from raw.orders) select v from (with t as (select cost as v from raw.products) select * from t)
    columns:
      "v": [products.cost]
  subquery_column_list:
    sql: |
      select b from (select amount, discount from raw.orders) s (a, b)
    columns:
      "b": [orders.discount]
  in_tuple:
    sql: |
      select order_id from raw.orders where (user_id, currency) in (select user_id, 'EUR' from raw.events where event_type = 'view')
    columns:
      order_id: [events.event_type, events.user_id, orders.currency, orders.order_id, orders.user_id]
  array_subquery:
    sql: |
      select array(select title from raw.products order by cost, product_id) as titles
    columns:
      titles: [products.cost, products.product_id, products.title]
  sorted_then_limited:
    sql: |
      select title from (select * from raw.products order by cost desc, product_id) limit 2
    columns:
      title: [products.cost, products.product_id, products.title]
  filter_clause:
    sql: |
      select sum(amount) filter (where status = 'shipped') as s, percentile_cont(0.5) within group (order by discount) as p from raw.orders
    columns:
      "s": [orders.amount, orders.status]
      "p": [orders.discount]
  unpivot_suffix:
    sql: |
      select order_id, k, v from (select order_id, amount, discount from raw.orders) unpivot (v for k in (amount, discount))
    columns:
      order_id: [orders.amount, orders.discount, orders.order_id]
      "k": [orders.amount, orders.discount]
      "v": [orders.amount, orders.discount]
  unpivot_columns:
    sql: |
      unpivot (select order_id, amount, discount from raw.orders) on columns(* exclude (order_id))
    columns:
      order_id: [orders.amount, orders.discount, orders.order_id]
      name: [orders.amount, orders.discount]
      value: [orders.amount, orders.discount]
  unnest_in_select:
    sql: |
      select user_id, unnest(tags) as tag from raw.users
    columns:
      user_id: [users.tags, users.user_id]
      tag: [users.tags]
  series_lateral:
    sql: |
      select item_id, n from raw.order_items, generate_series(1, quantity) g (n)
    columns:
      item_id: [order_items.item_id, order_items.quantity]
      "n": [order_items.quantity]
  struct_star:
    sql: |
      select address.* from raw.users
    columns:
      city: [users.address]
      zip: [users.address]
  qualified_method:
    sql: |
      select u.email.upper() as loud from raw.users u
    columns:
      loud: [users.email]
  lambda_field:
    sql: |
      select list_transform([address], lambda a: a.city || tier) as v from raw.users
    columns:
      "v": [users.address, users.tier]
  alias_hides_column:
    sql: |
      select discount as amount, amount as gross from raw.orders where amount > 50
    columns:
      amount: [orders.amount, orders.discount]
      gross: [orders.amount]
  qualify_alias:
    sql: |
      select order_id, row_number() over (partition by user_id order by ordered_at) as rn from raw.orders qualify rn = 1
    columns:
      order_id: [orders.order_id, orders.ordered_at, orders.user_id]
      rn: [orders.user_id, ~orders.ordered_at]
  duplicate_names:
    sql: |
      select * from (select o.user_id, e.user_id from raw.orders o join raw.events e on e.event_id = o.order_id)
    columns:
      user_id: [events.event_id, orders.order_id, orders.user_id]
      user_id_1: [events.event_id, events.user_id, orders.order_id]
  join_alias:
    sql: |
      select j.title from (raw.order_items join raw.products using (product_id)) j
    columns:
      title: [order_items.product_id, products.product_id, products.title]
  positional_reference:
    sql: |
      select #4 as v from raw.orders
    columns:
      "v": [orders.amount]
  count_distinct_rows:
    sql: |
      select count(*) as n from (select distinct * from raw.fx_rates)
    columns:
      "n": [~fx_rates.currency, ~fx_rates.valid_from, ~fx_rates.rate]
  table_function_options:
    sql: select code from read_csv('codes.csv', header = true)
    columns:
      code: []

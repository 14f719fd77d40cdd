# More cases for test_dependencies.py, written like those of dependencies.yml and over its schemas.
# Plain names were proved by changing data in DuckDB, with a stand-in query for other dialects.
# A name after `~` is one that the resolver lists and that no such change confirmed.
star_two_levels:
  sql: |
    select t.* from (select x.*, rate * 2 as dbl from (select * from raw.fx_rates) x) t
  columns: {currency: [fx_rates.currency], valid_from: [fx_rates.valid_from], rate: [fx_rates.rate], dbl: [fx_rates.rate]}
star_dup_names:
  sql: |
    select user_id_1 as b from (select o.user_id, u.referrer_id as user_id from raw.orders o, raw.users u)
  columns: {b: [users.referrer_id]}
from_only:
  sql: |
    from raw.fx_rates
  columns: {currency: [fx_rates.currency], valid_from: [fx_rates.valid_from], rate: [fx_rates.rate]}
struct_star_again:
  sql: |
    select address.* from raw.users
  columns: {city: [users.address], zip: [users.address]}
struct_star_exclude:
  sql: |
    select address.* exclude (zip) from raw.users
  columns: {city: [users.address]}
built_struct_star:
  sql: |
    with t as (select {'a': amount, 'b': channel} as s from raw.orders) select s.* from t
  columns: {a: [orders.amount], b: [orders.channel]}
built_struct_unnest:
  sql: |
    with t as (select struct_pack(a := amount, b := channel) as s from raw.orders) select unnest(s) from t
  columns: {a: [orders.amount], b: [orders.channel]}
unnest_literal_struct:
  sql: |
    select unnest({'a': amount, 'b': channel}) from raw.orders
  columns: {a: [orders.amount], b: [orders.channel]}
row_star:
  sql: |
    with t as (select f as r from raw.fx_rates f) select r.* from t
  columns: {currency: [fx_rates.currency], valid_from: [fx_rates.valid_from], rate: [fx_rates.rate]}
row_field:
  sql: |
    with t as (select f as r from raw.fx_rates f) select r.rate from t
  columns: {rate: [fx_rates.rate]}
row_unnest:
  sql: |
    select unnest(f) from raw.fx_rates f
  columns: {currency: [fx_rates.currency], valid_from: [fx_rates.valid_from], rate: [fx_rates.rate]}
struct_cast_star:
  sql: |
    with t as (select row(amount, channel)::struct(a int, b text) as s from raw.orders) select s.* from t
  columns: {a: [orders.amount, ~orders.channel], b: [orders.channel, ~orders.amount]}
struct_bracket:
  sql: |
    select address['city'] as c, struct_extract(address, 'zip') as z from raw.users
  columns: {c: [users.address], z: [users.address]}
unnest_recursive:
  sql: |
    select unnest([{'a': amount, 'b': discount}], recursive := true) from raw.orders
  columns: {a: [orders.amount, ~orders.discount], b: [orders.discount, ~orders.amount]}
list_of_structs:
  sql: |
    select x.a from raw.orders, unnest([{'a': amount, 'b': discount}]) t(x)
  columns: {a: [orders.amount, ~orders.discount]}
replace_swap:
  sql: |
    select * replace (quantity as item_id, item_id as quantity) from raw.order_items
  columns: {item_id: [order_items.quantity], order_id: [order_items.order_id], product_id: [order_items.product_id], quantity: [order_items.item_id], unit_price: [order_items.unit_price]}
rename_swap:
  sql: |
    select * rename (quantity as item_id, item_id as quantity) from raw.order_items
  columns: {quantity: [order_items.item_id], order_id: [order_items.order_id], product_id: [order_items.product_id], item_id: [order_items.quantity], unit_price: [order_items.unit_price]}
star_like_again:
  sql: |
    select * like '%_id' from raw.order_items
  columns: {item_id: [order_items.item_id], order_id: [order_items.order_id], product_id: [order_items.product_id]}
star_glob:
  sql: |
    select * glob '*_id' from raw.order_items
  columns: {item_id: [order_items.item_id], order_id: [order_items.order_id], product_id: [order_items.product_id]}
star_not_similar:
  sql: |
    select * not similar to '.*_id' from raw.order_items
  columns: {quantity: [order_items.quantity], unit_price: [order_items.unit_price]}
columns_agg:
  sql: |
    select max(columns(* exclude (currency))) from raw.fx_rates
  columns: {valid_from: [fx_rates.valid_from], rate: [fx_rates.rate]}
columns_rename:
  sql: |
    select columns('(.*)_id') as '\1' from raw.order_items
  columns: {item: [order_items.item_id], order: [order_items.order_id], product: [order_items.product_id]}
columns_alias_quoted:
  sql: |
    select min(columns('(.*)_id')) as "min_\1" from raw.order_items
  columns: {min_item: [order_items.item_id], min_order: [order_items.order_id], min_product: [order_items.product_id]}
columns_unpack:
  sql: |
    select coalesce(*columns(['discount', 'amount'])) as v from raw.orders
  columns: {v: [orders.amount, ~orders.discount]}
columns_unpack_fn:
  sql: |
    select greatest(unpack(columns('amount|discount'))) as v from raw.orders
  columns: {v: [orders.amount, orders.discount]}
columns_expr:
  sql: |
    select columns('amount|discount') + order_id from raw.orders
  columns: {amount: [orders.amount, orders.order_id], discount: [orders.discount, orders.order_id]}
columns_qualified:
  sql: |
    select columns(f.*) from raw.fx_rates f join raw.orders o on o.currency = f.currency
  columns: {currency: [fx_rates.currency, orders.currency], valid_from: [fx_rates.currency, fx_rates.valid_from, orders.currency], rate: [fx_rates.currency, fx_rates.rate, orders.currency]}
columns_order_by:
  sql: |
    select title from raw.products order by columns('cost|product_id') limit 3
  columns: {title: [products.product_id, products.title, ~products.cost]}
columns_lambda_fn:
  sql: |
    select columns(lambda c: lower(c) like 'is%') from raw.products
  columns: {IsActive: [products.IsActive]}
columns_lambda_len:
  sql: |
    select columns(lambda c: length(c) < 5) from raw.products
  columns: {cost: [products.cost]}
columns_lambda_suffix:
  sql: |
    select columns(lambda c: c.ends_with('_id')) from raw.order_items
  columns: {item_id: [order_items.item_id], order_id: [order_items.order_id], product_id: [order_items.product_id]}
columns_group_all:
  sql: |
    select columns('channel|status'), count(*) as n from raw.orders group by all
  columns: {status: [orders.channel, orders.status], channel: [orders.channel, orders.status], n: [orders.channel, orders.status]}
columns_distinct_on:
  sql: |
    select distinct on (columns('user_id')) amount from raw.orders order by user_id, ordered_at
  columns: {amount: [orders.amount, orders.ordered_at, orders.user_id]}
columns_replace:
  sql: |
    select columns(* replace (rate * 2 as rate)) from raw.fx_rates
  columns: {currency: [fx_rates.currency], valid_from: [fx_rates.valid_from], rate: [fx_rates.rate]}
cte_nested_shadow:
  sql: |
    with a as (select amount as v from raw.orders) select v from (with a as (select cost as v from raw.products) select v from a)
  columns: {v: [products.cost]}
cte_inner_reads_outer:
  sql: |
    with a as (select amount as v, discount as d from raw.orders), b as (with a as (select d as v from a) select v from a) select v from b
  columns: {v: [orders.discount]}
cte_named_like_table:
  sql: |
    with orders as (select cost as amount from raw.products) select amount from raw.orders
  columns: {amount: [orders.amount]}
cte_materialized:
  sql: |
    with a as materialized (select amount, status from raw.orders) select amount from a
  columns: {amount: [orders.amount]}
cte_in_subquery:
  sql: |
    select title, (with a as (select max(unit_price) m from raw.order_items) select m from a) as top from raw.products
  columns: {title: [products.title], top: [order_items.unit_price]}
table_alias_columns:
  sql: |
    select b from raw.fx_rates t(a, b)
  columns: {b: [fx_rates.valid_from]}
alias_column_wins:
  sql: |
    select discount as amount, amount + 1 as x from raw.orders
  columns: {amount: [orders.discount], x: [orders.amount]}
alias_where_column_wins:
  sql: |
    select discount as amount from raw.orders where amount > 50
  columns: {amount: [orders.amount, orders.discount]}
alias_group_column_wins:
  sql: |
    select max(status) as channel from raw.orders group by channel
  columns: {channel: [orders.channel, orders.status]}
alias_having_clash:
  sql: |
    select user_id, sum(discount) as amount from raw.orders group by 1 having amount > 20
  columns: {user_id: [orders.discount, orders.user_id], amount: [orders.discount, orders.user_id]}
alias_having_group_clash:
  sql: |
    select max(status) as channel from raw.orders group by channel having channel > 'b'
  columns: {channel: [orders.channel, orders.status]}
alias_having_key_clash:
  sql: |
    select count(*) as n from (select max(discount) as user_id from raw.orders group by user_id having user_id > 5)
  columns: {n: [orders.user_id]}
alias_qualify:
  sql: |
    select order_id, row_number() over (partition by user_id order by ordered_at) rn from raw.orders qualify rn = 1
  columns: {order_id: [orders.order_id, orders.ordered_at, orders.user_id], rn: [orders.user_id, ~orders.ordered_at]}
alias_qualify_clash:
  sql: |
    select order_id, rank() over (order by ordered_at) as amount from raw.orders qualify amount < 50
  columns: {order_id: [orders.amount, orders.order_id], amount: [orders.amount, orders.ordered_at]}
alias_in_window:
  sql: |
    select amount * 2 as d, sum(d) over (partition by channel) as s from raw.orders
  columns: {d: [orders.amount], s: [orders.amount, orders.channel]}
alias_order_expr:
  sql: |
    select title, "List Price" as cost from raw.products order by cost + 0 desc, title limit 3
  columns: {title: [products.cost, products.title], cost: [products.List Price, products.cost, products.title]}
alias_order_paren:
  sql: |
    select title, "List Price" as cost from raw.products order by (cost) desc, title limit 3
  columns: {title: [products.List Price, products.title], cost: [products.List Price, ~products.title]}
alias_order_collate:
  sql: |
    select title as category from raw.products order by category collate nocase limit 3
  columns: {category: [products.title]}
alias_in_subquery:
  sql: |
    select cost * 2 as c2, (select count(*) from raw.order_items where unit_price > c2) as n from raw.products
  columns: {c2: [products.cost], n: [order_items.unit_price, products.cost]}
alias_named_like_table:
  sql: |
    select amount as o, o.discount from raw.orders o
  columns: {o: [orders.amount], discount: [orders.discount]}
positional_ref:
  sql: |
    select #2 as x from raw.fx_rates
  columns: {x: [fx_rates.valid_from]}
using_full:
  sql: |
    select user_id from raw.orders full join raw.users using (user_id)
  columns: {user_id: [orders.user_id, users.user_id]}
using_right:
  sql: |
    select user_id from raw.orders right join raw.events using (user_id)
  columns: {user_id: [events.user_id, orders.user_id]}
natural_full:
  sql: |
    select * from (select user_id, tier from raw.users) natural full join (select user_id, channel from raw.orders)
  columns: {user_id: [orders.user_id, users.user_id], tier: [orders.user_id, users.tier, users.user_id], channel: [orders.channel, orders.user_id, users.user_id]}
anti_join_again:
  sql: |
    select email from raw.users u anti join raw.orders o on o.user_id = u.user_id and o.amount > 100
  columns: {email: [orders.amount, orders.user_id, users.email, users.user_id]}
asof_on:
  sql: |
    select o.amount * f.rate as usd from raw.orders o asof join raw.fx_rates f on o.currency = f.currency and o.ordered_at >= f.valid_from
  columns: {usd: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from, orders.amount, orders.currency, orders.ordered_at]}
positional_join:
  sql: |
    select a, b from (select amount a from raw.orders order by order_id) positional join (select cost b from raw.products order by product_id)
  columns: {a: [orders.amount, ~orders.order_id, ~products.product_id], b: [products.cost, ~orders.order_id, ~products.product_id]}
positional_pairs:
  sql: |
    select a + b as c from (select amount a from raw.orders order by ordered_at) positional join (select cost b from raw.products order by title)
  columns: {c: [orders.amount, orders.ordered_at, products.cost, products.title]}
cross_join:
  sql: |
    select title, rate from raw.products cross join raw.fx_rates
  columns: {title: [products.title], rate: [fx_rates.rate]}
comma_join:
  sql: |
    select title from raw.products p, raw.order_items i where p.product_id = i.product_id
  columns: {title: [order_items.product_id, products.product_id, products.title]}
left_join_grouped:
  sql: |
    select o.amount from raw.orders o left join (select user_id, count(*) n from raw.events where event_type = 'view' group by 1) e on e.user_id = o.user_id
  columns: {amount: [orders.amount, ~events.event_type, ~events.user_id, ~orders.user_id]}
intersect_all_again:
  sql: |
    select user_id from raw.orders intersect all select user_id from raw.events
  columns: {user_id: [events.user_id, orders.user_id]}
except_two:
  sql: |
    select a from (select user_id a, channel b from raw.orders except select user_id, event_type from raw.events)
  columns: {a: [orders.channel, orders.user_id, ~events.event_type, ~events.user_id]}
setop_precedence:
  sql: |
    select user_id from raw.users union all select order_id from raw.orders intersect select order_id from raw.order_items
  columns: {user_id: [order_items.order_id, orders.order_id, users.user_id]}
union_limit:
  sql: |
    select amount v, order_id k from raw.orders union all select cost, product_id from raw.products order by v, k limit 5
  columns: {v: [orders.amount, products.cost, ~orders.order_id, ~products.product_id], k: [orders.amount, orders.order_id, products.cost, products.product_id]}
union_order_right_name:
  sql: |
    select order_id as k from raw.orders union all select product_id as j from raw.products order by j limit 5
  columns: {k: [orders.order_id, products.product_id]}
union_order_qualified:
  sql: |
    select order_id as k from raw.orders union all select product_id from raw.products order by order_id limit 5
  columns: {k: [orders.order_id, products.product_id]}
union_branch_limit:
  sql: |
    (select amount v from raw.orders order by ordered_at limit 3) union all select cost from raw.products
  columns: {v: [orders.amount, orders.ordered_at, products.cost]}
union_constant_tag:
  sql: |
    select 'o' as src, amount from raw.orders where status = 'shipped' union all select 'p', cost from raw.products
  columns: {src: [orders.status], amount: [orders.amount, orders.status, products.cost]}
in_tuple_again:
  sql: |
    select title from raw.products where (product_id, 1) in (select product_id, quantity from raw.order_items)
  columns: {title: [order_items.product_id, order_items.quantity, products.product_id, products.title]}
in_select_list:
  sql: |
    select title, product_id in (select product_id from raw.order_items where quantity = 5) as big from raw.products
  columns: {title: [products.title], big: [order_items.product_id, order_items.quantity, products.product_id]}
exists_union:
  sql: |
    select title from raw.products p where exists (select unit_price from raw.order_items where product_id = p.product_id and quantity = 5 union all select amount from raw.orders where order_id = p.product_id + 100)
  columns: {title: [order_items.product_id, order_items.quantity, products.product_id, products.title, ~orders.order_id]}
exists_distinct:
  sql: |
    select title from raw.products p where exists (select distinct unit_price from raw.order_items where product_id = p.product_id and quantity = 5)
  columns: {title: [order_items.product_id, order_items.quantity, products.product_id, products.title]}
exists_order_limit:
  sql: |
    select title from raw.products p where exists (select 1 from raw.order_items where product_id = p.product_id and quantity = 5 order by unit_price limit 1)
  columns: {title: [order_items.product_id, order_items.quantity, products.product_id, products.title]}
exists_parens:
  sql: |
    select title from raw.products p where exists ((select unit_price from raw.order_items where product_id = p.product_id and quantity = 5))
  columns: {title: [order_items.product_id, order_items.quantity, products.product_id, products.title]}
two_level_correlation:
  sql: |
    select email from raw.users u where exists (select 1 from raw.orders o where o.user_id = u.user_id and exists (select 1 from raw.order_items i where i.order_id = o.order_id and i.quantity > length(u.tier)))
  columns: {email: [order_items.order_id, order_items.quantity, orders.order_id, orders.user_id, users.email, users.tier, users.user_id]}
scalar_top:
  sql: |
    select email, (select amount from raw.orders o where o.user_id = u.user_id order by ordered_at limit 1) a from raw.users u
  columns: {email: [users.email], a: [orders.amount, orders.ordered_at, orders.user_id, users.user_id]}
array_subquery_again:
  sql: |
    select email, array(select amount from raw.orders o where o.user_id = u.user_id order by ordered_at) a from raw.users u
  columns: {email: [users.email], a: [orders.amount, orders.ordered_at, orders.user_id, users.user_id]}
limit_subquery:
  sql: |
    select title from raw.products order by title limit (select max(quantity) from raw.order_items)
  columns: {title: [order_items.quantity, products.title]}
agg_filter:
  sql: |
    select sum(amount) filter (where status = 'shipped') a, count(*) b from raw.orders
  columns: {a: [orders.amount, orders.status], b: []}
agg_within:
  sql: |
    select percentile_cont(0.5) within group (order by amount) m, mode() within group (order by order_id) k from raw.orders
  columns: {m: [orders.amount], k: [orders.order_id]}
count_over_scalar_agg:
  sql: |
    select count(*) n from (select sum(amount) from raw.orders where status = 'shipped')
  columns: {n: [~orders.status]}
const_beside_agg:
  sql: |
    select 'all' as label, sum(amount) s from raw.orders where status = 'shipped'
  columns: {label: [~orders.status], s: [orders.amount, orders.status]}
scalar_cte_cross:
  sql: |
    with t as (select sum(amount) s from raw.orders where status = 'shipped') select title, cost / s as r from raw.products, t
  columns: {title: [products.title, ~orders.status], r: [orders.amount, orders.status, products.cost]}
count_alias_star:
  sql: |
    select count(f.*) n from raw.fx_rates f
  columns: {n: [~fx_rates.currency, ~fx_rates.rate, ~fx_rates.valid_from]}
list_from_sorted:
  sql: |
    select list(amount) l from (select * from raw.orders order by ordered_at)
  columns: {l: [orders.amount, orders.ordered_at]}
first_from_sorted_cte:
  sql: |
    with s as (select * from raw.orders order by ordered_at) select user_id, first(amount) a, sum(discount) d from s group by 1
  columns: {user_id: [orders.user_id], a: [orders.amount, orders.ordered_at, orders.user_id], d: [orders.discount, orders.user_id]}
rownum_from_sorted:
  sql: |
    select order_id * row_number() over () as x from (select * from raw.orders order by ordered_at)
  columns: {x: [orders.order_id, orders.ordered_at]}
limit_over_sorted_cte:
  sql: |
    with s as (select * from raw.orders order by ordered_at) select amount from s limit 3
  columns: {amount: [orders.amount, orders.ordered_at]}
grouping_sets_again:
  sql: |
    select channel, status, count(*) n from raw.orders group by grouping sets ((channel), (status, currency), ())
  columns: {channel: [orders.channel, orders.currency, orders.status], status: [orders.channel, orders.currency, orders.status], n: [orders.channel, orders.currency, orders.status]}
cube_keys:
  sql: |
    select sum(amount) s from raw.orders group by cube (channel, 'x' || status)
  columns: {s: [orders.amount, orders.channel, orders.status]}
group_all_unused:
  sql: |
    select n from (select channel, geomean(amount) g, count(*) n from raw.orders group by all)
  columns: {n: [orders.channel]}
group_all_list:
  sql: |
    select n from (select channel, list(status) g, regr_count(amount, discount) r, quantile_cont(amount, .5) q, bool_and(discount > 1) b, count(*) n, arg_min(currency, order_id) z, approx_top_k(user_id, 2) k, kurtosis_pop(amount) kp, argmax(status, amount) am, listagg(status) la, sum_no_overflow_x from (select *, 1 sum_no_overflow_x from raw.orders) group by all)
  columns: {n: [orders.channel]}
having_no_group:
  sql: |
    select count(*) n from raw.orders having max(amount) > 100
  columns: {n: [orders.amount]}
window_frame:
  sql: |
    select sum(amount) over (order by order_id rows between user_id preceding and current row) s from raw.orders
  columns: {s: [orders.amount, orders.order_id, orders.user_id]}
window_lag_default:
  sql: |
    select lag(amount, 1, discount) over (order by ordered_at) l, order_id from raw.orders
  columns: {l: [orders.amount, orders.discount, orders.ordered_at], order_id: [orders.order_id]}
window_filter:
  sql: |
    select count(*) filter (where status = 'shipped') over (partition by channel) n from raw.orders
  columns: {n: [orders.channel, orders.status]}
window_ignore_nulls:
  sql: |
    select last_value(discount ignore nulls) over (order by ordered_at) l from raw.orders
  columns: {l: [orders.discount, orders.ordered_at]}
window_arg_order:
  sql: |
    select first_value(amount order by ordered_at) over (partition by channel) l from raw.orders
  columns: {l: [orders.amount, orders.channel, orders.ordered_at]}
window_named_qualify:
  sql: |
    select order_id from raw.orders window w as (partition by user_id order by ordered_at) qualify row_number() over w = 1
  columns: {order_id: [orders.order_id, orders.ordered_at, orders.user_id]}
distinct_subset:
  sql: |
    select channel from (select distinct channel, status from raw.orders)
  columns: {channel: [orders.channel, orders.status]}
distinct_on_ordinal:
  sql: |
    select distinct on (1) channel, amount from raw.orders order by 1, ordered_at
  columns: {channel: [orders.channel, ~orders.ordered_at], amount: [orders.amount, orders.channel, orders.ordered_at]}
offset_only:
  sql: |
    select amount from raw.orders order by ordered_at offset 3
  columns: {amount: [orders.amount, orders.ordered_at]}
fetch_first:
  sql: |
    select amount from raw.orders order by ordered_at fetch first 3 rows only
  columns: {amount: [orders.amount, orders.ordered_at]}
limit_percent:
  sql: |
    select amount from raw.orders order by ordered_at limit 20%
  columns: {amount: [orders.amount, orders.ordered_at]}
pivot_dynamic:
  sql: |
    select currency, web from (pivot raw.orders on channel using sum(amount) group by currency)
  columns: {currency: [orders.currency], web: [orders.amount, orders.channel, orders.currency]}
pivot_implicit_group:
  sql: |
    pivot (select currency, channel, amount from raw.orders) on channel in ('web', 'app') using sum(amount)
  columns: {currency: [orders.currency], web: [orders.amount, orders.channel, orders.currency], app: [orders.amount, orders.channel, orders.currency]}
pivot_alias_one:
  sql: |
    pivot raw.orders on channel in ('web', 'app') using sum(amount) as t group by currency
  columns: {currency: [orders.currency], web_t: [orders.amount, orders.channel, orders.currency], app_t: [orders.amount, orders.channel, orders.currency]}
pivot_two_axes:
  sql: |
    pivot raw.orders on channel in ('web'), currency in ('USD', 'EUR') using sum(amount) group by status
  columns: {status: [orders.status], web_USD: [orders.amount, orders.channel, orders.currency, orders.status], web_EUR: [orders.amount, orders.channel, orders.currency, orders.status]}
pivot_std_group:
  sql: |
    select * from raw.orders pivot (sum(amount) for channel in ('web' as w, 'app' as a) group by currency)
  columns: {currency: [orders.currency], w: [orders.amount, orders.channel, orders.currency], a: [orders.amount, orders.channel, orders.currency]}
pivot_std_two_axes:
  sql: |
    select * from raw.orders pivot (sum(amount) for channel in ('web', 'app') currency in ('USD') group by status)
  columns: {status: [orders.status], web_USD: [orders.amount, orders.channel, orders.currency, orders.status], app_USD: [orders.amount, orders.channel, orders.currency, orders.status]}
pivot_std_alias_one:
  sql: |
    select * from (select currency, channel, amount from raw.orders) pivot (sum(amount) as t for channel in ('web'))
  columns: {currency: [orders.currency], web_t: [orders.amount, orders.channel, orders.currency]}
pivot_no_using:
  sql: |
    pivot raw.orders on channel in ('web') group by currency
  columns: {currency: [orders.currency], web: [orders.channel, orders.currency]}
pivot_no_on:
  sql: |
    pivot raw.orders using sum(amount) as t group by currency
  columns: {currency: [orders.currency], t: [orders.amount, orders.currency]}
pivot_with_cte:
  sql: |
    with b as (select currency, channel, amount from raw.orders) pivot b on channel in ('web') using sum(amount)
  columns: {currency: [orders.currency], web: [orders.amount, orders.channel, orders.currency]}
pivot_unnamed_two:
  sql: |
    pivot raw.orders on channel in ('web') using sum(amount), max(discount) group by currency
  columns: {currency: [orders.currency], web_sum(amount): [orders.amount, orders.channel, orders.currency], web_max(discount): [orders.channel, orders.currency, orders.discount]}
unpivot_std:
  sql: |
    select order_id, k, v from raw.orders unpivot (v for k in (amount, discount))
  columns: {order_id: [orders.amount, orders.discount, orders.order_id], k: [orders.amount, orders.discount], v: [orders.amount, orders.discount]}
unpivot_nulls:
  sql: |
    select order_id, k, v from raw.orders unpivot include nulls (v for k in (amount, discount))
  columns: {order_id: [orders.order_id], k: [], v: [orders.amount, orders.discount]}
unpivot_columns_again:
  sql: |
    select * from (select item_id, quantity, order_id from raw.order_items) unpivot (v for m in (columns(* exclude (item_id))))
  columns: {item_id: [order_items.item_id, order_items.order_id, order_items.quantity], m: [order_items.order_id, order_items.quantity], v: [order_items.order_id, order_items.quantity]}
unpivot_multi:
  sql: |
    select * from raw.order_items unpivot ((a, b) for k in ((item_id, quantity) as x, (order_id, product_id) as y))
  columns: {unit_price: [order_items.item_id, order_items.order_id, order_items.product_id, order_items.quantity, order_items.unit_price], k: [order_items.item_id, order_items.order_id, order_items.product_id, order_items.quantity], a: [order_items.item_id, order_items.order_id, order_items.product_id, order_items.quantity], b: [order_items.item_id, order_items.order_id, order_items.product_id, order_items.quantity]}
unpivot_default:
  sql: |
    unpivot (select order_id, amount, discount from raw.orders) on amount, discount
  columns: {order_id: [orders.amount, orders.discount, orders.order_id], name: [orders.amount, orders.discount], value: [orders.amount, orders.discount]}
unpivot_expr:
  sql: |
    unpivot (select order_id, amount, discount from raw.orders) on amount * 2, discount::int
  columns: {order_id: [orders.amount, orders.discount, orders.order_id], name: [orders.amount, orders.discount], value: [orders.amount, orders.discount]}
unpivot_multi_stmt:
  sql: |
    unpivot raw.order_items on (item_id, quantity) as x, (order_id, product_id) as y into name k value a, b
  columns: {unit_price: [order_items.item_id, order_items.order_id, order_items.product_id, order_items.quantity, order_items.unit_price], k: [order_items.item_id, order_items.order_id, order_items.product_id, order_items.quantity], a: [order_items.item_id, order_items.order_id, order_items.product_id, order_items.quantity], b: [order_items.item_id, order_items.order_id, order_items.product_id, order_items.quantity]}
unnest_select:
  sql: |
    select country, unnest(tags) t from raw.users
  columns: {country: [users.country, users.tags], t: [users.tags]}
unnest_unused:
  sql: |
    select country from (select country, unnest(tags) t from raw.users)
  columns: {country: [users.country, users.tags]}
unnest_ordinality:
  sql: |
    select t, n from raw.users, unnest(tags) with ordinality x(t, n)
  columns: {t: [users.tags], n: [users.tags]}
unnest_left:
  sql: |
    select country, t from raw.users left join unnest(tags) x(t) on true
  columns: {country: [users.country, users.tags], t: [users.tags]}
unnest_split:
  sql: |
    select unnest(string_split(email, '@')) part, tier from raw.users
  columns: {part: [users.email], tier: [users.email, users.tier]}
unnest_literal_list:
  sql: |
    select order_id, unnest([amount, discount]) v from raw.orders
  columns: {order_id: [orders.order_id], v: [orders.amount, orders.discount]}
series:
  sql: |
    select item_id, n from raw.order_items, generate_series(1, quantity) g(n)
  columns: {item_id: [order_items.item_id, order_items.quantity], n: [order_items.quantity]}
range_bare:
  sql: |
    select range as r from range(3)
  columns: {r: []}
json_each_fn:
  sql: |
    select event_type, j.key from raw.events, json_each(payload) j
  columns: {event_type: [events.event_type, events.payload], key: [events.payload]}
json_each_with_bare:
  sql: |
    select key, event_id from raw.events, json_each(payload)
  columns: {key: [events.payload], event_id: [events.event_id, events.payload]}
lateral_values:
  sql: |
    select order_id, k, v from raw.orders, lateral (values ('a', amount), ('d', discount)) t(k, v)
  columns: {order_id: [orders.order_id], k: [], v: [orders.amount, orders.discount]}
lambda_two:
  sql: |
    select list_reduce(tags || ['a'], lambda tier, x: tier || x || country) r from raw.users
  columns: {r: [users.country, users.tags]}
lambda_nested:
  sql: |
    select list_transform(tags, lambda t: list_filter(tags, lambda email: email > t || tier)) r from raw.users
  columns: {r: [users.tags, users.tier]}
json_arrow_in_call:
  sql: |
    select upper(payload ->> 'page') a, coalesce(payload -> 'value', '1') b, json_array_length(payload -> 'skus') c, json_type(payload -> 'page') d from raw.events
  columns: {a: [events.payload], b: [events.payload], c: [events.payload], d: [events.payload]}
json_dot:
  sql: |
    select payload.device.os as os from raw.events
  columns: {os: [events.payload]}
map_lookup:
  sql: |
    select map {'web': amount, 'app': discount}[channel] v from raw.orders
  columns: {v: [orders.amount, orders.channel, orders.discount]}
slice:
  sql: |
    select email[1:user_id] s from raw.users
  columns: {s: [users.email, users.user_id]}
named_args:
  sql: |
    select struct_insert(address, tier := country) s from raw.users
  columns: {s: [users.address, users.country]}
interval_column:
  sql: |
    select ordered_at + interval (user_id) day t, extract(year from ordered_at) y from raw.orders
  columns: {t: [orders.ordered_at, orders.user_id], y: [orders.ordered_at]}
recursive_swap:
  sql: |
    with recursive r(a, b, c, n) as (select amount, discount, order_id::decimal(12,2), 0 from raw.orders union all select b, c, a, n + 1 from r where n < 2) select a from r
  columns: {a: [orders.amount, orders.discount, orders.order_id]}
recursive_distinct:
  sql: |
    with recursive r as (select user_id, tier from raw.users where referrer_id is null union select u.user_id, u.country from raw.users u join r on u.referrer_id = r.user_id) select user_id from r
  columns: {user_id: [users.country, users.referrer_id, users.tier, users.user_id]}
recursive_key:
  sql: |
    with recursive r(id, v) using key (id) as (select order_id, amount from raw.orders union select id, v + 100 from r where v < 100) select v from r
  columns: {v: [orders.amount, ~orders.order_id]}
recursive_keyword_only:
  sql: |
    with recursive a as (select amount from raw.orders), b as (select * from a) select * from b
  columns: {amount: [orders.amount]}
quoted_space:
  sql: |
    select "list price" as p, p."ISACTIVE" from raw.products p
  columns: {p: [products.List Price], IsActive: [products.IsActive]}
catalog_qualified:
  sql: |
    select memory.raw.orders.amount from memory.raw.orders
  columns: {amount: [orders.amount]}
unaliased_names:
  sql: |
    select count(*), sum(amount), max(o.discount) from raw.orders o
  columns: {count_star(): [], sum(amount): [orders.amount], max(o.discount): [orders.discount]}
sf_flatten_table:
  dialect: snowflake
  sql: |
    select f.index as i, value::string as t from raw.users, table(flatten(tags)) f
  columns: {i: [users.tags], t: [users.tags]}
sf_flatten_star:
  dialect: snowflake
  sql: |
    select f.* exclude (seq, key, path, index, this) from raw.users u, lateral flatten(input => u.tags) f
  columns: {value: [users.tags]}
sf_flatten_twice:
  dialect: snowflake
  sql: |
    select a.value as x, b.value as y from raw.events, lateral flatten(input => payload:skus) a, lateral flatten(input => a.value, outer => true) b
  columns: {x: [events.payload], y: [events.payload]}
sf_flatten_no_alias:
  dialect: snowflake
  sql: |
    select value as t, country from raw.users, lateral flatten(input => tags)
  columns: {t: [users.tags], country: [users.country, users.tags]}
sf_split_to_table:
  dialect: snowflake
  sql: |
    select s.value as v from raw.users, lateral split_to_table(email, '@') s
  columns: {v: [users.email]}
sf_ilike:
  dialect: snowflake
  sql: |
    select * ilike '%_id' from raw.order_items
  columns: {item_id: [order_items.item_id], order_id: [order_items.order_id], product_id: [order_items.product_id]}
sf_dollar:
  dialect: snowflake
  sql: |
    select $1 as a, t.$3 as b from raw.fx_rates t
  columns: {a: [fx_rates.currency], b: [fx_rates.rate]}
sf_values:
  dialect: snowflake
  sql: |
    select column1 as c, amount from raw.orders join (values ('web')) on channel = column1
  columns: {c: [orders.channel], amount: [orders.amount, orders.channel]}
sf_top:
  dialect: snowflake
  sql: |
    select top 3 amount from raw.orders order by ordered_at
  columns: {amount: [orders.amount, orders.ordered_at]}
sf_minus:
  dialect: snowflake
  sql: |
    select user_id from raw.users minus select user_id from raw.orders
  columns: {user_id: [orders.user_id, users.user_id]}
sf_dateadd:
  dialect: snowflake
  sql: |
    select dateadd(day, user_id, ordered_at) a, datediff(month, ordered_at, '2025-01-01') b, date_part(epoch_second, ordered_at) c, iff(amount > 50, 1, 0) d, decode(status, 'shipped', discount) e, last_day(ordered_at, month) f from raw.orders
  columns: {a: [orders.ordered_at, orders.user_id], b: [orders.ordered_at], c: [orders.ordered_at], d: [orders.amount], e: [orders.discount, orders.status], f: [orders.ordered_at]}
sf_unpivot:
  dialect: snowflake
  sql: |
    select order_id, k, v from raw.orders unpivot (v for k in (amount, discount))
  columns: {order_id: [orders.amount, orders.discount, orders.order_id], k: [orders.amount, orders.discount], v: [orders.amount, orders.discount]}
sf_pivot_quoted:
  dialect: snowflake
  sql: |
    select currency, "'web'" as w from (select currency, channel, amount from raw.orders) pivot (sum(amount) for channel in ('web', 'app'))
  columns: {currency: [orders.currency], w: [orders.amount, orders.channel, orders.currency]}
sf_pivot_any:
  dialect: snowflake
  sql: |
    select "'web'" as w from (select currency, channel, amount from raw.orders) pivot (sum(amount) for channel in (any order by channel))
  columns: {w: [orders.amount, orders.channel, orders.currency]}
sf_asof:
  dialect: snowflake
  sql: |
    select rate from raw.orders o asof join raw.fx_rates f match_condition (o.ordered_at >= f.valid_from) on o.currency = f.currency
  columns: {rate: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from, orders.currency, orders.ordered_at]}
sf_identifier:
  dialect: snowflake
  sql: |
    select identifier('amount') as a from identifier('raw.orders')
  columns: {a: [orders.amount]}
sf_table_literal:
  dialect: snowflake
  sql: |
    select amount from table('raw.orders')
  columns: {amount: [orders.amount]}
sf_connect_by:
  dialect: snowflake
  sql: |
    select email, level as l from raw.users start with referrer_id is null connect by referrer_id = prior user_id
  columns: {email: [users.email, users.referrer_id, users.user_id], l: [users.referrer_id, users.user_id]}
sf_object_star:
  dialect: snowflake
  sql: |
    select {* exclude rate} as d, hash(*) as h from raw.fx_rates
  columns: {d: [fx_rates.currency, fx_rates.valid_from], h: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]}
sf_count_star_qualified:
  dialect: snowflake
  sql: |
    select count(f.*) n from raw.fx_rates f
  columns: {n: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]}
sf_listagg:
  dialect: snowflake
  sql: |
    select listagg(status, ',') within group (order by ordered_at) l from raw.orders group by user_id
  columns: {l: [orders.ordered_at, orders.status, orders.user_id]}
sf_lambda:
  dialect: snowflake
  sql: |
    select filter(tags, tier string -> tier <> country) l from raw.users
  columns: {l: [users.country, users.tags]}
sf_bracket:
  dialect: snowflake
  sql: |
    select payload['device']:os a, e.payload:skus[event_id] b from raw.events e
  columns: {a: [events.payload], b: [events.event_id, events.payload]}
sf_ratio:
  dialect: snowflake
  sql: |
    select ratio_to_report(amount) over (partition by channel) r from raw.orders
  columns: {r: [orders.amount, orders.channel]}
sf_recursive:
  dialect: snowflake
  sql: |
    with r (n) as (select min(quantity) from raw.order_items union all select n + 1 from r where n < 9) select n from r
  columns: {n: [order_items.quantity]}
sf_generator:
  dialect: snowflake
  sql: |
    select seq4() as n from table(generator(rowcount => 3))
  columns: {n: []}
bq_struct:
  dialect: bigquery
  sql: |
    select s.* from (select struct(amount as a, channel) s from raw.orders)
  columns: {a: [orders.amount], channel: [orders.channel]}
bq_as_struct:
  dialect: bigquery
  sql: |
    select array(select as struct amount, status from raw.orders o where o.user_id = u.user_id order by ordered_at) l from raw.users u
  columns: {l: [orders.amount, orders.ordered_at, orders.status, orders.user_id, users.user_id]}
bq_as_struct_star:
  dialect: bigquery
  sql: |
    select (select as struct amount a, discount b).* from raw.orders
  columns: {a: [orders.amount], b: [orders.discount]}
bq_as_value:
  dialect: bigquery
  sql: |
    select as value struct(amount as a, discount as b) from raw.orders
  columns: {a: [orders.amount], b: [orders.discount]}
bq_agg_row_star:
  dialect: bigquery
  sql: |
    select rec.* from (select array_agg(f order by valid_from desc limit 1)[offset(0)] rec from raw.fx_rates f group by f.currency)
  columns: {currency: [fx_rates.currency, ~fx_rates.rate, ~fx_rates.valid_from], valid_from: [fx_rates.currency, fx_rates.valid_from, ~fx_rates.rate], rate: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]}
bq_agg_value_rows:
  dialect: bigquery
  sql: |
    select as value array_agg(f order by valid_from desc limit 1)[offset(0)] from raw.fx_rates f group by f.currency
  columns: {currency: [fx_rates.currency, ~fx_rates.rate, ~fx_rates.valid_from], valid_from: [fx_rates.currency, fx_rates.valid_from, ~fx_rates.rate], rate: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]}
bq_in_unnest:
  dialect: bigquery
  sql: |
    select email, tier in unnest(tags) as x from raw.users where 'vip' in unnest(tags)
  columns: {email: [users.email, users.tags], x: [users.tags, users.tier]}
bq_unnest_subquery:
  dialect: bigquery
  sql: |
    select email, (select count(*) from unnest(tags) t where t > country) n, (select max(t) from unnest(tags) t where t <> tier) m from raw.users
  columns: {email: [users.email], n: [users.country, users.tags], m: [users.tags, users.tier]}
bq_unnest_structs:
  dialect: bigquery
  sql: |
    select order_id, k, v from raw.orders, unnest([struct('a' as k, amount as v), struct('d', discount)])
  columns: {order_id: [orders.order_id], k: [], v: [orders.amount, orders.discount]}
bq_unnest_struct_star:
  dialect: bigquery
  sql: |
    select x.* from raw.orders, unnest([struct(channel as k, amount as v)]) x
  columns: {k: [orders.channel], v: [orders.amount]}
bq_offset_bare:
  dialect: bigquery
  sql: |
    select t, offset from raw.users, unnest(tags) t with offset
  columns: {t: [users.tags], offset: [users.tags]}
bq_left_implicit:
  dialect: bigquery
  sql: |
    select country, t from raw.users u left join u.tags t
  columns: {country: [users.country, users.tags], t: [users.tags]}
bq_correlated_implicit:
  dialect: bigquery
  sql: |
    select email from raw.users u where exists (select 1 from u.tags t where t = 'vip')
  columns: {email: [users.email, users.tags]}
bq_dates:
  dialect: bigquery
  sql: |
    select date_diff(date(ordered_at), date '2024-01-01', day) a, date_trunc(date(ordered_at), week(monday)) b, safe.log(amount) c, net.host(status) d, timestamp_trunc(ordered_at, isoweek) e, extract(dayofweek from ordered_at) f, last_day(date(ordered_at), month) g from raw.orders
  columns: {a: [orders.ordered_at], b: [orders.ordered_at], c: [orders.amount], d: [orders.status], e: [orders.ordered_at], f: [orders.ordered_at], g: [orders.ordered_at]}
bq_having_max:
  dialect: bigquery
  sql: |
    select any_value(status having max ordered_at) s from raw.orders group by user_id
  columns: {s: [orders.ordered_at, orders.status, orders.user_id]}
bq_pivot:
  dialect: bigquery
  sql: |
    select * from (select currency, channel, amount from raw.orders) pivot (sum(amount) as t for channel in ('web', 'app' as a))
  columns: {currency: [orders.currency], t_web: [orders.amount, orders.channel, orders.currency], t_a: [orders.amount, orders.channel, orders.currency]}
bq_unpivot:
  dialect: bigquery
  sql: |
    select order_id, k, v from raw.orders unpivot (v for k in (amount as 'a', discount as 'd'))
  columns: {order_id: [orders.amount, orders.discount, orders.order_id], k: [orders.amount, orders.discount], v: [orders.amount, orders.discount]}
bq_group_alias:
  dialect: bigquery
  sql: |
    select upper(status) as channel, count(*) n from raw.orders group by channel
  columns: {channel: [orders.status], n: [orders.status]}
bq_corresponding:
  dialect: bigquery
  sql: |
    select amount a, discount b from raw.orders union all corresponding select cost b, product_id a from raw.products
  columns: {a: [orders.amount, products.product_id], b: [orders.discount, products.cost]}
bq_inner_by_name:
  dialect: bigquery
  sql: |
    select amount a, discount b from raw.orders inner union all by name select cost c, product_id a from raw.products
  columns: {a: [orders.amount, products.product_id]}
bq_project:
  dialect: bigquery
  sql: |
    select orders.amount, to_json_string(f) j from `proj.raw.orders` orders, `proj`.raw.fx_rates f
  columns: {amount: [orders.amount], j: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]}
pg_jsonb_each:
  dialect: postgres
  sql: |
    select key, value from raw.events, jsonb_each(payload)
  columns: {key: [events.payload], value: [events.payload]}
pg_jsonb_each_star:
  dialect: postgres
  sql: |
    select j.* from raw.events, jsonb_each_text(payload) j
  columns: {key: [events.payload], value: [events.payload]}
pg_record:
  dialect: postgres
  sql: |
    select r.* from raw.events, jsonb_to_record(payload) as r(page text, value int)
  columns: {page: [events.payload], value: [events.payload]}
pg_srf:
  dialect: postgres
  sql: |
    select event_type, jsonb_array_elements(payload -> 'skus') s from raw.events
  columns: {event_type: [events.event_type, events.payload], s: [events.payload]}
pg_multi_unnest:
  dialect: postgres
  sql: |
    select a, b from raw.users, unnest(tags, string_to_array(email, '@')) t(a, b)
  columns: {a: [users.email, users.tags], b: [users.email, users.tags]}
pg_ordinality:
  dialect: postgres
  sql: |
    select t, n from raw.users cross join lateral unnest(tags) with ordinality x(t, n)
  columns: {t: [users.tags], n: [users.tags]}
pg_composite_star:
  dialect: postgres
  sql: |
    select (address).* from raw.users
  columns: {city: [users.address], zip: [users.address]}
pg_row:
  dialect: postgres
  sql: |
    select row_to_json(f) j, (f).rate, (f.*)::text t from raw.fx_rates f
  columns: {j: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from], rate: [fx_rates.rate], t: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]}
pg_json_agg:
  dialect: postgres
  sql: |
    select json_agg(t order by t.amount) j from (select amount, status from raw.orders) t
  columns: {j: [orders.amount, orders.status]}
pg_table:
  dialect: postgres
  sql: |
    with a as (table raw.fx_rates) select rate from a
  columns: {rate: [fx_rates.rate]}
pg_only:
  dialect: postgres
  sql: |
    select amount from only raw.orders for update
  columns: {amount: [orders.amount]}
pg_ties:
  dialect: postgres
  sql: |
    select amount from raw.orders order by channel fetch first 1 rows with ties
  columns: {amount: [orders.amount, orders.channel]}
pg_case:
  dialect: postgres
  sql: |
    with t as (select amount as "V", discount as v from raw.orders) select "V" as a, V as b from t
  columns: {a: [orders.amount], b: [orders.discount]}
pg_rows_from:
  dialect: postgres
  sql: |
    select a, b from raw.users, rows from (unnest(tags), generate_series(1, user_id)) t(a, b)
  columns: {a: [users.tags, users.user_id], b: [users.tags, users.user_id]}
pg_series_alias:
  dialect: postgres
  sql: |
    select g, item_id from raw.order_items, generate_series(1, quantity) g
  columns: {g: [order_items.quantity], item_id: [order_items.item_id, order_items.quantity]}
pg_operators:
  dialect: postgres
  sql: |
    select payload ? 'page' as a, payload @> '{}' as b, occurred_at at time zone 'utc' as c, event_type ~ 'v' as d, make_interval(days => user_id) e from raw.events
  columns: {a: [events.payload], b: [events.payload], c: [events.occurred_at], d: [events.event_type], e: [events.user_id]}
pg_having_column:
  dialect: postgres
  sql: |
    select max(status) as channel from raw.orders group by channel having channel > 'b'
  columns: {channel: [orders.channel, orders.status]}
pg_cycle:
  dialect: postgres
  sql: |
    with recursive r(n) as (select min(quantity) from raw.order_items union all select n + 1 from r where n < 9) cycle n set looped using path select n from r
  columns: {n: [order_items.quantity]}
pg_names:
  dialect: postgres
  sql: |
    select count(*), max(amount)::int, coalesce(min(discount), 0), case when true then 1 end from raw.orders
  columns: {count: [], max: [orders.amount], coalesce: [orders.discount], case: []}
spark_explode_select:
  dialect: spark
  sql: |
    select country, explode(tags) from raw.users
  columns: {country: [users.country, users.tags], col: [users.tags]}
spark_posexplode_select:
  dialect: spark
  sql: |
    select posexplode(tags) from raw.users
  columns: {pos: [users.tags], col: [users.tags]}
spark_explode_map:
  dialect: spark
  sql: |
    select k, v from raw.orders lateral view explode(map('a', amount, 'd', discount)) t as k, v
  columns: {k: [], v: [orders.amount, orders.discount]}
spark_outer:
  dialect: spark
  sql: |
    select country, t from raw.users lateral view outer explode(tags) x as t
  columns: {country: [users.country, users.tags], t: [users.tags]}
spark_stack:
  dialect: spark
  sql: |
    select order_id, stack(2, 'a', amount, 'd', discount) as (k, v) from raw.orders
  columns: {order_id: [orders.order_id], k: [], v: [orders.amount, orders.discount]}
spark_inline:
  dialect: spark
  sql: |
    select inline(array(named_struct('a', amount, 'b', discount))) from raw.orders
  columns: {a: [orders.amount], b: [orders.discount]}
spark_json_tuple:
  dialect: spark
  sql: |
    select p, event_id from raw.events lateral view json_tuple(payload, 'page', 'value') j as p, v
  columns: {p: [events.payload], event_id: [events.event_id]}
spark_semi:
  dialect: spark
  sql: |
    select * from raw.fx_rates f left semi join raw.orders o on o.currency = f.currency and amount > 170
  columns: {currency: [fx_rates.currency, orders.amount, orders.currency], valid_from: [fx_rates.currency, fx_rates.valid_from, orders.amount, orders.currency], rate: [fx_rates.currency, fx_rates.rate, orders.amount, orders.currency]}
spark_anti:
  dialect: spark
  sql: |
    select email from raw.users left anti join raw.orders using (user_id)
  columns: {email: [orders.user_id, users.email, users.user_id]}
spark_pivot:
  dialect: spark
  sql: |
    select * from (select currency, channel, amount, discount from raw.orders) pivot (sum(amount) as t, max(discount) as m for channel in ('web' as w))
  columns: {currency: [orders.currency], w_t: [orders.amount, orders.channel, orders.currency], w_m: [orders.channel, orders.currency, orders.discount]}
spark_pivot_tuple:
  dialect: spark
  sql: |
    select * from (select status, currency, channel, amount from raw.orders) pivot (sum(amount) for (channel, currency) in (('web', 'USD') as w))
  columns: {status: [orders.status], w: [orders.amount, orders.channel, orders.currency, orders.status]}
spark_struct_star:
  dialect: spark
  sql: |
    select s.* from (select named_struct('a', amount, 'b', status) s from raw.orders)
  columns: {a: [orders.amount], b: [orders.status]}
spark_struct_all:
  dialect: spark
  sql: |
    select to_json(struct(*)) j from raw.fx_rates
  columns: {j: [fx_rates.currency, fx_rates.rate, fx_rates.valid_from]}
spark_except:
  dialect: spark
  sql: |
    select /*+ broadcast(f) */ * except (rate) from raw.fx_rates f
  columns: {currency: [fx_rates.currency], valid_from: [fx_rates.valid_from]}
spark_aggregate:
  dialect: spark
  sql: |
    select aggregate(tags, country, (tier, x) -> concat(tier, x), email -> upper(email)) r from raw.users
  columns: {r: [users.country, users.tags]}
spark_sets:
  dialect: spark
  sql: |
    select sum(amount) s from raw.orders group by channel, status grouping sets ((channel), (status))
  columns: {s: [orders.amount, orders.channel, orders.status]}
spark_cluster_limit:
  dialect: spark
  sql: |
    select amount from raw.orders cluster by ordered_at limit 3
  columns: {amount: [orders.amount, orders.ordered_at]}
trino_unnest:
  dialect: trino
  sql: |
    select t, n from raw.users cross join unnest(tags) with ordinality as x (t, n)
  columns: {t: [users.tags], n: [users.tags]}
trino_unnest_map:
  dialect: trino
  sql: |
    select k, v, order_id from raw.orders cross join unnest(map(array['a', 'd'], array[amount, discount])) as x (k, v)
  columns: {k: [], v: [orders.amount, orders.discount], order_id: [orders.order_id]}
trino_zip:
  dialect: trino
  sql: |
    select k, v, order_id from raw.orders cross join unnest(array['a', 'd'], array[amount, discount]) as x (k, v)
  columns: {k: [], v: [orders.amount, orders.discount], order_id: [orders.order_id]}
trino_row:
  dialect: trino
  sql: |
    select r.a from (select cast(row(amount, status) as row(a double, b varchar)) r from raw.orders)
  columns: {a: [orders.amount, ~orders.status]}
trino_lambda:
  dialect: trino
  sql: |
    select reduce(tags, '', (tier, x) -> tier || x || country, s -> s) r, try(element_at(tags, user_id)) e from raw.users
  columns: {r: [users.country, users.tags], e: [users.tags, users.user_id]}
trino_json:
  dialect: trino
  sql: |
    select json_extract_scalar(payload, '$.page') p, json_query(payload, 'lax $.skus') q, max_by(event_type, occurred_at) m from raw.events group by 1, 2
  columns: {p: [events.payload], q: [events.payload], m: [events.event_type, events.occurred_at, events.payload]}
trino_listagg:
  dialect: trino
  sql: |
    select listagg(status, ',' on overflow error) within group (order by ordered_at) l from raw.orders
  columns: {l: [orders.ordered_at, orders.status]}
trino_group_distinct:
  dialect: trino
  sql: |
    select count(*) n from raw.orders group by distinct rollup (channel), status
  columns: {n: [orders.channel, orders.status]}

# Each case edits the shop of conftest.py, after `given` has set it up. An edit is [model, old, new], or
# [model, sql]. `blames` lists every change as [subject, aspect, old, new].
formatting, case, quoting and parentheses:
  edits: [[stg_orders, amount - discount, '(("AMOUNT") - /* why */ Discount)']]
renamed CTEs, swapped sides of = and a plain join:
  edits:
    - [fct, "select a.net, b.country from _ref.stg_orders a join _ref.stg_users b on b.user_id = a.user_id"]
a renamed column:
  edits: [[stg_orders, as net, as paid], [fct, o.net, o.paid as net]]
a model that only passes through:
  edits: [[middle, select * from _ref.stg_orders], [fct, _ref.stg_orders, _ref.middle]]
columns off the path:
  edits: [[stg_orders, ", note", ", upper(note) as note, 1 as one"], [fct, "'confirmed'", "'paid'"]]
the order of AND operands:
  given: [[stg_users, not is_test, not is_test and user_id > 0 and country <> 'XX']]
  edits: [[stg_users, not is_test and user_id > 0 and country <> 'XX', country <> 'XX' and (user_id > 0 and not is_test)]]
grouping by position or by name:
  given: [[fct, "select channel, sum(net) as net from _ref.stg_orders group by 1"]]
  edits: [[fct, by 1, by channel]]
a renamed window, with its keywords in capitals:
  given: [[fct, "select sum(net) over w as net from _ref.stg_orders window w as (order by note rows 1 preceding)"]]
  edits: [[fct, over w, OVER v], [fct, window w, WINDOW v], [fct, rows 1 preceding, ROWS 1 PRECEDING]]
an expression:
  edits: [[stg_orders, amount - discount, amount + discount]]
  blames: [[stg_orders.net, expression, amount - discount, amount + discount]]
an expression that becomes a column:
  edits: [[stg_orders, amount - discount, amount]]
  blames: [[stg_orders.net, expression, amount - discount, amount]]
an expression, while the model below is refactored:
  edits:
    - [stg_orders, amount - discount, amount + discount]
    - [fct, "select a.net from _ref.stg_orders a join _ref.stg_users b on b.user_id = a.user_id"]
  blames: [[stg_orders.net, expression, amount - discount, amount + discount]]
two models on one path:
  edits: [[stg_orders, amount - discount, amount], [fct, o.net, o.net * 2 as net]]
  blames:
    - [stg_orders.net, expression, amount - discount, amount]
    - [fct.net, expression, o.net, o.net * 2]
an expression inside a CTE:
  given: [[fct, "with a as (select net * 2 as twice from _ref.stg_orders) select twice + 1 as net from a"]]
  edits: [[fct, "* 2", "* 3"]]
  blames: [[fct.net, expression, net * 2, net * 3]]
a column that others in its model use:
  given:
    - [fct, "select net * 2 as twice, twice + 1 as net from _ref.stg_orders where twice > 0"]
    - [metric, sum(net), sum(net + twice)]
  edits: [[fct, "* 2", "* 3"]]
  blames: [[fct.twice, expression, net * 2, net * 3]]
a dropped filter:
  edits: [[stg_users, where not is_test, ""]]
  blames: [[stg_users, rows, WHERE NOT is_test, ""]]
a filter under an aggregate:
  given: [[fct, "select sum(net) as net from _ref.stg_orders where channel = 'web'"]]
  edits: [[fct, web, app]]
  blames: [[fct, rows, WHERE channel = 'web', WHERE channel = 'app']]
a filter in a new model:
  edits: [[middle, select * from _ref.stg_orders where net > 0], [fct, _ref.stg_orders, _ref.middle]]
  blames: [[fct, rows, "", WHERE net > 0]]
a join type:
  edits: [[fct, inner join, full join]]
  blames: [[fct, rows, INNER JOIN u ON o.user_id = u.user_id, FULL JOIN u ON o.user_id = u.user_id]]
the side of a self-join:
  given: [[fct, "select a.net from _ref.stg_orders a join _ref.stg_orders b on a.order_id = b.user_id"]]
  edits: [[fct, a.net, b.net]]
  blames: [[fct.net, expression, a.net, b.net]]
a default moved inside an outer join:
  given:
    - [fct, "select coalesce(net, 0) as net from _ref.stg_users left join (select user_id, net from _ref.stg_orders) using (user_id)"]
  edits: [[fct, "coalesce(net, 0) as net", net], [fct, "user_id, net", "user_id, coalesce(net, 0) as net"]]
  blames: [[fct.net, expression, null, null]]
a window moved below a filter:
  given: [[fct, "select net from (select channel, sum(net) over () as net from _ref.stg_orders) where channel = 'web'"]]
  edits: [[fct, "select sum(net) over () as net from _ref.stg_orders where channel = 'web'"]]
  blames: [[fct.net, expression, null, null]]
a union that stops removing duplicates:
  given: [[fct, "select net from _ref.stg_orders union select 1"]]
  edits: [[fct, union, union all]]
  blames: [[fct, rows, UNION, UNION ALL]]
a removed model column:
  edits: [[fct, "o.net, ", ""]]
  blames: [[fct.net, expression, o.net, ""]]
the metric itself:
  edits: [[metric, sum(net), avg(net)]]
  blames: [[metric, definition, SUM(net), AVG(net)]]
SQL that does not parse:
  given: [[fct, selec 1 from]]
  edits: [[fct, selec 2 from]]
  blames: [[fct, rows, selec 1 from, selec 2 from]]
USING for ON:
  edits: [[fct, on o.user_id = u.user_id, using (user_id)]]
USING for ON in an outer join:
  given: [[fct, inner join, left join]]
  edits: [[fct, left join u on o.user_id = u.user_id, left outer join u using (user_id)]]
swapped sides of an inner join:
  edits: [[fct, o inner join u, u inner join o]]
a join condition moved to WHERE:
  edits: [[fct, o inner join u on, "o, u where"]]
a filter moved from a CTE to its reader:
  given: [[fct, _ref.stg_orders), _ref.stg_orders where net > 0)]]
  edits: [[fct, " where net > 0", ""], [fct, = u.user_id, = u.user_id where 0 < o.net]]
a filter moved to the model below:
  edits:
    - [stg_users, "select user_id, country, is_test from raw.users"]
    - [fct, = u.user_id, = u.user_id where not u.is_test]
one filter split in two:
  given: [[fct, "select net from _ref.stg_orders where net > 0 and channel = 'web'"]]
  edits: [[fct, "select net from (select * from _ref.stg_orders where channel = 'web') where net > 0"]]
an expression moved to the model below:
  edits: [[stg_orders, amount - discount as net, "amount, discount"], [fct, o.net, o.amount - o.discount as net]]
arithmetic on an aggregate moved to its reader:
  given: [[fct, "select sum(net) * 2 as net from _ref.stg_orders group by channel having count(*) > 1"]]
  edits:
    - [fct, "select 2 * s as net from (select sum(net) s, count(1) n from _ref.stg_orders group by channel) where n > 1"]
other spellings of the same tests:
  given:
    - [fct, "select net::int as net from _ref.stg_orders where channel in ('a', 'b') and note != 'x' and net between 1 and 9 and status is not null"]
  edits:
    - [fct, "select cast(net as integer) as net from _ref.stg_orders where channel in ('b', 'a') and 'x' <> note and net >= 1 and net <= 9 and not status is null"]
a star for a list of columns:
  edits: [[stg_users, "user_id, country", "*"]]
a column both renamed and edited:
  edits: [[stg_orders, amount - discount as net, amount + discount as paid], [fct, o.net, o.paid as net]]
  blames: [[stg_orders.paid, expression, amount - discount, amount + discount]]
a reader that turns to another column:
  given: [[stg_orders, ", note", ", amount as gross"]]
  edits: [[fct, o.net, o.gross as net]]
  blames: [[fct.net, expression, o.net, o.gross]]
a filter moved out of the padded side of a join:
  given: [[fct, "select net from _ref.stg_orders left join (from _ref.stg_users where country = 'DE') using (user_id)"]]
  edits: [[fct, "select net from _ref.stg_orders left join _ref.stg_users using (user_id) where country = 'DE'"]]
  blames: [[fct, rows, null, null]]
a filter moved from ON to WHERE in an outer join:
  given: [[fct, inner join, left join], [fct, = u.user_id, = u.user_id and o.net > 0]]
  edits: [[fct, and o.net, where o.net]]
  blames: [[fct, rows, null, null]]
a filter moved to the other side of a self-join:
  given: [[fct, "select a.net from (from _ref.stg_orders where net > 0) a join _ref.stg_orders b using (user_id)"]]
  edits: [[fct, "select a.net from _ref.stg_orders a join (from _ref.stg_orders where net > 0) b using (user_id)"]]
  blames: [[fct, rows, null, null]]
a filter moved past a limit:
  given: [[fct, "select net from (from _ref.stg_orders where net > 0 order by note limit 3)"]]
  edits: [[fct, "select net from (from _ref.stg_orders order by note limit 3) where net > 0"]]
  blames: [[fct, rows, null, null]]
swapped sides of an outer join:
  given: [[fct, inner join, left join]]
  edits: [[fct, o left join u, u left join o]]
  blames: [[fct, rows, LEFT JOIN u ON o.user_id = u.user_id, LEFT JOIN o ON o.user_id = u.user_id]]
a subquery that reads its own column for the outer one:
  given: [[fct, "select net from _ref.stg_orders a where exists (from _ref.stg_orders b where b.net > a.net)"]]
  edits: [[fct, "> a.net", "> b.net"]]
  blames: [[fct, rows, null, null]]
an inner join that becomes a left join:
  given: [[metric, sum(net), "sum(net), max(country)"]]
  edits: [[fct, inner join, left join]]
  blames: [[fct, rows, INNER JOIN u ON o.user_id = u.user_id, LEFT JOIN u ON o.user_id = u.user_id]]
a join added above a model with an outer join:
  given: [[fct, inner join, left join], [metric, sum(net), "sum(net), max(country)"]]
  edits: [[stg_orders, from raw.orders, from raw.orders left join raw.users using (user_id)]]
  blames: [[stg_orders, rows, "", LEFT JOIN raw.users USING (user_id)]]
a join added above a metric with an outer join:
  given:
    - [metric, sum(net), "sum(net), max(u.country)"]
    - [metric, _ref.fct, _ref.stg_orders left join _ref.stg_users u using (user_id)]
  edits: [[stg_orders, from raw.orders, from raw.orders left join raw.users using (user_id)]]
  blames: [[stg_orders, rows, "", LEFT JOIN raw.users USING (user_id)]]

-- One row for each user who has ordered.
select user_id, count(*) as order_count, min(ordered_at) as first_ordered_at
from {{ ref('fct_orders') }}
group by user_id

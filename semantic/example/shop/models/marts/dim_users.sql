-- One row for each user, whether or not they have ordered.
select
    users.user_id,
    users.country,
    users.signed_up_at,
    user_orders.first_ordered_at,
    coalesce(user_orders.order_count, 0) as order_count
from {{ ref('stg_users') }} as users
left join {{ ref('user_orders') }} as user_orders on users.user_id = user_orders.user_id

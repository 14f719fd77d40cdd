-- One row for each order. The join leaves out the orders of test accounts.
select
    orders.order_id,
    orders.user_id,
    orders.sku,
    orders.status,
    orders.status = 'confirmed' as is_confirmed,
    orders.channel,
    orders.quantity,
    orders.net_amount,
    orders.ordered_at,
    users.country
from {{ ref('stg_orders') }} as orders
inner join {{ ref('stg_users') }} as users on orders.user_id = users.user_id

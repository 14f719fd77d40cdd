select
    orders.*,
    users.country,
    products.category,
    orders.quantity * products.unit_cost as cost
from {{ ref('stg_orders') }} as orders
inner join {{ ref('stg_users') }} as users on orders.user_id = users.user_id
left join {{ source('raw', 'products') }} as products on orders.product_id = products.product_id

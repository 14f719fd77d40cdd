select
    order_id,
    user_id,
    product_id,
    status,
    channel,
    quantity,
    is_gift,
    discount,
    amount - discount as net_amount,
    created_at as ordered_at
from {{ source('raw', 'orders') }}

select
    order_id,
    user_id,
    sku,
    order_status as status,
    channel,
    quantity,
    amount - discount as net_amount,
    ordered_at
from {{ source('raw', 'orders') }}
